//! `tally`, and votes as `src/tally.js` packs them into typed arrays.
//!
//! Each vote is a word for its form, a word for its length, and that many option indices. The
//! numbers of a map ballot are the next ones in a second array.

use quorate_tally::{BallotError, Marks, Mechanism, Revote, Shape, TallySettings, Weight};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, result};

const ONE: u16 = 1;
const LIST: u16 = 2;
const AMOUNTS: u16 = 3;
const UNKNOWN_NAME: u16 = 4;
const NESTED_LIST: u16 = 5;

/// What the typed arrays cannot hold.
#[derive(Deserialize)]
struct Exceptions {
    revotes: Vec<Revote>,
    /// One for each vote of the form [`UNKNOWN_NAME`].
    unknown_names: Vec<String>,
}

/// `weights` is empty when no vote has one.
#[wasm_bindgen]
pub fn tally(
    settings: &str,
    words: &[u16],
    amounts: &[f64],
    weights: &[f64],
    exceptions: &str,
) -> Result<String, JsError> {
    let settings: TallySettings = argument("", settings)?;
    let Exceptions { revotes, unknown_names } = argument("votes", exceptions)?;
    let weight = |(position, weight): (usize, &f64)| {
        let refusal = |problem| JsError::new(&format!("votes[{position}].weight: {problem}"));
        Weight::try_from(*weight).map_err(refusal)
    };
    let weights = weights.iter().enumerate().map(weight).collect::<Result<Vec<_>, _>>()?;
    let mechanism = settings.mechanism.ballots_as();
    let votes = Votes { mechanism, words, amounts, unknown_names: unknown_names.into_iter() };
    result(&settings.tally(votes, &weights, revotes)?)
}

struct Votes<'a> {
    mechanism: Mechanism,
    words: &'a [u16],
    amounts: &'a [f64],
    unknown_names: std::vec::IntoIter<String>,
}

impl Iterator for Votes<'_> {
    type Item = Result<Marks, BallotError>;

    fn next(&mut self) -> Option<Self::Item> {
        let form = *self.words.split_off_first()?;
        let length = usize::from(*self.words.split_off_first()?);
        let options = self.words.split_off(..length)?;
        Some(match form {
            ONE => Ok(Marks::One(*options.first()?)),
            LIST => Ok(Marks::List(options.to_vec())),
            AMOUNTS => Ok(Marks::amounts(options, self.amounts.split_off(..length)?)),
            UNKNOWN_NAME => Err(BallotError::UnknownOption(self.unknown_names.next()?)),
            NESTED_LIST if self.mechanism.shape() == Shape::Ranking => {
                Err(BallotError::EqualRanks(self.mechanism))
            }
            _ => Err(BallotError::WrongShape(self.mechanism)),
        })
    }
}
