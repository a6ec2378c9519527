//! The verifier, given true records, altered ones, and lies that are correctly signed.

#![cfg(test)]

mod canonical;
mod chain;
mod forms;
mod paged;
mod recount;
mod signature;

use quorate_core::{
    receipt::{
        RECEIPT_TYPE, SignedOutcome,
        jose::{KeySet, SigningKey},
        verify::{ReceiptReport, verify_receipt},
    },
    tally::{Ballot, Election, Mechanism, Method, Naming, Parameters, Shape, Slate},
};
use serde_json::{Value, json};

const ROOM: &str = "https://host.example/r/lunch";
const AT: &str = "2030-01-31T09:00:00.000Z";

fn key() -> SigningKey {
    SigningKey::from_seed([7; 32], "key-1").unwrap()
}

fn keys() -> KeySet {
    KeySet { keys: vec![key().public().clone()] }
}

fn sign(claims: &Value) -> String {
    key().sign_jws(RECEIPT_TYPE, claims).unwrap()
}

fn verify(claims: &Value) -> ReceiptReport {
    verify_receipt(&sign(claims), &keys())
}

/// Three ballots, by which "a" wins under every mechanism.
fn choices(mechanism: Mechanism) -> Value {
    match mechanism.shape() {
        Shape::Single => json!(["a", "a", "b"]),
        Shape::Approvals | Shape::Ranking => json!([["a", "b"], ["a"], ["b", "c", "a"]]),
        Shape::Scores => json!([{ "a": 4.1, "b": 0.2 }, { "a": 1.5777777777770001 }, { "b": 5 }]),
        Shape::Credits => json!([{ "a": 7, "b": 2 }, { "a": 3 }, { "b": 5 }]),
    }
}

fn claims(mechanism: Mechanism) -> Value {
    claims_for(mechanism.into(), &["a", "b", "c"], &choices(mechanism))
}

/// A true receipt's claims. Except in an agreement, one more member abstains and one stays silent.
fn claims_for(method: Method, options: &[&str], choices: &Value) -> Value {
    let slate: Slate = serde_json::from_value(json!(options)).unwrap();
    let read = |choice: &Value| {
        Ballot::from_json(&choice.to_string(), method.mechanism(), &slate, Naming::Text).unwrap()
    };
    let ballots: Vec<Ballot> = choices.as_array().unwrap().iter().map(read).collect();
    let cast = ballots.len() as u32;
    let abstaining = u32::from(!method.is_agreement());
    let election = Election {
        method,
        slate: &slate,
        ballots: &ballots.iter().collect::<Vec<_>>(),
        eligible_voters: cast + 2 * abstaining,
        participating_voters: cast + abstaining,
        quorum: if method.is_agreement() { 1.0 } else { 0.7 },
        seed: "decision-1",
        arithmetic: quorate_core::tally::Arithmetic::Reference,
    };
    let agent = |number| format!("participant:{number}");
    let votes = (0..).zip(&ballots).map(|(number, ballot)| {
        let choice = ballot.on(&slate).to_signed().unwrap();
        json!({ "agent_id": agent(number), "choice": choice, "weight": 1, "cast_at": AT })
    });
    let abstentions = (cast..election.participating_voters)
        .map(|number| json!({ "agent_id": agent(number), "reason": "away", "declared_at": AT }));
    json!({
        "iss": ROOM, "aud": ROOM, "jti": "urn:receipt:1", "iat": 1_896_080_400,
        "grp": {
            "decision_id": election.seed,
            "decision_kind": "standing",
            "room_id": ROOM,
            "sequence": 1,
            "prev_hash": null,
            "windows": { "voting_ended_at": AT },
            "mechanism": {
                "kind": method.mechanism(),
                "parameters": Parameters::effective("Where?", &election),
            },
            "electorate": (0..election.eligible_voters).map(agent).collect::<Value>(),
            "votes": votes.collect::<Value>(),
            "abstentions": abstentions.collect::<Value>(),
            "outcome": SignedOutcome::of(&election, election.count()),
        },
    })
}

/// Replaces what a JSON pointer names.
fn with(mut value: Value, pointer: &str, replacement: Value) -> Value {
    *value.pointer_mut(pointer).unwrap_or_else(|| panic!("no {pointer}")) = replacement;
    value
}

/// Removes the object member that a JSON pointer names.
fn without(mut value: Value, pointer: &str) -> Value {
    let (parent, member) = pointer.rsplit_once('/').unwrap();
    value.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(member).unwrap();
    value
}

#[track_caller]
fn assert_says(reason: &str, words: &str) {
    assert!(reason.contains(words), "expected {words:?} in {reason:?}");
}
