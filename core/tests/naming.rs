//! No ballot lands on an option that its voter did not mean, and names compare as readers see them.

#![cfg(test)]

use quorate_core::{
    tally::{Ballot, BallotError, Mechanism, Naming, Numbering, Slate, SlateError},
    text::{fold, is_blank, nfc},
};
use serde_json::{Value, json};

fn owned(options: &[&str]) -> Vec<String> {
    options.iter().map(|option| option.to_string()).collect()
}

fn slate(options: &[&str]) -> Slate {
    Slate::try_from(owned(options)).unwrap()
}

fn read(mechanism: Mechanism, options: &[&str], choice: Value) -> Result<Value, BallotError> {
    let slate = slate(options);
    let ballot = Ballot::from_json(&choice.to_string(), mechanism, &slate, Naming::TextOrNumber)?;
    Ok(json!(ballot.on(&slate)))
}

fn choose(options: &[&str], choice: impl Into<Value>) -> Result<Value, BallotError> {
    read(Mechanism::Plurality, options, choice.into())
}

#[test]
fn names_compare_as_a_reader_sees_them() {
    let alike = [
        ("Sam", "Sam\u{200b}"),
        ("Sam", " s\u{ad}AM\u{3164}\t"),
        ("Sam", "Ｓａｍ"),
        ("Sam Lee", "Sam\u{a0} \u{2060} Lee"),
        ("Zo\u{eb}", "ZOE\u{200d}\u{308}"),
        ("Strauß", "STRAUSS"),
        ("Νίκος", "ΝΊΚΟΣ"),
        ("❤", "❤\u{fe0f}"),
        ("👩", "👩\u{200d}"),
    ];
    for (a, b) in alike {
        assert_eq!(fold(a), fold(b));
    }
    let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
    let wales = "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}";
    let distinct = [
        ("Zoe", "Zoë"),
        ("Ann A", "Anna"),
        ("👩🏽\u{200d}🚀", "👩🏽🚀"),
        ("🏳\u{fe0f}\u{200d}🌈", "🏳\u{fe0f}🌈"),
        (scotland, wales),
    ];
    for (a, b) in distinct {
        assert_ne!(fold(a), fold(b));
    }
    assert!(["", " ", "\u{3164}", "\u{200b}\u{2800}\n\u{7}"].into_iter().all(is_blank));
    assert!(!is_blank("\u{200b}."));
    assert_eq!(nfc("Cafe\u{301} "), "Caf\u{e9} ");
}

#[test]
fn every_form_of_number_names_an_option_of_an_ordinary_slate() {
    for choice in [json!(2), json!(2.0), json!("2"), json!("#2"), json!(" 2 ")] {
        assert_eq!(choose(&["a", "b", "40"], choice).unwrap(), "b");
    }
    assert_eq!(choose(&["a", "b", "40"], 40).unwrap(), "40");
    assert_eq!(
        read(Mechanism::ScoreVote, &["a", "b"], json!({ "#2": 1 })),
        Ok(json!({ "b": 1.0 }))
    );
    for choice in [json!(0), json!(3), json!(1.5), json!(-1), json!("02"), json!(1e300)] {
        assert!(matches!(choose(&["a", "b"], choice), Err(BallotError::UnknownOption(_))));
    }
}

#[test]
fn a_form_that_an_option_uses_names_options_by_text_only() {
    let cases: [(&[&str], _); 5] = [
        (&["a", "3"], Numbering::Either),
        (&["0", "a"], Numbering::HashOnly),
        (&["2\u{200b}", "a"], Numbering::HashOnly),
        (&["#2", "a"], Numbering::PlainOnly),
        (&["#1", "2"], Numbering::TextOnly),
    ];
    for (options, numbering) in cases {
        assert_eq!(slate(options).numbering(), numbering, "{options:?}");
    }
    let primes = ["2", "3", "5"];
    let refusals = [
        read(Mechanism::Approval, &primes, json!([1, 2])),
        choose(&primes, "1"),
        choose(&["0", "1", "2"], 3),
        choose(&["#2", "a"], "#1"),
    ];
    for refusal in refusals {
        assert!(matches!(refusal, Err(BallotError::NumberIsText { .. })), "{refusal:?}");
    }
    assert_eq!(read(Mechanism::Approval, &primes, json!(["2", "#2", 5])), Ok(json!(primes)));
    assert_eq!(choose(&["1", "2"], 2).unwrap(), "2");
}

#[test]
fn a_json_number_that_fits_two_options_is_refused() {
    assert_eq!(
        choose(&["2", "3", "5"], 2).unwrap_err().to_string(),
        r##"2 could mean option #1 "2" or option #2 "3"; send an option's exact text as a string, or its position like "#1""##
    );
    assert!(matches!(choose(&["0.5", "1.0"], 1), Err(BallotError::Ambiguous { .. })));
    assert!(matches!(choose(&["3.1", "3.10"], 3.1), Err(BallotError::Ambiguous { .. })));
    assert_eq!(choose(&["0.5", "1.0"], 0.5).unwrap(), "0.5");
    let ids = ["9007199254740992", "9007199254740993"];
    assert_eq!(choose(&ids, 9_007_199_254_740_993_u64).unwrap(), ids[1]);
}

#[test]
fn a_proposal_cannot_take_another_options_number() {
    let propose = |options, proposal| slate(options).check_proposal(proposal);
    for taken in ["2", "#1", "2\u{200b}"] {
        assert!(matches!(propose(&["a", "b"], taken), Err(SlateError::IsNumber { .. })));
    }
    assert!(matches!(propose(&["10", "20"], "2"), Err(SlateError::IsNumber { .. })));
    let refusal = propose(&["a", "b"], "4").unwrap_err();
    assert!(matches!(refusal, SlateError::CouldBecomeNumber { .. }));
    assert!(refusal.to_string().ends_with(r#"like "4 (as a value)""#));
    let allowed: [(&[&str], _); 5] = [
        (&["a", "b"], "2027"),
        (&["a", "b"], "3"),
        (&[], "4"),
        (&["1000", "2.5"], "40"),
        (&["2", "3", "5"], "1"),
    ];
    for (options, proposal) in allowed {
        assert_eq!(slate(options).check_proposal(proposal), Ok(None), "{proposal}");
    }
}

#[test]
fn look_alikes_are_one_option() {
    let cafe = ["Caf\u{e9} Rex", "Joe's"];
    for twin in ["Cafe\u{301} Rex", " Caf\u{e9}  Rex", "Caf\u{e9}\u{a0}Rex\u{200b}"] {
        assert_eq!(choose(&cafe, twin).unwrap(), cafe[0]);
        assert_eq!(slate(&cafe).check_proposal(twin), Ok(Some(0)));
        let asked = Slate::asked(owned(&[cafe[0], "x", twin]));
        assert!(matches!(asked, Err(SlateError::LookAlike { first: 1, second: 3, .. })));
    }
    for near in ["joe's", "Joe’s"] {
        assert_eq!(choose(&cafe, near), Err(BallotError::UnknownOption(near.into())));
        assert_eq!(slate(&cafe).resembling(near), Some("Joe's"));
        assert_eq!(slate(&cafe).check_proposal(near), Ok(None));
    }
    assert!(Slate::asked(owned(&["x2", "x²", "X2"])).is_ok());
    assert_eq!(Slate::asked(owned(&["a", "\u{3164}"])), Err(SlateError::Blank));
}

#[test]
fn a_stored_slate_keeps_its_twins_and_exact_text_tells_them_apart() {
    let twins = ["Caf\u{e9}", "Cafe\u{301}"];
    assert_eq!(choose(&twins, twins[1]).unwrap(), twins[1]);
    assert!(matches!(choose(&twins, "Caf\u{e9} "), Err(BallotError::Ambiguous { .. })));
    let signed = Ballot::from_signed(twins[1], Mechanism::Plurality, &slate(&twins[..1]));
    assert!(matches!(signed, Err(BallotError::UnknownOption(_))));
}

#[test]
fn an_array_or_map_may_come_as_json_text() {
    let options = ["A", "B", r#"["A"]"#];
    assert_eq!(read(Mechanism::RankedChoice, &options, json!(r#"["B",1]"#)), Ok(json!(["B", "A"])));
    assert_eq!(read(Mechanism::ScoreVote, &options, json!(r#"{"A":2}"#)), Ok(json!({ "A": 2.0 })));
    assert_eq!(choose(&options, options[2]).unwrap(), options[2]);
    let bare = read(Mechanism::Approval, &options, json!("A"));
    assert_eq!(bare, Err(BallotError::WrongShape(Mechanism::Approval)));
}

#[test]
fn equal_ranks_are_refused_because_rankings_are_strict() {
    for choice in [json!(["A", ["B", "C"]]), json!({ "A": 1, "B": 1 })] {
        let refusal = read(Mechanism::RankedPairwise, &["A", "B", "C"], choice).unwrap_err();
        assert!(refusal.to_string().starts_with("GRP's rankings are strict"));
    }
}
