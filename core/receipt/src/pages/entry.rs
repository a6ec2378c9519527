//! One line of a page: a voter with whatever is shown of their response, or an anonymous ballot.

use std::borrow::Cow;

use quorate_base::digest::Digest;
use quorate_tally::{Ballot, BallotError, Marks, Mechanism, Shape, Slate, Weight};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

/// Each field means what it does in a receipt's own lists.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry<'a> {
    /// Absent from an anonymous ballot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<Cow<'a, str>>,
    /// When the choice or the abstention was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cast_by: Option<Cow<'a, str>>,
    /// As [`write_marks`] writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counter: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mandate_ref: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<Cow<'a, str>>,
    /// Marks an abstention.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub responded: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voucher: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<Weight>,
}

impl Entry<'_> {
    pub fn into_owned(self) -> Entry<'static> {
        let owned = |text: Option<Cow<str>>| text.map(|it| Cow::Owned(it.into_owned()));
        Entry {
            agent_id: owned(self.agent_id),
            at: owned(self.at),
            cast_by: owned(self.cast_by),
            choice: self.choice,
            counter: self.counter,
            key: owned(self.key),
            mandate_ref: owned(self.mandate_ref),
            principal: owned(self.principal),
            reason: owned(self.reason),
            responded: self.responded,
            signature: owned(self.signature),
            tag: self.tag,
            voucher: owned(self.voucher),
            weight: self.weight,
        }
    }
}

/// An option's index, an array of them, or an array of `[index, amount]`.
pub(super) fn write_marks(marks: &Marks) -> serde_json::Result<Box<RawValue>> {
    match marks {
        Marks::One(option) => to_raw_value(option),
        Marks::List(options) => to_raw_value(options),
        Marks::Amounts(amounts) => {
            // As in JCS, neither the voter's order of keys nor the sign of a zero is published:
            // either could tell whose program wrote an anonymous ballot.
            let mut amounts: Vec<_> = amounts.iter().map(|&(ix, it)| (ix, it + 0.0)).collect();
            amounts.sort_unstable_by_key(|(option, _)| *option);
            to_raw_value(&amounts)
        }
    }
}

pub(crate) fn read_marks(json: &str, shape: Shape) -> Result<Marks, BallotError> {
    let marks = match shape {
        Shape::Single => quorate_base::from_json(json).map(Marks::One),
        Shape::Approvals | Shape::Ranking => quorate_base::from_json(json).map(Marks::List),
        Shape::Scores | Shape::Credits => quorate_base::from_json(json).map(Marks::Amounts),
    };
    marks.map_err(|_| BallotError::Unreadable("it is not of its mechanism's shape".into()))
}

pub(crate) fn read_ballot(
    json: &str,
    mechanism: Mechanism,
    slate: &Slate,
) -> Result<Ballot, BallotError> {
    Ballot::check(read_marks(json, mechanism.shape())?, mechanism, slate)
}
