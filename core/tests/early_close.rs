//! A certain winner stays the winner, shown by enumerating small elections completely.

#![cfg(test)]

use quorate_core::tally::{
    Arithmetic, Ballot, Election, Marks, Mechanism, Method, OptionIx, RuledElection,
    RuledStandings, Rules, Shape, Slate, Standings, System, Weight,
};
use serde_json::json;

fn slate(options: OptionIx) -> Slate {
    Slate::try_from((0..options).map(|option| format!("option {option}")).collect::<Vec<_>>())
        .unwrap()
}

fn methods() -> impl Iterator<Item = Method> {
    let agreements = Mechanism::ALL.into_iter().filter_map(Method::agreement);
    Mechanism::ALL.into_iter().map(Method::from).chain(agreements)
}

/// Every sequence of `length` items.
fn sequences<T: Copy>(items: &[T], length: OptionIx) -> Vec<Vec<T>> {
    (0..length).fold(vec![Vec::new()], |shorter, _| {
        let extend = |head| items.iter().map(move |item| [head, &[*item][..]].concat());
        shorter.iter().map(Vec::as_slice).flat_map(extend).collect()
    })
}

/// Every ballot that counts. Scores are continuous, so they take both ends and an inexact middle.
fn every_ballot(mechanism: Mechanism, options: OptionIx) -> Vec<Ballot> {
    let indices: Vec<OptionIx> = (0..options).collect();
    let lists = (1..=options).flat_map(|length| sequences(&indices, length));
    let amounts = |levels: &[f64]| {
        let spread = |amounts| Marks::Amounts((0..).zip(amounts).collect());
        sequences(levels, options).into_iter().map(spread).collect()
    };
    let marks: Vec<Marks> = match mechanism.shape() {
        Shape::Single => (0..options).map(Marks::One).collect(),
        Shape::Approvals => {
            lists.filter(|list| list.is_sorted_by(|a, b| a < b)).map(Marks::List).collect()
        }
        Shape::Ranking => lists.map(Marks::List).collect(),
        Shape::Scores => amounts(&[0.0, 0.1, 5.0]),
        Shape::Credits => amounts(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]),
    };
    let slate = slate(options);
    marks.into_iter().filter_map(|marks| Ballot::check(marks, mechanism, &slate).ok()).collect()
}

/// Visits `cast` with every collection of at most `more` further ballots.
fn extensions<'a>(
    ballots: &'a [Ballot],
    more: u32,
    cast: &mut Vec<&'a Ballot>,
    visit: &mut dyn FnMut(&[&'a Ballot]),
) {
    visit(cast);
    for (first, ballot) in ballots.iter().enumerate().filter(|_| more > 0) {
        cast.push(ballot);
        extensions(&ballots[first..], more - 1, cast, visit);
        cast.pop();
    }
}

fn standings(method: Method, cast: &[&Ballot]) -> Standings {
    let mut standings = Standings::new(method);
    cast.iter().for_each(|ballot| standings.add(ballot));
    standings
}

/// Whoever does not vote abstains, and one more option may be proposed. Returns how many states
/// locked with a voter still to come.
fn check_every_lock(method: Method, options: OptionIx, voters: u32) -> usize {
    let now = every_ballot(method.mechanism(), options);
    let futures = [options, options + 1].map(|n| (slate(n), every_ballot(method.mechanism(), n)));
    let mut early_locks = 0;
    extensions(&now, voters, &mut Vec::new(), &mut |cast| {
        let remaining = voters - cast.len() as u32;
        let Some(winner) = standings(method, cast).certain_winner(remaining) else { return };
        early_locks += usize::from(remaining > 0);
        for (slate, later) in &futures {
            extensions(later, remaining, &mut cast.to_vec(), &mut |ballots| {
                let election = Election {
                    method,
                    slate,
                    ballots,
                    eligible_voters: voters,
                    participating_voters: voters,
                    quorum: 1.0,
                    seed: "seed",
                    arithmetic: Arithmetic::Exact,
                };
                let count = election.count();
                assert_eq!(count.winner, Some(winner), "{method:?}: {cast:?} became {ballots:?}");
                // No other seed could change it either.
                assert_eq!(count.trace.tie_breaks, [], "{method:?}: {ballots:?}");
            });
        }
    });
    early_locks
}

#[test]
fn no_remaining_ballot_abstention_or_new_option_overturns_a_lock() {
    for method in methods() {
        let sizes: &[(OptionIx, u32)] = match method.mechanism().shape() {
            Shape::Single => &[(1, 9), (2, 9), (3, 9), (4, 7)],
            Shape::Approvals => &[(1, 7), (2, 7), (3, 6)],
            Shape::Ranking | Shape::Scores => &[(1, 7), (2, 6), (3, 4)],
            Shape::Credits => &[(1, 5), (2, 3)],
        };
        for &(options, most_voters) in sizes {
            let check = |voters| check_every_lock(method, options, voters);
            let early_locks: usize = (1..=most_voters).map(check).sum();
            assert_eq!(early_locks == 0, method.is_agreement(), "{method:?}, {options} options");
        }
    }
}

fn strongest_ballot(method: Method, option: OptionIx) -> Ballot {
    let marks = match method.mechanism().shape() {
        Shape::Single => Marks::One(option),
        Shape::Approvals | Shape::Ranking => Marks::List(vec![option]),
        Shape::Scores => Marks::Amounts(vec![(option, 5.0)]),
        Shape::Credits => Marks::Amounts(vec![(option, 9.0)]),
    };
    Ballot::check(marks, method.mechanism(), &slate(3)).unwrap()
}

#[test]
fn like_minded_voters_lock_at_the_first_ballot_that_settles_it() {
    for method in methods() {
        let needed_of_twelve = match method.mechanism() {
            _ if method.is_agreement() => 12,
            Mechanism::Supermajority => 8,
            _ => 7,
        };
        let ballot = strongest_ballot(method, 1);
        for cast in 0..=12 {
            let winner = standings(method, &vec![&ballot; cast]).certain_winner(12 - cast as u32);
            assert_eq!(winner, (cast >= needed_of_twelve).then_some(1), "{method:?} at {cast}");
        }
    }
}

#[test]
fn a_revised_ballot_unlocks_and_relocks() {
    for method in methods().filter(|method| !method.is_agreement()) {
        let [first, second] = [0, 1].map(|option| strongest_ballot(method, option));
        let mut standings = standings(method, &[&first, &first]);
        assert_eq!(standings.certain_winner(1), Some(0));
        for expected in [None, Some(1)] {
            standings.withdraw(&first);
            standings.add(&second);
            assert_eq!(standings.certain_winner(1), expected, "{method:?}");
        }
    }
}

fn every_rule() -> Vec<Rules> {
    let mut written = vec![
        json!({ "mechanism": "approval", "seats": 2, "max_choices": 2 }),
        json!({ "mechanism": "approval", "max_choices": 1 }),
        json!({ "mechanism": "plurality", "quorum": "3/4" }),
        json!({ "motion": { "at_least": 3 } }),
        json!({ "motion": { "at_least": 2 }, "quorum": 4 }),
    ];
    written.extend(System::all().map(|system| json!({ "mechanism": system })));
    let several = ["stv", "plurality", "approval", "score_vote"];
    written.extend(several.map(|system| json!({ "mechanism": system, "seats": 2 })));
    for (line, share) in [("at_least", "3/4"), ("at_least", "1/3"), ("more_than", "1/2")] {
        written
            .extend(["ballots", "roll"].map(|of| json!({ "motion": { line: share, "of": of } })));
    }
    serde_json::from_value(json!(written)).unwrap()
}

type Weighed<'a> = (&'a Ballot, Weight);

/// Visits `cast` with every way in which voters of these `weights` can choose or abstain.
fn responses<'a>(
    ballots: &'a [Ballot],
    weights: &[Weight],
    cast: &mut Vec<Weighed<'a>>,
    visit: &mut dyn FnMut(&[Weighed<'a>]),
) {
    let Some((weight, later)) = weights.split_first() else { return visit(cast) };
    responses(ballots, later, cast, visit);
    for ballot in ballots {
        cast.push((ballot, *weight));
        responses(ballots, later, cast, visit);
        cast.pop();
    }
}

/// Returns how many states locked once the voters of `early` had responded, and `late` had not.
fn check_every_ruled_lock(rules: Rules, early: &[Weight], late: &[Weight]) -> usize {
    let options = match rules.system().shape() {
        _ if rules.motion().is_some() => 2,
        Shape::Credits => 2,
        Shape::Scores => 1 + rules.seats(),
        _ => 3,
    };
    let slate = &slate(options);
    let mut ballots = every_ballot(rules.system().ballots_as(), options);
    ballots.retain(|ballot| rules.admit(Ok(ballot.clone())).is_ok());
    let sum = |weights: &[Weight]| weights.iter().copied().map(u64::from).sum::<u64>();
    let (responded, roll) = (sum(early), sum(early) + sum(late));
    let mut locks = 0;
    responses(&ballots, early, &mut Vec::new(), &mut |cast| {
        let mut standings = RuledStandings::new(rules);
        // A ballot that was withdrawn must leave no mark.
        standings.add(&ballots[0], Weight::MAX);
        cast.iter().for_each(|(ballot, weight)| standings.add(ballot, *weight));
        standings.withdraw(&ballots[0], Weight::MAX);
        let Some(winners) = standings.certain_winners(roll, responded) else { return };
        locks += 1;
        responses(&ballots, late, &mut cast.to_vec(), &mut |ballots| {
            // The late voters' responses are not counted toward the quorum, which must not need them.
            for seed in ["one", "another"] {
                let count = RuledElection { rules, slate, ballots, roll, responded, seed }.count();
                assert!(count.quorum_met);
                assert_eq!(count.winners, winners, "{rules} {cast:?} became {ballots:?}");
            }
        });
    });
    locks
}

#[test]
fn no_remaining_ballot_or_abstention_overturns_a_lock_under_any_rule() {
    for rules in every_rule() {
        let rolls: &[&[u32]] = match rules.system().shape() {
            Shape::Single => {
                &[&[1; 7], &[3, 1, 2, 1, 1], &[1, 2, 4, 1], &[1_000_000_000, 999_999_999, 1]]
            }
            Shape::Approvals | Shape::Ranking => {
                &[&[1; 4], &[3, 2, 1, 1], &[1_000_000_000, 2, 999_999_999]]
            }
            Shape::Scores | Shape::Credits => &[&[1; 3], &[4, 2, 1]],
        };
        let mut locks = 0;
        for roll in rolls {
            let weights: Vec<Weight> = serde_json::from_value(json!(roll)).unwrap();
            for responded in 1..weights.len() {
                locks +=
                    check_every_ruled_lock(rules, &weights[..responded], &weights[responded..]);
            }
        }
        assert_eq!(locks == 0, rules.system() == System::Stv && rules.seats() > 1, "{rules}");
    }
}

#[test]
fn a_motion_locks_as_soon_as_it_is_carried_or_lost() {
    let rules: Rules = serde_json::from_value(json!({ "motion": { "at_least": 3 } })).unwrap();
    for (option, winners) in [(0, vec![0]), (1, vec![])] {
        let ballot = strongest_ballot(Mechanism::Plurality.into(), option);
        let mut standings = RuledStandings::new(rules);
        for responded in 1..=3 {
            standings.add(&ballot, Weight::ONE);
            let expected = (responded == 3).then(|| winners.clone());
            assert_eq!(standings.certain_winners(5, responded), expected);
        }
    }
}
