//! Whatever was accepted can be sealed. Each open decision reserves the largest receipt that it
//! could lead to, so the acts that grow a receipt are refused before a ballot or a seal could be.

use quorate_base::{
    error::{Code, Result},
    text::json_len,
};
use quorate_identity::MandateClaims;
use quorate_tally::{Choice, Shape};

use super::roster::Seat;
use crate::requests::MAX_REASON_CHARS;

/// Payload bytes, shared by a room's open decisions because one act can seal them all.
const RECEIPT_BYTES: u64 = 24 << 20;
/// A slate's text as JSON, so that any one reply stays under the 2 MiB that clients accept.
const SLATE_BYTES: u64 = 1_000_000;

// Upper bounds on the parts of a payload.
const CLAIMS: u64 = 16 << 10;
const PER_OPTION: u64 = 128;
/// A cell of the pairwise matrix, or of a runoff's rounds and draws.
const PER_PAIR_OF_OPTIONS: u64 = 10;
const PER_VOTER: u64 = 160;
const PER_REMOVAL: u64 = 100 + 2 * ID;
const ID: u64 = MandateClaims::MAX_ID_BYTES as u64;
/// Reasons hold no control characters, so no character takes more than four bytes.
const REASON: u64 = 4 * MAX_REASON_CHARS as u64 + 2;

/// What an open decision's receipt must have room for.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    shape: Shape,
    options: u64,
    slate_bytes: u64,
    largest_ballot: u64,
    voters: u64,
    voter_name_bytes: u64,
    removals: u64,
}

impl Load {
    pub fn new(shape: Shape, removals: usize) -> Self {
        let removals = removals as u64;
        Self {
            shape,
            options: 0,
            slate_bytes: 0,
            largest_ballot: 0,
            voters: 0,
            voter_name_bytes: 0,
            removals,
        }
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

    /// Always smaller, so a removal is never refused.
    pub fn without_voter(self, seat: &Seat) -> Self {
        Self {
            voters: self.voters.saturating_sub(1),
            voter_name_bytes: self.voter_name_bytes.saturating_sub(name_bytes(seat)),
            removals: self.removals + 1,
            ..self
        }
    }

    pub fn bytes(self) -> u64 {
        let trace = if self.shape == Shape::Ranking {
            self.options.pow(2) * PER_PAIR_OF_OPTIONS
        } else {
            0
        };
        // The options stand in the parameters and the tallies, and one may be the winner.
        let slate = 3 * self.slate_bytes + self.options * PER_OPTION + trace;
        let response = REASON.max(self.largest_ballot + ID);
        CLAIMS
            + slate
            + self.voters * (PER_VOTER + response)
            + self.voter_name_bytes
            + self.removals * PER_REMOVAL
    }
}

/// A voter is named in the electorate and in a response, which may also name a principal.
fn name_bytes(seat: &Seat) -> u64 {
    let principal = seat.identity.as_ref().map_or(0, |identity| json_len(&identity.issuer));
    (2 * json_len(&seat.agent_id) + principal) as u64
}

/// Takes the loads of all open decisions, as they would be after an act.
pub fn check(loads: impl Iterator<Item = Load>, code: Code) -> Result<()> {
    let mut reserved = 0;
    for load in loads {
        if load.slate_bytes > SLATE_BYTES {
            let bytes = load.slate_bytes;
            return Err(code.because(format!(
                "the options would take {bytes} bytes together; the limit is {SLATE_BYTES}"
            )));
        }
        reserved += load.bytes();
    }
    if reserved <= RECEIPT_BYTES {
        return Ok(());
    }
    Err(code
        .because(format!(
            "the open decisions' receipts could take {reserved} bytes if every voter cast the \
             largest ballot; the limit is {RECEIPT_BYTES}"
        ))
        .hint("use fewer or shorter options, or fewer voters, or wait for a decision to seal"))
}
