use quorate_core::{
    digest::Digest,
    receipt::verify::{OutcomeReport, Verdict, verify_outcome},
};

use super::*;

fn row(claims: Value, sequence: u32, previous: Option<&Value>) -> Value {
    let prev_hash = previous.map_or(Value::Null, |row| row["receipt_hash"].clone());
    let claims = with(claims, "/grp/prev_hash", prev_hash.clone());
    let jws = sign(&with(claims, "/grp/sequence", json!(sequence)));
    json!({ "prev_hash": prev_hash, "receipt_hash": Digest::of(&jws).prefixed(), "receipt_jws": jws })
}

fn decision(seq: u32, previous: Option<&Value>) -> Value {
    let mut row = row(claims(Mechanism::Plurality), seq, previous);
    let shown = json!({
        "seq": seq, "question": "Where?", "status": "completed", "agreement": false,
        "resolved_at": AT, "tie_break": null,
        "resolved_outcome": "pass", "resolved_winner": "a", "tallies": { "a": 2, "b": 1, "c": 0 },
    });
    row.as_object_mut().unwrap().extend(shown.as_object().unwrap().clone());
    row
}

fn conclusion(previous: &Value) -> Value {
    let claims = with(claims(Mechanism::Plurality), "/grp/decision_kind", json!("conclusion"));
    let mut claims = with(claims, "/grp/outcome/winning_option", Value::Null);
    claims["grp"]["closing_statement"] = json!("Done.");
    let mut row = row(claims, 4, Some(previous));
    row["closing_statement"] = json!("Done.");
    row
}

/// A concluded room whose third decision sealed before its second.
fn record() -> Value {
    let first = decision(1, None);
    let third = decision(3, Some(&first));
    let second = decision(2, Some(&third));
    json!({
        "slug": "lunch", "status": "concluded", "question": "Where?", "options": ["a", "b", "c"],
        "resolved_at": AT, "resolved_outcome": "pass", "resolved_winner": "a",
        "resolution_payload": { "per_option_score": first["tallies"], "cast_votes": 3 },
        "conclusion": conclusion(&second), "decisions": [first, third, second],
    })
}

fn still_open() -> Value {
    with(with(record(), "/conclusion", Value::Null), "/status", json!("resolved"))
}

fn check(record: &Value, room: Option<&str>) -> OutcomeReport {
    verify_outcome(&serde_json::from_value(record.clone()).unwrap(), &keys(), room)
}

#[track_caller]
fn assert_chain(record: &Value, verdict: Verdict, words: &str) {
    let report = check(record, None);
    assert_says(&report.reasons.chain, words);
    assert_eq!((report.chain, report.ok), (verdict, verdict == Verdict::Verified));
}

#[test]
fn a_true_record_verifies_and_says_whether_it_is_concluded() {
    let report = check(&record(), None);
    assert!(report.ok && report.concluded && report.reach.is_none());
    assert_eq!((report.replay, report.receipts.len()), (Verdict::Verified, 4));
    assert_eq!(report.room.as_deref(), Some(ROOM));

    assert_chain(&still_open(), Verdict::Verified, "could have been cut off");
    assert!(!check(&still_open(), None).concluded);
}

#[test]
fn another_host_may_list_decisions_by_number_and_include_open_ones() {
    let mut record = still_open();
    record["decisions"][0]["status"] = json!("resolved");
    let decisions = record["decisions"].as_array_mut().unwrap();
    decisions.swap(1, 2);
    decisions.push(json!({ "seq": 4, "question": "When?", "resolved_winner": null }));
    assert_chain(&record, Verdict::Verified, "3 receipts");
}

#[test]
fn swapped_rows_are_reported_in_signed_order_and_cannot_change_the_summary() {
    let first = row(claims(Mechanism::Plurality), 1, None);
    let overturning = claims_for(Mechanism::Plurality.into(), &["a", "b"], &json!(["b", "b", "a"]));
    let second = row(overturning, 2, Some(&first));
    let swapped =
        json!({ "status": "resolved", "resolved_winner": "b", "decisions": [second, first] });
    let report = check(&swapped, None);
    let numbers = report.receipts.iter().map(|it| it.content.as_ref().unwrap().sequence);
    assert_eq!((numbers.collect::<Vec<_>>(), report.listed_at), (vec![1, 2], vec![1, 0]));
    assert_eq!(report.reach.as_deref(), Some("up to decision 2"));
    let rewritten = with(swapped, "/resolved_winner", json!("a"));
    assert_chain(&rewritten, Verdict::Failed, "summary of decision 2 shows resolved_winner");
}

#[test]
fn swapped_rows_cannot_change_the_summary_of_a_closed_room() {
    let first = row(claims(Mechanism::Plurality), 1, None);
    let second = row(claims(Mechanism::Plurality), 2, Some(&first));
    let overturning = claims_for(Mechanism::Plurality.into(), &["a", "b"], &json!(["b", "b", "a"]));
    let third = row(overturning, 3, Some(&second));
    let swapped = json!({
        "status": "concluded", "resolved_winner": "b",
        "conclusion": conclusion(&third), "decisions": [first, third, second],
    });
    let report = check(&swapped, None);
    assert!(report.ok && report.concluded && report.reach.is_none());
    let numbers = report.receipts.iter().map(|it| it.content.as_ref().unwrap().sequence);
    assert_eq!(numbers.collect::<Vec<_>>(), vec![1, 2, 3, 4]);
    assert_eq!(report.listed_at, vec![0, 2, 1, 3]);
    let rewritten = with(swapped, "/resolved_winner", json!("a"));
    assert_chain(&rewritten, Verdict::Failed, "summary of decision 3 shows resolved_winner");
}

#[test]
fn a_local_room_is_the_same_under_every_name_for_loopback() {
    let local = json!("http://127.0.0.1:8787/r/lunch");
    let claims =
        with(with(claims(Mechanism::Plurality), "/iss", local.clone()), "/grp/room_id", local);
    let record = json!({ "decisions": [row(claims, 1, None)] });
    for (host, ok) in [
        ("localhost:8787", true),
        ("[::1]:8787", true),
        ("localhost:8788", false),
        ("localhost.example:8787", false),
    ] {
        assert_eq!(check(&record, Some(&format!("http://{host}/r/lunch"))).ok, ok, "{host}");
    }
}

#[test]
fn a_dropped_receipt_leaves_a_gap() {
    for dropped in 0..3 {
        let mut record = record();
        record["decisions"].as_array_mut().unwrap().remove(dropped);
        assert_chain(&record, Verdict::Failed, "has a gap");
    }
    assert_chain(&with(record(), "/conclusion", Value::Null), Verdict::Failed, "has no conclusion");
}

#[test]
fn a_signed_receipt_that_is_out_of_place_fails() {
    let [first, last] = [0, 2].map(|place| record()["decisions"][place].clone());
    let elsewhere = with(claims(Mechanism::Plurality), "/grp/room_id", json!(format!("{ROOM}-2")));
    let additions = [
        (decision(5, Some(&first)), "forks"),
        (decision(5, None), "forks"),
        (decision(1, Some(&last)), "decision 1 appears twice"),
        (row(elsewhere, 5, Some(&last)), "belongs to the room"),
        (conclusion(&last), "listed as a decision"),
    ];
    for (addition, words) in additions {
        let mut record = still_open();
        record["decisions"].as_array_mut().unwrap().push(addition);
        assert_chain(&record, Verdict::Failed, words);
    }

    let mut continued = record();
    let late = decision(5, Some(&continued["conclusion"]));
    continued["decisions"].as_array_mut().unwrap().push(late);
    assert_chain(&continued, Verdict::Failed, "after the conclusion");
    let posing = with(record(), "/conclusion", decision(5, Some(&last)));
    assert_chain(&posing, Verdict::Failed, "not signed as one");
}

#[test]
fn every_unsigned_field_must_agree_with_its_receipt() {
    let edits = [
        ("/slug", json!("dinner")),
        ("/status", json!("open")),
        ("/question", json!("When?")),
        ("/options", json!(["a"])),
        ("/resolved_winner", json!("b")),
        ("/resolved_winner", Value::Null),
        ("/resolved_outcome", json!("no_pass")),
        ("/resolution_payload/per_option_score", json!({ "a": 3 })),
        ("/resolution_payload/cast_votes", json!(30)),
        ("/decisions/1/resolved_at", json!("2031-01-31T09:00:00.000Z")),
        ("/decisions/1/tie_break", json!({ "picked": 0, "round": null, "tied": [0, 1] })),
        ("/decisions/1/seq", json!(7)),
        ("/decisions/1/question", json!("When?")),
        ("/decisions/1/status", json!("rejected")),
        ("/decisions/1/agreement", json!(true)),
        ("/decisions/1/resolved_winner", json!("b")),
        ("/decisions/1/resolved_winner", Value::Null),
        ("/decisions/1/resolved_outcome", json!("plurality_pass")),
        ("/decisions/1/tallies", json!({ "a": 3 })),
        ("/decisions/1/prev_hash", Value::Null),
        ("/decisions/1/receipt_hash", json!("sha256:00")),
        ("/conclusion/closing_statement", json!("Undone.")),
    ];
    for (pointer, value) in edits {
        let words = format!("shows {}", pointer.rsplit_once('/').unwrap().1);
        assert_chain(&with(record(), pointer, value), Verdict::Failed, &words);
    }
    let unsigned = with(still_open(), "/decisions/2/receipt_jws", Value::Null);
    assert_chain(&unsigned, Verdict::Failed, "decision 2 shows a result but has no receipt");
}

#[test]
fn an_empty_or_partial_record_is_not_ok() {
    assert_chain(&json!({ "decisions": [] }), Verdict::Unavailable, "no signed receipt");
    let mut page = still_open();
    page["next_after"] = json!(3);
    assert_chain(&page, Verdict::Unavailable, "one page");
    let mut last_page = record();
    last_page["decisions"].as_array_mut().unwrap().remove(0);
    last_page["after"] = json!(1);
    assert_chain(&last_page, Verdict::Unavailable, "one page");
    let altered = with(last_page, "/decisions/0/resolved_winner", json!("b"));
    assert_chain(&altered, Verdict::Failed, "shows resolved_winner");
}

#[test]
fn one_false_count_or_bad_signature_spoils_the_record() {
    let lie = with(claims(Mechanism::Plurality), "/grp/outcome/winning_option", json!("b"));
    let report = check(&json!({ "decisions": [row(lie, 1, None)] }), None);
    assert_eq!(
        (report.ok, report.chain, report.replay),
        (false, Verdict::Verified, Verdict::Failed)
    );
    assert_says(&report.reasons.replay, "decision 1: the signed winner");

    let report = check(&with(record(), "/decisions/1/receipt_jws", json!("a.b.c")), None);
    assert_eq!((report.ok, report.signature), (false, Verdict::Failed));
    assert_says(&report.reasons.signature, "receipt 2");
}

#[test]
fn receipts_must_name_the_room_that_was_asked_for() {
    let rooms = [
        (ROOM, true),
        ("https://host.example/api/rooms/lunch", true),
        ("https://host.example/r/dinner", false),
        ("https://other.example/r/lunch", false),
    ];
    for (room, ok) in rooms {
        assert_eq!(check(&record(), Some(room)).ok, ok, "{room}");
    }
}

#[test]
fn a_row_without_a_receipt_shows_no_part_of_a_result() {
    for list in ["decisions", "agenda"] {
        for (field, value) in [
            ("status", json!("completed")),
            ("status", json!("resolved")),
            ("resolved_at", json!(AT)),
            ("tallies", json!({ "a": 9 })),
            ("tie_break", json!({ "picked": 0, "round": null, "tied": [0, 1] })),
        ] {
            let mut record = still_open();
            record["agenda"] = json!([]);
            record[list].as_array_mut().unwrap().push(json!({ "seq": 4, field: value }));
            assert_chain(&record, Verdict::Failed, "decision 4 shows a result");
        }
    }
}

#[test]
fn a_count_at_the_top_of_an_open_room_is_compared() {
    let payload = json!({ "per_option_score": { "b": 99 } });
    let decisions = [decision(1, None)];
    let record =
        json!({ "status": "voting", "resolution_payload": payload, "decisions": decisions });
    assert_chain(&record, Verdict::Failed, "shows per_option_score");
}

#[test]
fn an_exports_agenda_agrees_with_the_receipts() {
    let mut export = still_open();
    export["agenda"] = json!([
        { "seq": 2, "question": "Where?", "options": ["a", "b", "c"], "resolved_winner": "a" },
        { "seq": 4, "question": "When?", "status": "voting" },
    ]);
    assert_chain(&export, Verdict::Verified, "3 receipts");
    for (field, lie) in
        [("question", json!("Who?")), ("options", json!(["a"])), ("resolved_winner", json!("b"))]
    {
        let altered = with(export.clone(), &format!("/agenda/0/{field}"), lie);
        assert_chain(&altered, Verdict::Failed, &format!("decision 2 shows {field}"));
    }
}

#[test]
fn a_concluded_chain_skips_no_number() {
    for numbers in [&[1, 2][..], &[1, 2, 9], &[0, 1, 2]] {
        let mut decisions: Vec<Value> = Vec::new();
        numbers.iter().for_each(|seq| decisions.push(decision(*seq, decisions.last())));
        let mut record = json!({ "decisions": decisions });
        assert_chain(&record, Verdict::Verified, "no conclusion");
        record["conclusion"] = conclusion(decisions.last().unwrap());
        assert_chain(&record, Verdict::Failed, "not numbered");
    }
}
