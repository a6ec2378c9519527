//! The runs of events that are known to wake nobody.

use std::{collections::BTreeMap, ops::Range};

const MOST_RUNS: usize = 256;

/// Ranges of seqs that neither overlap nor touch: each one's end, by its start.
#[derive(Default)]
pub struct QuietRuns(BTreeMap<u64, u64>);

impl QuietRuns {
    /// The first seqs, from `from` on, that lie in no run.
    pub fn next_unread(&self, from: u64) -> Range<u64> {
        let start = self.0.range(..=from).next_back().map_or(from, |(_, end)| from.max(*end));
        start..self.0.range(start..).next().map_or(u64::MAX, |(next, _)| *next)
    }

    /// `run` must overlap no other.
    pub fn add(&mut self, run: Range<u64>) {
        if run.is_empty() {
            return;
        }
        let end = self.0.remove(&run.end).unwrap_or(run.end);
        let touching = self.0.range(..run.start).next_back().filter(|(_, end)| **end == run.start);
        self.0.insert(touching.map_or(run.start, |(start, _)| *start), end);
        if self.0.len() > MOST_RUNS {
            // The shortest is the cheapest to read again.
            let shortest = self.0.iter().min_by_key(|(start, end)| **end - **start);
            shortest.map(|(start, _)| *start).and_then(|start| self.0.remove(&start));
        }
    }
}
