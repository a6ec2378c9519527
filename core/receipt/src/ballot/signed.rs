//! A compact JWS whose bytes follow from its claims alone.

use base64::Engine;
use quorate_base::text::{clip, quote};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::key::VoterKey;
use crate::jose::{BASE64URL, Jws, JwsError, SigningKey};

/// Why a voter's JWS is refused. Each message can follow "the signature is refused: ".
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SignatureError {
    #[error(transparent)]
    Jws(#[from] JwsError),
    #[error("its payload cannot be read: {0}")]
    Payload(String),
    #[error("its counter must be a whole number from 0 to 2^53 - 1")]
    Counter,
    #[error("its claim {claim} is {found}; expected {expected}")]
    Claim { claim: String, found: String, expected: String },
    #[error("its header must hold only alg and typ, and both header and payload must be JCS")]
    NotCanonical,
}

/// Claims that serialise as JCS, and the `typ` under which they are signed.
pub(super) trait Signed: Serialize {
    const TYPE: &'static str;

    /// The header and payload, as the first two segments of the JWS.
    fn signing_input(&self) -> String {
        #[derive(Serialize)]
        struct Header {
            alg: &'static str,
            typ: &'static str,
        }
        [segment(&Header { alg: "EdDSA", typ: Self::TYPE }), segment(&self)].join(".")
    }

    fn sign(&self, key: &SigningKey) -> String {
        let input = self.signing_input();
        let signature = BASE64URL.encode(key.sign(input.as_bytes()));
        [input, signature].join(".")
    }

    /// Returns the signature's bytes, if the JWS is exactly these claims signed by this key.
    fn check(&self, jws: &Jws, key: &VoterKey) -> Result<[u8; 64], SignatureError> {
        let (input, signature) = jws.parts();
        if input != self.signing_input() {
            return Err(difference(read(jws)?, members(&self)));
        }
        match key.verifies(input.as_bytes(), signature) {
            true => Ok(*signature),
            false => Err(JwsError::Signature.into()),
        }
    }
}

/// Reads the claims of a JWS, without checking them.
pub(super) fn read<T: DeserializeOwned>(jws: &Jws) -> Result<T, SignatureError> {
    let unreadable =
        |why: &dyn ToString| SignatureError::Payload(clip(&why.to_string(), 200).into());
    let payload = String::from_utf8(jws.payload()?).map_err(|error| unreadable(&error))?;
    quorate_base::from_json(&payload).map_err(|error| unreadable(&error))
}

fn segment(value: &impl Serialize) -> String {
    // Structs of strings and integers always serialise.
    BASE64URL.encode(serde_json::to_vec(value).unwrap_or_default())
}

fn members(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(members)) => members,
        _ => Map::new(),
    }
}

/// Names the first claim that differs. If none does, only the spelling of the JSON can.
fn difference(found: Map<String, Value>, expected: Map<String, Value>) -> SignatureError {
    let shown = |value: Option<&Value>| match value {
        Some(value) => clip(&value.to_string(), 200).into_owned(),
        None => "absent".to_owned(),
    };
    let mut names = expected.keys().chain(found.keys());
    match names.find(|name| found.get(*name) != expected.get(*name)) {
        Some(name) => SignatureError::Claim {
            claim: quote(name),
            found: shown(found.get(name)),
            expected: shown(expected.get(name)),
        },
        None => SignatureError::NotCanonical,
    }
}
