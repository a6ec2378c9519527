//! Reading a receipt's payload, whichever host wrote it.

use quorate_base::text::clip;
use quorate_tally::{Parameters, Tallies};
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    Claims, DecisionKind, Grp, SignedMechanism, SignedOutcome, Status,
    jose::{JwsError, KeyError},
};

#[derive(Debug, thiserror::Error)]
pub enum ReceiptError {
    #[error(transparent)]
    Jws(#[from] JwsError),
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error("its payload is not a GRP receipt: {0}")]
    Payload(String),
    #[error("its issuer {issuer} signs for a room on another host, {room}")]
    ForeignRoom { issuer: String, room: String },
}

pub(super) struct Payload<'a> {
    pub claims: Claims<'a>,
    /// Why only the essential claims could be read, if so.
    pub unread: Option<String>,
    /// The mark of Quorate's own form, even where the rest cannot be read.
    pub has_electorate: bool,
}

impl<'a> Payload<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, ReceiptError> {
        let explain = |error: &dyn std::fmt::Display| clip(&error.to_string(), 200).into_owned();
        let json = str::from_utf8(bytes).map_err(|error| ReceiptError::Payload(explain(&error)))?;
        match serde_json::from_str::<Claims>(json) {
            Ok(claims) => {
                Ok(Self { has_electorate: claims.grp.electorate.is_some(), claims, unread: None })
            }
            Err(unread) => match serde_json::from_str::<Essentials>(json) {
                Ok(essentials) => Ok(Self {
                    has_electorate: essentials.grp.electorate.is_some(),
                    claims: essentials.into(),
                    unread: Some(explain(&unread)),
                }),
                Err(error) => Err(ReceiptError::Payload(explain(&error))),
            },
        }
    }
}

/// What a chain and a report need. GRP leaves the form of ballots, abstentions and traces open, so
/// a receipt that spells those differently is still a receipt.
#[derive(Deserialize)]
struct Essentials {
    iss: String,
    iat: i64,
    grp: EssentialGrp,
}

#[derive(Deserialize)]
struct EssentialGrp {
    closing_statement: Option<String>,
    decision_id: String,
    decision_kind: DecisionKind,
    electorate: Option<IgnoredAny>,
    mechanism: EssentialMechanism,
    outcome: EssentialOutcome,
    prev_hash: Option<String>,
    room_id: String,
    sequence: u32,
}

#[derive(Deserialize)]
struct EssentialMechanism {
    kind: String,
    #[serde(default)]
    parameters: EssentialParameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EssentialParameters {
    agreement: Option<bool>,
    options: Vec<String>,
    question: String,
}

#[derive(Deserialize)]
struct EssentialOutcome {
    status: Status,
    #[serde(default)]
    tallies: Tallies,
    winning_option: Option<String>,
}

impl From<Essentials> for Claims<'_> {
    fn from(Essentials { iss, iat, grp }: Essentials) -> Self {
        let EssentialParameters { agreement, options, question } = grp.mechanism.parameters;
        let EssentialOutcome { status, tallies, winning_option } = grp.outcome;
        let parameters = Parameters { agreement, options, question, ..Parameters::default() };
        let mechanism = SignedMechanism { kind: grp.mechanism.kind, parameters };
        let outcome =
            SignedOutcome { tallies, winning_option, ..SignedOutcome::uncounted(status, 0) };
        let grp = Grp {
            closing_statement: Some(grp.closing_statement),
            decision_id: grp.decision_id,
            prev_hash: grp.prev_hash,
            room_id: grp.room_id,
            sequence: grp.sequence,
            ..Grp::bare(grp.decision_kind, mechanism, outcome)
        };
        Self { aud: String::new(), grp, iat, iss, jti: String::new() }
    }
}
