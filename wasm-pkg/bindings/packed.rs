//! Votes as `src/tally.js` packs them into typed arrays.
//!
//! Each vote is a word for its form, a word for its length, and that many option indices. The
//! numbers of a map ballot are the next ones in a second array.

use quorate_tally::Marks;

const ONE: u16 = 1;
const LIST: u16 = 2;
const AMOUNTS: u16 = 3;

pub struct Votes<'a> {
    pub words: &'a [u16],
    pub amounts: &'a [f64],
}

impl Iterator for Votes<'_> {
    /// `None` for a choice that is no string, array or map.
    type Item = Option<Marks>;

    fn next(&mut self) -> Option<Self::Item> {
        let form = *self.words.split_off_first()?;
        let length = usize::from(*self.words.split_off_first()?);
        let options = self.words.split_off(..length)?;
        Some(match form {
            ONE => options.first().copied().map(Marks::One),
            LIST => Some(Marks::List(options.to_vec())),
            AMOUNTS => Some(Marks::amounts(options, self.amounts.split_off(..length)?)),
            _ => None,
        })
    }
}
