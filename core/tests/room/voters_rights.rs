//! Once a decision has a response, nobody else can take a voter's vote away.

use crate::prelude::*;

#[test]
fn demoting_the_other_voters_does_not_turn_a_lost_vote_into_a_win() {
    for visibility in ["live", "never"] {
        let config = json!({ "early_close": true, "choice_visibility": visibility });
        let (mut room, [alpha, others @ ..]) = voting::<5>(config);
        room.choose(&others[0], "b");
        room.choose(&others[1], "b");
        room.choose(&alpha, "a");
        for member in &others {
            let reply = room.set_role(&alpha, member, "observer");
            assert_eq!(reply["participant"]["role"], "participant");
            assert_eq!(reply["participant"]["pending_role"], "observer");
            assert_says(text(&reply["note"]), &["keeps their vote in decision 1", "cancel"]);
        }
        room.restart();
        assert_eq!(room.view(&alpha)["decision"]["eligible_voters"], 5);
        assert_eq!(room.choose(&others[2], "b")["resolved_winner"], "b");

        let receipt = room.receipt(&alpha);
        assert_eq!(receipt["outcome"]["tallies"], json!({ "a": 1, "b": 3, "c": 0 }));
        assert_eq!((items(&receipt["electorate"]).len(), &receipt["removed"]), (5, &json!([])));
        let roles = column(&room.full(&alpha)["participants"], "role");
        assert_eq!(roles, json!(["participant", "observer", "observer", "observer", "observer"]));
        assert_eq!(room.events(&alpha, "participant.role_updated").len(), 4);
    }
}

#[test]
fn a_member_awaiting_demotion_is_left_out_of_new_decisions_until_promoted() {
    let (mut room, [alpha, beta]) = voting(json!({ "max_open_decisions": 3 }));
    room.choose(&alpha, "a");
    room.set_role(&alpha, &beta, "observer");
    room.ask(&alpha, json!({}));
    room.refuses(&alpha, Op::Ask, question(json!({ "eligible": ["Beta"] })), Code::InputInvalid);
    room.restart();
    let second = json!({ "choice": "a", "decision": 2 });
    room.refuses(&beta, Op::Choose, second.clone(), Code::NotEligible);

    assert!(room.set_role(&alpha, &beta, "participant")["note"].is_null());
    room.ok(&beta, Op::Choose, second);
    room.pass(WINDOW);
    assert_eq!(room.view(&beta)["role"], "participant");
}

#[test]
fn canceling_lets_a_demotion_through_and_leaving_does_not_undo_one() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    let agent = room.join_as(&Caller::under(grant("urn:agent:1")), json!({}));
    room.choose(&alpha, "a");
    for member in [&beta, &agent] {
        room.set_role(&alpha, member, "observer");
    }
    room.ok(&agent, Op::Leave, json!({}));
    assert_eq!(room.ok(&agent, Op::Join, json!({}))["role"], "observer");
    room.cancel(&alpha);
    assert_eq!(room.view(&beta)["role"], "observer");
}

#[test]
fn a_removal_before_any_response_is_stated_wherever_the_result_is() {
    let (mut room, [alpha, beta, gamma]) = voting(json!({ "early_close": true }));
    room.set_role(&alpha, &beta, "observer");
    room.ok(&gamma, Op::Leave, json!({}));
    let reply = room.choose(&alpha, "a");

    let (view, outcome) = (room.view(&alpha), room.ok(&alpha, Op::Outcome, json!({})));
    assert_says(text(&view["brief"]), &["1/1 responded", "2 voters left or were removed"]);
    let event = room.events(&alpha, "decision.completed").remove(0);
    let row = room.ok(&alpha, Op::Decision, json!({ "target": "1" }));
    for result in [
        &reply,
        &view["decided"][0],
        &outcome["decisions"][0],
        &outcome["resolution_payload"],
        &event["data"],
        &row["decision"],
    ] {
        assert_eq!(result["removed_voters"], 2, "{result}");
    }
    assert_eq!(
        column(&room.receipt(&alpha)["removed"], "by"),
        json!([alpha.agent_id(), gamma.agent_id()])
    );
}

#[test]
fn a_change_of_auth_that_would_shut_voters_out_waits_for_the_seal() {
    let (mut room, [alpha, beta, gamma]) = voting(json!({}));
    room.choose(&beta, "b");
    let reply = room.set(&alpha, json!({ "auth": "mandate_required", "max_options": 5 }));
    assert_eq!(
        (&reply["config"]["auth"], &reply["changed"]),
        (&json!("either"), &json!(["max_options"]))
    );
    assert_says(text(&reply["note"]), &["waits until decision 1", "Beta", "Gamma"]);
    room.set(&alpha, json!({ "max_options": 6 }));
    room.restart();
    room.choose(&gamma, "b");
    room.choose(&beta, "c");

    let mut withdrawn = room.reloaded();
    withdrawn.set(&alpha, json!({ "auth": "either" }));
    let modes = [&mut room, &mut withdrawn].map(|room| {
        room.pass(WINDOW);
        room.full(&alpha)["config"]["auth"].take()
    });
    assert_eq!(modes, ["mandate_required", "either"]);
    let changes = room.events(&alpha, "room.settings_updated");
    assert_eq!(changes.last().unwrap()["data"]["changed"], json!(["auth"]));
}

#[test]
fn a_change_of_auth_that_shuts_no_voter_out_applies_at_once() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.choose(&beta, "b");
    let reply = room.set(&alpha, json!({ "auth": "token_only" }));
    assert_eq!((&reply["config"]["auth"], &reply["note"]), (&json!("token_only"), &Value::Null));
}
