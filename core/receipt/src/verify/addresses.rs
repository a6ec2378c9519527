//! The addresses that a room has had, and which receipts and keys belong to each.

use quorate_base::text::quote;

use super::{
    chain::Link,
    check::{Doubt, failed, unavailable},
    record::ShownMove,
};
use crate::{
    jose::KeySet,
    moves::{MAX_MOVES, Move},
};

/// A room's moves, oldest first. Each has how many of the keys are trusted after it.
pub(super) struct Addresses(Vec<(Move, usize)>);

impl Addresses {
    /// Follows the moves back from the present host, whose `keys` gain those that it vouches for.
    pub fn follow(shown: &[ShownMove], keys: &mut KeySet) -> Result<Self, Doubt> {
        let mut moves: Vec<(Move, usize)> = Vec::new();
        for shown in shown.iter().rev().take(MAX_MOVES) {
            let trusted = keys.keys.len();
            let Some(mut arrival) = Move::open(&shown.arrival_jws, keys) else {
                return unavailable("none of the keys signed the room's move to its new address");
            };
            keys.keys.append(&mut arrival.keys);
            let agrees = |it: &Move, issuer: &String| {
                (&it.iss, &it.from, &it.to) == (issuer, &shown.from, &shown.to)
                    && it.prev_hash == arrival.prev_hash
            };
            let departure = Move::open(&shown.departure_jws, keys);
            if !(agrees(&arrival, &shown.to)
                && departure.is_some_and(|it| agrees(&it, &shown.from))
                && moves.first().is_none_or(|(next, _)| next.from == shown.to))
            {
                return failed("a move is not as both of its addresses signed it");
            }
            moves.insert(0, (arrival, trusted));
        }
        Ok(Self(moves))
    }

    /// Oldest first; none for a room that never moved.
    pub fn all(&self) -> impl Iterator<Item = &String> {
        let first = self.0.first().map(|(it, _)| &it.from);
        first.into_iter().chain(self.0.iter().map(|(it, _)| &it.to))
    }

    /// Each link of a chain in seal order must name the address that the room had at the time. An
    /// earlier host's keys count only up to its departure.
    pub fn check(&self, chain: &[Link], keys: &KeySet) -> Result<(), Doubt> {
        let first = self.all().next().or(chain.first().map(|link| &link.content.room));
        let (mut address, mut trusted) = (first.map_or("", String::as_str), keys.keys.len());
        let (mut moves, mut head) = (self.0.iter().peekable(), None);
        for link in chain.iter().map(Some).chain([None]) {
            while let Some((it, after)) = moves.next_if(|it| it.0.prev_hash.as_deref() == head) {
                (address, trusted) = (&it.to, *after);
            }
            let Some(link) = link else { break };
            let is_trusted = keys.keys.iter().take(trusted).any(|key| Some(key) == link.key);
            if link.content.room != address || !is_trusted {
                let (name, address) = (link.name(), quote(address));
                return failed(format!("{name} was not signed at {address}, where the room was"));
            }
            head = Some(link.hash);
        }
        match moves.next() {
            Some(_) => failed("the chain has a gap: the receipt before a move is missing"),
            None => Ok(()),
        }
    }
}
