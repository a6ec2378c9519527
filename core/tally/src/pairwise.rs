//! The Schulze method: an option scores one for each rival that it beats by strongest path, and
//! loses one for each that beats it.

use crate::{ballot::Ballot, trace::Trace};

type Matrix = Vec<Vec<u32>>;

pub(crate) fn scores(ballots: &[&Ballot], options: usize, trace: &mut Trace) -> Vec<Option<f64>> {
    let preferences = preferences(ballots, options);
    let paths = strongest_paths(&preferences);
    trace.pairwise = Some(preferences);
    let net_wins = |a| duels(&paths, a).map(|(won, lost)| won.cmp(&lost) as i32).sum::<i32>();
    (0..paths.len()).map(|a| Some(f64::from(net_wins(a)))).collect()
}

/// For each rival `b`, the pair `(matrix[a][b], matrix[b][a])`.
fn duels(matrix: &Matrix, a: usize) -> impl Iterator<Item = (u32, u32)> {
    let column = matrix.iter().filter_map(move |row| row.get(a).copied());
    matrix.get(a).into_iter().flatten().copied().zip(column)
}

/// A ranked option beats every option after it and every unranked one. Adding whole rows lets
/// the compiler vectorise the work.
fn preferences(ballots: &[&Ballot], options: usize) -> Matrix {
    let mut matrix = vec![vec![0; options]; options];
    let mut below = vec![0_u32; options];
    for ballot in ballots {
        below.fill(1);
        for option in ballot.listed().iter().map(|option| usize::from(*option)) {
            if let (Some(row), Some(itself)) = (matrix.get_mut(option), below.get_mut(option)) {
                *itself = 0;
                row.iter_mut().zip(&below).for_each(|(cell, beaten)| *cell += beaten);
            }
        }
    }
    matrix
}

/// Floyd–Warshall over winning votes.
fn strongest_paths(preferences: &Matrix) -> Matrix {
    let victories = |a| duels(preferences, a).map(|(won, lost)| if won > lost { won } else { 0 });
    let mut paths: Matrix = (0..preferences.len()).map(|a| victories(a).collect()).collect();
    for via in 0..paths.len() {
        let onward = paths.get(via).cloned().unwrap_or_default();
        for row in &mut paths {
            let Some(&to_via) = row.get(via).filter(|strength| **strength > 0) else { continue };
            for (path, &from_via) in row.iter_mut().zip(&onward) {
                *path = (*path).max(to_via.min(from_via));
            }
        }
    }
    paths
}
