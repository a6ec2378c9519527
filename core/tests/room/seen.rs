//! Acts that say how much of the room their sender has seen.

use crate::prelude::*;

#[test]
fn an_act_is_refused_with_what_others_have_said_since() {
    let (mut room, [alpha, beta]) = voting(json!({ "max_open_decisions": 3 }));
    let seen = room.view(&alpha)["current_through"].take();
    room.say(&beta, "Wait: the migration is not reversible.");
    room.propose(&beta, "d");
    room.ask(&beta, json!({ "question": "Roll back?" }));
    room.choose(&beta, "a");
    let head = room.view(&beta)["current_through"].take();
    for (op, arguments) in [
        (Op::Choose, json!({ "choice": "a" })),
        (Op::Abstain, json!({ "reason": "no view" })),
        (Op::Propose, json!({ "option": "e" })),
        (Op::Discuss, json!({ "body": "Go." })),
        (Op::Ask, question(json!({}))),
        (Op::StartChoosing, json!({})),
        (Op::Cancel, json!({ "reason": "moot" })),
        (Op::Close, json!({})),
    ] {
        let refusal =
            room.refuses(&alpha, op, merged(arguments, json!({ "seen": seen })), Code::Stale);
        let details = refusal.details.clone().unwrap();
        let types = json!(["discussion", "option_proposed", "decision_opened"]);
        assert_eq!(column(&details["missed"], "type"), types);
        assert_eq!(details["missed"][0]["said"], "Wait: the migration is not reversible.");
        assert_eq!(details["current_through"], head);
    }
    room.ok(&alpha, Op::Choose, json!({ "choice": "a", "seen": head }));
}

#[test]
fn responses_joins_and_ones_own_words_make_nothing_stale() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    let seen = room.view(&alpha)["current_through"].take();
    room.choose(&beta, "b");
    room.abstain(&beta);
    room.join("Gamma");
    room.say(&alpha, "I lean to a.");
    room.ok(&alpha, Op::Choose, json!({ "choice": "a", "seen": seen }));
    room.refuses(&alpha, Op::Choose, json!({ "choice": "a", "seen": 99 }), Code::InputInvalid);
}

#[test]
fn a_long_backlog_is_told_in_parts_and_none_of_it_is_skipped() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    let (mut seen, mut told) = (room.view(&alpha)["current_through"].take(), Vec::new());
    (0..25).for_each(|n| drop(room.say(&beta, &n.to_string())));
    while let Err(refusal) = room.call(&alpha, Op::Choose, json!({ "choice": "a", "seen": seen })) {
        let mut details = refusal.details.clone().unwrap();
        told.extend(items(&details["missed"]).iter().map(|it| text(&it["said"]).to_owned()));
        seen = details["current_through"].take();
    }
    assert_eq!(told, (0..25).map(|n| n.to_string()).collect::<Vec<_>>());
}
