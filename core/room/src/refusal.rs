//! Why a room turns a call down. The API puts each into words.

use quorate_base::{
    error::ApiError,
    time::{Instant, Iso},
};
use quorate_receipt::ballot::SignatureError;
use quorate_tally::{BallotError, Mechanism, RulesError, Slate, SlateError};

use crate::vocabulary::{MAX_BALLOT_DAYS, Power, Visibility};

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
    Rules(RulesRefusal),
    Proxy(ProxyRefusal),
    Key(KeyRefusal),
    Mail(MailRefusal),
    Custody(CustodyRefusal),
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
    /// A seat that was given up is on a roll, and so is the invite with which it would return.
    TwoPlacesOnRoll {
        seq: u32,
    },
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
    /// The named thing exists only in a room with `config.rules`.
    NeedsRules(&'static str),
    OnlyOrganiserWeighs,
    /// The places in a list of two invitees whose names read alike.
    NameRepeated {
        name: String,
        first: usize,
        second: usize,
    },
    NoParcel,
}

#[derive(Clone, Copy, Debug)]
pub enum InviteDefect {
    Unknown,
    UnknownLink,
    NotALink,
    Revoked,
    Expired,
    UsedUp,
    BoundToPrincipal,
    BoundToPerson,
    BoundToAnotherPerson,
    MemberHasLeft,
    OtherIdentity,
}

#[derive(Debug)]
pub enum MailRefusal {
    NoServer,
    NotAllowed,
    NotOrganiser,
    TooManyRecipients,
    TooManyAtOneAddress { name: String, most: usize },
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
    MotionIsComplete { seq: u32 },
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
    NotAVoter {
        roll_is_fixed: bool,
    },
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
    TrackerIsNeedless,
    TrackerIsTaken,
    SignedByProxy,
}

/// These have words of their own, because the receipt of a decision that lapses signs them. Each
/// starts with the key at fault.
#[derive(Debug, thiserror::Error)]
pub enum RulesRefusal {
    #[error(transparent)]
    Counting(#[from] RulesError),
    #[error("this room was created without config.rules, so its decisions follow GRP alone")]
    RoomHasNone,
    #[error("only the organiser may set a decision's rules; without them, the room's apply")]
    NotOrganiser,
    #[error(
        r#"agreement: under rules, unanimity is the motion {{"at_least": "1/1", "of": "roll"}}"#
    )]
    Agreement,
    #[error(
        "choice_visibility: signatures would identify anonymous voters, so it cannot go with signed"
    )]
    AnonymousAndSigned,
    #[error(
        "choice_visibility: the moment of an early close would give an anonymous ballot away, so the room's early_close must be off"
    )]
    AnonymousAndEarly,
    #[error(
        "choice_visibility: with unequal weights on the roll, the totals would show how members voted, so it cannot be never or anonymous"
    )]
    SecretAndWeighted,
    #[error("closes_at: give either this or voting_window")]
    TwoDeadlines,
    #[error("closes_at: must be later than {0}, when choices open")]
    ClosesTooSoon(Iso),
    #[error("closes_at: must be at most {MAX_BALLOT_DAYS} days ahead, so no later than {0}")]
    ClosesTooLate(Iso),
    #[error(
        "options: there are none, and they are fixed when choices open; list them, or collect them in a proposal_window"
    )]
    NoOptions,
    #[error("the roll would be empty: invite the voters first")]
    EmptyRoll,
    #[error(
        "a seal has no room for a roll of {0} with these options, beside the other open decisions"
    )]
    RollTooLong(u32),
}

/// A name is that of the member concerned.
#[derive(Debug)]
pub enum ProxyRefusal {
    Oneself,
    SeatHasKey,
    Observer(String),
    NotAppointed(String),
    NeedsSignature(String),
    NotOnRoll(String),
    HasResponded(String),
}

#[derive(Debug)]
pub enum KeyRefusal {
    NoKey,
    ResponseIsUnsigned,
    ChangeIsUnsigned,
    BadSignature(SignatureError),
    CounterIsOld {
        standing: u64,
    },
    /// The request's key is not the one that the mandate names.
    NotTheMandates,
    /// The seat's key is not the one that the mandate names.
    MandateNamesAnother,
    /// Joining again cannot change a seat's key.
    SeatExists,
}

#[derive(Debug)]
pub enum CustodyRefusal {
    Suspended {
        reason: Option<String>,
    },
    Moving,
    Moved {
        url: String,
    },
    LastOrganiser,
    /// With the member's name.
    OrganiserMustParticipate(String),
    /// With the organisers' names.
    WhichOrganiser(Vec<String>),
    /// With the URL of the move that is under way.
    LeavingFor(String),
    HasSignedResponses {
        seq: u32,
    },
    KeyIdTaken(String),
    TooManyMoves,
    NotThisDeparture,
    HasNotArrived,
}

#[derive(Debug)]
pub enum LimitRefusal {
    Guesses { retry_after: u64 },
    Acts { per_minute: u32, retry_after: u64 },
    Storage { megabytes: u32 },
    Seats { capacity: u32, some_are_held: bool },
    Invites,
    ExpiringInvites,
    Eligible,
    Represented,
    Removals { most: usize },
    Recoveries { most: usize },
    Webhooks { per_member: usize, per_room: usize },
    Messages { cap: u32, is_own: bool, is_on_decision: bool },
    SlateBytes { bytes: u64, limit: u64 },
    SealBytes { part: &'static str, bytes: u64, limit: u64, by_new_voter: bool },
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
    Rules(RulesRefusal),
    Proxy(ProxyRefusal),
    Key(KeyRefusal),
    Mail(MailRefusal),
    Custody(CustodyRefusal),
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(error.into())
    }
}
