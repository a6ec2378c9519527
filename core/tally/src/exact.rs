//! Score and quadratic totals without rounding.
//!
//! A score is the decimal number that was written: the shortest that reads back as its `f64`.
//! Credits add up to whole multiples of √1, √2, √3, √5, √6 and √7, and two such sums are equal
//! only when all their multiples are.

use crate::{ballot::Ballot, decimal::Decimal, mechanism::Shape, order::descending};

/// What a total counts multiples of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    /// Ten to the minus this power.
    Decimal(u32),
    /// The square root of this number, which has no square factor.
    Root(u32),
}

impl Unit {
    fn of_score(score: f64) -> (Self, u64) {
        let millionths = (score * 1e6).round();
        if millionths / 1e6 == score {
            return (Self::Decimal(6), millionths as u64);
        }
        let written = score.to_string();
        let places = written.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = written.chars().filter_map(|digit| digit.to_digit(10));
        (Self::Decimal(places as u32), digits.fold(0, |sum, digit| sum * 10 + u64::from(digit)))
    }

    fn of_credits(credits: f64) -> (Self, u64) {
        match credits as u32 {
            0 => (Self::Root(1), 0),
            4 => (Self::Root(1), 2),
            8 => (Self::Root(2), 2),
            9 => (Self::Root(1), 3),
            square_free => (Self::Root(square_free), 1),
        }
    }

    fn value(self) -> Decimal {
        match self {
            Self::Decimal(places) => Decimal::last_place(places),
            Self::Root(number) => Decimal::root(number),
        }
    }
}

/// The exact totals of `options`, from ballots and their weights.
fn totals(
    options: &[usize],
    shape: Shape,
    ballots: &mut dyn Iterator<Item = (&Ballot, u32)>,
) -> Vec<Decimal> {
    let mut places = vec![None; options.iter().max().map_or(0, |last| last + 1)];
    for (place, option) in options.iter().enumerate() {
        places.get_mut(*option).into_iter().for_each(|slot| *slot = Some(place));
    }
    let mut multiples: Vec<(Unit, Vec<u128>)> = Vec::new();
    for (ballot, weight) in ballots {
        for (option, amount) in ballot.amounts() {
            let Some(&Some(place)) = places.get(usize::from(option)) else { continue };
            let (unit, times) = match shape {
                Shape::Credits => Unit::of_credits(amount),
                _ => Unit::of_score(amount),
            };
            let row = multiples.iter().position(|(known, _)| *known == unit).unwrap_or_else(|| {
                multiples.push((unit, vec![0; options.len()]));
                multiples.len() - 1
            });
            if let Some(sum) = multiples.get_mut(row).and_then(|(_, sums)| sums.get_mut(place)) {
                *sum += u128::from(times) * u128::from(weight);
            }
        }
    }
    let mut totals = vec![Decimal::ZERO; options.len()];
    for (unit, sums) in multiples {
        let unit = unit.value();
        totals.iter_mut().zip(sums).for_each(|(total, times)| total.add_multiple(&unit, times));
    }
    totals
}

/// The nearest `f64` to each total, lowered by a last digit where that is needed to keep unequal
/// totals apart. The numbers alone then tell who leads and who ties.
fn rounded(totals: &[Decimal]) -> Vec<f64> {
    let mut rounded = vec![0.0; totals.len()];
    let mut above: Option<(&Decimal, f64)> = None;
    for place in descending(totals.len(), &|a, b| totals.get(a).cmp(&totals.get(b))) {
        let (Some(total), Some(slot)) = (totals.get(place), rounded.get_mut(place)) else {
            continue;
        };
        let nearest = || serde_json::from_str(&total.to_string()).unwrap_or(0.0_f64);
        *slot = match above {
            Some((higher, number)) if higher == total => number,
            Some((_, number)) => nearest().min(number.next_down()).max(0.0),
            None => nearest(),
        };
        above = Some((total, *slot));
    }
    rounded
}

/// Every option's total, from ballots and their weights.
pub(crate) fn scores(
    options: usize,
    shape: Shape,
    ballots: &mut dyn Iterator<Item = (&Ballot, u32)>,
) -> Vec<Option<f64>> {
    let all: Vec<usize> = (0..options).collect();
    rounded(&totals(&all, shape, ballots)).into_iter().map(Some).collect()
}

/// Replaces the floating-point `sums` that rounding has parted, joined or swapped, and leaves the
/// others as they are. Returns whether it replaced any.
pub(crate) fn correct(sums: &mut [f64], shape: Shape, ballots: &[&Ballot]) -> bool {
    if !matches!(shape, Shape::Scores | Shape::Credits) {
        return false;
    }
    let summed = sums.to_vec();
    let sum = |option: usize| summed.get(option).copied().unwrap_or(0.0);
    // Each addition errs by at most one last digit, and `rounded` by one for each option.
    let error = 4.0 * f64::EPSILON * (ballots.len() + sums.len()) as f64;
    let are_close = |a: &usize, b: &usize| sum(*a) - sum(*b) <= sum(*a) * error + f64::MIN_POSITIVE;
    let order = descending(sums.len(), &|a, b| sum(a).total_cmp(&sum(b)));
    let is_doubtful = |group: &&[usize]| matches!(group, [first, _, ..] if sum(*first) > 0.0);
    let groups: Vec<&[usize]> = order.chunk_by(are_close).filter(is_doubtful).collect();
    // Eighths are the same in binary as in decimal, and add up without rounding.
    let is_exact = |ballot: &&Ballot| ballot.amounts().all(|(_, it)| (it * 8.0).fract() == 0.0);
    if groups.is_empty() || (shape == Shape::Scores && ballots.iter().all(is_exact)) {
        return false;
    }

    let totals = totals(&groups.concat(), shape, &mut ballots.iter().map(|ballot| (*ballot, 1)));
    let (mut totals, mut corrected) = (totals.as_slice(), false);
    for group in groups {
        let exact = totals.split_off(..group.len()).unwrap_or_default();
        let mut neighbours = group.windows(2).zip(exact.windows(2));
        let agrees = neighbours.all(
            |pair| matches!(pair, ([a, b], [x, y]) if sum(*a).total_cmp(&sum(*b)) == x.cmp(y)),
        );
        if !agrees {
            corrected = true;
            for (option, total) in group.iter().zip(rounded(exact)) {
                sums.get_mut(*option).into_iter().for_each(|sum| *sum = total);
            }
        }
    }
    corrected
}
