//! Seeded draws among tied options.

use quorate_base::digest::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Election, OptionIx};

/// A tie that was settled by a draw from the seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TieBreak {
    /// The option drawn: the winner or, in a runoff round, the one eliminated.
    pub picked: OptionIx,
    /// The runoff round, from zero; null for a tie at the top.
    pub round: Option<u16>,
    /// The tied options, in the order in which the draw numbers them.
    pub tied: Vec<OptionIx>,
}

/// What a draw hashes after the seed. With only strings and small integers, and its fields in
/// this order, plain JSON is its JCS form.
#[derive(Serialize)]
#[serde(untagged)]
enum Context<'a> {
    Winner { options: &'a [String], ties: Vec<&'a str> },
    Elimination { remaining: Vec<&'a str>, round: u16, tied: Vec<&'a str> },
}

impl TieBreak {
    pub(super) fn for_winner(election: &Election, tied: &[OptionIx]) -> Option<Self> {
        let options = election.slate.options();
        Self::draw(election, tied, None, |ties| Context::Winner { options, ties })
    }

    pub(super) fn for_elimination(
        election: &Election,
        tied: &[OptionIx],
        round: u16,
        remaining: impl Iterator<Item = OptionIx>,
    ) -> Option<Self> {
        let remaining = remaining.map(|option| election.slate.text(option)).collect();
        Self::draw(election, tied, Some(round), |tied| Context::Elimination {
            remaining,
            round,
            tied,
        })
    }

    fn draw<'a>(
        election: &Election<'a>,
        tied: &[OptionIx],
        round: Option<u16>,
        context: impl FnOnce(Vec<&'a str>) -> Context<'a>,
    ) -> Option<Self> {
        let text = |option: &OptionIx| election.slate.text(*option);
        let tied = in_property_order(tied, text);

        let mut hashed = election.seed.as_bytes().to_vec();
        serde_json::to_writer(&mut hashed, &context(tied.iter().map(text).collect())).ok()?;
        let first_four_bytes = Digest::of(hashed).leading_u64() >> 32;
        let picked = *tied.get(first_four_bytes.checked_rem(tied.len() as u64)? as usize)?;
        Some(Self { picked, round, tied })
    }
}

/// By insertion, because the library's sort would add kilobytes to the browser's module.
fn in_property_order<'a>(
    options: &[OptionIx],
    text: impl Fn(&OptionIx) -> &'a str,
) -> Vec<OptionIx> {
    let mut ordered: Vec<(u32, OptionIx)> = Vec::with_capacity(options.len());
    for option in options {
        let order = property_order(text(option));
        ordered.insert(ordered.partition_point(|(other, _)| *other <= order), (order, *option));
    }
    ordered.into_iter().map(|(_, option)| option).collect()
}

/// The reference engine reads tied options off a JavaScript object, which lists names that are
/// array indices first, ascending, and then the rest in insertion order.
fn property_order(name: &str) -> u32 {
    let index = name.parse::<u32>().ok().filter(|index| index.to_string() == name);
    index.unwrap_or(u32::MAX)
}
