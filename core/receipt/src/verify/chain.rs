//! Whether signed receipts form one unbroken chain.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use quorate_base::text::quote;

use super::{
    check::{Doubt, failed},
    content::ReceiptContent,
};
use crate::jose::Jwk;

/// A receipt whose signature is verified.
#[derive(Clone, Copy)]
pub(super) struct Link<'a> {
    pub hash: &'a str,
    pub content: &'a ReceiptContent,
    pub key: Option<&'a Jwk>,
    /// Where the record lists it, from zero.
    pub place: usize,
    /// The salt that the record shows beside it.
    pub salt: Option<&'a str>,
}

impl Link<'_> {
    pub fn is_conclusion(&self) -> bool {
        self.content.is_conclusion()
    }

    pub fn name(&self) -> String {
        self.content.name()
    }
}

/// The links in the order in which they were sealed. They may arrive in any order, because other
/// hosts list decisions by number.
pub(super) fn in_seal_order<'a>(links: &[Link<'a>]) -> Result<Vec<Link<'a>>, Doubt> {
    let mut numbers = HashSet::new();
    let mut successors = HashMap::new();
    for link in links {
        if !link.is_conclusion() && !numbers.insert(link.content.sequence) {
            return failed(format!("{} appears twice", link.name()));
        }
        if let Some(rival) = successors.insert(link.content.prev_hash.as_deref(), *link) {
            let (first, second) = (rival.name(), link.name());
            return failed(format!("the chain forks: {first} and {second} claim the same place"));
        }
    }

    let mut chain: Vec<Link> = Vec::new();
    while let Some(next) = successors.remove(&chain.last().map(|link| link.hash)) {
        if chain.last().is_some_and(Link::is_conclusion) {
            return failed(format!("{} was sealed after the conclusion", next.name()));
        }
        chain.push(next);
    }
    match links.iter().find(|link| successors.contains_key(&link.content.prev_hash.as_deref())) {
        Some(loose) => failed(format!(
            "the chain has a gap: a receipt before {} is missing or was replaced",
            loose.name()
        )),
        None => fully_numbered(&chain).map(|()| chain),
    }
}

/// Quorate seals every decision before it concludes, so no number can be missing by then. The
/// decisions' numbers are known to be distinct.
fn fully_numbered(chain: &[Link]) -> Result<(), Doubt> {
    let Some((end, decisions)) = chain.split_last() else { return Ok(()) };
    let number = |link: &Link| link.content.sequence as usize;
    let is_whole = number(end) == chain.len()
        && decisions.iter().all(|link| (1..chain.len()).contains(&number(link)));
    if is_whole || !end.is_conclusion() || !chain.iter().any(|link| link.content.form.is_quorate())
    {
        return Ok(());
    }
    failed("the chain has a gap: its receipts are not numbered from 1 to the conclusion")
}

pub(super) fn one_room(links: &[Link]) -> Result<(), Doubt> {
    let Some((first, rest)) = links.split_first() else { return Ok(()) };
    match rest.iter().find(|link| link.content.room != first.content.room) {
        Some(stray) => failed(format!(
            "{} belongs to the room {}, and {} to {}",
            stray.name(),
            quote(&stray.content.room),
            first.name(),
            quote(&first.content.room)
        )),
        None => Ok(()),
    }
}
