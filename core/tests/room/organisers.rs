//! Sharing the organiser's role, handing it over, and reissuing an organiser's token.

use quorate_core::api::admin::AdminCall;

use crate::prelude::*;

fn organiser(member: &Caller, is: bool) -> Value {
    json!({ "target": member.id, "organiser": is })
}

#[test]
fn a_role_that_is_handed_over_takes_every_power_with_it() {
    let (mut room, [alpha, beta, gamma]) = idle(json!({ "rules": {} }));
    room.refuses(&beta, Op::SetRole, organiser(&beta, true), Code::AuthorityDenied);
    room.refuses(&alpha, Op::SetRole, organiser(&alpha, false), Code::AuthorityDenied);
    assert_eq!(
        room.ok(&alpha, Op::SetRole, organiser(&beta, true))["participant"]["organiser"],
        true
    );
    room.set(&alpha, json!({ "quorum": 1 }));
    room.ok(&alpha, Op::SetRole, organiser(&alpha, false));
    room.restart();

    for (op, arguments) in [
        (Op::Export, json!({})),
        (Op::UpdateSettings, json!({ "settings": { "quorum": 2 } })),
        (Op::SetRole, json!({ "target": gamma.id, "weight": 2 })),
        (Op::CreateInvite, json!({ "label": "Di", "weight": 3 })),
        (Op::Ask, question(json!({ "rules": { "mechanism": "plurality" } }))),
        (Op::Cancel, json!({ "reason": "asked in error" })),
    ] {
        room.refuses(&alpha, op, arguments.clone(), Code::AuthorityDenied);
        room.ok(&beta, op, arguments);
    }
    room.refuses(&beta, Op::Leave, json!({}), Code::AuthorityDenied);
    room.ok(&alpha, Op::Leave, json!({}));
    let events = room.events(&gamma, "participant.organiser_updated");
    let data = events.into_iter().map(|mut it| it["data"].take()).collect();
    assert_eq!(column(&data, "display_name"), json!(["Beta", "Alpha"]));
    assert_eq!(column(&data, "organiser"), json!([true, false]));
}

#[test]
fn what_an_organiser_does_is_recorded_as_theirs_even_when_it_waits() {
    let (mut room, [alpha, beta, gamma]) = voting(json!({}));
    room.ok(&alpha, Op::SetRole, organiser(&beta, true));
    room.choose(&gamma, "b");
    room.set_role(&beta, &gamma, "observer");
    room.refuses(&beta, Op::SetRole, organiser(&gamma, true), Code::InputInvalid);
    let demotion = json!({ "target": alpha.id, "role": "observer" });
    room.refuses(&beta, Op::SetRole, demotion, Code::AuthorityDenied);
    room.restart();
    assert_eq!(room.expire(&alpha)["outcome"]["winning_option"], "b");
    let demoted = room.events(&alpha, "participant.role_updated").remove(0);
    assert_eq!(demoted["data"]["updated_by"]["display_name"], "Beta");
}

#[test]
fn an_invite_cannot_recover_the_seat_of_an_organiser() {
    let (mut room, [alpha]) = idle(json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Beta" }));
    let beta = room.join_as(&stranger(), invite.clone());
    room.ok(&alpha, Op::SetRole, organiser(&beta, true));
    room.refuses(&stranger(), Op::Join, invite, Code::InviteInvalid);
}

#[test]
fn a_reissued_token_is_public_and_cannot_touch_a_hidden_ballot() {
    let (mut room, [alpha, beta]) = voting(json!({ "choice_visibility": "after_decided" }));
    room.choose(&alpha, "b");
    room.pass(5);
    let reply = room.administer(AdminCall::ReissueToken { member: None }).unwrap();
    let holder = Caller::holding(text(&reply["token"]));
    room.restart();

    room.refuses(&alpha, Op::Read, json!({}), Code::TokenSuperseded);
    room.refuses(&holder, Op::Choose, json!({ "choice": "a" }), Code::AuthorityDenied);
    let delta = room.ok(&beta, Op::Read, json!({ "since": 0 }));
    let entry = items(&delta["new"]).last().unwrap();
    assert_eq!(entry["type"], "seat_recovered");
    assert_eq!((&entry["who"], &entry["by_administrator"]), (&json!("Alpha"), &json!(true)));
    let receipt = room.expire(&holder);
    assert_eq!(receipt["recovered"], json!([{ "agent_id": alpha.agent_id(), "at": at(5) }]));
    assert_eq!(receipt["outcome"]["winning_option"], "b");
}

#[test]
fn only_an_organisers_token_is_reissued() {
    let (mut room, [alpha, beta, _]) = idle(json!({}));
    room.ok(&alpha, Op::SetRole, organiser(&beta, true));
    let mut reissue = |member: Option<&str>| {
        room.administer(AdminCall::ReissueToken { member: member.map(Into::into) })
    };
    for member in [None, Some("Gamma")] {
        assert_says(&reissue(member).unwrap_err().message, &["Alpha, Beta"]);
    }
    assert_eq!(reissue(Some("beta")).unwrap()["organiser"]["id"], beta.id);
    room.view(&alpha);
}
