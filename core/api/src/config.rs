//! A room's settings as callers write and read them.

use quorate_base::{
    error::{Result, invalid},
    fields::{Bounded, bad_field},
};
use quorate_room::{
    AuthMode, DeliberationMode, MAX_SEATS, RoomChoiceVisibility, RoomKind, Visibility,
    stored::{self, Settings},
};
use quorate_tally::Mechanism;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::rules_config::RulesConfig;

pub const FIXED_AT_CREATION: [&str; 4] = ["type", "visibility", "mechanism", "rules"];

type Headcount = Bounded<1, MAX_SEATS>;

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
    pub choice_visibility: RoomChoiceVisibility,
    /// Seal as soon as the outcome cannot change.
    pub early_close: bool,
    /// Seconds for second thoughts before an early close.
    pub settle_window: Bounded<0, 3_600>,
    pub creator_votes: bool,
    pub max_open_decisions: Bounded<1, 5>,
    /// The default rules, possibly `{}`. They allow weights, proxies, and `rules` on `ask`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<RulesConfig>,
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
            choice_visibility: RoomChoiceVisibility::Live,
            early_close: false,
            settle_window: Bounded::of::<0>(),
            creator_votes: true,
            max_open_decisions: Bounded::of::<1>(),
            rules: None,
        }
    }
}

impl RoomConfig {
    pub(crate) fn to_map(&self) -> Result<Map<String, Value>> {
        Ok(serde_json::from_value(serde_json::to_value(self)?)?)
    }

    /// These settings with some replaced. `field` is the patch's name in the caller's request.
    pub(crate) fn patched(&self, patch: Map<String, Value>, field: &str) -> Result<Self> {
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
                true => refusal.hint("the mechanism sets the threshold: simple_majority, supermajority (2/3), ask with agreement, or config.rules.motion"),
                false => refusal,
            }
        })
    }
}

/// Converts between the settings on the wire and those in storage, field by field.
macro_rules! conversions {
    (same: $($same:ident),*; authorities: $($authority:ident),*;
     numbers: $($number:ident),*; optional numbers: $($optional:ident),*) => {
        impl From<RoomConfig> for Settings {
            fn from(config: RoomConfig) -> Self {
                Self {
                    $($same: config.$same,)*
                    $($authority: config.$authority.into(),)*
                    $($number: config.$number.get(),)*
                    $($optional: config.$optional.map(Bounded::get),)*
                    rules: config.rules.map(Into::into),
                }
            }
        }

        impl From<&Settings> for RoomConfig {
            fn from(settings: &Settings) -> Self {
                Self {
                    $($same: settings.$same,)*
                    $($authority: (&settings.$authority).into(),)*
                    $($number: Bounded::accepted_earlier(settings.$number),)*
                    $($optional: settings.$optional.map(Bounded::accepted_earlier),)*
                    rules: settings.rules.map(Into::into),
                }
            }
        }
    };
}

conversions! {
    same: kind, visibility, mechanism, auth, deliberation_mode, read_receipts, choice_visibility,
        early_close, creator_votes;
    authorities: invite_authority, option_proposal_authority, decision_opening_authority,
        conclusion_authority;
    numbers: voting_window, max_options, max_deliberation_messages_per_participant,
        max_total_deliberation_messages, settle_window, max_open_decisions;
    optional numbers: quorum, max_participants
}

impl From<Authority> for stored::Authority {
    fn from(authority: Authority) -> Self {
        match authority {
            Authority::None {} => Self::None,
            Authority::Operator {} => Self::Operator,
            Authority::AnyParticipant {} => Self::AnyParticipant,
            Authority::Designated { participant_ids } => Self::Designated { participant_ids },
        }
    }
}

impl From<&stored::Authority> for Authority {
    fn from(authority: &stored::Authority) -> Self {
        match authority.clone() {
            stored::Authority::None => Self::None {},
            stored::Authority::Operator => Self::Operator {},
            stored::Authority::AnyParticipant => Self::AnyParticipant {},
            stored::Authority::Designated { participant_ids } => {
                Self::Designated { participant_ids }
            }
        }
    }
}
