//! A decision as one caller's task.

use std::fmt;

use quorate_base::{ids, text::quote, time::Iso};
use quorate_room::Resolution;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Value, json};

use super::{RpcError, Step, error::Kind};
use crate::Op;
pub use crate::requests::DecisionState as State;

/// `<slug>.<decision number>`. A bare slug stands for the room's current decision.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskId {
    pub slug: String,
    pub seq: Option<u32>,
}

impl TaskId {
    pub(super) fn parse(text: &str) -> Result<Self, RpcError> {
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
    pub(super) fn narrowed_by(self, other: &Self) -> Option<Self> {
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

/// A decision's summary, which is passed on whole, and the few members that decide its task's state.
pub(super) struct Decision {
    pub row: Value,
    facts: Facts,
}

#[derive(Deserialize)]
struct Facts {
    seq: u32,
    agreement: bool,
    resolved_outcome: Option<Resolution>,
    summary: Option<String>,
}

impl<'de> Deserialize<'de> for Decision {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let row = Value::deserialize(deserializer)?;
        Ok(Self { facts: Facts::deserialize(&row).map_err(D::Error::custom)?, row })
    }
}

/// It is read from the reply to [`Task::receipt_request`].
#[derive(Deserialize)]
pub struct SignedReceipt {
    pub receipt_jws: String,
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub enum Receipt {
    Signed(String),
    /// Too large to pass through. The URL has it.
    Elsewhere(String),
}

impl From<String> for Receipt {
    fn from(jws: String) -> Self {
        Self::Signed(jws)
    }
}

/// It is read from the reply to [`Task::request`], or from a row of a listing.
#[derive(Deserialize)]
pub struct Task {
    pub(super) slug: String,
    pub(super) decision: Decision,
    pub(super) rules: Value,
    needs_you: bool,
    pub(super) updated_at: Iso,
    /// The room's last event when the task was read.
    pub current_through: u64,
    #[serde(rename = "receipt_jws")]
    pub receipt: Option<Receipt>,
}

impl Task {
    /// Without a number, for the room's current decision.
    pub fn request(seq: Option<u32>) -> Step {
        let decision = seq.map_or("current".to_owned(), |seq| seq.to_string());
        Step::new(Op::Decision, json!({ "decision": decision }))
    }

    pub fn receipt_request(&self) -> Step {
        Step::new(Op::Receipt, json!({ "decision": self.seq().to_string() }))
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
        self.state() != earlier.state() || self.decision.row != earlier.decision.row
    }

    pub(super) fn id(&self) -> String {
        TaskId { slug: self.slug.clone(), seq: Some(self.seq()) }.to_string()
    }

    /// Whether someone's response can change what the caller owes.
    pub(super) fn turns_on_responses(&self) -> bool {
        self.needs_you || self.is_agreement()
    }

    pub(super) fn is_agreement(&self) -> bool {
        self.decision.facts.agreement
    }

    pub(super) fn headline(&self) -> &str {
        match self.state() {
            State::Working => "The decision is open, and needs no choice from you now.",
            State::InputRequired => "The decision awaits your choice.",
            _ => self.decision.facts.summary.as_deref().unwrap_or("The decision has sealed."),
        }
    }
}
