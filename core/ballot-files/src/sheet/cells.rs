//! What people and forms write in a heading or a cell.

use std::cell::RefCell;

use foldhash::HashMap;
use quorate_base::text::fold;
use quorate_tally::{Shape, Weight};

const ORDINALS: &[&str] = &[
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
];
const RANK_WORDS: &[&str] = &["choice", "preference", "pref", "rank", "place"];
const CHOICE_HEADINGS: &[&str] = &["choice", "choices", "vote", "ballot", "ranking", "approvals"];
const TICKS: &[&str] = &["x", "✓", "✔"];
const APPROVALS: &[&str] = &["y", "yes", "true", "approve"];
const REFUSALS: &[&str] = &["n", "no", "false"];

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

pub(super) fn is_choice_heading(heading: &str) -> bool {
    is_among(heading.trim().trim_matches('"'), CHOICE_HEADINGS)
}

/// The rank in `Rank 2`, `choice_2`, `2nd` or `Second preference`, but not in a bare `2`.
pub(super) fn rank(text: &str) -> Option<u16> {
    if text.len() > 40 {
        return None;
    }
    let mut rest = text.to_ascii_lowercase();
    for word in RANK_WORDS {
        rest = rest.replace(word, "");
    }
    let rest = rest.trim_matches([' ', '_', '-', '#', '.', ':']);
    let digits =
        ["st", "nd", "rd", "th"].iter().find_map(|end| rest.strip_suffix(end)).unwrap_or(rest);
    let spelled = (1..).zip(ORDINALS).find(|(_, ordinal)| **ordinal == rest).map(|(rank, _)| rank);
    spelled.or(digits.parse().ok().filter(|_| digits.len() < text.len()))
}

/// Reads the cells in options' columns. It remembers them, since most repeat and words are slow to read.
pub(super) struct MarkReader {
    shape: Shape,
    known: RefCell<HashMap<String, Option<f64>>>,
}

impl MarkReader {
    /// More spellings than any column of marks has, so that a column of free text is not kept.
    const MOST_KNOWN: usize = 10_000;

    pub fn new(shape: Shape) -> Self {
        Self { shape, known: RefCell::default() }
    }

    /// The cell's rank, its amount, one for a tick, and zero for no mark.
    pub fn read(&self, cell: &str) -> Option<f64> {
        let mut known = self.known.borrow_mut();
        known.get(cell).copied().unwrap_or_else(|| {
            let mark = mark(cell, self.shape);
            if known.len() < Self::MOST_KNOWN {
                known.insert(cell.to_owned(), mark);
            }
            mark
        })
    }
}

fn mark(cell: &str, shape: Shape) -> Option<f64> {
    if matches!(cell, "" | "-") {
        return Some(0.0);
    }
    let number = number(cell);
    match shape {
        Shape::Scores | Shape::Credits => number,
        Shape::Approvals if is_among(cell, REFUSALS) => Some(0.0),
        Shape::Approvals if is_among(cell, APPROVALS) || is_among(cell, TICKS) => Some(1.0),
        Shape::Approvals => number.filter(|number| [0.0, 1.0].contains(number)),
        Shape::Single | Shape::Ranking => {
            let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
            whole
                .or_else(|| is_among(cell, TICKS).then_some(1.0))
                .or_else(|| rank(cell).map(f64::from))
        }
    }
}

pub(super) fn wanted(shape: Shape) -> &'static str {
    match shape {
        Shape::Scores | Shape::Credits => "a number",
        Shape::Approvals => "an approval, like 1, x or yes",
        Shape::Single | Shape::Ranking => "a rank, like 1 or 2nd",
    }
}

/// `1.200` and `1,200` are not read: each is a fraction in some countries and 1200 in others.
pub(super) fn weight(cell: &str) -> Option<Weight> {
    let is_unclear = |(_, last): (&str, &str)| last.len() == 3 && last.parse::<u16>().is_ok();
    if cell.rsplit_once(['.', ',']).is_some_and(is_unclear) {
        return None;
    }
    Weight::try_from(number(&fold(cell).replace(' ', ""))?).ok()
}

/// With a decimal point or comma, in ordinary or full-width digits.
fn number(cell: &str) -> Option<f64> {
    let number = cell.parse().or_else(|_| fold(cell).replace(',', ".").parse());
    number.ok().filter(|number: &f64| number.is_finite())
}
