//! The pages of a large receipt, as a room stores and serves them.

use quorate_core::{
    receipt::{
        pages::{EntryProof, Sought},
        tracker_tag,
    },
    store::Table,
};

use crate::prelude::*;

const TRACKER: &str = "a tracker that is long enough";

/// Long options take a few voters past the size at which a receipt holds their ballots.
fn sealed(rules: Value) -> (TestRoom, Caller) {
    let config = json!({ "rules": rules, "read_receipts": true });
    let (mut room, [alpha]) = idle(config);
    let options = ["a", "b", "c"].map(|it| it.repeat(100_000));
    room.ask(&alpha, json!({ "options": ["a", "b"] }));
    room.expire(&alpha);
    let voters: Vec<_> = (0..15).map(|_| room.join("Voter")).collect();
    room.ask(&alpha, json!({ "options": options }));
    for voter in &voters {
        room.ok(voter, Op::Choose, json!({ "choice": [1, 2, 3], "decision": 2 }));
    }
    let tracker = (rules["choice_visibility"] == "anonymous").then_some(TRACKER);
    room.ok(&alpha, Op::Choose, json!({ "choice": [3], "tracker": tracker, "decision": 2 }));
    room.pass(WINDOW);
    room.restart();
    (room, alpha)
}

#[test]
fn pages_are_in_the_export_and_are_read_like_their_receipt() {
    let (mut room, alpha) = sealed(json!({ "mechanism": "stv" }));
    let export = room.ok(&alpha, Op::Export, json!({}));
    assert_eq!(verified_chain(&export)[1]["grp"]["requires"], json!(["rules", "pages"]));
    let outcome = room.ok(&alpha, Op::Outcome, json!({}));
    assert_eq!(column(&outcome["decisions"], "receipt_pages"), json!([null, 1]));
    assert_eq!(outcome["decisions"][1].get("pages"), None);

    let page = |target, page| json!({ "target": target, "page": page });
    let served = room.ok(&alpha, Op::ReceiptPage, page("2", 0));
    assert_eq!(json!([served["page"]]), export["decisions"][1]["pages"]);
    room.refuses(&stranger(), Op::ReceiptPage, page("2", 0), Code::JoinRequired);
    room.refuses(&alpha, Op::ReceiptPage, page("2", 1), Code::NotFound);
    room.refuses(&alpha, Op::ReceiptPage, page("1", 0), Code::NotFound);
    room.ask(&alpha, json!({}));
    room.refuses(&alpha, Op::ReceiptPage, page("3", 0), Code::NotFound);
}

#[test]
fn an_anonymous_ballot_is_proved_by_its_tag_and_asking_leaves_no_trace() {
    let (mut room, alpha) =
        sealed(json!({ "mechanism": "approval", "choice_visibility": "anonymous" }));
    let grp = verified_chain(&room.ok(&alpha, Op::Export, json!({})))[1]["grp"].take();
    let tag = tracker_tag(text(&grp["decision_id"]), TRACKER);
    let stored = room.disk().memory.clone();
    let reply = room.ok(&alpha, Op::ReceiptProof, json!({ "target": "2", "tag": tag }));
    let proof: EntryProof = serde_json::from_value(reply["proof"].clone()).unwrap();
    assert!(
        proof.proves(Sought::Ballot(tag), &serde_json::from_value(grp["pages"].clone()).unwrap())
    );
    assert!(room.disk().memory == stored);

    let absent = room.ok(&alpha, Op::ReceiptProof, json!({ "target": "2", "voter": "nobody" }));
    assert_eq!(absent, json!({ "proof": null }));
    for wrong in [json!({}), json!({ "tag": "z".repeat(64) }), json!({ "tag": tag, "voter": "a" })]
    {
        let arguments = merged(wrong, json!({ "target": "2" }));
        room.refuses(&alpha, Op::ReceiptProof, arguments, Code::InputInvalid);
    }
    let arguments = json!({ "target": "2", "tag": tag });
    room.refuses(&stranger(), Op::ReceiptProof, arguments, Code::JoinRequired);
}

#[test]
fn any_row_of_the_pages_that_was_altered_in_storage_is_found() {
    let (mut room, _) = sealed(json!({ "mechanism": "approval" }));
    let check = |room: &mut TestRoom| {
        let mut next = Some(0);
        while let Some(from) = next {
            next = room.drive(|server, inputs| server.check_receipts(from, inputs))?;
        }
        Ok::<_, quorate_core::error::ApiError>(())
    };
    check(&mut room).unwrap();
    let rows = room.disk().memory.rows.clone();
    let of_pages = rows.iter().filter(|(key, _)| table_of(**key) == Table::Page as u64);
    assert_eq!(of_pages.clone().count(), 18);
    for (key, row) in of_pages {
        room.disk().memory.rows.get_mut(key).unwrap().push(b'0');
        assert!(check(&mut room).is_err(), "{key}");
        room.disk().memory.rows.insert(*key, row.clone());
    }
}
