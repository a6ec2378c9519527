//! Reading the stream of events that a room sends to an A2A request.

use super::TaskEvent;

/// Puts events back together from the stream's chunks.
#[derive(Default)]
pub struct EventReader {
    unfinished: Vec<u8>,
}

impl EventReader {
    pub fn read(&mut self, chunk: &[u8]) -> serde_json::Result<Vec<TaskEvent>> {
        self.unfinished.extend(chunk);
        let whole = self.unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let lines: Vec<u8> = self.unfinished.drain(..whole).collect();
        let data = lines.split(|byte| *byte == b'\n').filter_map(|it| it.strip_prefix(b"data: "));
        data.map(serde_json::from_slice).collect()
    }
}
