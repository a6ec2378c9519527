//! What a receipt signs beyond the result.

use quorate_core::digest::Digest;

use crate::prelude::*;

#[test]
fn a_receipt_names_the_room_by_its_page() {
    let (mut room, [alpha]) = voting(json!({}));
    room.pass(WINDOW);
    let claims = &room.chain(&alpha)[0];
    let url = format!("{ORIGIN}/r/{SLUG}");
    assert_eq!([&claims["iss"], &claims["aud"], &claims["grp"]["room_id"]].map(text), [&url; 3]);
    assert_eq!(claims["grp"].get("deliberation_root"), None, "nothing was said");
}

#[test]
fn votes_stand_in_order_of_joining_with_the_turnout() {
    let (mut room, [alpha, beta, gamma, _]) = voting(json!({ "quorum": 2 }));
    room.choose(&gamma, "a");
    room.abstain(&beta);
    room.choose(&alpha, "a");
    let receipt = room.expire(&alpha);
    assert_eq!(column(&receipt["votes"], "agent_id"), json!([alpha.agent_id(), gamma.agent_id()]));
    let turnout = json!({ "cast_votes": 2, "participating_voters": 3, "eligible_voters": 4 });
    assert_eq!(receipt["outcome"]["diagnostics"], turnout);
    assert_eq!(receipt["mechanism"]["parameters"]["quorum"], 0.5);
}

#[test]
fn the_deliberation_root_covers_only_the_decisions_own_messages() {
    let (mut room, [alpha]) = voting(json!({ "max_open_decisions": 2 }));
    room.ask(&alpha, json!({}));
    for (body, decision) in [("one", 1), ("elsewhere", 2), ("two", 1), ("three", 1)] {
        room.ok(&alpha, Op::Discuss, json!({ "body": body, "decision": decision }));
    }
    room.cancel(&alpha);
    let [one, two, three] = ["\"one\"", "\"two\"", "\"three\""].map(Digest::of);
    let parent = |left: Digest, right: Digest| Digest::of([left.0, right.0].concat());
    let root = parent(parent(one, two), parent(three, three));
    assert_eq!(room.receipt(&alpha)["deliberation_root"], root.to_string());
}

#[test]
fn a_seeded_tie_break_is_signed_and_shown() {
    let (mut room, [alpha, beta]) = voting(json!({ "mechanism": "plurality" }));
    room.choose(&alpha, "a");
    room.choose(&beta, "c");
    let outcome = room.expire(&alpha)["outcome"].take();
    let draw = &outcome["trace"]["tie_breaks"][0];
    assert_eq!(draw["tied"], json!([0, 2]));
    assert_eq!(outcome["winning_option"], ["a", "b", "c"][number(&draw["picked"]) as usize]);
    assert_says(text(&room.view(&alpha)["brief"]), &["tie-break"]);
}

#[test]
fn a_hash_whose_hand_over_is_not_confirmed_falls_due_again() {
    let (mut room, [alpha]) = voting(json!({}));
    let hash = room.cancel(&alpha)["decision"]["receipt_hash"].take();
    assert!(room.reach_alarm(START.plus_seconds(1)));
    assert!(
        room.drive(|server, inputs| server.handle_alarm(inputs)).unwrap().has_unpublished_receipts
    );
    room.pass(DAY);
    assert_eq!(
        json!(room.published.iter().map(|it| it.prefixed()).collect::<Vec<_>>()),
        json!([hash])
    );
}

#[test]
fn without_an_audit_log_a_seal_hands_nothing_on() {
    let (mut room, [alpha]) = voting(json!({}));
    room.host = host_with(&[("AUDIT_LOG", "false")]);
    room.expire(&alpha);
    room.pass(60);
    assert_eq!(room.disk().memory.alarm, None);
    room.ok(&alpha, Op::DeleteRoom, json!({ "target": SLUG }));
    assert!(room.published.is_empty());
}
