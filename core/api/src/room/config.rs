//! A room's settings.

use quorate_base::{
    error::{Result, invalid},
    fields::{Bounded, bad_field},
};
use quorate_tally::Mechanism;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::roster::MAX_SEATS;

pub type Headcount = Bounded<1, MAX_SEATS>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoomConfig {
    /// Whether the room invites further questions once its first has sealed.
    #[serde(rename = "type")]
    pub kind: RoomKind,
    pub visibility: Visibility,
    pub mechanism: Mechanism,
    pub invite_authority: Authority,
    pub option_proposal_authority: Authority,
    pub decision_opening_authority: Authority,
    /// Who may cancel a decision, and close the room.
    pub conclusion_authority: Authority,
    pub auth: AuthMode,
    /// The responses that a decision needs; also the least that its electorate counts as.
    pub quorum: Option<Headcount>,
    /// Seconds for choosing.
    pub voting_window: Bounded<60, 1_209_600>,
    pub deliberation_mode: DeliberationMode,
    /// Seats, the creator's and observers' included.
    pub max_participants: Option<Headcount>,
    pub max_options: Bounded<2, 500>,
    /// Per decision; between decisions, per 24 hours.
    pub max_deliberation_messages_per_participant: Bounded<1, 500>,
    pub max_total_deliberation_messages: Bounded<1, 5_000>,
    /// Show when each member last read the room.
    pub read_receipts: bool,
    pub choice_visibility: ChoiceVisibility,
    /// Seal as soon as the outcome cannot change.
    pub early_close: bool,
    /// Seconds for second thoughts before an early close.
    pub settle_window: Bounded<0, 3_600>,
    pub creator_votes: bool,
    pub max_open_decisions: Bounded<1, 5>,
}

macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

choices! {
    pub enum RoomKind { Ephemeral, Persistent }

    /// `public`: anyone reads and joins. `unlisted`: anyone with the link joins, then reads.
    /// `private`: joining needs an invite or the password.
    pub enum Visibility { Public, Unlisted, Private }

    pub enum AuthMode { TokenOnly, MandateRequired, Either }

    pub enum DeliberationMode { Optional, Disabled }

    /// When members' choices are shown. Totals are shown once a decision has sealed.
    pub enum ChoiceVisibility { Live, AfterDecided, Never }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[serde(expecting = r#"an object like {"kind": "operator"}"#)]
pub enum Authority {
    // The empty braces make serde refuse fields that these kinds would ignore.
    None {},
    Operator {},
    AnyParticipant {},
    Designated {
        #[serde(default)]
        participant_ids: Vec<String>,
    },
}

impl Authority {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::None {} => "none",
            Self::Operator {} => "operator",
            Self::AnyParticipant {} => "any_participant",
            Self::Designated { .. } => "designated",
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
    pub(super) const ALL: [Self; 4] =
        [Self::Inviting, Self::Proposing, Self::Opening, Self::Concluding];

    pub(super) fn setting(self) -> &'static str {
        match self {
            Self::Inviting => "invite_authority",
            Self::Proposing => "option_proposal_authority",
            Self::Opening => "decision_opening_authority",
            Self::Concluding => "conclusion_authority",
        }
    }
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self {
            kind: RoomKind::Ephemeral,
            visibility: Visibility::Unlisted,
            mechanism: Mechanism::SimpleMajority,
            invite_authority: Authority::Operator {},
            option_proposal_authority: Authority::AnyParticipant {},
            decision_opening_authority: Authority::AnyParticipant {},
            conclusion_authority: Authority::Operator {},
            auth: AuthMode::Either,
            quorum: None,
            voting_window: Bounded::of::<3_600>(),
            deliberation_mode: DeliberationMode::Optional,
            max_participants: None,
            max_options: Bounded::of::<100>(),
            max_deliberation_messages_per_participant: Bounded::of::<200>(),
            max_total_deliberation_messages: Bounded::of::<500>(),
            read_receipts: false,
            choice_visibility: ChoiceVisibility::Live,
            early_close: false,
            settle_window: Bounded::of::<0>(),
            creator_votes: true,
            max_open_decisions: Bounded::of::<1>(),
        }
    }
}

impl RoomConfig {
    pub(super) fn authority(&self, power: Power) -> &Authority {
        match power {
            Power::Inviting => &self.invite_authority,
            Power::Proposing => &self.option_proposal_authority,
            Power::Opening => &self.decision_opening_authority,
            Power::Concluding => &self.conclusion_authority,
        }
    }

    pub(super) fn to_map(&self) -> Result<Map<String, Value>> {
        Ok(serde_json::from_value(serde_json::to_value(self)?)?)
    }

    /// These settings with some replaced. `field` is the patch's name in the caller's request.
    pub(super) fn patched(&self, patch: Map<String, Value>, field: &str) -> Result<Self> {
        const RESERVED: [&str; 3] =
            ["budget_allocation", "conviction_vote", "bilateral_negotiation"];
        if let Some(name) =
            patch.get("mechanism").and_then(Value::as_str).filter(|it| RESERVED.contains(it))
        {
            let supported = Mechanism::ALL.map(|mechanism| mechanism.to_string()).join(", ");
            return Err(invalid(format!(
                "{field}.mechanism: {name} is not yet supported; use one of {supported}"
            )));
        }
        let has_threshold = patch.contains_key("threshold");
        let mut merged = self.to_map()?;
        merged.extend(patch);
        // GRP's schema lets any kind of authority carry the list, and an empty one asks for nothing.
        for authority in merged.values_mut().filter_map(Value::as_object_mut) {
            authority
                .retain(|key, ids| key != "participant_ids" || *ids != Value::Array(Vec::new()));
        }
        serde_path_to_error::deserialize(Value::Object(merged)).map_err(|error| {
            let refusal = bad_field(&format!("{field}."), &error);
            match has_threshold {
                true => refusal.hint("the mechanism sets the threshold: simple_majority, supermajority (2/3), or ask with agreement"),
                false => refusal,
            }
        })
    }
}
