//! The payload of a receipt, for signing and for reading.
//!
//! A payload must be JCS. Canonicalising a large one would copy it several times, so the fields
//! here stand in JCS order and plain serialisation writes it in one pass. The parts that hold
//! floats or users' keys go through the canonicaliser on their own.
//!
//! Fields beyond GRP's own are optional, so that other hosts' receipts can be read.

use std::borrow::Cow;

use quorate_tally::{Mechanism, Parameters, Shape, Weight};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    anonymous::AnonymousBallot, jcs::canonical, outcome::SignedOutcome, pages::SignedPages,
};

/// The JWS `typ` of a receipt.
pub const RECEIPT_TYPE: &str = "grp-receipt+jwt";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Claims<'a> {
    pub aud: String,
    #[serde(borrow)]
    pub grp: Grp<'a>,
    pub iat: i64,
    /// The room's URL.
    pub iss: String,
    pub jti: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Grp<'a> {
    #[serde(default, borrow)]
    pub abstentions: Vec<Abstention<'a>>,
    /// A cancellation's authority source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authority: Option<String>,
    /// Every ballot of an anonymous decision, in the order of their tags.
    #[serde(default, borrow, skip_serializing_if = "Option::is_none")]
    pub ballots: Option<Vec<AnonymousBallot<'a>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub canceled_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closing_statement: Option<Option<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commitments: Option<Commitments>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concluded_by: Option<String>,
    /// Also the seed of any tie-break.
    pub decision_id: String,
    pub decision_kind: DecisionKind,
    #[serde(default)]
    pub deliberation_message_count: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deliberation_root: Option<String>,
    /// The `agent_id` of everyone who could respond when the decision sealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub electorate: Option<Vec<AgentId<'a>>>,
    /// Absent from the first form, and from other hosts' receipts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<u32>,
    #[serde(serialize_with = "canonical")]
    pub mechanism: SignedMechanism,
    pub outcome: SignedOutcome,
    /// Reserved by the protocol; always empty.
    #[serde(skip_deserializing)]
    pub overrides: [(); 0],
    /// Stands in for every list of voters, responses and signatures, where those are too long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pages: Option<SignedPages>,
    pub prev_hash: Option<String>,
    /// Why the decision was canceled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Seats that were recovered while the decision was open.
    #[serde(default, borrow)]
    pub recovered: Vec<Recovery<'a>>,
    /// Voters who were demoted or left while the decision was open.
    #[serde(default, borrow)]
    pub removed: Vec<Removal<'a>>,
    /// The features that a verifier must understand in order to check this receipt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// When the backup began from which the room was last restored. Whatever the room signed
    /// between then and the restore is not in this chain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored_from: Option<String>,
    /// Stands in for `electorate` in a receipt that requires a feature.
    #[serde(default, borrow, skip_serializing_if = "Option::is_none")]
    pub roll: Option<Vec<RollEntry<'a>>>,
    pub room_id: String,
    /// The decision's number in its room, which need not be its place in the chain.
    pub sequence: u32,
    /// The voters' own signatures on the responses that are shown.
    #[serde(default, borrow, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<SignedResponse<'a>>,
    /// Whether the decision took only signed responses.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub signed_only: bool,
    #[serde(borrow)]
    pub votes: Vec<Vote<'a>>,
    pub windows: Windows,
}

impl Grp<'_> {
    /// With every other claim empty.
    pub(crate) fn bare(
        decision_kind: DecisionKind,
        mechanism: SignedMechanism,
        outcome: SignedOutcome,
    ) -> Self {
        Self {
            abstentions: Vec::new(),
            authority: None,
            ballots: None,
            canceled_by: None,
            closing_statement: None,
            commitments: None,
            concluded_by: None,
            decision_id: String::new(),
            decision_kind,
            deliberation_message_count: 0,
            deliberation_root: None,
            electorate: None,
            form: None,
            mechanism,
            outcome,
            overrides: [],
            pages: None,
            prev_hash: None,
            reason: None,
            recovered: Vec::new(),
            removed: Vec::new(),
            requires: Vec::new(),
            restored_from: None,
            roll: None,
            room_id: String::new(),
            sequence: 0,
            signatures: Vec::new(),
            signed_only: false,
            votes: Vec::new(),
            windows: Windows::default(),
        }
    }

    /// Whether ballots were cast that it shows neither with their voters nor without.
    pub(crate) fn hides_ballots(&self) -> bool {
        self.votes.is_empty() && self.ballots.is_none() && self.outcome.diagnostics.cast_votes > 0
    }

    /// Its mechanism, if that is one of GRP's.
    pub(crate) fn grp_mechanism(&self) -> Option<Mechanism> {
        Mechanism::ALL.into_iter().find(|known| known.to_string() == self.mechanism.kind)
    }

    /// The one of GRP's mechanisms whose ballots it takes, if it is known.
    pub(crate) fn ballots_as(&self) -> Option<Mechanism> {
        let ruled = self.mechanism.parameters.rules.map(|rules| rules.system().ballots_as());
        ruled.or_else(|| self.grp_mechanism())
    }

    /// The shape of its ballots, if its mechanism is known.
    pub(crate) fn shape(&self) -> Option<Shape> {
        self.ballots_as().map(Mechanism::shape)
    }

    /// The `agent_id` of everyone who could respond, if the receipt lists them.
    pub fn voters(&self) -> Option<Vec<&str>> {
        match (&self.electorate, &self.roll) {
            (Some(electorate), _) => Some(electorate.iter().map(AsRef::as_ref).collect()),
            (None, Some(roll)) => Some(roll.iter().map(|entry| &*entry.agent_id).collect()),
            (None, None) => None,
        }
    }
}

/// Salted hashes, in hex, of what the receipt binds but does not reveal.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Commitments {
    /// Of the decision's context, or of its absence.
    pub context: String,
    /// Of the display names of the voters, and of those removed.
    pub names: String,
}

/// One voter. Only a receipt with rules says more than who they are.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct RollEntry<'a> {
    #[serde(borrow)]
    pub agent_id: AgentId<'a>,
    /// The proxy who made this voter's response.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cast_by: Option<AgentId<'a>>,
    /// Whether there is a ballot or an abstention for this voter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub responded: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", tsify(type = "number"))]
    pub weight: Option<Weight>,
}

/// With the receipt's other claims, this is all that it takes to rebuild a voter's JWS.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct SignedResponse<'a> {
    #[serde(borrow)]
    pub agent_id: AgentId<'a>,
    pub counter: u64,
    /// The `x` of the voter's Ed25519 key.
    pub key: String,
    /// The JWS's last segment.
    pub signature: String,
    /// A JWS by the agent's principal that names the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voucher: Option<String>,
}

/// An agent's DID or URN, or `participant:<id>`.
#[cfg_attr(feature = "typescript", tsify::declare)]
pub type AgentId<'a> = Cow<'a, str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum DecisionKind {
    Standing,
    Ephemeral,
    Conclusion,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignedMechanism {
    /// Text, because another host may run a mechanism that this one lacks.
    pub kind: String,
    pub parameters: Parameters,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Vote<'a> {
    #[serde(borrow)]
    pub agent_id: AgentId<'a>,
    #[serde(borrow)]
    pub cast_at: Cow<'a, str>,
    /// The option's text, or the JCS text of an array or map ballot.
    #[serde(borrow)]
    pub choice: Cow<'a, str>,
    /// The `jti` of the mandate under which the choice was cast.
    pub mandate_ref: Option<Cow<'a, str>>,
    /// That mandate's issuer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub principal: Option<Cow<'a, str>>,
    pub signature: Option<Cow<'a, str>>,
    #[serde(default = "one")]
    pub weight: u32,
}

fn one() -> u32 {
    1
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Abstention<'a> {
    #[serde(borrow)]
    pub agent_id: AgentId<'a>,
    pub declared_at: String,
    #[serde(borrow)]
    pub reason: Cow<'a, str>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Removal<'a> {
    #[serde(borrow)]
    pub agent_id: AgentId<'a>,
    pub at: String,
    #[serde(borrow)]
    pub by: AgentId<'a>,
    pub had_responded: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Recovery<'a> {
    #[serde(borrow)]
    pub agent_id: AgentId<'a>,
    pub at: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(default)]
pub struct Windows {
    pub cooldown_ended_at: String,
    pub deliberation_started_at: String,
    pub voting_ended_at: String,
    pub voting_started_at: String,
}
