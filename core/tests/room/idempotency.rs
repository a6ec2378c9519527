//! Repeating a call safely.

use quorate_core::{api::Call, store::Table};

use crate::prelude::*;

const KEY: &str = "4f1c2a9e-long-enough";

fn stored_replies(room: &mut TestRoom) -> usize {
    room.rows().keys().filter(|key| table_of(**key) == Table::Reply as u64).count()
}

#[test]
fn a_key_acts_once_for_its_own_credential_and_request() {
    let (mut room, [alpha, beta]) = idle(json!({}));
    let first = room.say(&alpha.with_key("k"), "hello");
    room.restart();
    assert_eq!(room.say(&alpha.with_key("k"), "hello"), first);
    room.refuses(
        &alpha.with_key("k"),
        Op::Discuss,
        json!({ "body": "other" }),
        Code::IdempotencyConflict,
    );
    assert_ne!(room.say(&beta.with_key("k"), "hello"), first);
    assert_eq!(room.events(&alpha, "discussion.posted").len(), 2);
}

#[test]
fn a_refusal_does_not_use_up_its_key() {
    let (mut room, [alpha]) = idle(json!({}));
    room.refuses(&alpha.with_key("k"), Op::Choose, json!({ "choice": "a" }), Code::DecisionNotOpen);
    room.ask(&alpha, json!({}));
    assert_eq!(room.choose(&alpha.with_key("k"), "a")["ok"], true);
}

#[test]
fn a_repeated_create_or_join_returns_the_same_token() {
    let mut room = TestRoom::vacant();
    for (op, key) in [(Op::CreateRoom, KEY), (Op::Join, "another-long-enough-key")] {
        let refusal = room.refuses(
            &stranger().with_key("fifteen letters"),
            op,
            json!({}),
            Code::InputInvalid,
        );
        assert_says(refusal.hint.as_ref().unwrap(), &["UUID"]);
        let first = room.ok(&stranger().with_key(key), op, json!({}));
        room.restart();
        assert_eq!(room.ok(&stranger().with_key(key), op, json!({})), first);
    }
}

#[test]
fn looking_for_an_earlier_creation_creates_nothing() {
    let mut room = TestRoom::vacant();
    let call = Call {
        recall_only: true,
        ..stranger().with_key(KEY).call(Op::CreateRoom, json!({})).unwrap()
    };
    assert_eq!(room.send(&call).unwrap_err().code, Code::RoomNotFound);
    assert!(room.rows().is_empty());
}

#[test]
fn a_retry_after_a_failed_write_acts_exactly_once() {
    for fault in [Fault::Lost, Fault::StoredButReportedFailed] {
        let (mut room, [alpha, beta]) = idle(json!({}));
        for (op, arguments, event_type) in [
            (Op::Discuss, json!({ "body": "bye" }), "discussion.posted"),
            (Op::Leave, json!({}), "participant.left"),
        ] {
            let beta = beta.with_key(event_type);
            room.disk().fault = Some((fault, 0));
            assert_eq!(room.call(&beta, op, arguments.clone()).unwrap_err().code, Code::Internal);
            assert_eq!(room.events(&alpha, event_type).len(), usize::from(fault != Fault::Lost));
            room.ok(&beta, op, arguments);
            assert_eq!(room.events(&alpha, event_type).len(), 1);
        }
    }
}

#[test]
fn a_key_lasts_24_hours_and_the_alarm_then_sweeps_it() {
    let (mut room, [alpha]) = idle(json!({}));
    let first = room.say(&alpha.with_key("old"), "hello");
    room.pass(DAY - 1);
    assert_eq!(room.say(&alpha.with_key("old"), "hello"), first);
    let second = room.say(&alpha.with_key("new"), "hello");
    room.pass(1);
    assert_eq!(stored_replies(&mut room), 1);
    assert_eq!(room.say(&alpha.with_key("new"), "hello"), second);
    assert_ne!(room.say(&alpha.with_key("old"), "hello"), first);
    room.pass(2 * DAY);
    assert_eq!((stored_replies(&mut room), room.disk().memory.alarm), (0, None));
}

#[test]
fn a_large_sweep_goes_in_batches() {
    let (mut room, [alpha]) = idle(json!({}));
    for key in 0..2_500 {
        room.set(&alpha.with_key(&key.to_string()), json!({}));
    }
    room.pass(DAY);
    assert_eq!(stored_replies(&mut room), 500);
    room.pass(1);
    assert_eq!(stored_replies(&mut room), 0);
}
