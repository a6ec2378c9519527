//! Turning the end of a decision, or of a room, into a signed receipt.
//!
//! The caller states what happened, in plain typed values, and knows nothing of a receipt's form.
//! A [`Decision`] is counted here, from the ballots that its [`Register`] is given, so the result
//! that the caller gets back is the one that was signed.

mod lists;
mod register;

use std::mem::take;

use quorate_base::{digest::Digest, text::json_len, time::Instant};
use quorate_tally::{Ballot, Count, Mechanism, Method, Parameters, Rules, Slate, Weight};

pub use self::register::Register;
use crate::{
    ballot::Signature,
    claims::{
        self, Claims, Commitments, DecisionKind, Grp, RECEIPT_TYPE, SignedMechanism, Windows,
    },
    commitment::{NamesCommitment, Salt},
    deliberation::deliberation_root,
    form::FORM,
    jose::SigningKey,
    outcome::{Diagnostics, SignedOutcome, Status},
    pages::Index,
};

/// Covers the short claims beside `grp`, and the names of its lists.
const SLACK: usize = 512;

/// What every receipt states: its room, its place in the chain, and its times.
pub struct Heading<'a> {
    /// The room's `/r/{slug}` URL.
    pub room_url: &'a str,
    /// A fresh UUID.
    pub receipt_id: &'a str,
    /// Also the seed of any draw. A conclusion takes a fresh UUID.
    pub decision_id: &'a str,
    /// The decision's number. A conclusion takes the one after the highest.
    pub sequence: u32,
    pub prev_hash: Option<Digest>,
    /// When the decision or the room ended, which for an overdue decision is its deadline.
    pub ended_at: Instant,
    /// The real time of signing.
    pub signed_at: Instant,
    /// When the backup began from which the room was last restored, if it ever was.
    pub restored_from: Option<Instant>,
}

/// A decision as it ends, but for its voters.
pub struct Decision<'a> {
    pub heading: Heading<'a>,
    /// Whether its room holds this decision alone.
    pub is_ephemeral: bool,
    pub opened_at: Instant,
    /// When choices opened, or would have.
    pub choices_opened_at: Instant,
    pub question: &'a str,
    pub context: Option<&'a str>,
    pub slate: &'a Slate,
    pub counting: Counting,
    /// Whether it took only signed responses.
    pub only_signed: bool,
    pub removals: Vec<Removal>,
    pub recoveries: Vec<Recovery>,
    pub disclosure: Disclosure,
    /// The [`message_leaf`](crate::message_leaf) of each message about the decision, in order.
    pub message_leaves: Vec<Digest>,
    pub ending: Ending<'a>,
    /// Fresh entropy, to be stored with the result and shown to the room's readers.
    pub salt: Salt,
}

#[derive(Clone, Copy)]
pub enum Counting {
    /// `quorum` is the number of responses that the room asks for, which may exceed its voters.
    Grp {
        method: Method,
        quorum: Option<u32>,
    },
    Ruled(Rules),
}

pub struct Voter<'a> {
    pub agent_id: &'a str,
    pub display_name: &'a str,
    /// Counts only under rules.
    pub weight: Weight,
    pub response: Option<Response<'a>>,
    /// Under rules: the `agent_id` of the proxy who made the response.
    pub cast_by: Option<&'a str>,
    /// It is published only with the response itself, since it would give a hidden one away.
    pub signature: Option<&'a Signature>,
    /// A principal's JWS that names the seat's key.
    pub voucher: Option<&'a str>,
}

pub enum Response<'a> {
    Choice {
        at: Instant,
        ballot: &'a Ballot,
        mandate: Option<Mandate<'a>>,
        /// The [`tracker_tag`](crate::tracker_tag) of an anonymous ballot.
        tracker: Option<Digest>,
    },
    Abstention {
        at: Instant,
        reason: &'a str,
    },
}

/// The mandate under which a choice was cast.
#[derive(Clone, Copy)]
pub struct Mandate<'a> {
    /// Its `jti`.
    pub id: &'a str,
    /// Its issuer, where the seat belongs to one.
    pub principal: Option<&'a str>,
}

/// A voter who left, or was demoted, while the decision was open.
pub struct Removal {
    pub agent_id: String,
    pub display_name: String,
    /// The `agent_id` of whoever did it.
    pub by: String,
    pub at: Instant,
    pub had_responded: bool,
}

/// A seat that was recovered with its invite while the decision was open.
pub struct Recovery {
    pub agent_id: String,
    pub at: Instant,
}

/// What a receipt may say of the ballots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disclosure {
    /// Each ballot, with its voter.
    Attributed,
    /// Each ballot, with only its tracker's tag. This needs rules and ballots of equal weight;
    /// without them the ballots stay hidden.
    Anonymous,
    /// Only the totals and any draw.
    Hidden,
}

pub enum Ending<'a> {
    Counted,
    /// `by` is an `agent_id`, and `authority` the kind of authority that allowed it.
    Canceled {
        by: &'a str,
        authority: &'a str,
        reason: &'a str,
    },
}

/// The end of a room.
pub struct Conclusion<'a> {
    pub heading: Heading<'a>,
    /// The room's, since GRP wants one in every receipt.
    pub mechanism: Mechanism,
    /// The `agent_id` of whoever closed the room.
    pub by: &'a str,
    pub statement: Option<&'a str>,
}

pub struct Receipt {
    pub jws: String,
    pub hash: Digest,
}

/// A decision's receipt, and the result that it signs.
pub struct Sealed {
    pub receipt: Receipt,
    pub status: Status,
    pub turnout: Diagnostics,
    /// `None` for a cancellation. Its trace is whole even where the receipt hides part of it.
    pub count: Option<Count>,
    /// `None` if the receipt holds its own lists, and no page was handed over.
    pub pages: Option<Index>,
}

impl Conclusion<'_> {
    pub fn sign(self, key: &SigningKey) -> serde_json::Result<Receipt> {
        let grp = Grp {
            closing_statement: Some(self.statement.map(Into::into)),
            concluded_by: Some(self.by.into()),
            ..self.heading.claims(self.mechanism)
        };
        let bytes = json_len(&grp);
        self.heading.sign(grp, bytes, key)
    }
}

impl<'a> Decision<'a> {
    /// The claims that do not depend on how the decision ended. `names` has had every voter's.
    fn claims(&mut self, names: &mut NamesCommitment) -> serde_json::Result<Grp<'a>> {
        self.removals.iter().for_each(|removal| names.add(&removal.display_name));
        let leaves = take(&mut self.message_leaves);
        let removed = take(&mut self.removals).into_iter().map(|removal| claims::Removal {
            agent_id: removal.agent_id.into(),
            at: iso(removal.at),
            by: removal.by.into(),
            had_responded: removal.had_responded,
        });
        let recovered = take(&mut self.recoveries).into_iter().map(|recovery| claims::Recovery {
            agent_id: recovery.agent_id.into(),
            at: iso(recovery.at),
        });
        let ended_at = self.heading.ended_at;
        let mechanism = match self.counting {
            Counting::Grp { method, .. } => method.mechanism(),
            Counting::Ruled(rules) => rules.system().ballots_as(),
        };
        Ok(Grp {
            commitments: Some(Commitments {
                context: self.salt.commit_to_context(self.context)?,
                names: names.finish(),
            }),
            decision_kind: match self.is_ephemeral {
                true => DecisionKind::Ephemeral,
                false => DecisionKind::Standing,
            },
            deliberation_message_count: leaves.len() as u32,
            deliberation_root: deliberation_root(leaves).map(|it| it.to_string()),
            recovered: recovered.collect(),
            removed: removed.collect(),
            signed_only: self.only_signed,
            windows: windows(self.opened_at, self.choices_opened_at.min(ended_at), ended_at),
            ..self.heading.claims(mechanism)
        })
    }
}

impl Heading<'_> {
    /// The claims of a conclusion, which every other receipt adds to.
    fn claims<'a>(&self, mechanism: Mechanism) -> Grp<'a> {
        let mechanism =
            SignedMechanism { kind: mechanism.to_string(), parameters: Parameters::default() };
        let outcome = SignedOutcome::uncounted(Status::Completed, 0);
        Grp {
            decision_id: self.decision_id.into(),
            form: Some(FORM),
            prev_hash: self.prev_hash.map(Digest::prefixed),
            restored_from: self.restored_from.map(iso),
            room_id: self.room_url.into(),
            sequence: self.sequence,
            windows: windows(self.ended_at, self.ended_at, self.ended_at),
            ..Grp::bare(DecisionKind::Conclusion, mechanism, outcome)
        }
    }

    /// `bytes` is about what `grp` takes as JSON, and no less.
    fn sign(&self, grp: Grp, bytes: usize, key: &SigningKey) -> serde_json::Result<Receipt> {
        let claims = Claims {
            aud: self.room_url.into(),
            grp,
            iat: self.signed_at.unix_seconds(),
            iss: self.room_url.into(),
            jti: format!("urn:uuid:{}", self.receipt_id),
        };
        let jws = key.sign_jws_within(
            RECEIPT_TYPE,
            &claims,
            bytes + 2 * json_len(self.room_url) + SLACK,
        )?;
        Ok(Receipt { hash: Digest::of(&jws), jws })
    }
}

fn iso(at: Instant) -> String {
    at.iso().to_string()
}

fn windows(opened: Instant, voting_started: Instant, ended: Instant) -> Windows {
    Windows {
        cooldown_ended_at: iso(ended),
        deliberation_started_at: iso(opened),
        voting_ended_at: iso(ended),
        voting_started_at: iso(voting_started),
    }
}
