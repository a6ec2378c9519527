//! How a receipt says which form it has, so that the form can grow without honest receipts failing.
//!
//! There are three ways to add to a receipt, from the mildest:
//!
//! 1. A field that changes no count is simply added. Verifiers ignore fields that they do not know.
//! 2. Anything that changes a count, or the meaning of a field, is a [`Feature`], which each
//!    receipt that uses it names in `grp.requires`. A verifier that lacks it answers `unavailable`.
//! 3. A change to every receipt raises [`FORM`]. Only `iss` and `grp.form` must stay as they are.
//!
//! Version 0.1.0 of the verifier knows neither field, and fails what it cannot recount in any
//! receipt that has `grp.electorate`. So a receipt that requires a feature lists its voters in
//! `grp.roll` instead, and signs a mechanism or a parameter that is not among GRP's presets. One
//! with pages lists nobody, and looks to that verifier like a receipt whose ballots are hidden.

/// The form that this crate signs. Receipts without `grp.form` are of the first form, or another
/// host's.
pub const FORM: u32 = 2;

/// Something that a verifier must understand in order to check a receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Totals that are mathematically equal were counted as a tie, where GRP's reference engine
    /// would have let rounding separate them.
    ExactTies,
    /// The decision was counted under a group's own rules, over a roll with weights.
    Rules,
    /// The voters and their responses are in [pages](crate::pages), whose root is `grp.pages`.
    Pages,
}

impl Feature {
    const ALL: [Self; 3] = [Self::ExactTies, Self::Rules, Self::Pages];

    pub fn name(self) -> &'static str {
        match self {
            Self::ExactTies => "exact_ties",
            Self::Rules => "rules",
            Self::Pages => "pages",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|feature| feature.name() == name)
    }
}

/// The mechanism `kind` of a receipt that requires [`Feature::Rules`], whose `rules` parameter names
/// the real one. Under one of GRP's names, other verifiers would count it by GRP's presets.
pub(crate) const RULED_KIND: &str = "vendor:quorate:rules";

/// The `tie_break` parameter of a receipt that requires [`Feature::ExactTies`].
pub(crate) const EXACT_TIE_BREAK: &str = "exact_then_random_seeded";
