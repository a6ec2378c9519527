//! A voter's signatures.

use quorate_receipt::{
    Salt,
    ballot::{self, MAX_COUNTER, Statement, Subject, VoterKey},
    jose::{Jwk, SigningKey},
};
use quorate_tally::{Ballot, BallotError, Naming, Slate, System};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, result};

/// What signing needs of a decision as its host describes it.
#[derive(Deserialize)]
struct Decision {
    room_url: String,
    id: String,
    seq: u32,
    question: String,
    context: Option<String>,
    salt: Salt,
    options: Slate,
    mechanism: System,
}

#[derive(Serialize)]
struct Signed<T> {
    choice: T,
    signature: String,
}

impl Decision {
    fn sign(&self, key: &str, statement: Statement, counter: f64) -> Result<String, JsError> {
        if counter.fract() != 0.0 || !(0.0..=MAX_COUNTER as f64).contains(&counter) {
            return Err(JsError::new("counter: expected a whole number from 0 to 2^53 - 1"));
        }
        let subject = Subject {
            room_url: &self.room_url,
            decision_id: &self.id,
            sequence: self.seq,
            question: &self.question,
            context: self.context.as_deref(),
            salt: self.salt,
            shape: self.mechanism.ballots_as().shape(),
        };
        Ok(ballot::sign(&private_key(key)?, &subject, statement, counter as u64))
    }

    fn refusal(&self, error: &BallotError) -> JsError {
        JsError::new(&match error {
            BallotError::UnknownOption(_) => {
                format!("choice: {error}; the options are {}", self.options.listing())
            }
            _ => format!("choice: {error}"),
        })
    }
}

fn private_key(jwk: &str) -> Result<SigningKey, JsError> {
    SigningKey::from_jwk(jwk).map_err(|error| JsError::new(&format!("key: {error}")))
}

fn public_half(name: &str, jwk: &str) -> Result<VoterKey, JsError> {
    let key = argument::<Jwk>(name, jwk)?.public_key();
    Ok(VoterKey::from(&key.map_err(|error| JsError::new(&format!("{name}: {error}")))?))
}

#[wasm_bindgen(js_name = publicKey)]
pub fn public_key(jwk: &str) -> Result<String, JsError> {
    result(&public_half("key", jwk)?)
}

#[wasm_bindgen(js_name = signChoice)]
pub fn sign_choice(
    key: &str,
    decision: &str,
    choice: &str,
    counter: f64,
) -> Result<String, JsError> {
    let decision: Decision = argument("decision", decision)?;
    let (mechanism, slate) = (decision.mechanism.ballots_as(), &decision.options);
    let ballot = Ballot::from_json(choice, mechanism, slate, Naming::TextOrNumber)
        .map_err(|error| decision.refusal(&error))?;
    let choice = ballot.on(slate);
    let signature = decision.sign(key, Statement::Choice(&choice.to_signed()?), counter)?;
    result(&Signed { choice, signature })
}

#[wasm_bindgen(js_name = signAbstention)]
pub fn sign_abstention(
    key: &str,
    decision: &str,
    reason: &str,
    counter: f64,
) -> Result<String, JsError> {
    argument::<Decision>("decision", decision)?.sign(key, Statement::Abstention(reason), counter)
}

#[wasm_bindgen(js_name = signKeyChange)]
pub fn sign_key_change(
    key: &str,
    room_url: &str,
    new_key: Option<String>,
) -> Result<String, JsError> {
    let successor = new_key.map(|jwk| public_half("new_key", &jwk)).transpose()?;
    Ok(ballot::sign_key_change(&private_key(key)?, room_url, successor))
}
