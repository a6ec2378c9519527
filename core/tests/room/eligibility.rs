//! Explicit electorates.

use crate::prelude::*;

#[test]
fn clause_4_1_an_ask_names_its_voters_by_name_or_id() {
    let (mut room, [ann, bob, cy, _]) = idle(json!({}));
    let decision =
        room.ask(&ann, json!({ "eligible": ["bob"], "eligible_participant_ids": [cy.id] }));
    assert_eq!(decision["eligible_participant_ids"], json!([bob.id, cy.id]));
    room.choose(&bob, "a");
    room.abstain(&cy);
    assert_eq!(room.view(&ann)["decision"]["eligible"], json!(["Bob", "Cy"]));
}

#[test]
fn only_voters_who_are_present_can_be_named() {
    let (mut room, [ann, bob, cy]) = idle(json!({ "creator_votes": false }));
    room.set_role(&ann, &bob, "observer");
    room.ok(&cy, Op::Leave, json!({}));
    for eligible in [json!([]), json!(["Ann"]), json!(["Bob"]), json!(["Cy"]), json!(["Zed"])] {
        room.refuses(&ann, Op::Ask, question(json!({ "eligible": eligible })), Code::InputInvalid);
    }
}

#[test]
fn clause_4_2_others_cannot_respond_but_can_read_and_discuss() {
    let (mut room, [ann, bob]) = idle(json!({}));
    room.ask(&ann, json!({ "eligible": ["Ann"] }));
    let refusal = room.refuses(&bob, Op::Choose, json!({ "choice": "a" }), Code::NotEligible);
    assert_eq!((refusal.code.http_status(), refusal.code.name()), (403, "choice.not_eligible"));
    room.refuses(&bob, Op::Abstain, json!({ "reason": "not mine" }), Code::NotEligible);
    room.say(&bob, "Take a.");
    assert_eq!(room.view(&bob)["discussion"][0]["said"], "Take a.");
}

#[test]
fn clause_4_3_others_are_neither_counted_nor_woken() {
    let (mut room, [ann, bob]) = idle(json!({ "early_close": true }));
    room.ask(&ann, json!({ "eligible": ["Ann"] }));
    assert_eq!(room.view(&bob)["decision"]["eligible_voters"], 1);
    assert_eq!(room.owed(&bob)["status"], "timeout");
    assert_eq!(room.owed(&ann)["status"], "actionable");
    assert_eq!(room.choose(&ann, "a")["status"], "resolved");
}

#[test]
fn clause_4_4_by_default_every_participant_votes_and_no_observer() {
    let (mut room, [ann, bob]) = voting(json!({}));
    let (invite, _) = room.invite(&ann, json!({ "label": "Press", "role": "observer" }));
    let press = room.join_as(&stranger(), invite);
    let latecomer = room.join("Late");
    room.choose(&latecomer, "a");
    room.refuses(&press, Op::Choose, json!({ "choice": "a" }), Code::AuthorityDenied);
    let electorate = json!([ann.agent_id(), bob.agent_id(), latecomer.agent_id()]);
    assert_eq!(room.expire(&press)["electorate"], electorate);
}
