//! Replies that grow with the room's age: `/outcome`, `/decisions` and the export. They are
//! produced a chunk at a time, so that memory holds one part of one receipt at most.

use std::{collections::VecDeque, ops::Range};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    site::{DISCOVERY_PATH, Site},
};
use quorate_receipt::Salt;
use quorate_store::Table;
use serde::Serialize;

use super::{
    Room, Turn,
    chain::Link,
    json,
    lens::{Detail, Lens},
};
use crate::{
    Pass,
    requests::Page,
    views::{ChainRow, ConclusionRow, Verification},
};

const CHUNK_BYTES: usize = 256 << 10;

/// The part of a reply that has not been sent.
pub struct Pages {
    pub pass: Pass,
    pieces: VecDeque<Piece>,
}

enum Piece {
    Text(String),
    /// A JWS, from one of its stored parts on.
    Receipt {
        sequence: u32,
        part: u64,
    },
    /// Array items, as offsets into a listing.
    Rows {
        listing: Listing,
        offsets: Range<u64>,
        is_first: bool,
    },
}

#[derive(Clone, Copy)]
enum Listing {
    Chain,
    Decisions,
    Timeline,
}

impl Pages {
    pub fn is_done(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Starts an object with the members of `first`.
    fn object(pass: Pass, first: &impl Serialize) -> Result<Self> {
        Ok(Self { pass, pieces: [Piece::Text(unclosed(first)?)].into() })
    }

    fn text(&mut self, text: impl Into<String>) {
        self.pieces.push_back(Piece::Text(text.into()));
    }

    fn member(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.text(format!(",\"{name}\":{}", json(value)?));
        Ok(())
    }

    fn array(&mut self, name: &str, listing: Listing, offsets: Range<u64>) {
        self.text(format!(",\"{name}\":["));
        self.pieces.push_back(Piece::Rows { listing, offsets, is_first: true });
        self.text("]");
    }

    /// Adds one page of `total` decisions, and returns whether it is the last.
    fn page(&mut self, listing: Listing, page: &Page, total: u32) -> Result<bool> {
        let start = page.after.unwrap_or(0).min(total);
        let end = page.limit.map_or(total, |limit| total.min(start + limit.get()));
        self.array("decisions", listing, start.into()..end.into());
        if let Some(after) = page.after.filter(|after| *after > 0) {
            self.member("after", &after)?;
        }
        if end < total {
            self.member("next_after", &end)?;
        }
        Ok(end == total)
    }

    fn closed(mut self) -> Self {
        self.text("}");
        self
    }
}

fn unclosed(object: &impl Serialize) -> Result<String> {
    let mut text = json(object)?;
    text.pop();
    Ok(text)
}

/// An object with a receipt as its last member. A JWS needs no escaping.
fn with_receipt(row: &impl Serialize, sequence: u32) -> Result<[Piece; 3]> {
    let opening = unclosed(row)? + r#","receipt_jws":""#;
    Ok([Piece::Text(opening), Piece::Receipt { sequence, part: 0 }, Piece::Text(r#""}"#.into())])
}

impl Room {
    pub(super) fn decisions(&self, page: &Page, pass: Pass) -> Result<Pages> {
        let mut pages = Pages::object(pass, &serde_json::json!({ "slug": self.head.slug }))?;
        pages.page(Listing::Decisions, page, self.decisions_opened())?;
        Ok(pages.closed())
    }

    pub(super) fn outcome(
        &self,
        page: &Page,
        pass: Pass,
        site: &Site,
        turn: &Turn,
    ) -> Result<Pages> {
        self.unclosed_outcome(page, pass, site, turn).map(Pages::closed)
    }

    /// A superset of the outcome, so that verifiers read it as it is.
    pub(super) fn export(&self, pass: Pass, site: &Site, turn: &Turn) -> Result<Pages> {
        let mut pages =
            self.unclosed_outcome(&Page { limit: None, after: None }, pass, site, turn)?;
        pages.member("about", &self.head.about)?;
        pages.member("config", &self.head.config)?;
        pages.member("participants", &self.participants(&turn.ledger)?)?;
        pages.member("former_participants", &self.former_participants())?;
        pages.member("invites", &self.show_invites())?;
        self.agenda_as_of_now(&mut pages, turn)?;
        pages.array("timeline", Listing::Timeline, 0..self.journal.last_seq);
        Ok(pages.closed())
    }

    /// Open decisions are written out at once. One that sealed while the export was being sent
    /// would otherwise show a result whose receipt the export lacks.
    fn agenda_as_of_now(&self, pages: &mut Pages, turn: &Turn) -> Result<()> {
        let lens = Lens::new(self, &turn.ledger);
        let sealed = |offsets: Range<u64>| Piece::Rows {
            listing: Listing::Decisions,
            is_first: offsets.start == 0,
            offsets,
        };
        let mut listed = 0;
        pages.text(r#","agenda":["#);
        for seq in self.open.iter().map(|decision| decision.seq) {
            pages.pieces.push_back(sealed(listed..u64::from(seq - 1)));
            let comma = if seq > 1 { "," } else { "" };
            pages.text(comma.to_owned() + &json(&self.summary(&lens.subject(seq)?, Detail::Full))?);
            listed = seq.into();
        }
        pages.pieces.push_back(sealed(listed..self.decisions_opened().into()));
        pages.text("]");
        Ok(())
    }

    fn unclosed_outcome(&self, page: &Page, pass: Pass, site: &Site, turn: &Turn) -> Result<Pages> {
        let current = Lens::new(self, &turn.ledger).current()?;
        let mut pages = Pages::object(pass, &self.show_current(current.as_ref(), Detail::Full))?;
        pages.member("verification", &Verification { jwks_url: site.url(DISCOVERY_PATH) })?;
        let is_last = pages.page(Listing::Chain, page, self.chain.sealed)?;
        pages.text(r#","conclusion":"#);
        match self.head.conclusion.as_ref().filter(|_| is_last) {
            None => pages.text("null"),
            Some(conclusion) => {
                let row = ConclusionRow {
                    concluded_at: conclusion.at.iso(),
                    closing_statement: conclusion.statement.as_deref(),
                    prev_hash: conclusion.prev_hash.map(Digest::prefixed),
                    receipt_hash: conclusion.hash.prefixed(),
                };
                pages.pieces.extend(with_receipt(&row, self.decisions_opened() + 1)?);
            }
        }
        Ok(pages)
    }

    pub(super) fn next_chunk(&self, pages: &mut Pages, turn: &Turn) -> Result<String> {
        self.readmit(&pages.pass, turn.now)?;
        let (lens, mut chunk) = (Lens::new(self, &turn.ledger), String::new());
        while chunk.len() < CHUNK_BYTES
            && let Some(piece) = pages.pieces.pop_front()
        {
            match piece {
                Piece::Text(text) => chunk += &text,
                Piece::Receipt { sequence, part } => {
                    let (bytes, continues) =
                        turn.ledger.part(Table::Receipt, sequence.into(), part)?;
                    chunk += str::from_utf8(&bytes).map_err(ApiError::fault)?;
                    if continues {
                        pages.pieces.push_front(Piece::Receipt { sequence, part: part + 1 });
                    }
                }
                Piece::Rows { offsets, .. } if offsets.is_empty() => {}
                Piece::Rows { listing, offsets, is_first } => {
                    let (row, next) = lens.rows(listing, offsets.clone())?;
                    let is_first_next = is_first && row.is_empty();
                    pages.pieces.push_front(Piece::Rows {
                        listing,
                        offsets: next..offsets.end,
                        is_first: is_first_next,
                    });
                    chunk += if is_first || row.is_empty() { "" } else { "," };
                    row.into_iter().rev().for_each(|piece| pages.pieces.push_front(piece));
                }
            }
        }
        Ok(chunk)
    }
}

impl Lens<'_> {
    /// The next item or items of a listing, and the offset after them.
    fn rows(&self, listing: Listing, offsets: Range<u64>) -> Result<(Vec<Piece>, u64)> {
        let next = offsets.start + 1;
        match listing {
            Listing::Decisions => {
                let subject = self.subject(next as u32)?;
                Ok((vec![Piece::Text(json(&self.room.summary(&subject, Detail::Full))?)], next))
            }
            Listing::Chain => Ok((self.chain_row(offsets.start)?.into(), next)),
            Listing::Timeline => {
                let (mut entries, mut next) = (String::new(), offsets.start);
                for row in self.room.journal.after(offsets.start, self.ledger) {
                    let (seq, event) = row?;
                    if seq > offsets.end || entries.len() > CHUNK_BYTES {
                        break;
                    }
                    if let Some(entry) = self.entry(seq, &event)? {
                        entries.extend([if entries.is_empty() { "" } else { "," }, entry.get()]);
                    }
                    next = seq;
                }
                let pieces = Vec::from_iter((!entries.is_empty()).then_some(Piece::Text(entries)));
                if next > offsets.start {
                    Ok((pieces, next))
                } else {
                    Err(ApiError::fault("an event is missing"))
                }
            }
        }
    }

    fn chain_row(&self, position: u64) -> Result<[Piece; 3]> {
        let unsealed = || ApiError::fault(format!("link {position} is not a sealed decision"));
        let subject =
            self.subject(self.ledger.require::<Link>(position)?.decision.ok_or_else(unsealed)?)?;
        let verdict = subject.verdict().ok_or_else(unsealed)?;
        let row = ChainRow {
            seq: subject.seq,
            question: &subject.agenda.question,
            context: subject.agenda.context.as_deref(),
            agreement: subject.agenda.agreement,
            status: verdict.status,
            resolved_at: verdict.sealed_at.iso(),
            resolved_outcome: verdict.resolution,
            resolved_winner: subject.winner(),
            tallies: subject.tallies(),
            tie_break: verdict.tie_break.as_ref(),
            prev_hash: verdict.prev_hash.map(Digest::prefixed),
            receipt_hash: verdict.hash.prefixed(),
            salt: verdict.salt.map(Salt::to_hex),
        };
        with_receipt(&row, subject.seq)
    }
}
