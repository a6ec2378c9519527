//! GRP's closed sets of words. They are spelled alike in storage and on the wire, which is safe
//! because a word is never withdrawn.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A seat's place in the order of joining. It is never reused.
pub type SeatIx = u32;
/// An invite's place in the order of issue.
pub type InviteIx = u32;
pub type WebhookIx = u64;

/// The seat of the room's creator, who is its first organiser. The wire says operator.
pub const ORGANISER: SeatIx = 0;
/// The most seats that a room issues, those given up included, and the most invites.
pub const MAX_SEATS: u32 = 120_000;
/// The longest list of members that one step holds in memory: those whom a question names, and
/// those whose invites expire, or go by mail.
pub const MAX_LISTED: usize = 20_000;
/// How many members one proxy can represent. Their seat shows all of those members' responses.
pub const MAX_REPRESENTED: usize = 500;
/// The longest reason to abstain or cancel, which a receipt must have room for.
pub const MAX_REASON_CHARS: usize = 500;
/// How far ahead `closes_at` may be.
pub const MAX_BALLOT_DAYS: u32 = 90;

macro_rules! words {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

words! {
    pub enum RoomKind { Ephemeral, Persistent }

    /// `public`: anyone reads and joins. `unlisted`: anyone with the link joins, then reads.
    /// `private`: joining needs an invite or the password.
    pub enum Visibility { Public, Unlisted, Private }

    pub enum AuthMode { TokenOnly, MandateRequired, Either }

    pub enum DeliberationMode { Optional, Disabled }

    /// When members' choices are shown. Totals are shown once a decision has sealed.
    pub enum RoomChoiceVisibility { Live, AfterDecided, Never }

    /// When a decision's choices are shown. `anonymous` publishes every ballot at the seal, with
    /// no voter.
    pub enum ChoiceVisibility { Live, AfterDecided, Never, Anonymous }

    pub enum Role { Participant, Observer }

    pub enum Stance { Agree, Disagree, Clarify, Extend }

    pub enum InviteStatus { Pending, Accepted, Revoked, Expired }

    /// Where a room or a decision stands. Only a room can be `open` or `concluded`.
    pub enum Stage { Open, Proposing, Voting, Resolved, Concluded }

    /// How a decision ended.
    pub enum Resolution { Pass, PluralityPass, NoPass, Canceled }

    /// `my_choice` (the default) wakes when you owe a choice; `activity` also when someone else
    /// acts; `completion` when a decision seals.
    pub enum WaitTarget {
        #[serde(alias = "my_vote")]
        MyChoice,
        Activity,
        Completion,
    }
}

impl From<RoomChoiceVisibility> for ChoiceVisibility {
    fn from(of_room: RoomChoiceVisibility) -> Self {
        match of_room {
            RoomChoiceVisibility::Live => Self::Live,
            RoomChoiceVisibility::AfterDecided => Self::AfterDecided,
            RoomChoiceVisibility::Never => Self::Never,
        }
    }
}

/// What the four authority settings govern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    Inviting,
    Proposing,
    Opening,
    Concluding,
}

impl Power {
    pub const ALL: [Self; 4] = [Self::Inviting, Self::Proposing, Self::Opening, Self::Concluding];
}
