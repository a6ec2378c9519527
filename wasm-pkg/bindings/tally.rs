//! `tally`, and votes as `src/tally.js` packs them into typed arrays.
//!
//! A single choice is one word, its option's index. Any other vote is a word for its form, a word for
//! its length, and that many indices. The numbers of a map ballot are the next ones in a second array.

use quorate_tally::{Ballot, BallotBox, BallotError, Revote, Shape, TallySettings, Weight};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, result};

/// The forms are above any option's index.
const UNREADABLE: u16 = 0xff00;
const LIST: u16 = 0xff01;
const AMOUNTS: u16 = 0xff02;
const UNKNOWN_NAME: u16 = 0xff03;
const NESTED_LIST: u16 = 0xff04;

/// What the typed arrays cannot hold.
#[derive(Default, Deserialize)]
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
    exceptions: Option<String>,
) -> Result<String, JsError> {
    let settings: TallySettings = argument("", settings)?;
    let Exceptions { revotes, unknown_names } =
        exceptions.map_or(Ok(Exceptions::default()), |json| argument("votes", &json))?;
    let weight = |(position, weight): (usize, &f64)| {
        let refusal = |problem| JsError::new(&format!("votes[{position}].weight: {problem}"));
        Weight::try_from(*weight).map_err(refusal)
    };
    let weights = weights.iter().enumerate().map(weight).collect::<Result<Vec<_>, _>>()?;
    let mut ballots = settings.ballot_box(count)?;
    unpack(&settings, words, amounts, unknown_names, &mut ballots);
    result(&settings.tally(ballots, &weights, revotes)?)
}

/// Reads votes until the words run out.
fn unpack(
    settings: &TallySettings,
    mut words: &[u16],
    mut amounts: &[f64],
    unknown_names: Vec<String>,
    ballots: &mut BallotBox,
) -> Option<()> {
    let (mechanism, slate) = (settings.mechanism.ballots_as(), &settings.options);
    let mut unknown_names = unknown_names.into_iter();
    loop {
        let form = *words.split_off_first()?;
        if form < UNREADABLE {
            ballots.add(Ballot::check_one(form, mechanism, slate));
            continue;
        }
        let length = usize::from(*words.split_off_first()?);
        let options = words.split_off(..length)?;
        match form {
            LIST => ballots.add(Ballot::check_list(options, mechanism, slate)),
            AMOUNTS => {
                let pairs =
                    options.iter().copied().zip(amounts.split_off(..length)?.iter().copied());
                ballots.add(Ballot::check_amounts(pairs, mechanism, slate));
            }
            _ => ballots.add(Err(match form {
                UNKNOWN_NAME => BallotError::UnknownOption(unknown_names.next()?),
                NESTED_LIST if mechanism.shape() == Shape::Ranking => {
                    BallotError::EqualRanks(mechanism)
                }
                _ => BallotError::WrongShape(mechanism),
            })),
        }
    }
}
