//! The unit that a message is broken into: one call of a room.

use serde_json::{Map, Value, json};

use crate::Op;

/// One operation, with the arguments of its MCP tool.
#[derive(Clone)]
pub struct Step {
    pub op: Op,
    pub(super) arguments: Map<String, Value>,
    pub(super) idempotency_key: Option<String>,
}

impl Step {
    /// Null arguments are left out.
    pub fn new(op: Op, arguments: Value) -> Self {
        let mut arguments =
            if let Value::Object(members) = arguments { members } else { Map::new() };
        arguments.retain(|_, value| !value.is_null());
        Self { op, arguments, idempotency_key: None }
    }

    /// Reads a task. Without a number, that of the room's current decision.
    pub fn task(seq: Option<u32>) -> Self {
        let decision = seq.map_or("current".to_owned(), |seq| seq.to_string());
        Self::new(Op::Decision, json!({ "decision": decision }))
    }

    pub fn gives_seat(&self) -> bool {
        matches!(self.op, Op::CreateRoom | Op::Join)
    }

    /// Whether the operation takes a `decision`.
    pub(super) fn concerns_decision(&self) -> bool {
        use Op::*;
        matches!(self.op, Discuss | Propose | StartChoosing | Choose | Abstain | Cancel)
    }

    /// Whether it acts on the task's own decision, and so cannot act once that has ended.
    pub(super) fn needs_open_task(&self) -> bool {
        self.concerns_decision() && !self.arguments.contains_key("decision")
    }
}
