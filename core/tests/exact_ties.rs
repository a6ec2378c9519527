//! Rounding never decides between score or quadratic totals.

#![cfg(test)]

use quorate_core::tally::{
    Arithmetic, Ballot, Count, Election, Mechanism, Naming, Slate, Standings,
};
use serde_json::{Value, json};

fn slate() -> Slate {
    serde_json::from_value(json!(["A", "B", "C"])).unwrap()
}

fn ballots(mechanism: Mechanism, choices: &Value) -> Vec<Ballot> {
    let read = |it: &Value| Ballot::from_json(&it.to_string(), mechanism, &slate(), Naming::Text);
    choices.as_array().unwrap().iter().map(|choice| read(choice).unwrap()).collect()
}

fn count(mechanism: Mechanism, choices: &Value, arithmetic: Arithmetic) -> Count {
    let ballots = ballots(mechanism, choices);
    let election = Election {
        method: mechanism.into(),
        slate: &slate(),
        ballots: &ballots.iter().collect::<Vec<_>>(),
        eligible_voters: 9,
        participating_voters: 9,
        quorum: 0.0,
        seed: "seed",
        arithmetic,
    };
    election.count()
}

#[test]
fn equal_totals_tie_in_any_order_of_ballots() {
    let cases = [
        (
            Mechanism::QuadraticVote,
            json!([{ "A": 1, "B": 2 }, { "A": 2, "B": 2 }, { "A": 2, "B": 1 }]),
        ),
        (Mechanism::QuadraticVote, json!([{ "A": 8, "B": 1 }, { "A": 1, "B": 2 }, { "B": 2 }])),
        (Mechanism::ScoreVote, json!([{ "A": 0.1, "B": 0.3 }, { "A": 0.2 }, { "C": 0.1 }])),
        (
            Mechanism::ScoreVote,
            json!([{ "A": 1e-30, "B": 3e-30 }, { "A": 2e-30 }, { "C": 5e-324 }]),
        ),
    ];
    for (mechanism, choices) in cases {
        let first = count(mechanism, &choices, Arithmetic::Exact);
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let choices = json!(order.map(|position| &choices[position]));
            let exact = count(mechanism, &choices, Arithmetic::Exact);
            let reference = count(mechanism, &choices, Arithmetic::Reference);
            assert_eq!(exact.trace.leaders, [0, 1], "{choices}");
            assert_eq!(exact.scores[0], exact.scores[1]);
            assert_eq!((exact.winner, exact.trace.tie_breaks.len()), (first.winner, 1));
            assert_eq!(exact.rounding_corrected, exact.scores != reference.scores);
        }
    }
}

#[test]
fn only_the_totals_that_rounding_misplaced_change() {
    let choices = json!([{ "A": 0.1, "B": 0.3, "C": 1.1 }, { "A": 0.2, "C": 2.2 }]);
    let exact = count(Mechanism::ScoreVote, &choices, Arithmetic::Exact);
    assert_eq!(exact.scores, [0.3, 0.3, 1.1 + 2.2].map(Some));
    let reference = count(Mechanism::ScoreVote, &choices, Arithmetic::Reference);
    assert_eq!(reference.scores, [0.1 + 0.2, 0.3, 1.1 + 2.2].map(Some));
    assert_eq!((exact.rounding_corrected, reference.rounding_corrected), (true, false));
}

#[test]
fn unequal_totals_that_round_equal_or_reversed_keep_their_order() {
    let cases = [
        json!([{ "A": 5, "B": 5 }, { "B": 1e-20 }]),
        json!([{ "A": 0.1, "B": 0.30000000000000004 }, { "A": 0.2 }]),
        json!([{ "A": 0.1, "B": 0.3 }, { "A": 0.2, "B": 1e-25 }]),
    ];
    for choices in cases {
        assert_ne!(count(Mechanism::ScoreVote, &choices, Arithmetic::Reference).trace.leaders, [1]);
        let exact = count(Mechanism::ScoreVote, &choices, Arithmetic::Exact);
        assert_eq!(exact.trace.leaders, [1], "{choices}");
        assert!(exact.scores[1] > exact.scores[0] && exact.rounding_corrected);
    }
}

#[test]
fn a_lead_that_only_rounding_made_does_not_lock() {
    let mut standings = Standings::new(Mechanism::ScoreVote.into());
    let choices = json!([{ "A": 0.1, "B": 0.3 }, { "A": 0.2 }, { "A": 5 }]);
    ballots(Mechanism::ScoreVote, &choices).iter().for_each(|ballot| standings.add(ballot));
    assert_eq!([0, 1].map(|remaining| standings.certain_winner(remaining)), [Some(0), None]);
}
