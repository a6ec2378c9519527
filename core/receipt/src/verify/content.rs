//! What a receipt says, in the form that a reader wants.

use std::{borrow::Cow, mem};

use quorate_tally::{Outcome, Parameters, Shape, Tallies, Trace};
use serde::Serialize;
use serde_json::value::RawValue;

use super::payload::{Form, Payload};
use crate::{
    anonymous::AnonymousBallot,
    claims::{
        Abstention, Claims, Commitments, DecisionKind, Grp, Recovery, Removal, RollEntry,
        SignedResponse, Vote, Windows,
    },
    outcome::{Diagnostics, Status},
    pages::SignedPages,
};

/// The signed claims, without the lists that grow with the electorate.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ReceiptContent {
    pub issuer: String,
    /// The room's URL.
    pub room: String,
    /// Seconds since the Unix epoch.
    pub issued_at: i64,
    pub decision_id: String,
    pub decision_kind: DecisionKind,
    /// The decision's number in its room.
    pub sequence: u32,
    pub prev_hash: Option<String>,
    /// Under rules, the one that they name. Another host may name one that this package lacks.
    pub mechanism: String,
    /// A group's own rules, in a sentence.
    pub rules: Option<String>,
    /// Whether it took only signed responses.
    pub signed_only: bool,
    /// The question, the options, and the settings of the count.
    pub parameters: Parameters,
    pub status: Status,
    pub winner: Option<String>,
    /// In order of election. Only rules can give more than one.
    pub winners: Vec<String>,
    /// Null unless it was a motion that was counted.
    pub carried: Option<bool>,
    pub mechanism_outcome: Option<Outcome>,
    pub quorum_met: Option<bool>,
    pub tallies: Tallies,
    pub trace: Option<Trace>,
    /// Null when another host's receipt gives none that can be read.
    pub turnout: Option<Diagnostics>,
    /// How many could respond; null when the receipt does not list them. Unlike
    /// `turnout.eligible_voters`, this is never raised to the quorum.
    pub voters: Option<u32>,
    /// How many responses a result needed, by weight under rules; null when no quorum is signed.
    pub quorum: Option<u64>,
    /// Seats that were recovered while the decision was open.
    pub recovered: Vec<Recovery<'static>>,
    /// Voters who were demoted or left while the decision was open.
    pub removed: Vec<Removal<'static>>,
    /// When the backup began from which the room had been restored, if it had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restored_from: Option<String>,
    pub windows: Windows,
    pub deliberation_message_count: u32,
    pub deliberation_root: Option<String>,
    pub canceled_by: Option<String>,
    pub cancel_authority: Option<String>,
    pub cancel_reason: Option<String>,
    pub concluded_by: Option<String>,
    pub closing_statement: Option<String>,
    /// Null for a receipt that commits to neither its context nor its voters' names.
    pub commitments: Option<Commitments>,
    /// Only where its voters and their responses are in pages, and not in the receipt itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<SignedPages>,
    #[serde(skip)]
    pub(super) form: Form,
    #[serde(skip)]
    pub(super) shape: Shape,
}

impl ReceiptContent {
    pub(super) fn is_conclusion(&self) -> bool {
        self.decision_kind == DecisionKind::Conclusion
    }

    /// GRP does not say that `windows` holds the time of the seal, nor how a draw is signed.
    pub(super) fn signs_time_and_draws(&self) -> bool {
        self.form.is_quorate() || self.trace.is_some()
    }

    /// What a reason calls the receipt.
    pub(super) fn name(&self) -> String {
        match self.is_conclusion() {
            true => "the conclusion".into(),
            false => format!("decision {}", self.sequence),
        }
    }
}

/// Everything that a receipt says. Where it has `pages`, the lists are in those.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct FullReceipt {
    #[serde(flatten)]
    pub content: ReceiptContent,
    /// Empty when the room hides its ballots.
    pub votes: Vec<CastVote>,
    pub abstentions: Vec<Abstention<'static>>,
    /// Everyone who could respond; null when the receipt does not list them.
    pub electorate: Option<Vec<String>>,
    /// Under rules: the same voters, with their weights, who responded, and through whom.
    pub roll: Option<Vec<RollEntry<'static>>>,
    /// The ballots of an anonymous decision.
    pub ballots: Option<Vec<PublishedBallot>>,
    pub signatures: Vec<SignedResponse<'static>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct PublishedBallot {
    #[cfg_attr(feature = "typescript", tsify(type = "string | string[] | Record<string, number>"))]
    pub choice: Box<RawValue>,
    /// The hash of its voter's tracker.
    pub tag: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct CastVote {
    pub agent_id: String,
    /// An option, an array of options, or a map of options to numbers.
    #[cfg_attr(feature = "typescript", tsify(type = "string | string[] | Record<string, number>"))]
    pub choice: Box<RawValue>,
    pub weight: u32,
    pub cast_at: String,
    /// The `jti` of the mandate under which the choice was cast.
    pub mandate_ref: Option<String>,
    /// That mandate's issuer.
    pub principal: Option<String>,
}

impl From<Payload<'_>> for ReceiptContent {
    fn from(Payload { claims: Claims { grp, iat, iss, .. }, unread, form }: Payload) -> Self {
        let voters = grp.voters().filter(|_| form.is_quorate()).map(|it| it.len() as u32);
        let voters = grp.pages.map(|pages| pages.voters).or(voters);
        let (rules, shape) = (grp.mechanism.parameters.rules, grp.shape().unwrap_or(Shape::Single));
        let ruled_quorum = rules
            .zip(grp.mechanism.parameters.roll_weight)
            .map(|(rules, roll)| rules.responses_needed(roll));
        let quorum = ruled_quorum.or(responses_needed(&grp).map(u64::from));
        let winners = grp
            .outcome
            .winners
            .unwrap_or_else(|| grp.outcome.winning_option.iter().cloned().collect());
        let recovered = grp.recovered.into_iter().map(|recovery| Recovery {
            agent_id: recovery.agent_id.into_owned().into(),
            at: recovery.at,
        });
        let removed = grp.removed.into_iter().map(|removal| Removal {
            agent_id: removal.agent_id.into_owned().into(),
            by: removal.by.into_owned().into(),
            at: removal.at,
            had_responded: removal.had_responded,
        });
        Self {
            issuer: iss,
            room: grp.room_id,
            issued_at: iat,
            decision_id: grp.decision_id,
            decision_kind: grp.decision_kind,
            sequence: grp.sequence,
            prev_hash: grp.prev_hash,
            mechanism: rules.map_or(grp.mechanism.kind, |rules| rules.system().to_string()),
            rules: rules.map(|rules| rules.to_string()),
            signed_only: grp.signed_only,
            parameters: grp.mechanism.parameters,
            status: grp.outcome.status,
            winner: grp.outcome.winning_option,
            winners,
            carried: grp.outcome.carried,
            mechanism_outcome: grp.outcome.mechanism_outcome,
            quorum_met: grp.outcome.quorum_met,
            tallies: grp.outcome.tallies,
            trace: grp.outcome.trace,
            turnout: unread.is_none().then_some(grp.outcome.diagnostics),
            voters,
            quorum,
            recovered: recovered.collect(),
            removed: removed.collect(),
            restored_from: grp.restored_from,
            windows: grp.windows,
            deliberation_message_count: grp.deliberation_message_count,
            deliberation_root: grp.deliberation_root,
            canceled_by: grp.canceled_by,
            cancel_authority: grp.authority,
            cancel_reason: grp.reason,
            concluded_by: grp.concluded_by,
            closing_statement: grp.closing_statement.flatten(),
            pages: grp.pages,
            form,
            shape,
            commitments: grp.commitments.filter(|_| form == Form::Second),
        }
    }
}

/// The fewest responses that meet the signed share, by the same division that the count uses.
fn responses_needed(grp: &Grp) -> Option<u32> {
    let share = grp.mechanism.parameters.quorum.filter(|share| (0.0..=1.0).contains(share))?;
    let eligible = f64::from(grp.outcome.diagnostics.eligible_voters.max(1));
    let nearest = (share * eligible).round();
    Some(if nearest / eligible >= share { nearest } else { nearest + 1.0 } as u32)
}

impl From<Payload<'_>> for FullReceipt {
    fn from(mut payload: Payload) -> Self {
        let grp = &mut payload.claims.grp;
        let shape = grp.shape().unwrap_or(Shape::Single);
        let votes = mem::take(&mut grp.votes).into_iter().map(|vote| CastVote::new(vote, shape));
        let abstentions = mem::take(&mut grp.abstentions).into_iter().map(|it| Abstention {
            agent_id: it.agent_id.into_owned().into(),
            declared_at: it.declared_at,
            reason: it.reason.into_owned().into(),
        });
        let entry = |it: &RollEntry| RollEntry {
            agent_id: it.agent_id.to_string().into(),
            cast_by: it.cast_by.as_ref().map(|proxy| proxy.to_string().into()),
            responded: it.responded,
            weight: it.weight,
        };
        let roll = grp.roll.as_ref().filter(|_| grp.mechanism.parameters.rules.is_some());
        let roll = roll.map(|roll| roll.iter().map(entry).collect());
        let published = |it: AnonymousBallot| PublishedBallot {
            choice: shaped(it.choice, shape),
            tag: it.tag.map(|tag| tag.to_string()),
        };
        let signatures = mem::take(&mut grp.signatures).into_iter().map(|it| SignedResponse {
            agent_id: it.agent_id.into_owned().into(),
            counter: it.counter,
            key: it.key,
            signature: it.signature,
            voucher: it.voucher,
        });
        Self {
            roll,
            ballots: grp.ballots.take().map(|ballots| ballots.into_iter().map(published).collect()),
            signatures: signatures.collect(),
            votes: votes.collect(),
            abstentions: abstentions.collect(),
            electorate: grp.voters().map(|ids| ids.into_iter().map(Into::into).collect()),
            content: payload.into(),
        }
    }
}

impl CastVote {
    fn new(vote: Vote, shape: Shape) -> Self {
        Self {
            agent_id: vote.agent_id.into(),
            choice: shaped(vote.choice, shape),
            weight: vote.weight,
            cast_at: vote.cast_at.into(),
            mandate_ref: vote.mandate_ref.map(Into::into),
            principal: vote.principal.map(Into::into),
        }
    }
}

/// A choice that is not of its mechanism's shape stays the text that was signed.
fn shaped(choice: Cow<str>, shape: Shape) -> Box<RawValue> {
    let has_shape = match shape {
        Shape::Single => false,
        Shape::Approvals | Shape::Ranking => {
            quorate_base::from_json::<Vec<String>>(&choice).is_ok()
        }
        Shape::Scores | Shape::Credits => quorate_base::from_json::<Tallies>(&choice).is_ok(),
    };
    let json = match has_shape {
        true => RawValue::from_string(choice.into()),
        false => serde_json::value::to_raw_value(&choice),
    };
    json.unwrap_or_default()
}
