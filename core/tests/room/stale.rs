//! A response must not land on a question that its sender never saw.

use crate::prelude::*;

fn deploy(what: &str) -> Value {
    json!({ "question": format!("Deploy {what}?"), "options": ["approve", "reject"] })
}

/// Beta has read "Deploy A?", which has since given way to "Deploy B?".
fn after_a_missed_question() -> (TestRoom, Caller, Caller) {
    let (mut room, [alpha, beta]) = idle(json!({}));
    room.ask(&alpha, deploy("A"));
    room.view(&beta);
    room.cancel(&alpha);
    room.view(&beta);
    room.ask(&alpha, deploy("B"));
    room.restart();
    (room, alpha, beta)
}

fn approval() -> Value {
    json!({ "choice": "approve" })
}

#[test]
fn an_approval_of_one_question_is_not_signed_for_the_next() {
    let (mut room, _, beta) = after_a_missed_question();
    for (op, arguments) in [
        (Op::Choose, approval()),
        (Op::Choose, approval()),
        (Op::Abstain, json!({ "reason": "unsure" })),
    ] {
        let refusal = room.refuses(&beta, op, arguments, Code::Stale);
        assert_says(&refusal.message, &[r#"decision 1 "Deploy A?""#, r#"decision 2 "Deploy B?""#]);
        assert_says(refusal.hint.as_ref().unwrap(), &["decision: 2"]);
    }
    let reply = room.ok(&beta, Op::Choose, json!({ "choice": "approve", "decision": 2 }));
    assert_eq!(reply["question"], "Deploy B?");
    assert_eq!(room.choose(&beta, "reject")["decision"], 2);
}

#[test]
fn every_way_of_being_shown_the_question_lets_the_response_through_also_after_a_restart() {
    for (op, arguments) in [
        (Op::Read, json!({})),
        (Op::Read, json!({ "since": 1 })),
        (Op::Read, json!({ "include": "full" })),
        (Op::NextAction, json!({ "wait": 0 })),
        (Op::Wait, json!({})),
        (Op::Outcome, json!({})),
        (Op::Decisions, json!({})),
        (Op::Decision, json!({ "target": "2" })),
        (Op::Events, json!({})),
        (Op::StreamEvents, json!({})),
    ] {
        let (mut room, _, beta) = after_a_missed_question();
        room.ok(&beta, op, arguments);
        room.restart();
        assert!(room.call(&beta, Op::Choose, approval()).is_ok(), "{op:?}");
    }
    for (op, arguments) in [
        (Op::Decision, json!({ "target": "1" })),
        (Op::Events, json!({ "since_seq": 0, "limit": 3 })),
        (Op::Discuss, json!({ "body": "Looks fine." })),
    ] {
        let (mut room, _, beta) = after_a_missed_question();
        room.ok(&beta, op, arguments);
        room.refuses(&beta, Op::Choose, approval(), Code::Stale);
    }
}

#[test]
fn nothing_is_refused_that_could_not_have_been_meant_for_the_earlier_question() {
    let (mut room, alpha, beta) = after_a_missed_question();
    room.choose(&alpha, "approve");
    let newcomer = room.join("Gamma");
    room.choose(&newcomer, "approve");
    room.propose(&alpha, "wait");
    room.choose(&beta, "wait");

    room.pass(WINDOW);
    room.ask(&alpha, deploy("C"));
    room.choose(&newcomer, "approve");
}

#[test]
fn a_question_in_between_does_not_hide_the_one_that_was_missed() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    for asked in [deploy("A"), json!({ "options": ["Soup", "Salad"] })] {
        room.ask(&alpha, asked);
        room.cancel(&alpha);
    }
    room.ask(&alpha, deploy("B"));
    assert_says(&room.refuses(&beta, Op::Choose, approval(), Code::Stale).message, &["Deploy A?"]);
}

#[test]
fn the_next_open_decision_does_not_inherit_a_response_meant_for_the_oldest() {
    let (mut room, [alpha, beta]) = idle(json!({ "max_open_decisions": 2 }));
    room.ask(&alpha, deploy("A"));
    room.ask(&alpha, deploy("B"));
    room.view(&beta);
    room.cancel(&alpha);
    room.refuses(&beta, Op::Choose, approval(), Code::Stale);
}
