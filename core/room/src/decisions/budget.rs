//! Whatever was accepted can be sealed. Each open decision reserves the largest receipt and count
//! that it could lead to, so the acts that grow them are refused before a ballot or a seal could be.

use quorate_base::text::json_len;
use quorate_identity::MandateClaims;
use quorate_tally::{Choice, Shape};

use crate::{refusal::LimitRefusal, stored::Agenda, vocabulary::MAX_REASON_CHARS};

// These two are shared by a room's open decisions, because one act can seal them all.
const RECEIPT_BYTES: u64 = 24 << 20;
/// The memory that counting the ballots takes, which also bounds its time. It lets 100,000 voters
/// score 20 options, and with much more a room at its other limits would outgrow the platform.
const COUNT_BYTES: u64 = 37_000_000;
/// A slate's text as JSON, so that any one reply stays under the 2 MiB that clients accept.
const SLATE_BYTES: u64 = 1_000_000;

// Upper bounds on the parts of a payload.
const CLAIMS: u64 = 16 << 10;
const PER_OPTION: u64 = 128;
/// A cell of the pairwise matrix, or of a runoff's rounds and draws.
const PER_PAIR_OF_OPTIONS: u64 = 10;
/// A stage of an STV count with its draw, and what they hold for each option.
const PER_STAGE: u64 = 256;
const PER_CELL_OF_STAGE: u64 = 28;
/// Past this, the voters go into pages outside the receipt.
const INLINE_BYTES: u64 = 4 << 20;
/// A removal or a recovery.
const PER_INCIDENT: u64 = 100 + 2 * ID;
const ID: u64 = MandateClaims::MAX_ID_BYTES as u64;
/// Reasons hold no control characters, so no character takes more than four bytes.
const REASON: u64 = 4 * MAX_REASON_CHARS as u64 + 2;

// What a count holds in memory.
const PER_BALLOT: u64 = 40;
const PER_OPTION_NAMED: u64 = 6;
const PER_AMOUNT: u64 = 16;

/// What an open decision's seal must have room for.
#[derive(Clone, Copy, Debug)]
pub struct Reservation {
    shape: Shape,
    has_rules: bool,
    options: u64,
    slate_bytes: u64,
    largest_ballot: u64,
    voters: u64,
    incidents: u64,
}

impl Reservation {
    pub fn new(shape: Shape, agenda: &Agenda, incidents: usize) -> Self {
        let empty = Self {
            shape,
            has_rules: agenda.rules.is_some(),
            options: 0,
            slate_bytes: 0,
            largest_ballot: 0,
            voters: 0,
            incidents: incidents as u64,
        };
        agenda.slate.options().iter().fold(empty, |reserved, option| reserved.with_option(option))
    }

    pub fn with_option(self, option: &str) -> Self {
        let alone = Choice::largest_signed_len(self.shape, [option].into_iter()) as u64;
        Self {
            options: self.options + 1,
            slate_bytes: self.slate_bytes + json_len(option) as u64,
            largest_ballot: match self.shape {
                Shape::Single => self.largest_ballot.max(alone),
                _ => self.largest_ballot + alone,
            },
            ..self
        }
    }

    /// A roll counts those who have yet to join, so that none is turned away later.
    pub fn with_voters(self, voters: u32) -> Self {
        Self { voters: voters.into(), ..self }
    }

    pub fn with_another_voter(self) -> Self {
        Self { voters: self.voters + 1, ..self }
    }

    /// Removals and recoveries have limits of their own, so that a full budget never refuses one.
    pub fn with_incident(self) -> Self {
        Self { incidents: self.incidents + 1, ..self }
    }

    fn receipt_bytes(self) -> u64 {
        let pairs = self.options.pow(2);
        let trace = if self.shape == Shape::Ranking { pairs * PER_PAIR_OF_OPTIONS } else { 0 };
        // The options stand in the parameters and the tallies, and one may be the winner.
        let slate = 3 * self.slate_bytes + self.options * PER_OPTION + trace;
        // Every option may be a winner, and have a stage of its own.
        let stages = self.slate_bytes + self.options * PER_STAGE + pairs * PER_CELL_OF_STAGE;
        let responses = INLINE_BYTES.min(self.voters * REASON.max(self.largest_ballot));
        let for_rules = if self.has_rules { stages } else { 0 };
        CLAIMS + slate + for_rules + responses + self.incidents * PER_INCIDENT
    }

    fn count_bytes(self) -> u64 {
        let per_option = match self.shape {
            Shape::Single => 0,
            Shape::Approvals | Shape::Ranking => PER_OPTION_NAMED,
            Shape::Scores | Shape::Credits => PER_AMOUNT,
        };
        self.voters * (PER_BALLOT + self.options * per_option)
    }

    /// Takes the reservations of all open decisions, as they would be after an act.
    pub fn check(all: impl Iterator<Item = Self>, by_new_voter: bool) -> Result<(), LimitRefusal> {
        let (mut receipts, mut counts) = (0, 0);
        for one in all {
            if one.slate_bytes > SLATE_BYTES {
                return Err(LimitRefusal::SlateBytes {
                    bytes: one.slate_bytes,
                    limit: SLATE_BYTES,
                });
            }
            (receipts, counts) = (receipts + one.receipt_bytes(), counts + one.count_bytes());
        }
        let (part, bytes, limit) = match (receipts, counts) {
            (..=RECEIPT_BYTES, ..=COUNT_BYTES) => return Ok(()),
            (..=RECEIPT_BYTES, _) => ("counts", counts, COUNT_BYTES),
            _ => ("receipts", receipts, RECEIPT_BYTES),
        };
        Err(LimitRefusal::SealBytes { part, bytes, limit, by_new_voter })
    }
}
