//! Long histories and long texts, in replies that clients accept.

use quorate_core::store::PART_BYTES;

use crate::prelude::*;

const CLIENT_LIMIT: usize = 2 << 20;

#[track_caller]
fn bounded(reply: Value) -> Value {
    let bytes = reply.to_string().len();
    assert!(bytes < CLIENT_LIMIT, "{bytes} bytes");
    reply
}

/// Takes six bytes a character in JSON.
fn escaped(characters: usize) -> String {
    "\u{1}".repeat(characters)
}

#[test]
fn decisions_and_receipts_come_in_pages_that_add_up() {
    let (mut room, [alpha]) = idle(json!({}));
    for _ in 0..7 {
        room.ask(&alpha, json!({}));
        room.cancel(&alpha);
    }
    room.ok(&alpha, Op::Close, json!({}));
    room.restart();
    for op in [Op::Outcome, Op::Decisions] {
        let pages =
            [0, 3, 6].map(|after| room.ok(&alpha, op, json!({ "limit": 3, "after": after })));
        assert_eq!(column(&json!(pages), "next_after"), json!([3, 6, null]));
        assert_eq!(column(&json!(pages), "after"), json!([null, 3, 6]));
        let rows: Vec<_> = pages.iter().flat_map(|page| items(&page["decisions"])).collect();
        assert_eq!(json!(rows), room.ok(&alpha, op, json!({}))["decisions"]);
        assert_eq!(
            pages.map(|page| page["conclusion"].is_object()),
            [false, false, op == Op::Outcome]
        );
        assert_eq!(
            room.ok(&alpha, op, json!({ "after": u32::MAX, "limit": 9 }))["decisions"],
            json!([])
        );
    }
    assert_eq!(verified_chain(&room.ok(&alpha, Op::Export, json!({}))).len(), 8);
    let view = room.view(&alpha);
    assert_eq!(
        (column(&view["decided"], "seq"), &view["decided_earlier"]),
        (json!([3, 4, 5, 6, 7]), &json!(2))
    );
}

#[test]
fn a_long_discussion_is_read_whole_through_bounded_deltas() {
    let (mut room, [alpha]) = idle(json!({}));
    for _ in 0..150 {
        room.say(&alpha, &escaped(4_000));
    }
    assert_eq!(bounded(room.view(&alpha))["discussion_earlier"], 138);
    assert_says(text(&bounded(room.full(&alpha))["more"]["discussion"]), &["since=0"]);
    let (mut entries, mut delta) =
        (Vec::new(), json!({ "current_through": 0, "more": { "next": "" } }));
    while delta["more"]["next"].is_string() {
        delta = bounded(room.ok(&alpha, Op::Read, json!({ "since": delta["current_through"] })));
        entries.extend_from_slice(items(&delta["new"]));
    }
    assert_eq!(column(&json!(entries), "seq"), json!((1..=151).collect::<Vec<_>>()));
    assert!(room.ok(&alpha, Op::Export, json!({}))["timeline"] == json!(entries));
}

#[test]
fn a_page_of_events_is_never_cut_short_and_fits_whatever_its_text() {
    let (mut room, alpha) =
        created(json!({ "display_name": "😀".repeat(100), "config": { "early_close": true } }));
    let page = |room: &mut TestRoom| {
        let page = bounded(room.ok(&alpha, Op::Events, json!({})));
        assert_eq!(items(&page["events"]).len(), 1_000);
        assert_eq!(page["events"][999]["seq"], page["head_seq"], "the newest, by default");
    };
    for _ in 0..334 {
        room.ask(&alpha, json!({ "question": escaped(500), "options": [escaped(300) + "x"] }));
        room.choose(&alpha, 1);
    }
    page(&mut room);
    room.join("Beta");
    room.ask(&alpha, json!({}));
    for _ in 0..1_000 {
        room.ok(&alpha, Op::Abstain, json!({ "reason": "😀".repeat(500) }));
    }
    page(&mut room);
    let later = room.ok(&alpha, Op::Events, json!({ "since_event_id": "evt_5", "limit": 2 }));
    assert_eq!(column(&later["events"], "seq"), json!([6, 7]));
}

#[test]
fn the_longest_options_are_clipped_in_the_view_and_whole_in_the_record() {
    let (mut room, [alpha]) = idle(json!({}));
    let options = ["x".repeat(500_000), "y".repeat(499_000)];
    room.ask(&alpha, json!({ "options": options, "context": escaped(20_000) }));
    let refusal = room.refuses(
        &alpha,
        Op::Propose,
        json!({ "option": "z".repeat(1_000) }),
        Code::InputInvalid,
    );
    assert_says(&refusal.message, &["1000000"]);
    room.restart();
    assert_says(
        text(&bounded(room.view(&alpha))["decision"]["options"][0]),
        &["choose it by number"],
    );
    bounded(room.choose(&alpha, 1));
    assert!(room.expire(&alpha)["outcome"]["winning_option"] == options[0]);
    assert!(
        bounded(room.ok(&alpha, Op::Decisions, json!({})))["decisions"][0]["options"]
            == json!(options)
    );
    assert_eq!(room.rows().values().map(Vec::len).max(), Some(PART_BYTES));
}

#[test]
fn the_largest_slates_leave_the_full_read_under_what_clients_accept() {
    let (mut room, [alpha]) = idle(json!({ "max_open_decisions": 3 }));
    let drafts = ["a", "b"].map(|letter| letter.repeat(499_000));
    for _ in 0..3 {
        room.ask(&alpha, json!({ "options": drafts }));
    }
    room.choose(&alpha, 1);
    let fits = |full: &Value| full.to_string().len() < 2 << 20;
    let full = room.full(&alpha);
    assert!(fits(&full) && full["decisions"][0]["options"] == json!(drafts));
    assert_eq!(column(&full["decisions"], "seq"), json!([1, 2, 3]));
    assert_says(text(&full["more"]["decisions"]), &["/decisions"]);
    room.ok(&alpha, Op::Choose, json!({ "choice": 2, "decision": 3 }));
    room.pass(WINDOW);
    assert!(fits(&room.full(&alpha)));
}

#[test]
fn open_decisions_are_whole_for_as_long_as_they_fit() {
    let (mut room, [alpha]) = idle(json!({ "max_open_decisions": 2 }));
    let drafts = ["a", "b"].map(|letter| letter.repeat(320_000));
    room.ask(&alpha, json!({ "options": drafts }));
    room.ask(&alpha, json!({ "options": drafts }));
    assert!(column(&room.full(&alpha)["decisions"], "options") == json!([drafts, drafts]));
}

#[test]
fn one_decision_and_its_receipt_are_read_by_number_whatever_their_place_in_the_chain() {
    let (mut room, [alpha]) = voting(json!({ "max_open_decisions": 2, "early_close": true }));
    room.ask(&alpha, json!({ "question": "And then?" }));
    room.ok(&alpha, Op::Choose, json!({ "choice": "b", "decision": 2 }));
    let named = |name: &str| json!({ "target": name });

    let current = room.ok(&alpha, Op::Decision, named("current"));
    assert_eq!((&current["decision"]["seq"], &current["needs_you"]), (&json!(1), &json!(true)));
    assert_eq!(room.ok(&alpha, Op::Decision, named("2"))["decision"]["resolved_winner"], "b");
    let signed = room.ok(&alpha, Op::Outcome, json!({}))["decisions"][0]["receipt_jws"].take();
    assert_eq!(room.ok(&alpha, Op::Receipt, named("2"))["receipt_jws"], signed);
    room.refuses(&alpha, Op::Receipt, named("1"), Code::NotFound);
    for unknown in ["0", "3", "next"] {
        room.refuses(&alpha, Op::Decision, named(unknown), Code::DecisionNotFound);
    }
    room.refuses(&stranger(), Op::Receipt, named("2"), Code::JoinRequired);
}
