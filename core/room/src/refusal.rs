//! Why a room turns a call down. The API puts each into words.

use quorate_base::{error::ApiError, time::Instant};
use quorate_tally::{BallotError, Mechanism, Slate, SlateError};

use crate::vocabulary::{Power, Visibility};

/// A decision as a refusal names it.
#[derive(Clone, Debug)]
pub struct Mention {
    pub seq: u32,
    pub question: String,
}

/// A refused call has changed nothing. Each variant holds all that its message needs.
#[derive(Debug)]
pub enum Refusal {
    /// From below the room: a failure of storage, or a mandate's own checks.
    Other(ApiError),
    Access(AccessRefusal),
    Membership(MembershipRefusal),
    Decision(DecisionRefusal),
    Response(ResponseRefusal),
    Limit(LimitRefusal),
}

#[derive(Debug)]
pub enum AccessRefusal {
    NoRoom,
    /// The idempotency key would make a room where one was deleted.
    SlugOfDeletedRoom,
    KeyReused,
    NoCredential,
    TokenSuperseded,
    TokenUnknown {
        is_closed: bool,
    },
    MandateHoldsNoSeat {
        is_closed: bool,
    },
    SeatLost,
    NotAReader {
        visibility: Visibility,
        has_password: bool,
        is_closed: bool,
    },
    WrongPassword,
    Closed {
        is_member: bool,
    },
    Observer,
    NotOrganiser,
    LacksPower {
        power: Power,
        holders: &'static str,
    },
    TokensOnly,
    MandatesOnly,
    SeatHeldUnderMandate,
    DiscussionDisabled,
    TokenOnlyRoomUnderMandate,
}

#[derive(Debug)]
pub enum MembershipRefusal {
    InviteRequired {
        has_password: bool,
    },
    Invite(InviteDefect),
    InviteForSecondSeat,
    NoInviteWithCode(String),
    SeatHasNoInvite,
    ExpiryHasPassed {
        now: Instant,
    },
    NoSuchMember(String),
    OrganiserCannotLeave,
    OrganiserKeepsRole,
    /// Leaving would withdraw a hidden response from before the seat's recovery.
    LeavingWithdrawsLockedResponse {
        seq: u32,
    },
    BadDesignation {
        power: Power,
        id: String,
    },
    NoSuchWebhook(String),
}

#[derive(Clone, Copy, Debug)]
pub enum InviteDefect {
    Unknown,
    Revoked,
    Expired,
    UsedUp,
    BoundToPrincipal,
    MemberHasLeft,
    OtherIdentity,
}

#[derive(Debug)]
pub enum DecisionRefusal {
    NoneOpen,
    Resolved { seq: u32, open: Vec<Mention> },
    Unknown { seq: u32, open: Vec<Mention> },
    UnknownId { open: Vec<Mention> },
    TooManyOpen { open: Vec<Mention> },
    StillOpen { open: Vec<Mention> },
    AgreementUnder(Mechanism),
    TooFewOptions,
    TooManyOptions { most: u32 },
    BadSlate(SlateError),
    BadProposal(SlateError),
    SlateFrozen { seq: u32 },
    SlateEmpty { seq: u32 },
    CannotBeEligible { given: String, why: Ineligible },
    NobodyEligible,
    QuorumOutOfReach { seq: u32, voters: u32, quorum: u32 },
}

#[derive(Clone, Copy, Debug)]
pub enum Ineligible {
    NotAMember,
    NonVotingOrganiser,
    Observer,
}

/// A response that was turned down. `others` lists the open decisions if it named none of several.
#[derive(Debug)]
pub struct ResponseRefusal {
    pub seq: u32,
    pub why: ResponseDefect,
    pub others: Vec<Mention>,
}

#[derive(Debug)]
pub enum ResponseDefect {
    StillProposing {
        until: Instant,
    },
    NotAVoter,
    AbstentionFromAgreement,
    BadBallot(BallotError),
    NotAnOption {
        name: String,
        slate: Box<Slate>,
        option_of: Option<u32>,
        may_propose: bool,
    },
    /// It named no decision, and may have been meant for one that has ended.
    MeantForEarlier {
        earlier: Mention,
        present: Mention,
    },
    /// It would replace a hidden response from before the seat's recovery.
    LockedByRecovery,
}

#[derive(Debug)]
pub enum LimitRefusal {
    Guesses { retry_after: u64 },
    Acts { per_minute: u32, retry_after: u64 },
    Storage { megabytes: u32 },
    Seats { capacity: u32, some_are_held: bool },
    Invites,
    Webhooks { per_member: usize, per_room: usize },
    Messages { cap: u32, is_own: bool, is_on_decision: bool },
    SlateBytes { bytes: u64, limit: u64 },
    ReceiptBytes { bytes: u64, limit: u64, by_new_voter: bool },
}

macro_rules! wrap {
    ($($variant:ident($inner:ty),)*) => {$(
        impl From<$inner> for Refusal {
            fn from(inner: $inner) -> Self {
                Self::$variant(inner)
            }
        }
    )*};
}

wrap! {
    Other(ApiError),
    Access(AccessRefusal),
    Membership(MembershipRefusal),
    Decision(DecisionRefusal),
    Response(ResponseRefusal),
    Limit(LimitRefusal),
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(error.into())
    }
}
