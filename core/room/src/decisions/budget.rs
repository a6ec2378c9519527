//! Whatever was accepted can be sealed. Each open decision reserves the largest receipt that it
//! could lead to, so the acts that grow a receipt are refused before a ballot or a seal could be.

use quorate_base::text::json_len;
use quorate_identity::MandateClaims;
use quorate_receipt::ballot::SIGNATURE_BYTES;
use quorate_tally::{Choice, Shape};

use crate::{
    refusal::LimitRefusal,
    stored::{Agenda, Seat, SeatKey},
    vocabulary::MAX_REASON_CHARS,
};

/// Payload bytes, shared by a room's open decisions because one act can seal them all.
const RECEIPT_BYTES: u64 = 24 << 20;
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
const PER_VOTER: u64 = 160;
/// With a proxy's id.
const PER_ROLL_ENTRY: u64 = 66 + ID;
const PER_ABSTENTION: u64 = 70;
const PER_TAG: u64 = 87;
/// The two mentions of an id that this host gave.
const INVITEE_NAME: u64 = 100;
/// A removal or a recovery.
const PER_INCIDENT: u64 = 100 + 2 * ID;
const ID: u64 = MandateClaims::MAX_ID_BYTES as u64;
/// Reasons hold no control characters, so no character takes more than four bytes.
const REASON: u64 = 4 * MAX_REASON_CHARS as u64 + 2;

/// What an open decision's receipt must have room for.
#[derive(Clone, Copy, Debug)]
pub struct Reservation {
    shape: Shape,
    has_rules: bool,
    options: u64,
    slate_bytes: u64,
    largest_ballot: u64,
    voters: u64,
    voter_name_bytes: u64,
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
            voter_name_bytes: 0,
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

    pub fn with_voter(self, seat: &Seat) -> Self {
        Self {
            voters: self.voters + 1,
            voter_name_bytes: self.voter_name_bytes + name_bytes(seat),
            ..self
        }
    }

    pub fn without_voter(self, seat: &Seat) -> Self {
        Self {
            voters: self.voters.saturating_sub(1),
            voter_name_bytes: self.voter_name_bytes.saturating_sub(name_bytes(seat)),
            ..self
        }
    }

    /// Makes room for those on a roll who have yet to join, so that none is turned away later.
    pub fn with_invitees(self, invitees: usize) -> Self {
        Self {
            voters: self.voters + invitees as u64,
            voter_name_bytes: self.voter_name_bytes + invitees as u64 * INVITEE_NAME,
            ..self
        }
    }

    pub fn without_invitee(self) -> Self {
        Self {
            voters: self.voters.saturating_sub(1),
            voter_name_bytes: self.voter_name_bytes.saturating_sub(INVITEE_NAME),
            ..self
        }
    }

    /// For a voter who has just been given a key.
    pub fn with_key(self, seat: &Seat) -> Self {
        Self { voter_name_bytes: self.voter_name_bytes + signature_bytes(seat), ..self }
    }

    /// A removal or a recovery is never refused. Each voter has at most one recovery, and a removal
    /// frees more than it takes, so neither can carry a receipt far past the limit.
    pub fn with_incident(self) -> Self {
        Self { incidents: self.incidents + 1, ..self }
    }

    pub fn bytes(self) -> u64 {
        let pairs = self.options.pow(2);
        let trace = if self.shape == Shape::Ranking { pairs * PER_PAIR_OF_OPTIONS } else { 0 };
        // The options stand in the parameters and the tallies, and one may be the winner.
        let slate = 3 * self.slate_bytes + self.options * PER_OPTION + trace;
        let ballot = self.largest_ballot + ID;
        let (per_voter, for_rules) = match self.has_rules {
            false => (PER_VOTER + REASON.max(ballot), 0),
            true => (
                PER_ROLL_ENTRY + (PER_ABSTENTION + REASON).max(PER_VOTER + PER_TAG + ballot),
                // Every option may be a winner, and have a stage of its own.
                self.slate_bytes + self.options * PER_STAGE + pairs * PER_CELL_OF_STAGE,
            ),
        };
        let voters = self.voters * per_voter + self.voter_name_bytes;
        CLAIMS + slate + for_rules + voters + self.incidents * PER_INCIDENT
    }

    /// Takes the reservations of all open decisions, as they would be after an act.
    pub fn check(all: impl Iterator<Item = Self>, by_new_voter: bool) -> Result<(), LimitRefusal> {
        let mut bytes = 0;
        for one in all {
            if one.slate_bytes > SLATE_BYTES {
                return Err(LimitRefusal::SlateBytes {
                    bytes: one.slate_bytes,
                    limit: SLATE_BYTES,
                });
            }
            bytes += one.bytes();
        }
        match bytes {
            ..=RECEIPT_BYTES => Ok(()),
            _ => Err(LimitRefusal::ReceiptBytes { bytes, limit: RECEIPT_BYTES, by_new_voter }),
        }
    }
}

/// A voter is named in the electorate and in a response, which may also name a principal.
fn name_bytes(seat: &Seat) -> u64 {
    let principal = seat.identity.as_ref().map_or(0, |identity| json_len(&identity.issuer));
    (2 * json_len(&seat.agent_id) + principal) as u64 + signature_bytes(seat)
}

fn signature_bytes(seat: &Seat) -> u64 {
    let voucher = |key: &SeatKey| key.voucher.as_ref().map_or(0, String::len);
    let bytes = |key| SIGNATURE_BYTES + json_len(&seat.agent_id) + voucher(key);
    seat.key.as_deref().map_or(0, bytes) as u64
}
