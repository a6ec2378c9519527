//! A room that moves to another host, or comes back from a backup, and what a verifier makes of it.

use quorate_core::{
    api::admin::AdminCall,
    digest::Digest,
    receipt::{
        jose::{KeySet, SigningKey},
        verify::{Gate, OutcomeReport, Verdict, verify_outcome},
    },
    settings::Host,
    store::{Copiers, Load, MemoryStorage},
    time::Instant,
};

use crate::prelude::*;

const OLD_URL: &str = "https://rooms.example/r/23456789abcdefgh";
const NEW_URL: &str = "https://new.example/r/23456789abcdefgh";

fn new_host() -> &'static Host {
    host_with_key("another host's key", &[])
}

/// The room as `host` has it after loading a copy.
fn copied(room: &mut TestRoom, host: &'static Host, copied_at: Option<Instant>) -> TestRoom {
    let (mut copier, mut storage) =
        (Copiers::default().start(&*room.disk()).unwrap(), MemoryStorage::default());
    for position in 0.. {
        let (segment, is_last) = (copier.read(&*room.disk()).unwrap(), copier.is_done());
        let (copy, copied_at) = (Digest::of("copy"), copied_at.map(Instant::iso));
        let load = Load { copy, position, segment, is_last, copied_at, revives: false };
        load.apply(&mut storage, room.now).unwrap();
        if is_last {
            break;
        }
    }
    let mut copy = TestRoom::over(storage, room.now, Dice(99));
    copy.host = host;
    copy
}

fn depart(room: &mut TestRoom, to: &Host, url: &str) -> String {
    let (old_keys, new_keys) = (room.host.document.keys.clone(), to.document.keys.clone());
    let reply = room.administer(AdminCall::Depart { url: url.into(), old_keys, new_keys });
    text(&reply.unwrap()["departure_jws"]).into()
}

fn moved(room: &mut TestRoom, to: &'static Host, url: &str) -> TestRoom {
    let departure_jws = depart(room, to, url);
    let mut new = copied(room, to, None);
    let arrival = new.administer(AdminCall::Arrive { url: url.into(), departure_jws }).unwrap();
    room.administer(AdminCall::Forward { arrival_jws: text(&arrival["arrival_jws"]).into() })
        .unwrap();
    new
}

fn keys_of(host: &Host) -> KeySet {
    KeySet { keys: host.document.keys.clone() }
}

fn verified(outcome: &Value, host: &Host, url: &str) -> OutcomeReport {
    verify_outcome(&serde_json::from_str(&outcome.to_string()).unwrap(), &keys_of(host), Some(url))
}

/// The record of a room that sealed one decision, moved with a second open, and sealed that.
fn record_across_a_move() -> Value {
    let (mut old, [alpha, beta]) = voting(json!({}));
    old.choose(&alpha, "a");
    old.pass(WINDOW);
    old.ask(&alpha, json!({ "question": "And now?" }));
    old.choose(&alpha, "b");
    let mut new = moved(&mut old, new_host(), NEW_URL);
    let refusal = old.refuses(&alpha, Op::Read, json!({}), Code::Moved);
    assert_eq!(refusal.details, Some(json!({ "url": NEW_URL })));
    new.ok(&beta, Op::Choose, json!({ "choice": "b", "decision": 2 }));
    new.pass(WINDOW);
    assert_eq!(new.published.len(), 2, "the new host's log gets the whole chain");
    new.ok(&alpha, Op::Export, json!({}))
}

#[test]
fn the_whole_record_verifies_at_the_new_address_with_only_its_keys() {
    let record = record_across_a_move();
    let report = verified(&record, new_host(), NEW_URL);
    assert!(report.ok, "{:?}", report.reasons);
    assert_eq!(report.room.as_deref(), Some(NEW_URL));
    assert_says(&report.reasons.chain, &["moved from", OLD_URL]);
    let rooms = report.receipts.iter().map(|it| &it.content.as_ref().unwrap().room);
    assert_eq!(rooms.collect::<Vec<_>>(), [OLD_URL, NEW_URL]);
    assert_eq!(record["decisions"][1]["tallies"]["b"], 2.0);
    assert!(!verified(&record, new_host(), "https://third.example/r/23456789abcdefgh").ok);
}

#[test]
fn a_move_that_was_edited_or_left_out_does_not_verify() {
    let honest = record_across_a_move();
    let row = &honest["moves"][0];
    for moves in [
        json!([]),
        json!([row, row]),
        json!([merged(row.clone(), json!({ "from": "https://third.example/r/23456789abcdefgh" }))]),
        json!([merged(row.clone(), json!({ "departure_jws": row["arrival_jws"] }))]),
        json!([merged(row.clone(), json!({ "arrival_jws": row["departure_jws"] }))]),
    ] {
        let record = merged(honest.clone(), json!({ "moves": moves }));
        assert!(!verified(&record, new_host(), NEW_URL).ok, "{moves}");
    }
}

#[test]
fn the_old_host_cannot_sign_for_the_room_once_it_has_left() {
    let mut record = json!({ "decisions": [], "moves": [] });
    let honest = record_across_a_move();
    let claims: Value =
        serde_json::from_slice(&payload_of(text(&honest["decisions"][1]["receipt_jws"]))).unwrap();
    let signed_by = |key: &SigningKey| key.sign_jws("grp-receipt+jwt", &claims).unwrap();
    record["moves"] = honest["moves"].clone();
    for (key, verdict) in [(&new_host().key, Verdict::Verified), (&host().key, Verdict::Failed)] {
        let first = &honest["decisions"][0]["receipt_jws"];
        record["decisions"] = json!([{ "receipt_jws": first }, { "receipt_jws": signed_by(key) }]);
        assert_eq!(verified(&record, new_host(), NEW_URL).chain, verdict);
    }
}

#[test]
fn a_gate_takes_no_decision_from_before_a_move() {
    let record = serde_json::from_str(&record_across_a_move().to_string()).unwrap();
    let check = |question: &str, winner: &str| {
        let gate = json!({ "question": question, "winner": winner });
        let gate: Gate = serde_json::from_value(gate).unwrap();
        gate.check(&record, &keys_of(new_host()), Some(NEW_URL), &Default::default()).failure
    };
    assert!(check("And now?", "b").is_none());
    assert_says(&check("Which one?", "a").unwrap().reason, &["before the room moved"]);
}

#[test]
fn a_room_can_move_back_and_change_its_address_in_place() {
    let (mut first, [alpha]) = voting(json!({}));
    first.pass(WINDOW);
    let mut second = moved(&mut first, new_host(), NEW_URL);
    second.ask(&alpha, json!({}));
    second.pass(WINDOW);
    let mut third = moved(&mut second, host(), OLD_URL);
    let url = "https://renamed.example/r/23456789abcdefgh";
    third.administer(AdminCall::Readdress { url: url.into() }).unwrap();
    third.ok(&alpha, Op::Close, json!({}));
    let report = verified(&third.ok(&alpha, Op::Export, json!({})), host(), url);
    assert!(report.ok && report.concluded, "{:?}", report.reasons);
}

#[test]
fn the_old_host_keeps_a_room_until_the_new_one_has_signed_for_it() {
    let (mut old, [alpha]) = voting(json!({}));
    let mut stale = copied(&mut old, new_host(), Some(START));
    let departure_jws = depart(&mut old, new_host(), NEW_URL);
    old.refuses(&alpha, Op::Choose, json!({ "choice": "a" }), Code::Unavailable);
    old.pass(2 * WINDOW);
    assert!(old.published.is_empty(), "nothing seals after a departure");

    let arrive = AdminCall::Arrive { url: NEW_URL.into(), departure_jws: departure_jws.clone() };
    assert_eq!(stale.administer(arrive).unwrap_err().code, Code::Conflict);
    let forward = AdminCall::Forward { arrival_jws: departure_jws };
    assert_eq!(old.administer(forward).unwrap_err().code, Code::Conflict);

    old.administer(AdminCall::Resume).unwrap();
    old.choose(&alpha, "a");
    assert_eq!(old.expire(&alpha)["restored_from"], at(0), "the other host may have gone on");
}

#[test]
fn a_restored_room_says_so_before_it_signs_anything() {
    let (mut original, [alpha]) = voting(json!({}));
    original.choose(&alpha, "a");
    original.skip(2 * WINDOW);
    let mut room = copied(&mut original, host(), Some(START));
    room.pass(1);
    assert_eq!(room.published.len(), 1, "the alarm sealed what was overdue");
    assert_eq!(room.receipt(&alpha)["restored_from"], at(0));
    assert_eq!(room.events(&alpha, "room.restored").len(), 1);
    let outcome = room.ok(&alpha, Op::Outcome, json!({}));
    let restoration = json!({ "restored_at": at(2 * WINDOW), "restored_from": at(0) });
    assert_eq!(outcome["restorations"], json!([restoration]));
    assert_says(&verified(&outcome, host(), OLD_URL).reasons.chain, &["restored from a backup"]);
    assert!(original.receipt(&alpha).get("restored_from").is_none());
}
