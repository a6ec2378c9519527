//! Explicit electorates.

use crate::prelude::*;

#[test]
fn clause_4_1_an_ask_names_its_voters_by_name_or_id() {
    let (mut room, [alpha, beta, gamma, _]) = idle(json!({}));
    let decision =
        room.ask(&alpha, json!({ "eligible": ["beta"], "eligible_participant_ids": [gamma.id] }));
    assert_eq!(decision["eligible_participant_ids"], json!([beta.id, gamma.id]));
    room.choose(&beta, "a");
    room.abstain(&gamma);
    assert_eq!(room.view(&alpha)["decision"]["eligible"], json!(["Beta", "Gamma"]));
}

#[test]
fn only_voters_who_are_present_can_be_named() {
    let (mut room, [alpha, beta, gamma]) = idle(json!({ "creator_votes": false }));
    room.set_role(&alpha, &beta, "observer");
    room.ok(&gamma, Op::Leave, json!({}));
    for eligible in [json!([]), json!(["Alpha"]), json!(["Beta"]), json!(["Gamma"]), json!(["Zed"])]
    {
        room.refuses(
            &alpha,
            Op::Ask,
            question(json!({ "eligible": eligible })),
            Code::InputInvalid,
        );
    }
}

#[test]
fn clause_4_2_others_cannot_respond_but_can_read_and_discuss() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    room.ask(&alpha, json!({ "eligible": ["Alpha"] }));
    let refusal = room.refuses(&beta, Op::Choose, json!({ "choice": "a" }), Code::NotEligible);
    assert_eq!((refusal.code.http_status(), refusal.code.name()), (403, "choice.not_eligible"));
    room.refuses(&beta, Op::Abstain, json!({ "reason": "not mine" }), Code::NotEligible);
    room.say(&beta, "Take a.");
    assert_eq!(room.view(&beta)["discussion"][0]["said"], "Take a.");
}

#[test]
fn clause_4_3_others_are_neither_counted_nor_woken() {
    let (mut room, [alpha, beta]) = idle(json!({ "early_close": true }));
    room.ask(&alpha, json!({ "eligible": ["Alpha"] }));
    assert_eq!(room.view(&beta)["decision"]["eligible_voters"], 1);
    assert_eq!(room.owed(&beta)["status"], "timeout");
    assert_eq!(room.owed(&alpha)["status"], "actionable");
    assert_eq!(room.choose(&alpha, "a")["status"], "resolved");
}

#[test]
fn clause_4_4_by_default_every_participant_votes_and_no_observer() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    let (invite, _) = room.invite(&alpha, json!({ "label": "Press", "role": "observer" }));
    let press = room.join_as(&stranger(), invite);
    let latecomer = room.join("Late");
    room.choose(&latecomer, "a");
    room.refuses(&press, Op::Choose, json!({ "choice": "a" }), Code::AuthorityDenied);
    let electorate = json!([alpha.agent_id(), beta.agent_id(), latecomer.agent_id()]);
    assert_eq!(room.expire(&press)["electorate"], electorate);
}
