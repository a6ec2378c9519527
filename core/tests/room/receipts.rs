//! What a receipt signs beyond the result.

use quorate_core::digest::Digest;

use crate::prelude::*;

#[test]
fn a_receipt_names_the_room_by_its_page() {
    let (mut room, [ann]) = voting(json!({}));
    room.pass(WINDOW);
    let claims = &room.chain(&ann)[0];
    let url = format!("{ORIGIN}/r/{SLUG}");
    assert_eq!([&claims["iss"], &claims["aud"], &claims["grp"]["room_id"]].map(text), [&url; 3]);
    assert_eq!(claims["grp"].get("deliberation_root"), None, "nothing was said");
}

#[test]
fn votes_stand_in_order_of_joining_with_the_turnout() {
    let (mut room, [ann, bob, cy, _]) = voting(json!({ "quorum": 2 }));
    room.choose(&cy, "a");
    room.abstain(&bob);
    room.choose(&ann, "a");
    let receipt = room.expire(&ann);
    assert_eq!(column(&receipt["votes"], "agent_id"), json!([ann.agent_id(), cy.agent_id()]));
    let turnout = json!({ "cast_votes": 2, "participating_voters": 3, "eligible_voters": 4 });
    assert_eq!(receipt["outcome"]["diagnostics"], turnout);
    assert_eq!(receipt["mechanism"]["parameters"]["quorum"], 0.5);
}

#[test]
fn the_deliberation_root_covers_only_the_decisions_own_messages() {
    let (mut room, [ann]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&ann, json!({}));
    for (body, decision) in [("one", 1), ("elsewhere", 2), ("two", 1), ("three", 1)] {
        room.ok(&ann, Op::Discuss, json!({ "body": body, "decision": decision }));
    }
    room.cancel(&ann);
    let [one, two, three] = ["\"one\"", "\"two\"", "\"three\""].map(Digest::of);
    let parent = |left: Digest, right: Digest| Digest::of([left.0, right.0].concat());
    let root = parent(parent(one, two), parent(three, three));
    assert_eq!(room.receipt(&ann)["deliberation_root"], root.to_string());
}

#[test]
fn a_seeded_tie_break_is_signed_and_shown() {
    let (mut room, [ann, bob]) = voting(json!({ "mechanism": "plurality" }));
    room.choose(&ann, "a");
    room.choose(&bob, "c");
    let outcome = room.expire(&ann)["outcome"].take();
    let draw = &outcome["trace"]["tie_breaks"][0];
    assert_eq!(draw["tied"], json!([0, 2]));
    assert_eq!(outcome["winning_option"], ["a", "b", "c"][number(&draw["picked"]) as usize]);
    assert_says(text(&room.view(&ann)["brief"]), &["tie-break"]);
}

#[test]
fn a_hash_whose_hand_over_is_not_confirmed_falls_due_again() {
    let (mut room, [ann]) = voting(json!({}));
    let hash = room.cancel(&ann)["decision"]["receipt_hash"].take();
    assert!(room.reach_alarm(START.plus_seconds(1)));
    assert!(room.drive(|keeper, inputs| keeper.ring(inputs)).unwrap().1);
    room.pass(DAY);
    assert_eq!(
        json!(room.published.iter().map(|it| it.prefixed()).collect::<Vec<_>>()),
        json!([hash])
    );
}

#[test]
fn without_an_audit_log_a_seal_hands_nothing_on() {
    let (mut room, [ann]) = voting(json!({}));
    room.host = host_with(&[("AUDIT_LOG", "false")]);
    room.expire(&ann);
    assert_eq!(room.disk().memory.alarm, None);
    room.ok(&ann, Op::DeleteRoom, json!({ "target": SLUG }));
    assert!(room.published.is_empty());
}
