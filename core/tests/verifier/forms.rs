//! Receipts of each form: the first, the one that is drafted now, and those still to come.

use quorate_core::{
    digest::Digest,
    receipt::{
        Salt, Status,
        draft::{
            Counting, Decision, Disclosure, Ending, Heading, Recovery, Register, Removal, Response,
            Voter,
        },
        jose::Jws,
        verify::{OutcomeReport, Verdict, issuer_of, verify_lone_receipt, verify_outcome},
    },
    time::Instant,
};

use super::*;

const NOW: Instant = Instant(1_896_080_400_000);
const SALT: Salt = Salt([9; 32]);
const VOTERS: [(&str, &str); 3] = [("id:1", "Ada"), ("id:2", "Bo"), ("id:3", "Cy")];

/// The receipt of a decision between A and B, during which one seat was removed and one recovered.
fn drafted(mechanism: Mechanism, choices: Value, adjust: impl Fn(&mut Decision)) -> String {
    let slate: Slate = serde_json::from_value(json!(["A", "B"])).unwrap();
    let read = |it: &Value| Ballot::from_signed(&it.to_string(), mechanism, &slate).unwrap();
    let ballots: Vec<_> = choices.as_array().unwrap().iter().map(read).collect();
    let voters = ballots.iter().zip(VOTERS).map(|(ballot, (agent_id, display_name))| Voter {
        agent_id,
        display_name,
        response: Some(Response::Choice { at: NOW, ballot, mandate: None, tracker: None }),
        weight: Default::default(),
        cast_by: None,
        signature: None,
        voucher: None,
    });
    let mut decision = Decision {
        heading: Heading {
            restored_from: None,
            room_url: ROOM,
            receipt_id: "1",
            decision_id: "decision-1",
            sequence: 1,
            prev_hash: None,
            ended_at: NOW,
            signed_at: NOW,
        },
        is_ephemeral: false,
        opened_at: NOW,
        choices_opened_at: NOW,
        question: "Where?",
        context: Some("Budget: 40"),
        slate: &slate,
        only_signed: false,
        counting: Counting::Grp { method: mechanism.into(), quorum: None },
        removals: vec![Removal {
            agent_id: "id:9".into(),
            display_name: "Di".into(),
            by: "id:9".into(),
            at: NOW,
            had_responded: false,
        }],
        recoveries: vec![Recovery { agent_id: "id:2".into(), at: NOW }],
        disclosure: Disclosure::Attributed,
        message_leaves: Vec::new(),
        ending: Ending::Counted,
        salt: SALT,
    };
    adjust(&mut decision);
    let (mut register, mut no_pages) = (Register::new(decision), |_, _| panic!("it is small"));
    voters.for_each(|voter| register.add(voter, &mut no_pages).unwrap());
    register.sign(&key(), &mut no_pages).unwrap().receipt.jws
}

fn plain(adjust: impl Fn(&mut Decision)) -> String {
    drafted(Mechanism::ScoreVote, json!([{ "A": 2, "B": 1 }, { "A": 1 }]), adjust)
}

fn claims_of(jws: &str) -> Value {
    serde_json::from_slice(&Jws::parse(jws).unwrap().payload().unwrap()).unwrap()
}

fn export() -> Value {
    let member = |(id, name)| json!({ "agent_id": id, "display_name": name });
    json!({
        "status": "resolved", "context": "Budget: 40", "about": "Lunch", "created_at": null,
        "decisions": [{ "context": "Budget: 40", "salt": SALT, "receipt_jws": plain(|_| {}) }],
        "agenda": [{ "seq": 1, "context": "Budget: 40", "summary": "A won" }],
        "participants": VOTERS.map(member),
        "former_participants": [member(("id:9", "Di"))],
        "timeline": [
            { "type": "joined", "who": "Ada" },
            { "type": "decision_resolved", "decision_seq": 1, "question": "Where?", "winner": "A", "outcome": "pass" },
        ],
    })
}

fn check(record: &Value, keys: &KeySet) -> OutcomeReport {
    verify_outcome(&serde_json::from_str(&record.to_string()).unwrap(), keys, None)
}

#[test]
fn records_of_the_first_form_verify_as_they_were_counted() {
    let fixture: Value =
        serde_json::from_str(include_str!("../fixtures/receipt-form-1.json")).unwrap();
    let keys = serde_json::from_value(fixture.clone()).unwrap();
    for name in ["score", "quadratic", "ranked"] {
        let report = check(&fixture["exports"][name], &keys);
        assert!(report.ok, "{name}: {:?}", report.reasons);
        assert_eq!(report.receipts[0].replay, Verdict::Verified, "{name}");
        // In the first two, rounding made one of two equal totals the sole leader.
        let trace = report.receipts[0].content.as_ref().unwrap().trace.as_ref().unwrap();
        assert_eq!(trace.leaders.len(), 1);
        for field in ["decisions[].context", "participants"] {
            assert!(report.unchecked.contains(&field.into()), "{:?}", report.unchecked);
        }
    }
}

#[test]
fn a_draft_is_canonical_and_reveals_neither_context_nor_names() {
    let jws = plain(|_| {});
    let (payload, claims) = (Jws::parse(&jws).unwrap().payload().unwrap(), claims_of(&jws));
    assert_eq!(payload, serde_json_canonicalizer::to_vec(&claims).unwrap());
    for secret in ["Budget", "Ada", &SALT.to_hex()] {
        assert!(!claims.to_string().contains(secret));
    }
    let keyed = |json: &str| Digest::keyed(SALT.0, json);
    let commitments = json!({ "context": keyed(r#"{"context":"Budget: 40"}"#), "names": keyed(r#"{"names":["Ada","Bo","Di"]}"#) });
    assert_eq!((&claims["grp"]["form"], &claims["grp"]["commitments"]), (&json!(2), &commitments));
    assert_eq!(claims["grp"]["recovered"], json!([{ "agent_id": "id:2", "at": AT }]));
}

#[test]
fn a_quorum_above_the_number_of_voters_is_told_apart_from_it() {
    for (quorum, needed, status) in [
        (Some(5), 5, Status::NoQuorum),
        (Some(2), 2, Status::Completed),
        (None, 1, Status::Completed),
    ] {
        let report = verify_receipt(
            &plain(|it| {
                it.counting = Counting::Grp { method: Mechanism::ScoreVote.into(), quorum }
            }),
            &keys(),
        );
        let content = report.content.unwrap();
        assert_eq!((content.voters, content.quorum), (Some(2), Some(needed)));
        assert_eq!((content.status, report.replay), (status, Verdict::Verified));
    }
}

#[test]
fn a_later_form_is_unavailable_and_never_failed() {
    let lie = with(claims_of(&plain(|_| {})), "/grp/outcome/winning_option", json!("B"));
    assert_eq!(verify(&lie).replay, Verdict::Failed);
    let mut featured = lie.clone();
    featured["grp"]["requires"] = json!(["exact_ties", "teleportation"]);
    let later = [
        (with(lie, "/grp/form", json!(3)), "has form 3"),
        (json!({ "iss": ROOM, "grp": { "form": 4, "outcome": 7 } }), "has form 4"),
        (with(featured.clone(), "/grp/votes", json!({ "root": "00" })), "teleportation"),
        (featured, "teleportation"),
    ];
    for (claims, words) in later {
        let jws = sign(&claims);
        assert_eq!(issuer_of(&jws).as_deref(), Some(ROOM));
        let record = json!({ "decisions": [{ "resolved_winner": "C", "receipt_jws": jws }] });
        for report in [check(&record, &keys()), verify_lone_receipt(&jws, &[], &keys(), None)] {
            let verdicts = [report.signature, report.chain, report.replay];
            assert_eq!(verdicts, [Verdict::Verified, Verdict::Unavailable, Verdict::Unavailable]);
            assert!(!report.ok && !report.receipts[0].ok);
            assert_says(&report.reasons.chain, words);
            assert_says(&report.reasons.replay, words);
        }
    }
}

#[test]
fn the_second_form_cannot_escape_a_recount_by_leaving_out_an_input() {
    let claims = claims_of(&plain(|_| {}));
    for input in ["/grp/electorate", "/grp/mechanism/parameters/quorum", "/grp/votes"] {
        assert_eq!(verify(&without(claims.clone(), input)).replay, Verdict::Failed, "{input}");
    }
}

#[test]
fn an_export_says_how_far_it_reaches_and_what_is_unchecked() {
    let report = check(&export(), &keys());
    assert!(report.ok, "{:?}", report.reasons);
    assert_eq!(report.reach.as_deref(), Some("up to decision 1"));
    let unchecked = [
        "about",
        "agenda[].summary",
        "participants (except voters' names)",
        "timeline (except each result's question, winner and outcome)",
    ];
    assert_eq!(report.unchecked, unchecked);

    let only = json!({ "decisions": [{ "receipt_jws": plain(|it| it.is_ephemeral = true) }] });
    assert_eq!(check(&only, &keys()).reach, None);
}

#[test]
fn an_edited_export_does_not_verify() {
    let result = export()["timeline"][1].clone();
    let edits = [
        ("/context", json!("Budget: 400"), "shows context"),
        ("/decisions/0/context", Value::Null, "shows context"),
        ("/agenda/0/context", json!("Budget: 400"), "shows context"),
        ("/decisions/0/salt", json!(Salt([8; 32])), "shows context"),
        ("/participants/1/display_name", json!("Eve"), "names are not those"),
        ("/former_participants/0/display_name", json!("Eve"), "names are not those"),
        ("/former_participants", json!([]), "lack \"id:9\""),
        ("/participants/2/agent_id", json!("id:1"), "twice"),
        ("/timeline/1/winner", json!("B"), "shows winner"),
        ("/timeline/1/outcome", json!("no_pass"), "shows resolved_outcome"),
        ("/timeline/1/question", json!("When?"), "shows question"),
        ("/timeline/1/decision_seq", json!(2), "has no receipt"),
        ("/timeline/0", json!({ "type": "room_concluded" }), "has no receipt"),
        ("/timeline/0", result, "out of its signed order"),
    ];
    for (pointer, value, words) in edits {
        let report = check(&with(export(), pointer, value), &keys());
        assert_eq!((report.ok, report.chain), (false, Verdict::Failed), "{pointer}");
        assert_says(&report.reasons.chain, words);
    }
    let report = check(&without(export(), "/decisions/0/salt"), &keys());
    assert_eq!((report.ok, report.chain), (false, Verdict::Unavailable));
}

#[test]
fn a_cancellation_signs_its_time_and_has_no_draw() {
    let jws = plain(|it| {
        it.ending = Ending::Canceled { by: "id:1", authority: "operator", reason: "Late" }
    });
    let record =
        json!({ "decisions": [{ "resolved_at": AT, "tie_break": null, "receipt_jws": jws }] });
    assert!(check(&record, &keys()).ok);
    let draw = json!({ "picked": 0, "round": null, "tied": [0, 1] });
    for (field, lie) in [("resolved_at", json!("2031-01-31T09:00:00.000Z")), ("tie_break", draw)] {
        let edited = with(record.clone(), &format!("/decisions/0/{field}"), lie);
        assert_says(&check(&edited, &keys()).reasons.chain, &format!("shows {field}"));
    }
}

#[test]
fn junk_is_bounded_as_it_is_read() {
    let rows = |row: Value, count| json!({ "decisions": vec![row; count] });
    assert_eq!(check(&rows(json!({}), 100_001), &keys()).chain, Verdict::Unavailable);
    let bad = json!({ "receipt_jws": "a.b.c" });
    let report = check(&rows(bad.clone(), 2_000), &keys());
    assert_eq!((report.signature, report.receipts.len()), (Verdict::Failed, 1_000));
    let refusal =
        serde_json::from_value::<quorate_core::receipt::verify::OutcomeRecord>(rows(bad, 100_001));
    assert_says(&refusal.err().unwrap().to_string(), "the limit is 100000");
}

/// Version 0.1.0 of the verifier fails what it cannot recount only in a receipt with `electorate`.
/// Without one, it answers `unavailable` to a parameter that is not a preset, if the winner leads.
#[test]
fn a_count_that_the_first_verifier_would_get_wrong_is_marked_for_it() {
    let ties = [
        (Mechanism::ScoreVote, json!([{ "A": 0.1, "B": 0.3 }, { "A": 0.2 }])),
        (
            Mechanism::QuadraticVote,
            json!([{ "A": 1, "B": 2 }, { "A": 2, "B": 2 }, { "A": 2, "B": 1 }]),
        ),
    ];
    for (mechanism, choices) in ties {
        let jws = drafted(mechanism, choices, |_| {});
        assert_eq!(verify_receipt(&jws, &keys()).replay, Verdict::Verified);
        let claims = claims_of(&jws);
        let grp = &claims["grp"];
        assert_eq!((grp.get("electorate"), &grp["requires"]), (None, &json!(["exact_ties"])));
        assert_eq!(grp["mechanism"]["parameters"]["tie_break"], "exact_then_random_seeded");
        assert_eq!(grp["outcome"]["tallies"]["A"], grp["outcome"]["tallies"]["B"]);
        assert_eq!(grp["outcome"]["trace"]["leaders"], json!([0, 1]));
        let outsider = with(claims.clone(), "/grp/roll/0/agent_id", json!("id:7"));
        assert_eq!(verify(&outsider).replay, Verdict::Failed);
    }
    // Any other receipt keeps every mark of the first form, and so is recounted there too.
    let grp = &claims_of(&plain(|_| {}))["grp"];
    assert_eq!((&grp["electorate"], grp.get("requires")), (&json!(["id:1", "id:2"]), None));
    assert_eq!(grp["mechanism"]["parameters"]["tie_break"], "random_seeded");
}
