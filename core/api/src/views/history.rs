//! A room's record: its receipts, its decisions and its export.

use quorate_base::time::Iso;
use quorate_receipt::{Status, pages::EntryProof};
use quorate_room::Resolution;
use quorate_tally::{Tallies, TieBreak};

use super::{
    changes::Entry,
    decision::{Current, DecisionSummary, Incidents, Ruled},
    member::{FormerParticipant, Invite, Participant},
};
use crate::{
    config::RoomConfig,
    json_stream::Deferred,
    wire::{is_default, wire_types},
};

wire_types! {
    pub struct Outcome<'a> {
        #[serde(flatten)]
        pub current: Current<'a>,
        /// Every open decision, so that a gate can tell whether a question has been asked again.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub decisions_open: Vec<OpenQuestion<'a>>,
        pub verification: Verification,
        /// In seal order.
        pub decisions: Deferred<Vec<ChainRow<'a>>>,
        #[serde(flatten)]
        pub paging: Paging,
        /// Null until the room has closed, and on every page but the last.
        pub conclusion: Option<ConclusionRow<'a>>,
        /// Each change of the room's address, oldest first.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub moves: Vec<MoveRow<'a>>,
        /// Each time that the room went back to a backup, and lost whatever came after it.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub restorations: Vec<RestorationRow>,
    }

    pub struct MoveRow<'a> {
        pub from: &'a str,
        pub to: &'a str,
        /// Signed at the old address.
        pub departure_jws: &'a str,
        /// Signed at the new one.
        pub arrival_jws: &'a str,
    }

    pub struct RestorationRow {
        pub restored_at: Iso,
        /// When the backup began.
        pub restored_from: Iso,
    }

    pub struct OpenQuestion<'a> {
        pub seq: u32,
        pub question: &'a str,
    }

    pub struct Decisions<'a> {
        pub slug: &'a str,
        pub decisions: Deferred<Vec<DecisionSummary<'a>>>,
        #[serde(flatten)]
        pub paging: Paging,
    }

    pub struct Paging {
        /// The request's `after`, on every page but the first.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub after: Option<u32>,
        /// Pass this as `after` for the next page.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub next_after: Option<u32>,
    }

    /// A superset of the outcome, so that verifiers read it as it is.
    pub struct Export<'a> {
        #[serde(flatten)]
        pub outcome: Outcome<'a>,
        pub about: Option<&'a str>,
        pub config: RoomConfig,
        pub participants: Deferred<Vec<Participant<'a>>>,
        pub former_participants: Deferred<Vec<FormerParticipant<'a>>>,
        pub invites: Deferred<Vec<Invite<'a>>>,
        /// Every decision, by number, with its options in full.
        pub agenda: Deferred<Vec<DecisionSummary<'a>>>,
        pub timeline: Deferred<Vec<Entry<'a>>>,
    }

    pub struct OneReceipt<'a> {
        pub verification: Verification,
        #[serde(flatten)]
        pub row: ChainRow<'a>,
    }

    pub struct ReceiptPage {
        /// Its entries, one line of JSON each, in base64url.
        pub page: String,
    }

    pub struct ReceiptProof {
        /// Null if the pages hold no such entry.
        pub proof: Option<EntryProof>,
    }

    /// A sealed decision in `/outcome`.
    pub struct ChainRow<'a> {
        pub seq: u32,
        pub question: &'a str,
        pub context: Option<&'a str>,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        pub status: Status,
        pub resolved_at: Iso,
        pub resolved_outcome: Resolution,
        pub resolved_winner: Option<&'a str>,
        /// Null when the options are very long; the receipt has them.
        pub tallies: Option<Tallies>,
        /// The last draw that chose among options with any support.
        pub tie_break: Option<TieBreak>,
        #[serde(flatten)]
        pub incidents: Incidents,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        pub prev_hash: Option<String>,
        pub receipt_hash: String,
        /// Opens the receipt's commitments to the context and the voters' names, in hex.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub salt: Option<String>,
        pub receipt_jws: Deferred<String>,
        /// How many pages list the voters, where they are too many for the receipt itself.
        #[serde(skip_serializing_if = "is_default")]
        pub receipt_pages: u32,
        /// Those pages, in an export alone.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pages: Option<Deferred<Vec<String>>>,
    }

    pub struct ConclusionRow<'a> {
        pub concluded_at: Iso,
        pub closing_statement: Option<&'a str>,
        pub prev_hash: Option<String>,
        pub receipt_hash: String,
        pub receipt_jws: Deferred<String>,
    }

    pub struct Verification {
        pub jwks_url: String,
    }
}
