//! Seeded draws among tied options.

use quorate_base::digest::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    order::descending,
    slate::{OptionIx, Slate},
};

/// A tie that was settled by a draw from the seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TieBreak {
    /// The option drawn: a winner, the one that a runoff round eliminates, or the one that an STV
    /// stage excludes or takes the surplus of.
    pub picked: OptionIx,
    /// The runoff round or STV stage, from zero; null for a tie for a seat.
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

/// Draws lots among a slate's options. The same seed and tie always give the same draw.
#[derive(Clone, Copy)]
pub(crate) struct Lots<'a> {
    pub slate: &'a Slate,
    pub seed: &'a str,
}

impl<'a> Lots<'a> {
    pub fn for_winner(self, tied: &[OptionIx]) -> Option<TieBreak> {
        let options = self.slate.options();
        self.draw(tied, None, |ties| Context::Winner { options, ties })
    }

    pub fn in_round(
        self,
        tied: &[OptionIx],
        round: u16,
        remaining: impl Iterator<Item = OptionIx>,
    ) -> Option<TieBreak> {
        let remaining = remaining.map(|option| self.slate.text(option)).collect();
        self.draw(tied, Some(round), |tied| Context::Elimination { remaining, round, tied })
    }

    fn draw(
        self,
        tied: &[OptionIx],
        round: Option<u16>,
        context: impl FnOnce(Vec<&'a str>) -> Context<'a>,
    ) -> Option<TieBreak> {
        let text = |option: &OptionIx| self.slate.text(*option);
        let keys: Vec<u32> = tied.iter().map(|option| property_order(text(option))).collect();
        let order = descending(tied.len(), &|a, b| keys.get(b).cmp(&keys.get(a)));
        let tied: Vec<_> = order.into_iter().filter_map(|place| tied.get(place).copied()).collect();

        let mut hashed = self.seed.as_bytes().to_vec();
        serde_json::to_writer(&mut hashed, &context(tied.iter().map(text).collect())).ok()?;
        let first_four_bytes = Digest::of(hashed).leading_u64() >> 32;
        let picked = *tied.get(first_four_bytes.checked_rem(tied.len() as u64)? as usize)?;
        Some(TieBreak { picked, round, tied })
    }
}

/// The reference engine reads tied options off a JavaScript object, which lists names that are
/// array indices first, ascending, and then the rest in insertion order.
fn property_order(name: &str) -> u32 {
    let index = name.parse::<u32>().ok().filter(|index| index.to_string() == name);
    index.unwrap_or(u32::MAX)
}
