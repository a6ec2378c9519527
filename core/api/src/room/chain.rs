//! What is kept of sealed decisions, in seal order.

use std::{collections::VecDeque, rc::Rc};

use quorate_base::{digest::Digest, error::Result, time::Instant};
use quorate_receipt::{Diagnostics, Salt, Status};
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use quorate_tally::{OptionIx, TieBreak};
use serde::{Deserialize, Serialize};

use super::{ChoiceVisibility, roster::SeatIx};
use crate::views::Resolution;

/// How many verdicts stay in memory, for the agent view.
const RECENT: usize = 5;
const PUBLISHING_RETRY_SECONDS: u32 = 10;
const PUBLISHING_BATCH: usize = 100;

/// A sealed decision's result. The receipt holds the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub seq: u32,
    pub opened_by: SeatIx,
    pub sealed_at: Instant,
    pub choices_opened_at: Instant,
    pub status: Status,
    pub resolution: Resolution,
    pub winner: Option<OptionIx>,
    pub scores: Vec<Option<f64>>,
    pub turnout: Diagnostics,
    pub tie_break: Option<TieBreak>,
    pub cancel_reason: Option<String>,
    pub choice_visibility: ChoiceVisibility,
    pub prev_hash: Option<Digest>,
    pub hash: Digest,
    /// Opens the receipt's commitments. Receipts of the first form have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub salt: Option<Salt>,
    // Repeated or clipped from the agenda, so that the agent view need not read a slate.
    pub question: String,
    pub winner_text: Option<String>,
    pub summary: String,
}

impl Record for Verdict {
    const TABLE: Table = Table::Verdict;
}

/// One receipt, stored under its position in the chain.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Link {
    /// `None` for the conclusion.
    pub decision: Option<u32>,
    pub hash: Digest,
}

impl Record for Link {
    const TABLE: Table = Table::Link;
}

/// How many of the chain's hashes have been handed on.
#[derive(Serialize, Deserialize)]
struct Published(u32);

impl Record for Published {
    const TABLE: Table = Table::Published;
}

#[derive(Default)]
pub struct Chain {
    /// Decisions, without the conclusion.
    pub sealed: u32,
    length: u32,
    pub head: Option<Digest>,
    /// Oldest first.
    pub recent: VecDeque<Rc<Verdict>>,
    published: u32,
    publish_after: Instant,
}

impl Chain {
    pub fn load(ledger: &Ledger) -> Result<Self> {
        let mut chain = Self::default();
        for row in
            ledger.scan::<Link>(ALL_IDS, Order::Descending).in_pages_of(RECENT + 1).take(RECENT + 1)
        {
            let (position, link) = row?;
            chain.length = chain.length.max(position as u32 + 1);
            chain.head = chain.head.or(Some(link.hash));
            if let Some(seq) = link.decision.filter(|_| chain.recent.len() < RECENT) {
                chain.sealed = chain.sealed.max(position as u32 + 1);
                chain.recent.push_front(Rc::new(ledger.require(seq)?));
            }
        }
        chain.published = ledger.get(0_u32)?.map_or(0, |Published(count)| count);
        Ok(chain)
    }

    /// Stores a receipt under its sequence number, and makes it the head.
    pub fn append(
        &mut self,
        sequence: u32,
        jws: String,
        link: Link,
        ledger: &mut Ledger,
    ) -> Result<()> {
        ledger.put_bytes(Table::Receipt, sequence.into(), jws.into_bytes());
        ledger.put(self.length, &link)?;
        self.length += 1;
        self.head = Some(link.hash);
        Ok(())
    }

    pub fn remember(&mut self, verdict: Verdict, ledger: &mut Ledger) -> Result<()> {
        ledger.put(verdict.seq, &verdict)?;
        self.sealed += 1;
        self.recent.push_back(Rc::new(verdict));
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        Ok(())
    }

    pub fn publishing_due(&self) -> Option<Instant> {
        (self.published < self.length).then_some(self.publish_after)
    }

    /// Marks an attempt. Without a confirmation, the hashes fall due again.
    pub fn defer_publishing(&mut self, now: Instant) {
        self.publish_after = now.plus_seconds(PUBLISHING_RETRY_SECONDS);
    }

    /// The next hashes to hand on, and the count to confirm once they have been.
    pub fn unpublished(&self, ledger: &Ledger) -> Result<(Vec<Digest>, u32)> {
        let links =
            ledger.scan::<Link>(self.published.into()..self.length.into(), Order::Ascending);
        let hashes =
            links.take(PUBLISHING_BATCH).map(|row| Ok(row?.1.hash)).collect::<Result<Vec<_>>>()?;
        let count = self.published + hashes.len() as u32;
        Ok((hashes, count))
    }

    pub fn confirm_published(&mut self, count: u32, ledger: &mut Ledger) -> Result<()> {
        self.publish_after = Instant::default();
        if count <= self.published || count > self.length {
            return Ok(());
        }
        self.published = count;
        ledger.put(0_u32, &Published(count))
    }
}
