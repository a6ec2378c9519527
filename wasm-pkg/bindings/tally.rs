//! `tally`, and votes as `src/tally.js` packs them into typed arrays.
//!
//! Each vote is a word for its form, a word for its length, and that many option indices. The
//! numbers of a map ballot are the next ones in a second array.

use quorate_tally::{Ballot, BallotError, Mechanism, Revote, Shape, Slate, TallySettings, Weight};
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

/// There are `count` votes. `weights` is empty when no vote has one.
#[wasm_bindgen]
pub fn tally(
    settings: &str,
    count: usize,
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
    let (slate, unknown_names) = (&settings.options, unknown_names.into_iter());
    let votes = Votes { mechanism, slate, left: count, words, amounts, unknown_names };
    result(&settings.tally(votes, &weights, revotes)?)
}

struct Votes<'a> {
    mechanism: Mechanism,
    slate: &'a Slate,
    left: usize,
    words: &'a [u16],
    amounts: &'a [f64],
    unknown_names: std::vec::IntoIter<String>,
}

impl Iterator for Votes<'_> {
    type Item = Result<Ballot, BallotError>;

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let form = *self.words.split_off_first()?;
        let length = usize::from(*self.words.split_off_first()?);
        let options = self.words.split_off(..length)?;
        Some(match form {
            ONE => Ballot::check_one(*options.first()?, self.mechanism, self.slate),
            LIST => Ballot::check_list(options, self.mechanism, self.slate),
            AMOUNTS => {
                let amounts = self.amounts.split_off(..length)?.iter().copied();
                Ballot::check_amounts(
                    options.iter().copied().zip(amounts),
                    self.mechanism,
                    self.slate,
                )
            }
            UNKNOWN_NAME => Err(BallotError::UnknownOption(self.unknown_names.next()?)),
            NESTED_LIST if self.mechanism.shape() == Shape::Ranking => {
                Err(BallotError::EqualRanks(self.mechanism))
            }
            _ => Err(BallotError::WrongShape(self.mechanism)),
        })
    }
}
