//! A decision as one caller's task.

use std::fmt;

use quorate_base::{error, ids, site::Site, text::quote, time::Iso};
use quorate_room::Resolution;
use serde::{Deserialize, Serialize};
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

#[derive(Serialize, Deserialize)]
pub(crate) enum Receipt {
    Signed(Jws),
    /// Too large to pass through. The URL has it.
    Elsewhere(String),
}

impl Receipt {
    /// A client holds a task whole, and so does the Worker while it follows one.
    pub const MAX_BYTES: usize = 8 << 20;

    pub fn elsewhere(site: &Site, slug: &str, seq: u32) -> Self {
        Self::Elsewhere(site.url(&format!("{BASE_PATH}/{slug}/decisions/{seq}/receipt")))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Jws {
    Whole(String),
    /// Written from the room's storage as the response is sent.
    #[serde(skip_deserializing)]
    Stored(Deferred<String>),
}

/// The room makes it, and either shows it or hands it to the Worker.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub(crate) slug: String,
    pub seq: u32,
    pub state: State,
    pub(crate) is_agreement: bool,
    /// The result, in a sentence.
    summary: Option<String>,
    /// The decision and its rules as REST shows them, which are passed on whole.
    pub(crate) decision: Box<RawValue>,
    pub(crate) rules: Box<RawValue>,
    pub(crate) updated_at: Iso,
    /// The room's last event when the task was read.
    pub current_through: u64,
    pub(crate) receipt_hash: Option<String>,
    pub(crate) receipt: Option<Receipt>,
}

impl Task {
    pub(crate) fn new(view: OneDecision, receipt: Option<Receipt>) -> error::Result<Self> {
        Ok(Self {
            slug: view.slug.to_owned(),
            seq: view.decision.seq,
            state: match view.decision.resolved_outcome {
                Some(Resolution::Canceled) => State::Canceled,
                Some(_) => State::Completed,
                None if view.needs_you => State::InputRequired,
                None => State::Working,
            },
            is_agreement: view.decision.agreement,
            decision: to_raw_value(&view.decision)?,
            rules: to_raw_value(&view.rules)?,
            summary: view.decision.summary.map(Into::into),
            updated_at: view.updated_at,
            current_through: view.current_through,
            receipt_hash: view.decision.receipt_hash,
            receipt,
        })
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Working | State::InputRequired)
    }

    pub fn not_found() -> RpcError {
        Kind::TaskNotFound.because("the room has no such decision")
    }

    pub(crate) fn ended() -> RpcError {
        Kind::Unsupported
            .because("this task has ended: read it with GetTask, or address the room by contextId")
    }

    /// For a blocking send that cannot wait any longer, and must not return a working task.
    pub fn still_working(&self) -> RpcError {
        let why = "the message has acted, but its task is still working and this request cannot \
            wait longer: follow it with SubscribeToTask or GetTask";
        Kind::Internal.because(why).with("grp:decision_id", self.id())
    }

    pub fn check_open(&self) -> Result<(), RpcError> {
        self.is_open().then_some(()).ok_or_else(Self::ended)
    }

    pub fn check_cancelable(&self) -> Result<(), RpcError> {
        let why = "this decision has sealed, which is final";
        self.is_open().then_some(()).ok_or_else(|| Kind::TaskNotCancelable.because(why))
    }

    pub fn differs_from(&self, earlier: &Self) -> bool {
        self.state != earlier.state || self.decision.get() != earlier.decision.get()
    }

    pub(crate) fn id(&self) -> String {
        TaskId { slug: self.slug.clone(), seq: Some(self.seq) }.to_string()
    }

    /// Whether someone's response can change what the caller owes.
    pub(crate) fn turns_on_responses(&self) -> bool {
        self.state == State::InputRequired || self.is_agreement
    }

    pub(crate) fn headline(&self) -> &str {
        match self.state {
            State::Working => "The decision is open, and needs no choice from you now.",
            State::InputRequired => "The decision awaits your choice.",
            _ => self.summary.as_deref().unwrap_or("The decision has sealed."),
        }
    }
}
