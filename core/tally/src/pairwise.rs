//! The Schulze method: an option scores one for each rival that it beats by strongest path, and
//! loses one for each that beats it.

use std::ops::AddAssign;

use crate::{slate::OptionIx, trace::Trace};

/// A number of votes. Unweighted counts use `u32`, of which a vector instruction holds twice as many.
pub(crate) trait Cell: Copy + Ord + From<u32> + Into<u64> + AddAssign {}

impl Cell for u32 {}
impl Cell for u64 {}

type Matrix<T> = Vec<Vec<T>>;

/// Scores from rankings and their weights, whose sum must fit `T`.
pub(crate) fn scores<T: Cell>(
    rankings: &mut dyn Iterator<Item = (&[OptionIx], u32)>,
    options: usize,
    trace: &mut Trace,
) -> Vec<Option<f64>> {
    let preferences = preferences::<T>(rankings, options);
    let paths = strongest_paths(&preferences);
    let widen = |row: Vec<T>| row.into_iter().map(T::into).collect();
    trace.pairwise = Some(preferences.into_iter().map(widen).collect());
    let net_wins = |a| duels(&paths, a).map(|(won, lost)| won.cmp(&lost) as i32).sum::<i32>();
    (0..paths.len()).map(|a| Some(f64::from(net_wins(a)))).collect()
}

/// For each rival `b`, the pair `(matrix[a][b], matrix[b][a])`.
fn duels<T: Cell>(matrix: &Matrix<T>, a: usize) -> impl Iterator<Item = (T, T)> {
    let column = matrix.iter().filter_map(move |row| row.get(a).copied());
    matrix.get(a).into_iter().flatten().copied().zip(column)
}

/// A ranked option beats every option after it and every unranked one. Adding whole rows lets
/// the compiler vectorise the work.
fn preferences<T: Cell>(
    rankings: &mut dyn Iterator<Item = (&[OptionIx], u32)>,
    options: usize,
) -> Matrix<T> {
    let zero = T::from(0);
    let mut matrix = vec![vec![zero; options]; options];
    let mut below = vec![zero; options];
    for (ranking, weight) in rankings {
        below.fill(weight.into());
        for option in ranking.iter().map(|option| usize::from(*option)) {
            if let (Some(row), Some(itself)) = (matrix.get_mut(option), below.get_mut(option)) {
                *itself = zero;
                row.iter_mut().zip(&below).for_each(|(cell, beaten)| *cell += *beaten);
            }
        }
    }
    matrix
}

/// Floyd–Warshall over winning votes.
fn strongest_paths<T: Cell>(preferences: &Matrix<T>) -> Matrix<T> {
    let zero = T::from(0);
    let victories =
        |a| duels(preferences, a).map(|(won, lost)| if won > lost { won } else { zero });
    let mut paths: Matrix<T> = (0..preferences.len()).map(|a| victories(a).collect()).collect();
    for via in 0..paths.len() {
        let onward = paths.get(via).cloned().unwrap_or_default();
        for row in &mut paths {
            let Some(&to_via) = row.get(via).filter(|strength| **strength > zero) else { continue };
            for (path, &from_via) in row.iter_mut().zip(&onward) {
                *path = (*path).max(to_via.min(from_via));
            }
        }
    }
    paths
}
