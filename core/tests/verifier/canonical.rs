//! What is signed must be the bytes that JavaScript's JCS gives.

use quorate_core::{
    identity::MandateTerms,
    receipt::{Claims, jose::Jws},
    time::Instant,
};

use super::*;

fn signed_scores(options: &[&str], ballot: &str) -> String {
    let slate: Slate = serde_json::from_value(json!(options)).unwrap();
    let ballot = Ballot::from_json(ballot, Mechanism::ScoreVote, &slate, Naming::Text).unwrap();
    ballot.on(&slate).to_signed().unwrap()
}

fn as_signed(claims: &Value) -> String {
    serde_json::to_string(&serde_json::from_str::<Claims>(&claims.to_string()).unwrap()).unwrap()
}

#[test]
fn scores_are_parsed_to_the_nearest_float() {
    let ballot = r#"{"a":1.5777777777770001}"#;
    assert_eq!(signed_scores(&["a"], ballot), ballot);
}

#[test]
fn keys_sort_by_utf_16_code_unit() {
    let signed = signed_scores(&["\u{ff21}", "\u{10000}"], "{\"\u{ff21}\":1,\"\u{10000}\":2}");
    assert_eq!(signed, "{\"\u{10000}\":2,\"\u{ff21}\":1}");
}

#[test]
fn scores_are_signed_as_a_general_jcs_writer_gives_them() {
    let options =
        ["b", "10", "2", "\"q\"", "a\\", "a b", "é", "\u{ff21}", "\u{10000}", "\u{2028}x"];
    let scores = [5.0, -0.0, 0.5, 0.1 + 0.2, 1e-6, 1e-7, 5e-324, 4.999999999999999, 1.0, 0.001];
    let pair = |(option, score)| format!("{}:{}", json!(option), json!(score));
    let ballot =
        format!("{{{}}}", options.iter().zip(scores).map(pair).collect::<Vec<_>>().join(","));
    assert_eq!(signed_scores(&options, &ballot), serde_json_canonicalizer::pipe(&ballot).unwrap());
}

#[test]
fn numbers_take_their_ecmascript_form() {
    let tallies = r#"{"a":10.0,"b":-0.0,"c":1e-7,"d":1e20,"e":9007199254740993}"#;
    let tallies = serde_json::from_str(tallies).unwrap();
    let signed = as_signed(&with(claims(Mechanism::ScoreVote), "/grp/outcome/tallies", tallies));
    assert_says(
        &signed,
        r#"{"a":10,"b":0,"c":1e-7,"d":100000000000000000000,"e":9007199254740992}"#,
    );
}

#[test]
fn claims_serialise_as_jcs_without_being_canonicalised() {
    let level = claims_for(Mechanism::RankedChoice.into(), &["a", "b"], &json!([["a"], ["b"]]));
    for claims in Mechanism::ALL.map(claims).into_iter().chain([level]) {
        let signed = as_signed(&claims);
        let value: Value = serde_json::from_str(&signed).unwrap();
        assert_eq!(signed, serde_json_canonicalizer::to_string(&value).unwrap());
    }
}

#[test]
fn an_issued_mandate_is_jcs() {
    let terms = json!({
        "issuer": "https://principal.example", "subject": "agent", "rooms": ["*"], "actions": ["ask"],
        "rate_caps": { "limit": 5, "window_seconds": 60 },
    });
    let terms: MandateTerms = serde_json::from_value(terms).unwrap();
    let issued = terms.issue(&key(), "mandate-1".into(), Instant(1_896_080_400_000)).unwrap();
    let payload = Jws::parse(&issued.mandate).unwrap().payload().unwrap();
    let value: Value = serde_json::from_slice(&payload).unwrap();
    assert_eq!(payload, serde_json_canonicalizer::to_vec(&value).unwrap());
}
