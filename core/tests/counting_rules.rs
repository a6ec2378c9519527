//! Counts under a group's own rules: weights, motions, several seats and STV.

#![cfg(test)]

use quorate_core::tally::{
    Arithmetic, Ballot, BallotError, Count, Election, Mechanism, Naming, Parameters, RuleSet,
    RuledElection, Rules, Slate, StvStage, Weight,
};
use serde_json::{Value, json};

fn slate(options: usize) -> Slate {
    Slate::try_from(('a'..='z').take(options).map(String::from).collect::<Vec<_>>()).unwrap()
}

fn rules(written: Value) -> Rules {
    serde_json::from_value(written).unwrap()
}

/// `votes` is `[[choice, weight], …]`. The roll also has `abstaining` and `absent` weight.
fn count_with(
    rules: Rules,
    options: usize,
    votes: &Value,
    [abstaining, absent]: [u64; 2],
    seed: &str,
) -> Count {
    let slate = &slate(options);
    let votes: Vec<(Value, Weight)> = serde_json::from_value(votes.clone()).unwrap();
    let read = |choice: &Value| rules.ballot_from_json(&choice.to_string(), slate, Naming::Text);
    let ballots: Vec<_> = votes.iter().map(|(choice, _)| read(choice).unwrap()).collect();
    let ballots: Vec<_> = ballots.iter().zip(votes.iter().map(|(_, weight)| *weight)).collect();
    let responded = abstaining + votes.iter().map(|(_, weight)| u64::from(*weight)).sum::<u64>();
    RuledElection { rules, slate, ballots: &ballots, roll: responded + absent, responded, seed }
        .count()
}

fn count(written: Value, options: usize, votes: Value) -> Count {
    count_with(rules(written), options, &votes, [0, 0], "seed")
}

fn figures(stage: &StvStage) -> String {
    let votes = stage.votes.iter().map(|votes| votes.map_or("-".into(), String::from));
    votes.chain([format!("({})", stage.non_transferable)]).collect::<Vec<_>>().join(" ")
}

#[test]
fn rules_that_cannot_hold_are_refused_with_the_reason() {
    let cases = [
        (json!({ "mechanism": "borda" }), "quadratic_vote, stv"),
        (json!({ "seats": 1.5 }), "whole number from 1 to 500"),
        (json!({ "quorum": 0.5 }), r#"like "3/4""#),
        (json!({ "quorum": "75%" }), r#"like "3/4""#),
        (json!({ "quorum": "3/2" }), "at most one"),
        (json!({ "quorum": "1/0" }), "at most one"),
        (json!({ "motion": {} }), "either at_least or more_than"),
        (json!({ "motion": { "at_least": "1/2" } }), r#"needs "of""#),
        (json!({ "motion": { "at_least": 2, "of": "roll" } }), "only with a share"),
        (json!({ "motion": { "more_than": "4/4", "of": "roll" } }), "more than the whole"),
        (json!({ "seats": 2, "mechanism": "ranked_choice" }), "ranked_choice has one winner"),
        (json!({ "max_choices": 2 }), "the mechanism is plurality"),
        (json!({ "motion": { "at_least": 1 }, "mechanism": "stv" }), "not a ballot of stv"),
        (json!({ "motion": { "at_least": 1 }, "seats": 2 }), "cannot fill 2 seats"),
        (json!({ "seats": 3 }), "3 seats cannot be filled from 2 options"),
        (json!({ "quorum": 6 }), "quorum: it needs 6 votes, but the whole roll has 5"),
        (json!({ "motion": { "more_than": 5 } }), "motion: it needs 6 votes"),
    ];
    for (written, reason) in cases {
        let refusal = match serde_json::from_value::<RuleSet>(written) {
            Ok(set) => set.check(Mechanism::Plurality, Some(2), Some(5)).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn rules_read_as_a_sentence_and_are_signed_in_canonical_form() {
    let cases = [
        (
            r#"{"mechanism":"simple_majority","motion":{"at_least":"3/4","of":"ballots"},"quorum":"1/2"}"#,
            "The motion is carried if its first option gets at least 3/4 of the votes cast; the quorum is 1/2 of the votes on the roll.",
        ),
        (
            r#"{"max_choices":2,"mechanism":"approval","seats":3}"#,
            "3 options win, by the most approvals, with at most 2 named on a ballot.",
        ),
    ];
    for (signed, sentence) in cases {
        let rules: Rules = serde_json::from_str(signed).unwrap();
        assert_eq!(rules.to_string(), sentence);
        assert_eq!(serde_json::to_string(&rules).unwrap(), signed);
        let election = RuledElection {
            rules,
            slate: &slate(3),
            ballots: &[],
            roll: 9,
            responded: 4,
            seed: "",
        };
        let parameters = Parameters::ruled("Who?", &election);
        assert_eq!(serde_json::from_value::<Parameters>(json!(parameters)).unwrap(), parameters);
    }
}

#[test]
fn a_motion_is_carried_exactly_at_its_line() {
    let cases = [
        (json!({ "at_least": 3 }), [1, 0], [2, 2], false),
        (json!({ "at_least": 3 }), [3, 4], [0, 0], true),
        (json!({ "at_least": "3/4", "of": "ballots" }), [3, 1], [5, 5], true),
        (json!({ "at_least": "3/4", "of": "ballots" }), [749_999_999, 250_000_000], [0, 0], false),
        (json!({ "at_least": "3/4", "of": "ballots" }), [0, 0], [5, 0], false),
        (json!({ "more_than": "1/2", "of": "roll" }), [5, 0], [2, 3], false),
        (json!({ "more_than": "1/2", "of": "roll" }), [5, 0], [2, 2], true),
    ];
    for (motion, weights, others, carried) in cases {
        let votes: Vec<_> = ["a", "b"].into_iter().zip(weights).filter(|(_, it)| *it > 0).collect();
        let count = count_with(rules(json!({ "motion": motion })), 2, &json!(votes), others, "");
        assert_eq!(
            (count.carried, count.winner),
            (Some(carried), carried.then_some(0)),
            "{motion}"
        );
    }
}

#[test]
fn a_quorum_is_rounded_up_and_counts_abstentions() {
    let rules = rules(json!({ "motion": { "at_least": 1 }, "quorum": "1/2" }));
    for (others, is_met) in [([1, 4], false), ([2, 3], true), ([1, 3], true)] {
        let count = count_with(rules, 2, &json!([["a", 2]]), others, "");
        assert_eq!((count.quorum_met, count.carried), (is_met, Some(is_met)));
    }
}

#[test]
fn a_weight_counts_as_that_many_ballots_do_under_grp() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("vectors/mechanisms.json")).unwrap();
    for input in cases.iter().map(|case| &case["input"]) {
        let mechanism: Mechanism = serde_json::from_value(input["mechanism"].clone()).unwrap();
        let slate: &Slate = &serde_json::from_value(input["options"].clone()).unwrap();
        let read = |vote: &Value| {
            Ballot::from_json(&vote["choice"].to_string(), mechanism, slate, Naming::Text)
        };
        let ballots: Vec<Ballot> =
            input["votes"].as_array().unwrap().iter().flat_map(read).collect();
        let weights = [3.0, 1.0, 2.0].map(|weight| Weight::try_from(weight).unwrap());
        let weighed: Vec<_> = ballots.iter().zip(weights.into_iter().cycle()).collect();
        let repeated: Vec<_> =
            weighed.iter().flat_map(|(it, weight)| vec![*it; weight.get() as usize]).collect();
        let plain = Election {
            method: mechanism.into(),
            slate,
            ballots: &repeated,
            eligible_voters: 9999,
            participating_voters: 9999,
            quorum: 0.0,
            seed: "seed",
            arithmetic: Arithmetic::Exact,
        }
        .count();
        let rules = rules(json!({ "mechanism": mechanism }));
        let ruled = RuledElection {
            rules,
            slate,
            ballots: &weighed,
            roll: 9999,
            responded: 9999,
            seed: "seed",
        }
        .count();
        assert_eq!(
            (ruled.outcome, ruled.winners, ruled.trace),
            (plain.outcome, plain.winners, plain.trace)
        );
        for (ruled, plain) in ruled.scores.iter().zip(&plain.scores) {
            assert!((ruled.unwrap_or(-1.0) - plain.unwrap_or(-1.0)).abs() < 1e-9, "{input}");
        }
    }
}

#[test]
fn one_vote_decides_the_heaviest_roll() {
    let cases = [
        ("simple_majority", json!(["a", "b"])),
        ("approval", json!([["a"], ["b"]])),
        ("ranked_choice", json!([["a"], ["b"]])),
        ("ranked_pairwise", json!([["a"], ["b"]])),
        ("stv", json!([["a"], ["b"]])),
        ("score_vote", json!([{ "a": 4.999999999999999 }, { "b": 4.999999999999999 }])),
        ("quadratic_vote", json!([{ "a": 7 }, { "b": 7 }])),
    ];
    for (mechanism, choices) in cases {
        let (rules, slate) = (rules(json!({ "mechanism": mechanism })), &slate(2));
        let read = |it: usize| {
            rules.ballot_from_json(&choices[it].to_string(), slate, Naming::Text).unwrap()
        };
        let (a, b) = (read(0), read(1));
        let mut ballots = [(&a, Weight::MAX), (&b, Weight::MAX)].repeat(50_000);
        ballots[0].1 = Weight::try_from(999_999_999.0).unwrap();
        let roll = Weight::MAX_TOTAL;
        let count =
            RuledElection { rules, slate, ballots: &ballots, roll, responded: roll, seed: "" }
                .count();
        assert_eq!((count.winners, count.trace.tie_breaks), (vec![1], vec![]), "{mechanism}");
    }
}

#[test]
fn seats_go_in_order_of_votes_and_a_tie_for_the_last_is_drawn() {
    let votes = json!([[["d", "a"], 2], [["d", "b"], 2], [["c"], 2], [["e"], 1]]);
    let with_seats = |seats, seed| {
        count_with(
            rules(json!({ "mechanism": "approval", "seats": seats })),
            5,
            &votes,
            [0, 0],
            seed,
        )
    };
    let four = with_seats(4, "");
    assert_eq!((four.winners, four.trace.tie_breaks), (vec![3, 0, 1, 2], vec![]));
    let mut second = ["1", "2", "3", "4", "5", "6", "7", "8", "9"].map(|seed| {
        let Count { winners, trace, .. } = with_seats(3, seed);
        let [first_draw, second_draw] = &trace.tie_breaks[..] else { panic!("{trace:?}") };
        assert_eq!((&first_draw.tied[..], second_draw.tied.len()), (&[0, 1, 2][..], 2));
        assert_eq!(winners, [3, first_draw.picked, second_draw.picked]);
        winners[1]
    });
    second.sort();
    assert_ne!(second[0], second[8], "the seed decides");
}

#[test]
fn an_approval_names_at_most_max_choices() {
    let rules = rules(json!({ "mechanism": "approval", "max_choices": 2 }));
    let read = |json| rules.ballot_from_json(json, &slate(3), Naming::TextOrNumber);
    assert!(read(r#"["a", "b", 1]"#).is_ok());
    assert_eq!(read("[1, 2, 3]"), Err(BallotError::TooManyChoices { named: 3, most: 2 }));
}

#[test]
fn stv_transfers_at_values_cut_to_five_places() {
    let votes = json!([
        [["a", "b", "c"], 11],
        [["a"], 2],
        [["b", "c"], 6],
        [["c"], 3],
        [["d"], 4],
        [["e", "d"], 1]
    ]);
    let Count { winners, trace, .. } = count(json!({ "mechanism": "stv", "seats": 3 }), 5, votes);
    let stages = trace.stages.unwrap();
    // Each of a's papers moves at 6/13 = 0.46153. Of b's surplus of 4.07683, those papers carry
    // 0.16986 each, and b's own 0.36805.
    let expected = [
        "13.00000 6.00000 3.00000 4.00000 1.00000 (0.00000)",
        "7.00000 11.07683 3.00000 4.00000 1.00000 (0.92317)",
        "7.00000 7.00000 7.07676 4.00000 1.00000 (0.92324)",
    ];
    assert_eq!(stages.iter().map(figures).collect::<Vec<_>>(), expected);
    assert_eq!((trace.quota, winners), (Some(7), vec![0, 1, 2]));
    assert_eq!(serde_json::from_value::<Vec<StvStage>>(json!(stages)).unwrap(), stages);
}

#[test]
fn stv_settles_a_tie_by_earlier_stages_and_only_then_by_lot() {
    let stv = json!({ "mechanism": "stv" });
    let Count { winners, trace, .. } =
        count(stv.clone(), 3, json!([[["a"], 3], [["b"], 4], [["c", "a"], 1]]));
    assert_eq!((winners, trace.tie_breaks), (vec![1], vec![]));
    let last = trace.stages.unwrap().pop().unwrap();
    assert_eq!((last.excluded, figures(&last).as_str()), (Some(0), "4.00000 4.00000 - (0.00000)"));

    let Count { winners, trace, .. } = count(stv, 2, json!([[["a"], 2], [["b"], 2]]));
    let [draw] = &trace.tie_breaks[..] else { panic!("{trace:?}") };
    assert_eq!((winners, draw.round), (vec![1 - draw.picked], Some(1)));
}

#[test]
fn stv_elects_an_uncontested_slate_at_once() {
    let Count { winners, trace, .. } =
        count(json!({ "mechanism": "stv", "seats": 2 }), 2, json!([[["b"], 1]]));
    assert_eq!((winners, trace.stages.unwrap().len()), (vec![1, 0], 1));
}
