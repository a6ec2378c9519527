//! A decision as one caller's task.

use std::fmt;

use quorate_base::{error, ids, site::Site, text::quote, time::Iso};
use quorate_room::Resolution;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::value::{RawValue, to_raw_value};

use super::{RpcError, error::Kind};
pub use crate::requests::DecisionState as State;
use crate::{json_stream::Deferred, operations::BASE_PATH, views::OneDecision};

/// `<slug>.<decision number>`. A bare slug stands for the room's current decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskId {
    pub slug: String,
    pub seq: Option<u32>,
}

impl TaskId {
    pub(crate) fn parse(text: &str) -> Result<Self, RpcError> {
        let (slug, seq) = text.split_once('.').map_or((text, None), |(slug, n)| (slug, Some(n)));
        match seq.map(str::parse).transpose() {
            Ok(seq) if ids::is_slug(slug) && seq != Some(0) => Ok(Self { slug: slug.into(), seq }),
            _ => Err(Kind::TaskNotFound.because(format!(
                "{} is no task: expected a room's slug, or <slug>.<decision number>",
                quote(text)
            ))),
        }
    }

    /// `None` if the two cannot be the same task.
    pub(crate) fn narrowed_by(self, other: &Self) -> Option<Self> {
        let agree = self.slug == other.slug && self.seq.zip(other.seq).is_none_or(|(a, b)| a == b);
        agree.then(|| Self { seq: self.seq.or(other.seq), slug: self.slug })
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.slug)?;
        self.seq.map_or(Ok(()), |seq| write!(f, ".{seq}"))
    }
}

/// A decision's summary, which is passed on whole, and the few members that its task depends on.
pub(crate) struct Decision {
    pub row: Box<RawValue>,
    pub facts: Facts,
}

#[derive(Deserialize)]
pub(crate) struct Facts {
    pub id: String,
    seq: u32,
    agreement: bool,
    resolved_outcome: Option<Resolution>,
    summary: Option<String>,
    pub receipt_hash: Option<String>,
}

impl<'de> Deserialize<'de> for Decision {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let row = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Self { facts: serde_json::from_str(row.get()).map_err(D::Error::custom)?, row })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, from = "String")]
pub enum Receipt {
    Signed(String),
    /// Written from the room's storage as the response is sent.
    Stored(Deferred<String>),
    /// Too large to pass through. The URL has it.
    Elsewhere(String),
}

impl Receipt {
    /// A client holds a task whole, and so does the Worker while it follows one.
    pub const MAX_BYTES: usize = 8 << 20;
}

impl From<String> for Receipt {
    fn from(jws: String) -> Self {
        Self::Signed(jws)
    }
}

/// It is read from the reply to `read_decision`, or from a row of a listing.
#[derive(Deserialize)]
pub struct Task {
    pub(crate) slug: String,
    pub(crate) decision: Decision,
    pub(crate) rules: Box<RawValue>,
    needs_you: bool,
    pub(crate) updated_at: Iso,
    /// The room's last event when the task was read.
    pub current_through: u64,
    #[serde(rename = "receipt_jws")]
    pub receipt: Option<Receipt>,
}

impl Task {
    /// Without its receipt.
    pub(crate) fn of(view: OneDecision) -> error::Result<Self> {
        let (row, summary) = (to_raw_value(&view.decision)?, view.decision);
        let facts = Facts {
            id: summary.id.to_owned(),
            seq: summary.seq,
            agreement: summary.agreement,
            resolved_outcome: summary.resolved_outcome,
            summary: summary.summary.map(Into::into),
            receipt_hash: summary.receipt_hash,
        };
        Ok(Self {
            slug: view.slug.to_owned(),
            decision: Decision { row, facts },
            rules: to_raw_value(&view.rules)?,
            needs_you: view.needs_you,
            updated_at: view.updated_at,
            current_through: view.current_through,
            receipt: None,
        })
    }

    pub fn receipt_elsewhere(&self, site: &Site) -> Receipt {
        let path = format!("{BASE_PATH}/{}/decisions/{}/receipt", self.slug, self.seq());
        Receipt::Elsewhere(site.url(&path))
    }

    pub fn seq(&self) -> u32 {
        self.decision.facts.seq
    }

    pub fn state(&self) -> State {
        match self.decision.facts.resolved_outcome {
            Some(Resolution::Canceled) => State::Canceled,
            Some(_) => State::Completed,
            None if self.needs_you => State::InputRequired,
            None => State::Working,
        }
    }

    pub fn is_open(&self) -> bool {
        self.decision.facts.resolved_outcome.is_none()
    }

    pub fn not_found() -> RpcError {
        Kind::TaskNotFound.because("the room has no such decision")
    }

    /// For a blocking send that cannot wait any longer, and must not return a working task.
    pub fn still_working(&self) -> RpcError {
        let why = "the message has acted, but its task is still working and this request cannot \
            wait longer: follow it with SubscribeToTask or GetTask";
        Kind::Internal.because(why).with("grp:decision_id", self.id())
    }

    pub fn check_open(&self) -> Result<(), RpcError> {
        let why = "this task has ended: read it with GetTask, or address the room by contextId";
        self.is_open().then_some(()).ok_or_else(|| Kind::Unsupported.because(why))
    }

    pub fn check_cancelable(&self) -> Result<(), RpcError> {
        let why = "this decision has sealed, which is final";
        self.is_open().then_some(()).ok_or_else(|| Kind::TaskNotCancelable.because(why))
    }

    pub fn differs_from(&self, earlier: &Self) -> bool {
        self.state() != earlier.state() || self.decision.row.get() != earlier.decision.row.get()
    }

    pub(crate) fn id(&self) -> String {
        TaskId { slug: self.slug.clone(), seq: Some(self.seq()) }.to_string()
    }

    /// Whether someone's response can change what the caller owes.
    pub(crate) fn turns_on_responses(&self) -> bool {
        self.needs_you || self.is_agreement()
    }

    pub(crate) fn is_agreement(&self) -> bool {
        self.decision.facts.agreement
    }

    pub(crate) fn headline(&self) -> &str {
        match self.state() {
            State::Working => "The decision is open, and needs no choice from you now.",
            State::InputRequired => "The decision awaits your choice.",
            _ => self.decision.facts.summary.as_deref().unwrap_or("The decision has sealed."),
        }
    }
}
