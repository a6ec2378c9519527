//! What the fuzz targets share. Their inputs are text, so that seeds and findings can be read.

#[path = "../../tests/support/mod.rs"]
mod support;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use quorate_core::{api::Op, tally::Mechanism, time::DAY_SECONDS};
use serde_json::json;

pub use support::*;

/// Mutation cannot forge a signature, so inputs are signed to reach the code behind that check.
pub fn signed(header: &str, payload: &str) -> String {
    let content = [header, payload].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    format!("{content}.{}", URL_SAFE_NO_PAD.encode(host().key.sign(content.as_bytes())))
}

/// A public room with an open decision, and its organiser.
pub fn voting_room(mechanism: Mechanism) -> (TestRoom, Caller) {
    let config = json!({ "mechanism": mechanism, "visibility": "public", "max_open_decisions": 2 });
    let request = json!({ "question": "Which?", "options": ["a", "b", "c"], "config": config });
    let mut room = TestRoom::vacant();
    let organiser = Caller::default().seated(&room.ok(&Caller::default(), Op::CreateRoom, request));
    (room, organiser)
}

/// Whatever was accepted must load, seal and verify.
pub fn seal_and_verify(room: &mut TestRoom, organiser: &Caller) {
    room.restart();
    room.skip(30 * DAY_SECONDS);
    let export = room.ok(organiser, Op::Export, json!({}));
    assert!(verified_chain(&export).len() >= items(&export["agenda"]).len());
}
