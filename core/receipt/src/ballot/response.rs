//! The signature on a choice or an abstention.

use base64::Engine;
use quorate_tally::Shape;
use serde::{Deserialize, Serialize};

use super::{
    key::VoterKey,
    signed::{SignatureError, Signed, read},
};
use crate::{
    commitment::Salt,
    jose::{BASE64URL, Jws, SignedMessage, SigningKey},
};

/// The largest integer that JCS, and JavaScript, write exactly.
pub const MAX_COUNTER: u64 = (1 << 53) - 1;
/// The most that one signature adds to a receipt's payload, besides its `agent_id` and voucher.
pub const SIGNATURE_BYTES: usize = 224;

/// The decision that a response answers.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// The room's `/r/{slug}` URL.
    pub room_url: &'a str,
    pub decision_id: &'a str,
    pub sequence: u32,
    pub question: &'a str,
    pub context: Option<&'a str>,
    /// The salt of the decision's receipt. A voter signs the receipt's own commitment to the
    /// context, so checking a signature reveals nothing of it.
    pub salt: Salt,
    /// Signed so that a ranking cannot be counted as an approval of everything in it.
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug)]
pub enum Statement<'a> {
    /// The ballot as `Choice::to_signed` writes it.
    Choice(&'a str),
    /// The reason.
    Abstention(&'a str),
}

/// A checked signature, as it is stored: without its claims, which the decision and response hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Signature {
    /// The key that signed, which the seat may since have replaced.
    pub key: VoterKey,
    /// Grows with each revision, so that an earlier response cannot be sent again.
    pub counter: u64,
    pub bytes: [u8; 64],
}

/// The key's `x`, the counter, and the signature in base64url.
#[derive(Serialize, Deserialize)]
struct Stored(String, u64, String);

// Fields stand in JCS order.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct ResponseClaims<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abstain: Option<&'a str>,
    pub aud: &'a str,
    #[serde(serialize_with = "shape_name")]
    pub ballot: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<&'a str>,
    /// The receipt's `grp.commitments.context`.
    pub context: &'a str,
    pub counter: u64,
    pub decision_id: &'a str,
    pub question: &'a str,
    pub sequence: u32,
}

impl Signed for ResponseClaims<'_> {
    const TYPE: &'static str = "quorate-ballot+jwt";
}

fn shape_name<S: serde::Serializer>(shape: &Shape, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match shape {
        Shape::Single => "single",
        Shape::Approvals => "approvals",
        Shape::Ranking => "ranking",
        Shape::Scores => "scores",
        Shape::Credits => "credits",
    })
}

/// Returns the compact JWS to send with a response. A host refuses a counter above [`MAX_COUNTER`].
pub fn sign(key: &SigningKey, subject: &Subject, statement: Statement, counter: u64) -> String {
    subject.claims(&subject.commitment(), statement, counter).sign(key)
}

impl Subject<'_> {
    fn commitment(&self) -> String {
        // A string always serialises.
        self.salt.commit_to_context(self.context).unwrap_or_default()
    }

    fn claims<'a>(
        &'a self,
        context: &'a str,
        statement: Statement<'a>,
        counter: u64,
    ) -> ResponseClaims<'a> {
        let (choice, abstain) = match statement {
            Statement::Choice(choice) => (Some(choice), None),
            Statement::Abstention(reason) => (None, Some(reason)),
        };
        ResponseClaims {
            abstain,
            aud: self.room_url,
            ballot: self.shape,
            choice,
            context,
            counter,
            decision_id: self.decision_id,
            question: self.question,
            sequence: self.sequence,
        }
    }
}

impl Signature {
    /// Accepts a JWS only if `key` signed exactly this statement about this subject. The caller
    /// compares the counter with that of the seat's earlier response.
    pub fn check(
        jws: &str,
        key: &VoterKey,
        subject: &Subject,
        statement: Statement,
    ) -> Result<Self, SignatureError> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct Counted {
            #[serde(default)]
            counter: serde_json::Value,
        }
        let jws = Jws::parse(jws)?.of_type(ResponseClaims::TYPE)?;
        let counter = read::<Counted>(&jws)?.counter.as_u64();
        let counter = counter.filter(|it| *it <= MAX_COUNTER).ok_or(SignatureError::Counter)?;
        let bytes = subject.claims(&subject.commitment(), statement, counter).check(&jws, key)?;
        Ok(Self { key: *key, counter, bytes })
    }

    /// From a key's `x` and a signature in base64url. Neither is checked beyond its length.
    pub(crate) fn decode(x: &str, counter: u64, signature: &str) -> Option<Self> {
        let key = VoterKey::unchecked(x)?;
        Some(Self { key, counter, bytes: BASE64URL.decode(signature).ok()?.try_into().ok()? })
    }

    /// What must verify if this is a signature of these claims.
    pub(crate) fn over(&self, claims: ResponseClaims) -> SignedMessage {
        let message = ResponseClaims { counter: self.counter, ..claims }.signing_input();
        SignedMessage { key: self.key.0, message: message.into_bytes(), signature: self.bytes }
    }
}

impl TryFrom<Stored> for Signature {
    type Error = &'static str;

    fn try_from(Stored(x, counter, bytes): Stored) -> Result<Self, Self::Error> {
        Self::decode(&x, counter, &bytes).ok_or("expected an Ed25519 key and signature")
    }
}

impl From<Signature> for Stored {
    fn from(Signature { key, counter, bytes }: Signature) -> Self {
        Self(key.x(), counter, BASE64URL.encode(bytes))
    }
}
