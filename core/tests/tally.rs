//! Counts against the reference engine's results, and against faults reported in other counters.

#![cfg(test)]

use quorate_core::tally::{
    Ballot, BallotError, Marks, Mechanism, Naming, Outcome, Revote, Slate, Tallies, TallyError,
    TallyResult, TallySettings,
};
use serde_json::{Value, json};

fn try_tally(mut input: Value, revotes: Vec<Revote>) -> Result<TallyResult, TallyError> {
    let votes = input.as_object_mut().unwrap().remove("votes").unwrap();
    let settings: TallySettings = serde_json::from_value(input).unwrap();
    let (mechanism, mut ballots) = (settings.mechanism.ballots_as(), settings.ballot_box(0)?);
    for vote in votes.as_array().unwrap() {
        let choice = vote["choice"].to_string();
        ballots.add(Ballot::from_json(&choice, mechanism, &settings.options, Naming::Text));
    }
    settings.tally(ballots, &[], revotes)
}

fn election(mechanism: impl ToString, options: &[&str], choices: &[Value]) -> Value {
    json!({
        "mechanism": mechanism.to_string(),
        "options": options,
        "votes": choices.iter().map(|choice| json!({ "choice": choice })).collect::<Value>(),
        "eligible_voters": choices.len(),
        "deterministic_seed": "seed",
    })
}

fn tally(input: Value) -> TallyResult {
    try_tally(input, Vec::new()).unwrap()
}

#[test]
fn every_vector_matches_the_reference_engine_exactly() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("vectors/mechanisms.json")).unwrap();
    assert_eq!(cases.len(), 340);
    for case in cases {
        let result = tally(case["input"].clone());
        let expected = &case["expected"];
        let scores: Tallies = serde_json::from_value(expected["per_option_score"].clone()).unwrap();
        assert_eq!(result.per_option_score, scores, "{case}");
        let result = json!(result);
        for field in ["outcome", "winner", "cast_votes", "quorum_met"] {
            assert_eq!(result[field], expected[field], "{field} of {case}");
        }
    }
}

#[test]
fn thresholds_are_exact() {
    let cases = [
        ("simple_majority", 5, 10, false),
        ("simple_majority", 6, 11, true),
        ("supermajority", 2, 3, true),
        ("supermajority", 33, 50, false),
        ("supermajority", 4, 6, true),
    ];
    for (mechanism, yes, cast, passes) in cases {
        let choices = [vec![json!("yes"); yes], vec![json!("no"); cast - yes]].concat();
        let result = tally(election(mechanism, &["yes", "no"], &choices));
        assert_eq!(result.winner.as_deref(), passes.then_some("yes"), "{yes} of {cast}");
    }
}

#[test]
fn abstentions_meet_a_quorum_but_elect_nothing() {
    let with_abstentions = |mut input: Value| {
        input["eligible_voters"] = json!(3);
        input["participating_voters"] = json!(3);
        input["quorum"] = json!(1);
        tally(input)
    };
    for mechanism in Mechanism::ALL {
        let result = with_abstentions(election(mechanism, &["yes", "no"], &[]));
        assert!(result.quorum_met);
        assert_eq!((result.outcome, result.winner), (Outcome::NoPass, None), "{mechanism}");
    }
    let one_against = with_abstentions(election("supermajority", &["yes", "no"], &[json!("no")]));
    assert_eq!(one_against.winner.as_deref(), Some("no"));
}

#[test]
fn a_three_way_runoff_tie_follows_the_seed_whatever_the_order_of_ballots() {
    let orders = ["ABC", "ACB", "BAC", "BCA", "CAB", "CBA"]
        .map(|order| order.split_inclusive(|_| true).collect::<Vec<_>>());
    for options in &orders {
        // The draw as specified, computed apart from the code under test.
        let context = json!({ "remaining": options, "round": 0, "tied": options });
        let hash = quorate_core::digest::Digest::of(format!("seed{context}")).0;
        let drawn = u32::from_be_bytes(hash[..4].try_into().unwrap()) as usize % 3;
        // Each option's voters pass to the next letter, which then has a majority.
        let next = |option: &str| match option {
            "A" => "B",
            "B" => "C",
            _ => "A",
        };
        for blocs in &orders {
            let choices: Vec<Value> =
                blocs.iter().flat_map(|first| vec![json!([first, next(first)]); 11]).collect();
            let result = tally(election("ranked_choice", options, &choices));
            assert_eq!(result.winner.as_deref(), Some(next(options[drawn])));
            assert_eq!(usize::from(result.trace.count.tie_breaks[0].picked), drawn);
        }
    }
}

#[test]
fn a_repeated_entry_earns_nothing_extra() {
    let slate = Slate::try_from(vec!["A".to_owned(), "B".to_owned()]).unwrap();
    let read = |json, mechanism| Ballot::from_json(json, mechanism, &slate, Naming::TextOrNumber);
    let repeated = Err(BallotError::Repeated("\"A\"".into()));
    for ballot in [r#"["A","A","B"]"#, r#"["A",1,"B"]"#, r##"["#1","A","B"]"##] {
        assert_eq!(read(ballot, Mechanism::Approval).unwrap().listed(), [0, 1]);
        assert_eq!(read(ballot, Mechanism::RankedChoice), repeated);
    }
    assert_eq!(read(r#"{"A":5,"1":5}"#, Mechanism::ScoreVote), repeated);
    assert_eq!(read(r#"{"A":4,"A":4}"#, Mechanism::QuadraticVote), repeated);
}

#[test]
fn a_ballot_keeps_exactly_what_was_marked() {
    let slate = Slate::try_from((0..20).map(|n| n.to_string()).collect::<Vec<_>>()).unwrap();
    let rankings = (1..=20).map(|length| Marks::List((0..length).rev().collect()));
    let odd = [0.0, -0.0, 0.001, 0.0005, 0.1 + 0.2, 4.35, 5.0_f64.next_down(), 5.0, 5e-324];
    let scores = odd.map(|score| Marks::Amounts(vec![(7, 2.5), (3, score)]));
    let all = rankings.map(|it| (it, Mechanism::RankedChoice));
    for (marks, mechanism) in all.chain(scores.map(|it| (it, Mechanism::ScoreVote))) {
        let ballot = Ballot::check(marks.clone(), mechanism, &slate).unwrap();
        let stored = serde_json::to_string(&ballot).unwrap();
        assert_eq!(stored, serde_json::to_string(&marks).unwrap());
        assert_eq!(serde_json::from_str::<Ballot>(&stored).unwrap(), ballot);
    }
}

#[test]
fn a_last_vote_replaces_the_others_even_when_it_does_not_count() {
    let input = election("plurality", &["a", "b"], &["a", "a", "b", "neither"].map(Value::from));
    let revote = |voter_id: &str, previous| Revote { voter_id: voter_id.into(), previous };
    let result = try_tally(input, vec![revote("guest", 0), revote("planner", 1)]).unwrap();
    assert_eq!((result.winner.as_deref(), result.cast_votes), (Some("b"), 1));
    assert_eq!(result.trace.invalid_votes, 1);
    assert_eq!(result.trace.duplicate_voter_ids, ["guest", "planner"]);
}

#[test]
fn an_impossible_election_is_refused() {
    let cases = [
        ("options", json!([]), TallyError::NoOptions),
        ("quorum", json!(2), TallyError::Quorum),
        ("eligible_voters", json!(0), TallyError::Eligible { cast: 1, eligible: 0 }),
        ("participating_voters", json!(0), TallyError::Participating { cast: 1, eligible: 1 }),
        ("participating_voters", json!(2), TallyError::Participating { cast: 1, eligible: 1 }),
    ];
    for (field, value, error) in cases {
        let mut input = election("plurality", &["a"], &[json!("a")]);
        input[field] = value;
        assert_eq!(try_tally(input, Vec::new()).unwrap_err(), error);
    }
}
