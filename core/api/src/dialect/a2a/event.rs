//! One of a room's events, as it bears on a task.

use quorate_room::stored::{Event, EventKind};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::Task;
use crate::views;

#[derive(Serialize, Deserialize)]
pub struct TaskEvent {
    pub seq: u64,
    decision: Option<u32>,
    subject: Subject,
    /// It is passed on whole.
    pub(super) shown: Box<RawValue>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Subject {
    Rights,
    Headcount,
    Response,
    Discussion,
    Seal,
    Other,
}

impl TaskEvent {
    pub(crate) fn new(event: &Event, shown: &views::Event) -> serde_json::Result<Self> {
        let subject = match event.kind {
            EventKind::RoleChanged { .. } | EventKind::SettingsChanged { .. } => Subject::Rights,
            EventKind::Joined { .. } | EventKind::Left => Subject::Headcount,
            EventKind::Chose { .. } | EventKind::Abstained { .. } => Subject::Response,
            EventKind::Said { .. } => Subject::Discussion,
            EventKind::Sealed => Subject::Seal,
            _ => Subject::Other,
        };
        Ok(Self { seq: shown.seq, decision: event.decision, subject, shown: to_raw_value(shown)? })
    }

    pub fn is_about(&self, task: &Task) -> bool {
        self.decision == Some(task.seq)
    }

    pub fn seals(&self, task: &Task) -> bool {
        self.is_about(task) && self.subject == Subject::Seal
    }

    /// Whether the task must be read again. Most events leave it as it was.
    pub fn may_change(&self, task: &Task) -> bool {
        match self.subject {
            Subject::Rights => true,
            Subject::Headcount => task.is_agreement,
            Subject::Response => self.is_about(task) && task.turns_on_responses(),
            Subject::Discussion => false,
            Subject::Seal | Subject::Other => self.is_about(task),
        }
    }
}
