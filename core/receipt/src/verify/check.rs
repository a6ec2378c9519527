//! What one check finds, and the words in which it says so.

use serde::Serialize;

/// The result of one check, in order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    /// The check could not be made, which says nothing for or against the record.
    Unavailable,
    Failed,
}

pub(super) const HIDDEN: &str =
    "the room hides its ballots, so the tallies rest on the host's word";

/// Why a check did not verify.
#[derive(Clone)]
pub(super) enum Doubt {
    Unavailable(String),
    Failed(String),
}

/// What a check established, in words, or why it did not.
pub(super) type Check = Result<String, Doubt>;

pub(super) fn verdict(check: Check) -> (Verdict, String) {
    match check {
        Ok(reason) => (Verdict::Verified, reason),
        Err(Doubt::Unavailable(reason)) => (Verdict::Unavailable, reason),
        Err(Doubt::Failed(reason)) => (Verdict::Failed, reason),
    }
}

pub(super) fn failed<T>(reason: impl Into<String>) -> Result<T, Doubt> {
    Err(Doubt::Failed(reason.into()))
}

pub(super) fn unavailable<T>(reason: impl Into<String>) -> Result<T, Doubt> {
    Err(Doubt::Unavailable(reason.into()))
}

/// A value as it appears inside a reason: its JSON, cut short.
pub(super) fn show(value: &impl Serialize) -> String {
    quorate_base::text::clip(&serde_json::to_string(value).unwrap_or_default(), 120).into_owned()
}

/// `1 ballot`, `2 ballots`.
pub(super) fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
