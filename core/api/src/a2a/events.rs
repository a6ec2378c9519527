//! A room's event stream, as it bears on one task.

use serde::Deserialize;
use serde_json::Value;

use super::Task;

/// Puts events back together from the chunks of the room's own stream.
#[derive(Default)]
pub struct EventReader {
    unfinished: Vec<u8>,
}

impl EventReader {
    pub fn read(&mut self, chunk: &[u8]) -> Vec<RoomEvent> {
        self.unfinished.extend(chunk);
        let whole = self.unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let lines: Vec<u8> = self.unfinished.drain(..whole).collect();
        let data = lines.split(|byte| *byte == b'\n').filter_map(|it| it.strip_prefix(b"data: "));
        data.filter_map(|json| serde_json::from_slice(json).ok()).collect()
    }
}

#[derive(Deserialize)]
pub struct RoomEvent(pub Value);

impl RoomEvent {
    pub fn seq(&self) -> Option<u64> {
        self.0.get("seq")?.as_u64()
    }

    pub fn is_about(&self, task: &Task) -> bool {
        self.0.get("decision_id").is_some_and(|id| *id == task.decision.facts.id)
    }

    pub fn seals(&self, task: &Task) -> bool {
        self.is_about(task) && self.event_type() == "decision.completed"
    }

    fn event_type(&self) -> &str {
        self.0.get("event_type").and_then(Value::as_str).unwrap_or_default()
    }

    /// Whether the task must be read again. Most events leave it as it was.
    pub fn may_change(&self, task: &Task) -> bool {
        match self.event_type() {
            "participant.role_updated" | "room.settings_updated" => true,
            "participant.joined" | "participant.left" => task.is_agreement(),
            _ if !self.is_about(task) => false,
            "vote.cast" | "choice.abstained" => task.turns_on_responses(),
            "discussion.posted" => false,
            _ => true,
        }
    }
}
