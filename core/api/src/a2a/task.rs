//! A decision as one caller's task, read from the rooms' ordinary replies.

use std::{fmt, iter};

use quorate_base::{error::Result, ids, text::quote};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{RpcError, Step, error::Kind};
use crate::Op;

/// The most decisions that a room can have open at once.
const MAX_OPEN: u32 = 5;
const SEARCH_PAGE: u32 = 25;
const SEARCH_PAGES: u32 = 4;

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

#[derive(Deserialize)]
struct Numbered {
    seq: u32,
    #[serde(default)]
    needs_you: bool,
}

/// What the adapter needs of the agent view.
#[derive(Deserialize)]
pub struct Overview {
    pub current_through: u64,
    decision: Option<Numbered>,
    #[serde(default)]
    decisions_open: Vec<Numbered>,
    decided: Vec<Numbered>,
    #[serde(default)]
    decided_earlier: u32,
    rules: Map<String, Value>,
}

impl Overview {
    fn awaits_caller(&self, seq: u32) -> bool {
        self.decision.iter().chain(&self.decisions_open).any(|it| it.seq == seq && it.needs_you)
    }

    /// The oldest open decision, or else the last one sealed.
    pub fn current(&self) -> Option<u32> {
        self.decision.as_ref().or(self.decided.last()).map(|it| it.seq)
    }

    pub fn decision_count(&self) -> u32 {
        let open = self.decisions_open.len().max(self.decision.iter().len());
        self.decided_earlier + (self.decided.len() + open) as u32
    }
}

#[derive(Deserialize)]
struct Facts {
    seq: u32,
    agreement: bool,
    resolved_outcome: Option<String>,
    resolved_at: Option<String>,
    summary: Option<String>,
}

/// A row of `list_decisions`.
pub struct Decision {
    facts: Facts,
    pub(super) row: Value,
}

impl Decision {
    /// For `count` decisions from the number `first`. Numbers start at 1.
    pub fn request(first: u32, count: usize) -> Step {
        let page = json!({ "after": first.saturating_sub(1), "limit": count });
        Step::new(Op::Decisions, page)
    }

    pub fn all_in(reply: Value) -> Result<Vec<Self>> {
        rows(reply).map(|row| Ok(Self { facts: Facts::deserialize(&row)?, row })).collect()
    }

    pub fn seq(&self) -> u32 {
        self.facts.seq
    }

    pub fn is_open(&self) -> bool {
        self.facts.resolved_outcome.is_none()
    }

    /// The pages of `outcome` in which to look for the receipt. The chain is in seal order, which
    /// differs from number order only where decisions were open together.
    pub fn receipt_requests(&self) -> impl Iterator<Item = Step> {
        let first = self.seq().saturating_sub(MAX_OPEN);
        let search = (0..SEARCH_PAGES).map(move |page| (first + page * SEARCH_PAGE, SEARCH_PAGE));
        iter::once((self.seq().saturating_sub(1), 1))
            .chain(search)
            .map(|(after, limit)| Step::new(Op::Outcome, json!({ "after": after, "limit": limit })))
    }

    pub fn receipt_in(&self, page: Value) -> Option<Receipt> {
        let mut row = rows(page).find(|row| row.get("seq") == Some(&self.seq().into()))?;
        String::deserialize(row.get_mut("receipt_jws")?.take()).ok().map(Receipt::Signed)
    }
}

fn rows(mut reply: Value) -> impl Iterator<Item = Value> {
    match reply.get_mut("decisions").map(Value::take) {
        Some(Value::Array(rows)) => rows.into_iter(),
        _ => Vec::new().into_iter(),
    }
}

pub enum Receipt {
    Signed(String),
    /// Too large to pass through, or too far from its place in the chain. The URL has it.
    Elsewhere(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Working,
    /// The caller owes a choice.
    InputRequired,
    /// Sealed, with or without a winner.
    Completed,
    Canceled,
}

pub struct Task {
    pub(super) slug: String,
    pub decision: Decision,
    pub state: State,
    pub receipt: Option<Receipt>,
}

impl Task {
    pub fn new(slug: &str, decision: Decision, room: &Overview) -> Self {
        let state = match decision.facts.resolved_outcome.as_deref() {
            Some("canceled") => State::Canceled,
            Some(_) => State::Completed,
            None if room.awaits_caller(decision.seq()) => State::InputRequired,
            None => State::Working,
        };
        Self { slug: slug.to_owned(), decision, state, receipt: None }
    }

    pub fn not_found() -> RpcError {
        Kind::TaskNotFound.because("the room has no such decision")
    }

    pub fn check_open(&self) -> Result<(), RpcError> {
        let why = "this task has ended: read it with GetTask, or address the room by contextId";
        self.decision.is_open().then_some(()).ok_or_else(|| Kind::Unsupported.because(why))
    }

    pub fn check_cancelable(&self) -> Result<(), RpcError> {
        let why = "this decision has sealed, which is final";
        self.decision.is_open().then_some(()).ok_or_else(|| Kind::TaskNotCancelable.because(why))
    }

    /// The agent view's rules are those of its oldest open decision, which this need not be.
    pub(super) fn rules(&self, room: &Overview) -> Value {
        let mut rules = room.rules.clone();
        for (rule, own) in
            [("choices_visible", "choice_visibility"), ("choices_lock", "choices_lock")]
        {
            rules.extend(self.decision.row.get(own).map(|value| (rule.into(), value.clone())));
        }
        rules.into()
    }

    pub fn differs_from(&self, earlier: &Self) -> bool {
        self.state != earlier.state || self.decision.row != earlier.decision.row
    }

    /// Whether someone's response can change what the caller owes.
    pub(super) fn turns_on_responses(&self) -> bool {
        self.state == State::InputRequired || self.is_agreement()
    }

    pub(super) fn is_agreement(&self) -> bool {
        self.decision.facts.agreement
    }

    pub(super) fn sealed_at(&self) -> Option<&str> {
        self.decision.facts.resolved_at.as_deref()
    }

    pub(super) fn headline(&self) -> &str {
        match self.state {
            State::Working => "The decision is open, and needs no choice from you now.",
            State::InputRequired => "The decision awaits your choice.",
            _ => self.decision.facts.summary.as_deref().unwrap_or("The decision has sealed."),
        }
    }
}
