//! Compact JWS (RFC 7515) with `alg: EdDSA`.

use base64::{
    Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL, write::EncoderStringWriter,
};
use quorate_base::text::{json_len, quote};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::keys::{PublicKey, SigningKey};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum JwsError {
    #[error("it is not a compact JWS: expected three base64url segments joined by dots")]
    Malformed,
    #[error("its header is not a JSON object with alg, typ and kid")]
    Header,
    #[error("its alg is {0}; only EdDSA is accepted")]
    Algorithm(String),
    #[error("its typ is {found}; expected \"{expected}\"")]
    Type { found: String, expected: &'static str },
    #[error("its header has crit extensions, which are not understood")]
    Critical,
    #[error("its signature does not match the key: it was altered, or signed with another key")]
    Signature,
}

// Fields stand in JCS order.
#[derive(Serialize, Deserialize)]
struct Header {
    alg: String,
    #[serde(skip_serializing)]
    crit: Option<IgnoredAny>,
    #[serde(default)]
    kid: String,
    #[serde(default)]
    typ: String,
}

/// A well-formed JWS whose signature has not been checked.
pub struct Jws<'a> {
    header: Header,
    signed: &'a str,
    payload: &'a str,
    signature: [u8; 64],
}

impl<'a> Jws<'a> {
    pub fn parse(compact: &'a str) -> Result<Self, JwsError> {
        let (signed, signature) = compact.rsplit_once('.').ok_or(JwsError::Malformed)?;
        let (header, payload) = signed.split_once('.').ok_or(JwsError::Malformed)?;
        let header = String::from_utf8(decode(header)?).map_err(|_| JwsError::Header)?;
        let header: Header = quorate_base::from_json(&header).map_err(|_| JwsError::Header)?;
        if header.alg != "EdDSA" {
            return Err(JwsError::Algorithm(quote(&header.alg)));
        }
        if header.crit.is_some() {
            return Err(JwsError::Critical);
        }
        let signature = decode(signature)?.try_into().map_err(|_| JwsError::Signature)?;
        Ok(Self { header, signed, payload, signature })
    }

    /// Refuses a JWS made for another purpose, such as a receipt offered as a mandate.
    pub fn of_type(self, expected: &'static str) -> Result<Self, JwsError> {
        match self.header.typ == expected {
            true => Ok(self),
            false => Err(JwsError::Type { found: quote(&self.header.typ), expected }),
        }
    }

    pub fn kid(&self) -> &str {
        &self.header.kid
    }

    /// The payload, which says nothing until [`Self::verify`] has passed.
    pub fn payload(&self) -> Result<Vec<u8>, JwsError> {
        decode(self.payload)
    }

    /// The text that is signed, and the signature.
    pub(crate) fn parts(&self) -> (&'a str, &[u8; 64]) {
        (self.signed, &self.signature)
    }

    pub fn verify(&self, key: &PublicKey) -> Result<(), JwsError> {
        key.verifies(self.signed.as_bytes(), &self.signature)
            .then_some(())
            .ok_or(JwsError::Signature)
    }
}

fn decode(segment: &str) -> Result<Vec<u8>, JwsError> {
    BASE64URL.decode(segment).map_err(|_| JwsError::Malformed)
}

impl SigningKey {
    pub fn sign_jws(&self, typ: &str, payload: &impl Serialize) -> serde_json::Result<String> {
        self.sign_jws_within(typ, payload, json_len(payload))
    }

    /// Signs the payload as it serialises. If that takes at most `bytes`, the JWS is built in one
    /// allocation, which matters since a receipt can take much of the platform's memory.
    pub(crate) fn sign_jws_within(
        &self,
        typ: &str,
        payload: &impl Serialize,
        bytes: usize,
    ) -> serde_json::Result<String> {
        let header = Header {
            alg: "EdDSA".into(),
            crit: None,
            kid: self.public().kid.clone(),
            typ: typ.into(),
        };
        let header = serde_json::to_vec(&header)?;
        let mut jws = String::with_capacity((header.len() + bytes + 64) / 3 * 4 + 16);
        BASE64URL.encode_string(header, &mut jws);
        jws.push('.');
        let encoder = EncoderStringWriter::from_consumer(&mut jws, &BASE64URL);
        let mut buffered = std::io::BufWriter::new(encoder);
        serde_json::to_writer(&mut buffered, payload)?;
        let encoder =
            buffered.into_inner().map_err(|error| serde_json::Error::io(error.into_error()))?;
        encoder.into_inner();
        let signature = self.sign(jws.as_bytes());
        jws.push('.');
        BASE64URL.encode_string(signature, &mut jws);
        Ok(jws)
    }
}
