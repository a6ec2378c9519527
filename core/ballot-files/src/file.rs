//! A file's ballots, whatever its format.

use quorate_tally::{
    BallotError, Marks, Mechanism, OptionIx, RulesError, Shape, Slate, SlateError, TallyError,
    Weight,
};

/// The largest file that is read.
pub const MAX_BYTES: usize = 32 << 20;
/// The most rows of ballots that a file may have.
pub const MAX_ROWS: usize = 1_000_000;

pub(crate) struct BallotFile {
    pub slate: Slate,
    pub seats: Option<u16>,
    pub rows: Vec<Row>,
    /// Whether a row's weight is a number of like ballots, not one voter's shares.
    pub weights_are_ballots: bool,
    pub ignored_columns: Vec<String>,
    pub abstentions: u32,
}

pub(crate) struct Row {
    /// From one, as an editor or a spreadsheet shows it.
    pub number: usize,
    pub voter: Option<String>,
    pub weight: Weight,
    pub marks: Result<Marks, BallotError>,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("the file is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the file has more than the limit of {MAX_ROWS} rows")]
    TooManyRows,
    #[error("the file stands for more than the limit of {} ballots", u32::MAX)]
    TooManyBallots,
    #[error("the file is not text; save a spreadsheet as CSV")]
    NotText,
    #[error("the file has no ballots")]
    NoBallots,
    #[error("line {line}: {problem}")]
    Blt { line: usize, problem: String },
    #[error("a BLT file names its own options, so --option and --column do not apply")]
    BltHasItsOwnOptions,
    #[error("the file holds rankings or lists, but {0} needs a number for each option")]
    NoAmounts(Mechanism),
    #[error("row {row}: {problem}")]
    Sheet { row: usize, problem: String },
    #[error("a motion needs its two options in order, like --option For --option Against")]
    MotionNeedsOptions,
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error(transparent)]
    Slate(#[from] SlateError),
    #[error(transparent)]
    Rules(#[from] RulesError),
    #[error(transparent)]
    Tally(#[from] TallyError),
}

/// A list of options, best first, as a ballot. A single choice is its first preference.
pub(crate) fn listed(options: Vec<OptionIx>, mechanism: Mechanism) -> Result<Marks, BallotError> {
    match mechanism.shape() {
        Shape::Single => options.first().copied().map(Marks::One).ok_or(BallotError::Blank),
        _ => Ok(Marks::List(options)),
    }
}

pub(crate) fn takes_amounts(mechanism: Mechanism) -> bool {
    matches!(mechanism.shape(), Shape::Scores | Shape::Credits)
}
