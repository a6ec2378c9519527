//! Reading a receipt's payload, whichever host wrote it.

use quorate_base::text::{clip, quote};
use quorate_tally::{Ballot, BallotError, Mechanism, Parameters, Slate, Tallies};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    claims::{Claims, DecisionKind, Grp, SignedMechanism},
    form::{FORM, Feature},
    jose::{JwsError, KeyError},
    outcome::{SignedOutcome, Status},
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
    #[error("{0}")]
    LaterForm(String),
}

/// Whose conventions a receipt follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Another host's, where only what GRP specifies can be assumed.
    Foreign,
    /// Quorate's first, which has `grp.electorate` and no `grp.form`.
    First,
    Second,
}

impl Form {
    /// Quorate signs every input of a count, and numbers its decisions without gaps.
    pub fn is_quorate(self) -> bool {
        self != Self::Foreign
    }

    fn of(number: Option<u32>, has_electorate: bool) -> Self {
        match number {
            Some(FORM) => Self::Second,
            _ if has_electorate => Self::First,
            _ => Self::Foreign,
        }
    }
}

/// Reads the `choice` of a vote, which names options by text in a receipt and by index in a page.
pub(super) type ReadBallot = fn(&str, Mechanism, &Slate) -> Result<Ballot, BallotError>;

pub(super) struct Payload<'a> {
    pub claims: Claims<'a>,
    /// Why only the essential claims could be read, if so.
    pub unread: Option<String>,
    pub form: Form,
}

impl<'a> Payload<'a> {
    /// Refuses a later form, whose claims could be misunderstood even where they can be parsed.
    pub fn read(bytes: &'a [u8]) -> Result<Self, ReceiptError> {
        let json = str::from_utf8(bytes).map_err(not_a_receipt)?;
        let unread = match quorate_base::from_json::<Claims>(json) {
            Ok(mut claims) => {
                is_understood(claims.grp.form, &claims.grp.requires)?;
                let form = Form::of(claims.grp.form, claims.grp.electorate.is_some());
                if form != Form::Second {
                    forget_additions(&mut claims.grp);
                }
                return Ok(Self { claims, unread: None, form });
            }
            Err(unread) => explain(unread),
        };
        let Label { grp, .. } = quorate_base::from_json(json).map_err(not_a_receipt)?;
        // Another host may use either name for something else.
        let number = grp.form.and_then(|it| it.get().parse().ok());
        let requires = grp.requires.and_then(|it| quorate_base::from_json(it.get()).ok());
        is_understood(number, &requires.unwrap_or(Vec::new()))?;
        let essentials: Essentials = quorate_base::from_json(json).map_err(not_a_receipt)?;
        let form = Form::of(number, grp.electorate.is_some());
        Ok(Self { claims: essentials.into(), unread: Some(unread), form })
    }
}

/// Outside Quorate's second form these names mean nothing, or something else.
fn forget_additions(grp: &mut Grp) {
    (grp.ballots, grp.mechanism.parameters.rules, grp.signed_only) = (None, None, false);
    (grp.outcome.winners, grp.outcome.carried) = (None, None);
    grp.signatures.clear();
    grp.pages = None;
}

/// The issuer that a payload of any form names.
pub(super) fn issuer(bytes: &[u8]) -> Option<String> {
    Some(quorate_base::from_json::<Label>(str::from_utf8(bytes).ok()?).ok()?.iss)
}

fn is_understood(form: Option<u32>, requires: &[String]) -> Result<(), ReceiptError> {
    let unknown = requires.iter().find(|name| Feature::named(name).is_none());
    let what = match (form, unknown) {
        (Some(later), _) if later > FORM => format!("has form {later}"),
        (Some(FORM), Some(feature)) => format!("requires {}", quote(feature)),
        _ => return Ok(()),
    };
    Err(ReceiptError::LaterForm(format!(
        "it {what}, which this verifier does not know; check it with a newer one"
    )))
}

fn explain(error: impl std::fmt::Display) -> String {
    clip(&error.to_string(), 200).into_owned()
}

fn not_a_receipt(error: impl std::fmt::Display) -> ReceiptError {
    ReceiptError::Payload(explain(error))
}

/// What says who issued a receipt, and how to read the rest.
#[derive(Deserialize)]
struct Label<'a> {
    iss: String,
    #[serde(borrow)]
    grp: FormLabel<'a>,
}

#[derive(Deserialize)]
struct FormLabel<'a> {
    electorate: Option<IgnoredAny>,
    #[serde(borrow)]
    form: Option<&'a RawValue>,
    #[serde(borrow)]
    requires: Option<&'a RawValue>,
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
