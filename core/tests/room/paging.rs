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
    let (mut room, [ann]) = idle(json!({}));
    for _ in 0..7 {
        room.ask(&ann, json!({}));
        room.cancel(&ann);
    }
    room.ok(&ann, Op::Close, json!({}));
    room.restart();
    for op in [Op::Outcome, Op::Decisions] {
        let pages = [0, 3, 6].map(|after| room.ok(&ann, op, json!({ "limit": 3, "after": after })));
        assert_eq!(column(&json!(pages), "next_after"), json!([3, 6, null]));
        assert_eq!(column(&json!(pages), "after"), json!([null, 3, 6]));
        let rows: Vec<_> = pages.iter().flat_map(|page| items(&page["decisions"])).collect();
        assert_eq!(json!(rows), room.ok(&ann, op, json!({}))["decisions"]);
        assert_eq!(
            pages.map(|page| page["conclusion"].is_object()),
            [false, false, op == Op::Outcome]
        );
        assert_eq!(
            room.ok(&ann, op, json!({ "after": u32::MAX, "limit": 9 }))["decisions"],
            json!([])
        );
    }
    assert_eq!(verified_chain(&room.ok(&ann, Op::Export, json!({}))).len(), 8);
    let view = room.view(&ann);
    assert_eq!(
        (column(&view["decided"], "seq"), &view["decided_earlier"]),
        (json!([3, 4, 5, 6, 7]), &json!(2))
    );
}

#[test]
fn a_long_discussion_is_read_whole_through_bounded_deltas() {
    let (mut room, [ann]) = idle(json!({}));
    for _ in 0..150 {
        room.say(&ann, &escaped(4_000));
    }
    assert_eq!(bounded(room.view(&ann))["discussion_earlier"], 138);
    assert_says(text(&bounded(room.full(&ann))["more"]["discussion"]), &["since=0"]);
    let (mut entries, mut delta) =
        (Vec::new(), json!({ "current_through": 0, "more": { "next": "" } }));
    while delta["more"]["next"].is_string() {
        delta = bounded(room.ok(&ann, Op::Read, json!({ "since": delta["current_through"] })));
        entries.extend_from_slice(items(&delta["new"]));
    }
    assert_eq!(column(&json!(entries), "seq"), json!((1..=151).collect::<Vec<_>>()));
    assert!(room.ok(&ann, Op::Export, json!({}))["timeline"] == json!(entries));
}

#[test]
fn a_page_of_events_is_never_cut_short_and_fits_whatever_its_text() {
    let (mut room, ann) =
        created(json!({ "display_name": "😀".repeat(100), "config": { "early_close": true } }));
    let page = |room: &mut TestRoom| {
        let page = bounded(room.ok(&ann, Op::Events, json!({})));
        assert_eq!(items(&page["events"]).len(), 1_000);
        assert_eq!(page["events"][999]["seq"], page["head_seq"], "the newest, by default");
    };
    for _ in 0..334 {
        room.ask(&ann, json!({ "question": escaped(500), "options": [escaped(300)] }));
        room.choose(&ann, 1);
    }
    page(&mut room);
    room.join("Bob");
    room.ask(&ann, json!({}));
    for _ in 0..1_000 {
        room.ok(&ann, Op::Abstain, json!({ "reason": "😀".repeat(500) }));
    }
    page(&mut room);
    let later = room.ok(&ann, Op::Events, json!({ "since_event_id": "evt_5", "limit": 2 }));
    assert_eq!(column(&later["events"], "seq"), json!([6, 7]));
}

#[test]
fn the_longest_options_are_clipped_in_the_view_and_whole_in_the_record() {
    let (mut room, [ann]) = idle(json!({}));
    let options = ["x".repeat(500_000), "y".repeat(499_000)];
    room.ask(&ann, json!({ "options": options, "context": escaped(20_000) }));
    let refusal =
        room.refuses(&ann, Op::Propose, json!({ "option": "z".repeat(1_000) }), Code::InputInvalid);
    assert_says(&refusal.message, &["1000000"]);
    room.restart();
    assert_says(
        text(&bounded(room.view(&ann))["decision"]["options"][0]),
        &["choose it by number"],
    );
    bounded(room.choose(&ann, 1));
    assert!(room.expire(&ann)["outcome"]["winning_option"] == options[0]);
    assert!(
        bounded(room.ok(&ann, Op::Decisions, json!({})))["decisions"][0]["options"]
            == json!(options)
    );
    assert_eq!(room.rows().values().map(Vec::len).max(), Some(PART_BYTES));
}
