//! Where the deferred members of replies come from.

use std::ops::Range;

use quorate_base::site::Site;
use quorate_room::{InviteIx, SeatIx};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Each range is what remains to be written. Its end is fixed when the reply begins.
#[derive(Serialize, Deserialize)]
pub enum Source {
    Seats(SeatList, Range<SeatIx>),
    Invites(Range<InviteIx>),
    /// The same, with the address or subject to which each is bound.
    InvitesForInviter(Range<InviteIx>),
    /// The invites that nobody has accepted, as entries of the roster.
    Invitees(Range<InviteIx>),
    Events(Range<u64>),
    /// An export's entries.
    Timeline(Range<u64>),
    /// A delta's entries, of which `bytes` have been written. It stops at a size.
    Delta {
        seqs: Range<u64>,
        bytes: usize,
    },
    /// The last event that the delta covers, unless it stopped short of this one.
    DeltaThrough(u64),
    DeltaMore,
    /// Decisions by number. Those in `snapshots` are written as they stood when the reply began.
    Decisions {
        seqs: Range<u32>,
        snapshots: Vec<(u32, Box<RawValue>)>,
    },
    /// These decisions, from the last to the first. With a site, they have their receipts.
    Tasks {
        seqs: Vec<u32>,
        site: Option<Site>,
    },
    /// Sealed decisions by their place in the chain, each with its receipt.
    Chain {
        places: Range<u32>,
        with_pages: bool,
    },
    /// The pages of a receipt.
    Pages {
        sequence: u32,
        numbers: Range<u32>,
    },
    /// A JWS, from one of its stored parts on.
    Receipt {
        sequence: u32,
        part: u64,
    },
    /// One of the lists of `include=full` that are cut to size.
    Cut(CutList),
    /// Where to read the whole of each list that was cut.
    CutMore,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum SeatList {
    Participants,
    FormerParticipants,
    /// The participants, with only the fields that a page embeds.
    Embedded,
    /// Everyone who has ever joined, as entries of the roster.
    Entries,
}

#[derive(Serialize, Deserialize)]
pub enum CutList {
    Decisions,
    Discussion,
    /// One kind of response to a decision, from a seat on, of which `bytes` have been written.
    Responses {
        kind: ResponseList,
        decision: u32,
        from: SeatIx,
        bytes: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ResponseList {
    Votes,
    Abstentions,
}
