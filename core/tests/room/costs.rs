//! The rows that calls read and write, which the platform bills.

use crate::prelude::*;

/// The rows read and written.
fn cost(room: &mut TestRoom, caller: &Caller, op: Op, arguments: Value) -> (usize, usize) {
    room.disk().rows_read.set(0);
    room.disk().rows_written = 0;
    room.ok(caller, op, arguments);
    let disk = room.disk();
    (disk.rows_read.get(), disk.rows_written)
}

#[test]
fn a_choice_writes_one_row_amortised_in_a_room_of_any_size() {
    for voters in [2, 2_000] {
        let (mut room, [alpha]) = voting(json!({ "early_close": true }));
        for _ in 0..voters {
            room.join("Voter");
        }
        let agent = room.join_as(&Caller::under(grant("urn:agent:1")), json!({}));
        let (mut read, mut written) = (0, 0);
        for (voter, choice) in [(&alpha, "a"), (&alpha, "b"), (&agent, "a")].repeat(200) {
            let choice = json!({ "choice": choice, "rationale": "because" });
            let cost = cost(&mut room, voter, Op::Choose, choice);
            (read, written) = (read + cost.0, written + cost.1);
        }
        assert!(read == 0 && (600..=610).contains(&written), "{read} and {written}");
    }
}

#[test]
fn a_read_writes_nothing_even_after_a_restart() {
    let (mut room, [alpha, beta]) = voting(json!({}));
    room.pass(WINDOW + 60);
    room.ask(&beta, json!({}));
    assert_eq!(cost(&mut room, &alpha, Op::Read, json!({})).1, 1, "it uses up the opener's wake");
    let (invite, _) = room.invite(&alpha, json!({ "label": "Guest" }));
    let stored = room.disk().memory.clone();
    // These need a large receipt, which `receipt_pages.rs` has.
    let needs_pages = |op: &Op| matches!(op, Op::ReceiptPage | Op::ReceiptProof);
    for op in Op::ALL.iter().filter(|op| !op.mutates() && !needs_pages(op)) {
        room.restart();
        let arguments = match op {
            Op::Decision | Op::Receipt | Op::ListResponses => json!({ "target": "1" }),
            Op::ReadInvitation => json!({ "target": invite["invite"] }),
            Op::Watch => json!({ "target": "websocket" }),
            _ => json!({}),
        };
        assert_eq!(cost(&mut room, &alpha, *op, arguments).1, 0, "{op:?}");
    }
    assert_eq!(room.disk().memory, stored);
}

#[test]
fn read_receipts_write_once_a_minute() {
    let (mut room, [alpha]) = voting(json!({ "read_receipts": true }));
    let written = [0, 59, 1].map(|pause| {
        room.pass(pause);
        cost(&mut room, &alpha, Op::Read, json!({})).1
    });
    assert_eq!(written, [1, 0, 1]);
}

#[test]
fn loading_and_reading_cost_no_more_as_the_room_ages() {
    let (mut room, [alpha]) = idle(json!({ "early_close": true }));
    let costs = [20, 200].map(|decisions| {
        for _ in 0..decisions {
            room.ask(&alpha, json!({}));
            room.say(&alpha, "a, I think");
            room.choose(&alpha, "a");
        }
        room.restart();
        cost(&mut room, &alpha, Op::Read, json!({}))
    });
    assert_eq!(costs[0], costs[1]);
}
