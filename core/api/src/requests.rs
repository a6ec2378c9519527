//! What callers send. The doc comments become the descriptions in the MCP tool schemas and the
//! OpenAPI document, so they are written for an agent that has nothing else to go on.

use quorate_base::{
    error::{Result, invalid},
    fields::{Bounded, Text},
    text::is_blank,
    time::Iso,
};
use quorate_mail::Address;
use quorate_receipt::ballot::VoterKey;
use quorate_room::{MAX_REASON_CHARS, Role, Stance, WaitTarget};
use quorate_tally::Weight;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::{config::RoomConfig, rules_config::RulesConfig};

/// The longest that one long-poll blocks.
pub const MAX_WAIT_SECONDS: u32 = 50;
/// Room for the largest slate, even from a client that escapes every character.
pub const MAX_BODY_BYTES: usize = 4 << 20;
/// The most people whom one call invites.
pub const MAX_INVITEES: usize = 1_000;
/// How many updates a page holds when no `limit` is given.
const TASKS_PER_PAGE: u32 = 50;

pub type Name = Text<1, 100>;
pub type Question = Text<3, 500>;
pub type OptionText = Text<1, 500_000>;
pub type Prose = Text<0, 20_000>;
pub type Reason = Text<1, MAX_REASON_CHARS>;
/// Up to fourteen days.
pub type Seconds = Bounded<1, 1_209_600>;

/// A name as it is shown: trimmed, visible, and on one line.
pub fn display_name<'a>(name: &'a Name, field: &str) -> Result<&'a str> {
    match name.trim() {
        name if name.contains(char::is_control) => {
            Err(invalid(format!("{field}: must not contain control characters")))
        }
        name if is_blank(name) => {
            Err(invalid(format!("{field}: must have something visible in it")))
        }
        name => Ok(name),
    }
}

/// A reason as a receipt signs it. Refusing control characters bounds its escaped size.
pub fn plain_reason(reason: Reason) -> Result<String> {
    match reason.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\r' | '\t')) {
        true => Err(invalid("reason: must not contain control characters")),
        false => Ok(reason.into()),
    }
}

macro_rules! requests {
    ($($request:item)*) => {
        $(#[derive(Debug, Deserialize, JsonSchema)] #[serde(deny_unknown_fields)] $request)*
    };
}

requests! {
    pub struct Nothing {}

    pub struct CreateRoom {
        /// What the room is for. Everyone who joins reads it.
        pub about: Option<Prose>,
        /// Opens the first decision at once. Leave it out to ask later.
        pub question: Option<Question>,
        /// Background for the first decision.
        pub context: Option<Prose>,
        /// The first decision's options. May be empty when members can propose.
        pub options: Option<Vec<OptionText>>,
        /// Opens no decision; the question becomes `about` if that is absent.
        pub defer_first_decision: Option<bool>,
        /// The creator's name in the room.
        pub display_name: Option<Name>,
        /// Makes the room private, and admits whoever knows it.
        pub password: Option<Text<12, 1024>>,
        /// Any of the room's settings; the rest take their defaults.
        #[schemars(with = "Option<RoomConfig>")]
        pub config: Option<Map<String, Value>>,
        /// A public Ed25519 JWK. Only its signature then responds for your seat.
        pub key: Option<VoterKey>,
    }

    pub struct Join {
        /// Your name in the room. A name that is taken gets a number.
        pub display_name: Option<Name>,
        /// An invite token (`it_…`). Using it again recovers the seat with a new token.
        pub invite: Option<Text<1, 200>>,
        /// A private room's password.
        pub password: Option<Text<0, 1024>>,
        /// A public Ed25519 JWK. Only its signature then responds for your seat.
        pub key: Option<VoterKey>,
    }

    pub struct Read {
        /// The `current_through` of your last read. Returns only what has happened since.
        pub since: Option<u64>,
        /// `full` returns the settings, members, invites and decisions in detail.
        pub include: Option<Include>,
    }

    pub struct Ask {
        pub question: Question,
        /// Background for the question.
        pub context: Option<Prose>,
        /// The options. May be empty when members can propose.
        pub options: Option<Vec<OptionText>>,
        /// Seconds for choosing; by default the room's setting.
        pub voting_window: Option<Seconds>,
        /// Seconds for proposing options before choices open.
        pub proposal_window: Option<Seconds>,
        /// Only these members may choose, by display name.
        pub eligible: Option<Vec<String>>,
        /// Only these members may choose, by participant id.
        pub eligible_participant_ids: Option<Vec<String>>,
        /// Passes only if every eligible voter accepts the same option.
        pub agreement: Option<bool>,
        /// Replaces the room's `config.rules` key by key; for the organiser only.
        #[schemars(with = "Option<RulesConfig>")]
        pub rules: Option<Map<String, Value>>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Propose {
        /// The option's whole text.
        pub option: OptionText,
        /// The decision's number; by default the oldest open one.
        pub decision: Option<u32>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct StartChoosing {
        /// The decision's number; by default the oldest that is collecting options.
        pub decision: Option<u32>,
        /// The decision's id, instead of its number.
        pub decision_id: Option<String>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Discuss {
        /// The message: up to 4,000 characters, unless the host allows more.
        #[schemars(length(min = 1, max = 100_000))]
        pub body: String,
        pub stance: Option<Stance>,
        /// The decision's number; by default the oldest open one, or else the room itself.
        pub decision: Option<u32>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Choose {
        /// Your ballot, shaped as `rules.how_to_choose` says: one option, an array of options, or
        /// a map of options to numbers. Name an option by its exact text or its number.
        #[schemars(with = "ChoiceSchema")]
        pub choice: Box<RawValue>,
        /// Why. It is shown wherever the choice is.
        pub rationale: Option<Text<0, 2_000>>,
        /// The decision's number; by default the oldest open one.
        pub decision: Option<u32>,
        /// Only 1: a room with rules takes weights from its roll.
        pub weight: Option<Bounded<1, 1>>,
        /// A random secret by which to find your ballot, if choices are anonymous.
        pub tracker: Option<Text<8, 200>>,
        /// The member whose proxy you are, by name or id.
        #[serde(rename = "for")]
        pub for_member: Option<Text<1, 200>>,
        /// A JWS by your seat's key, if it has one.
        pub signature: Option<String>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Abstain {
        /// Why. Everyone sees it, and the receipt records it.
        pub reason: Reason,
        /// The decision's number; by default the oldest open one.
        pub decision: Option<u32>,
        /// The member whose proxy you are, by name or id.
        #[serde(rename = "for")]
        pub for_member: Option<Text<1, 200>>,
        /// A JWS by your seat's key, if it has one.
        pub signature: Option<String>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Cancel {
        /// Why. The receipt records it.
        pub reason: Reason,
        /// The decision's number; by default the oldest open one.
        pub decision: Option<u32>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Close {
        /// A closing statement, signed into the last receipt.
        pub statement: Option<Prose>,
        /// Your last `current_through`. The act is refused if others have spoken since.
        pub seen: Option<u64>,
    }

    pub struct Page {
        /// The most decisions to return; by default all of them.
        pub limit: Option<Bounded<1, 1_000>>,
        /// The `next_after` of the previous page.
        pub after: Option<u32>,
    }

    pub struct ReadResult {
        /// The decision's number; by default the last one sealed.
        pub decision: Option<u32>,
        /// Adds its signed receipt.
        pub receipt: Option<bool>,
    }

    pub struct ReadPage {
        /// The page's number, from zero.
        pub page: u32,
    }

    pub struct ReadProof {
        /// A voter's `agent_id`. Their entry never leads to an anonymous ballot.
        pub voter: Option<Text<1, 1_000>>,
        /// Or the tag of an anonymous ballot, in hex. Never send the tracker itself.
        pub tag: Option<Text<64, 64>>,
    }

    pub struct NextAction {
        /// Seconds to block: 25 by default, 50 at most.
        pub wait: Option<f64>,
        #[serde(rename = "for")]
        pub target: Option<WaitTarget>,
        /// For `activity`, an event's seq; for `completion`, a decision's number.
        pub since_seq: Option<u64>,
    }

    pub struct Wait {
        /// Your last `current_through`. Also wakes you when someone else acts.
        pub since: Option<u64>,
        #[serde(rename = "for")]
        pub target: Option<WaitFor>,
        /// Seconds to block: 25 by default, 50 at most.
        pub wait: Option<f64>,
    }

    pub struct WaitOutcome {
        /// Wait for a decision numbered above this; by default, for the next to seal.
        pub since_seq: Option<u64>,
        /// Seconds to block: 25 by default, 50 at most.
        pub wait: Option<f64>,
    }

    #[derive(Clone, Serialize)]
    pub struct ListTasks {
        pub limit: Option<Bounded<1, 100>>,
        /// Where the previous page ended.
        pub before: Option<Place>,
        /// Only decisions that were updated at this time or later.
        pub since: Option<Iso>,
        pub state: Option<DecisionState>,
        #[serde(default)]
        pub receipts: bool,
    }

    pub struct ListEvents {
        /// Return events after this seq.
        pub since_seq: Option<u64>,
        /// Return events after the one with this id.
        pub since_event_id: Option<String>,
        /// With neither a cursor nor a limit, the newest 1,000 events are returned.
        pub limit: Option<Bounded<1, 10_000>>,
    }

    pub struct StreamEvents {
        /// Start after this seq; by default, from the beginning.
        pub since_seq: Option<u64>,
        /// Start after the event with this id. `Last-Event-ID` overrides both.
        pub since_event_id: Option<String>,
    }

    pub struct CreateInvite {
        /// The invited member's name in the room.
        pub label: Name,
        pub role: Option<Role>,
        /// Whether an early close waits for this participant to join; true by default.
        pub expected: Option<bool>,
        /// True stops the invite from recovering the seat later.
        pub single_use: Option<bool>,
        pub expires_at: Option<Iso>,
        pub binding: Option<Binding>,
        /// Their number of votes, in a room with rules.
        pub weight: Option<Weight>,
    }

    pub struct InviteMany {
        #[schemars(length(min = 1, max = MAX_INVITEES))]
        pub members: Vec<Invitee>,
        /// True gives those who have yet to use their link a new one in its place.
        pub renew: Option<bool>,
    }

    pub struct RequestLink {
        pub email: Address,
    }

    pub struct ListMail {
        /// The `next_from` of the previous page.
        pub from: Option<u32>,
    }

    pub struct Invitee {
        pub name: Name,
        /// The host sends their link to this address, and does not return it.
        pub email: Option<Address>,
        pub role: Option<Role>,
        /// Their number of votes, in a room with rules.
        pub weight: Option<Weight>,
    }

    pub struct LeaveParcel {
        /// A random secret, which whoever collects it must give.
        pub claim: Text<16, 200>,
        /// The host keeps it as it is.
        pub sealed: Text<1, 4_000>,
    }

    pub struct CollectParcel {
        /// Of the member who left it.
        pub participant_id: Text<1, 200>,
        pub claim: Text<1, 200>,
    }

    pub struct ReadSeat {
        /// Gives the responses to this decision, in place of those to the open ones.
        pub decision: Option<u32>,
    }

    pub struct ListMessages {
        /// The `next_before` of the previous page.
        pub before: Option<u64>,
    }

    pub struct ListResponses {
        /// The `next_from` of the previous page.
        pub from: Option<u32>,
    }

    pub struct WithdrawKey {
        /// A JWS by the key, which names no successor.
        pub signature: String,
    }

    pub struct SetRole {
        pub role: Option<Role>,
        /// Their number of votes, in a room with rules.
        pub weight: Option<Weight>,
        /// True shares the organiser's role with them. To hand it over, then set your own to false.
        pub organiser: Option<bool>,
    }

    pub struct SetProxy {
        /// The member, by name or id. Null withdraws your proxy.
        pub to: Option<Text<1, 200>>,
    }

    pub struct SetKey {
        /// A public Ed25519 JWK.
        pub key: VoterKey,
        /// A JWS by the key that it replaces, if there is one.
        pub signature: Option<String>,
    }

    pub struct UpdateSettings {
        /// The settings to change: any but `type`, `visibility`, `mechanism` and `rules`.
        #[serde(alias = "config")]
        #[schemars(with = "RoomConfig")]
        pub settings: Map<String, Value>,
    }

    pub struct RegisterWebhook {
        /// A public HTTPS address. Redirects are not followed.
        pub url: Text<1, 2_000>,
        /// The event types to send, such as `decision.completed`; by default all.
        pub event_types: Option<Vec<String>>,
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Include {
    Full,
}

/// `my_choice` wakes only for a choice that you owe or a result. `discussion` wakes only when someone
/// else acts or a decision seals, even while you owe a choice.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitFor {
    MyChoice,
    Discussion,
}

impl ListTasks {
    pub fn page_size(&self) -> u32 {
        self.limit.map_or(TASKS_PER_PAGE, Bounded::get)
    }
}

/// Where a decision stands for one reader.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionState {
    /// Open, and the reader owes nothing.
    Working,
    /// The reader owes a choice.
    InputRequired,
    /// Sealed, with or without a winner.
    Completed,
    Canceled,
}

/// A decision's place in the order of updates: the time in milliseconds, and a rank within it.
pub type Place = (i64, u64);

/// Who may use an invite: anyone who holds its `token`, only an agent with a mandate from the
/// `principal` named in `value`, or only the signed-in person with that `email`, `sso_subject` or
/// `account`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub kind: BindingKind,
    pub value: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BindingKind {
    Token,
    Principal,
    Email,
    SsoSubject,
    Account,
}

/// The shapes of a ballot.
#[derive(JsonSchema)]
#[serde(untagged)]
pub enum ChoiceSchema {
    One(OptionName),
    List(Vec<OptionName>),
    Map(std::collections::BTreeMap<String, f64>),
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub enum OptionName {
    Text(String),
    Number(u16),
}
