//! The recent acts that mandates' rate caps count.

use std::collections::{HashMap, VecDeque};

use quorate_base::{error::Result, time::Instant};
use quorate_identity::RateCaps;
use quorate_store::{ALL_IDS, Order, Transaction};

use crate::{stored::Event, vocabulary::SeatIx};

/// Each seat's metered acts, oldest first: no more, and no older, than the widest caps so far need.
pub struct Usage {
    caps: RateCaps,
    acts: HashMap<SeatIx, VecDeque<Instant>>,
}

impl Usage {
    pub fn read(caps: RateCaps, now: Instant, store: &Transaction) -> Result<Self> {
        let since = now.minus_seconds(caps.window_seconds);
        let mut acts = HashMap::<_, VecDeque<_>>::new();
        for row in store.scan::<Event>(ALL_IDS, Order::Descending) {
            match row?.1 {
                Event { at, .. } if at < since => break,
                Event { at, by: Some(seat), metered: true, .. } => {
                    let own = acts.entry(seat).or_default();
                    if own.len() < caps.limit as usize {
                        own.push_front(at);
                    }
                }
                _ => {}
            }
        }
        Ok(Self { caps, acts })
    }

    pub fn covers(&self, caps: RateCaps) -> bool {
        self.widened(caps) == self.caps
    }

    pub fn widened(&self, caps: RateCaps) -> RateCaps {
        RateCaps {
            limit: caps.limit.max(self.caps.limit),
            window_seconds: caps.window_seconds.max(self.caps.window_seconds),
        }
    }

    pub fn note(&mut self, event: &Event) {
        let Event { at, by: Some(seat), metered: true, .. } = *event else { return };
        let own = self.acts.entry(seat).or_default();
        own.push_back(at);
        let since = at.minus_seconds(self.caps.window_seconds);
        let surplus = own.len().saturating_sub(self.caps.limit as usize);
        own.drain(..own.partition_point(|at| *at < since).max(surplus));
    }

    pub fn newest_first(&self, seat: SeatIx) -> impl Iterator<Item = Instant> {
        self.acts.get(&seat).into_iter().flat_map(|own| own.iter().rev().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stored::EventKind;

    #[test]
    fn a_long_life_of_acts_keeps_only_what_the_caps_need() {
        let kept = |limit, window_seconds| {
            let mut usage =
                Usage { caps: RateCaps { limit, window_seconds }, acts: HashMap::new() };
            for at in (0..10_000).map(Instant::from_unix_seconds) {
                let kind = EventKind::Left;
                usage.note(&Event { at, by: Some(1), decision: None, kind, metered: true });
            }
            usage.newest_first(1).map(Instant::unix_seconds).collect::<Vec<_>>()
        };
        assert_eq!(kept(2, 1_000), [9_999, 9_998]);
        assert_eq!(kept(1_000, 2), [9_999, 9_998, 9_997]);
    }
}
