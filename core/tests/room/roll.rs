//! The roll of a decision with rules, and its weights.

use crate::prelude::*;

fn ruled<const N: usize>() -> (TestRoom, [Caller; N]) {
    idle(json!({ "rules": {} }))
}

#[test]
fn the_roll_is_the_participants_and_the_expected_as_choices_open() {
    let (mut room, [alpha, beta, observer]) = ruled();
    room.set_role(&alpha, &observer, "observer");
    room.invite(&alpha, json!({ "label": "Absent", "weight": 4 }));
    room.invite(&alpha, json!({ "label": "Guest", "expected": false }));
    room.ask(&alpha, json!({ "proposal_window": 60 }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Late", "weight": 7 }));
    room.pass(60);
    assert_eq!(room.view(&beta)["decision"]["roll"], json!({ "voters": 4, "weight": 13 }));

    room.set(&alpha, json!({ "max_participants": 1 }));
    let late = room.join_as(&stranger(), invite);
    room.set(&alpha, json!({ "max_participants": null }));
    let uninvited = room.join("Uninvited");
    room.set_role(&alpha, &observer, "participant");
    room.restart();
    for outsider in [&uninvited, &observer] {
        room.refuses(outsider, Op::Choose, json!({ "choice": "a" }), Code::NotEligible);
    }
    room.choose(&late, "b");
    let receipt = room.expire(&alpha);
    assert_eq!(column(&receipt["roll"], "weight"), json!([1, 1, 7, 4]));
    assert_eq!(column(&receipt["roll"], "responded"), json!([false, false, true, false]));
    assert_eq!(receipt["outcome"]["diagnostics"]["eligible_voters"], 4);
    verified_chain(&room.ok(&alpha, Op::Export, json!({})));
}

#[test]
fn nobody_can_shrink_the_roll_to_reach_a_quorum() {
    let (mut room, [alpha, beta, gamma]) = ruled();
    let (_, revoke) = room.invite(&alpha, json!({ "label": "Di" }));
    room.ask(&alpha, json!({ "rules": { "quorum": "1/2" } }));
    assert_eq!(room.set_role(&alpha, &beta, "observer")["participant"]["pending_role"], "observer");
    room.ok(&alpha, Op::RevokeInvite, revoke);
    room.choose(&gamma, "b");
    room.ok(&gamma, Op::Leave, json!({}));
    room.choose(&alpha, "a");
    room.restart();
    let receipt = room.expire(&alpha);
    assert_eq!(receipt["outcome"]["status"], "no_quorum");
    assert_eq!((items(&receipt["roll"]).len(), items(&receipt["removed"]).len()), (4, 2));
    assert_eq!(room.result(&alpha)["removed_voters"], 2);
    verified_chain(&room.ok(&alpha, Op::Export, json!({})));
}

#[test]
fn a_change_of_auth_waits_for_invitees_on_the_roll() {
    let (mut room, [alpha]) = idle(json!({ "rules": {}, "creator_votes": false }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    room.ask(&alpha, json!({}));
    assert_eq!(room.set(&alpha, json!({ "auth": "mandate_required" }))["config"]["auth"], "either");
    let beta = room.join_as(&stranger(), invite);
    room.choose(&beta, "a");
}

#[test]
fn a_weight_applies_from_the_next_roll_and_everyone_sees_it() {
    let (mut room, [alpha, beta, gamma]) = ruled();
    let vote = |room: &mut TestRoom| {
        for (voter, choice) in [(&alpha, "a"), (&beta, "b"), (&gamma, "b")] {
            room.choose(voter, choice);
        }
        room.expire(&alpha)["outcome"]["winning_option"].take()
    };
    room.ask(&alpha, json!({}));
    let reply = room.weigh(&alpha, &alpha, 1_000_000_000);
    assert_says(text(&reply["note"]), &["next roll"]);
    assert_eq!(
        room.events(&beta, "participant.weight_updated")[0]["data"]["weight"],
        1_000_000_000
    );
    assert_eq!(vote(&mut room), "b");
    room.ask(&alpha, json!({}));
    assert_eq!(room.view(&alpha)["decision"]["your_weight"], 1_000_000_000);
    assert_eq!(vote(&mut room), "a");
}

#[test]
fn only_the_organiser_gives_a_weight_and_only_a_whole_one() {
    let anyone = json!({ "kind": "any_participant" });
    let (mut room, [alpha, beta]) = idle(json!({ "rules": {}, "invite_authority": anyone }));
    let heavy = json!({ "label": "Puppet", "weight": 100 });
    room.refuses(&beta, Op::CreateInvite, heavy, Code::AuthorityDenied);
    for weight in [json!(0), json!(1.5), json!(1_000_000_001), json!("2"), Value::Null] {
        let change = json!({ "target": beta.id, "weight": weight });
        room.refuses(&alpha, Op::SetRole, change, Code::InputInvalid);
    }
}

#[test]
fn a_mandates_cap_covers_its_seats_weight() {
    let (mut room, [alpha]) = ruled();
    let agent = Caller::under(grant("urn:agent:1")).with_grant(|it| it.weight_cap = 4.0);
    let agent = room.join_as(&agent, json!({}));
    room.weigh(&alpha, &agent, 5);
    room.ask(&alpha, json!({}));
    room.refuses(&agent, Op::Choose, json!({ "choice": "a" }), Code::MandateWeight);
    room.choose(&agent.with_grant(|it| it.weight_cap = 5.0), "a");
}

#[test]
fn an_early_close_allows_for_the_weight_of_those_yet_to_join() {
    let (mut room, [alpha, beta]) = idle(json!({ "rules": {}, "early_close": true }));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Gamma", "weight": 3 }));
    room.ask(&alpha, json!({}));
    room.choose(&alpha, "a");
    assert_eq!(room.choose(&beta, "a")["status"], "voting");
    let gamma = room.join_as(&stranger(), invite);
    assert_eq!(room.choose(&gamma, "b")["resolved_winner"], "b");
}

#[test]
fn a_returning_member_cannot_take_a_second_place_and_so_shrink_the_roll() {
    let (mut room, [alpha]) = ruled();
    let agent = room.join_as(&Caller::under(grant("urn:agent:1")), json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Di" }));
    room.ask(&alpha, json!({}));
    room.ok(&agent, Op::Leave, json!({}));
    room.refuses(&agent, Op::Join, invite, Code::InviteInvalid);
    room.join_as(&agent, json!({}));
    room.choose(&agent, "a");
    assert_eq!(column(&room.expire(&alpha)["roll"], "responded"), json!([false, true, false]));
}

#[test]
fn a_mandate_cannot_pass_for_an_invitee() {
    let (mut room, [alpha]) = ruled();
    let (_, invite) = room.invite(&alpha, json!({ "label": "Di" }));
    room.join_as(&Caller::under(grant(&format!("invite:{}", text(&invite["target"])))), json!({}));
    room.ask(&alpha, json!({}));
    assert_eq!(items(&room.expire(&alpha)["roll"]).len(), 3);
    verified_chain(&room.ok(&alpha, Op::Export, json!({})));
}
