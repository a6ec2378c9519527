//! Counts the ballots in a file: BLT as election software writes it, or CSV from a spreadsheet, a
//! form or a receipt's download.
//!
//! [`count`] accounts for every row. A ballot that does not count is listed with its row and the
//! reason, and a file that could be read in more than one way is refused.

mod blt;
mod file;
mod sheet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use foldhash::HashMap;
use quorate_tally::{Ballot, Motion, Revote, RuleSet, System, TallyResult, TallySettings, Weight};
use serde::{Deserialize, Serialize};

use file::BallotFile;
pub use file::{FileError, MAX_BYTES, MAX_ROWS};

/// How much of a file that is not UTF-8 is read to guess its encoding.
const ENCODING_SAMPLE_BYTES: usize = 32 << 10;

/// How to read and count a file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub mechanism: System,
    /// By default a BLT file's own number, or one.
    #[serde(default, deserialize_with = "RuleSet::number_of_options")]
    pub seats: Option<u16>,
    pub motion: Option<Motion>,
    /// For CSV: the slate. By default it is whatever the file names.
    #[serde(default)]
    pub options: Vec<String>,
    /// For CSV: the headings of the columns that hold the ballot.
    #[serde(default)]
    pub columns: Vec<String>,
    /// Decides ties.
    #[serde(default)]
    pub seed: String,
}

#[derive(Debug, Serialize)]
pub struct FileCount {
    pub result: TallyResult,
    pub options: Vec<String>,
    /// The rules of the count, in a sentence.
    pub rules: String,
    /// Where each of the result's `invalid_ballots` stands in the file.
    pub invalid_rows: Vec<InvalidRow>,
    /// The headings of the CSV columns that were not read.
    pub ignored_columns: Vec<String>,
    pub abstentions: u32,
}

#[derive(Debug, Serialize)]
pub struct InvalidRow {
    /// The line of a BLT file or the row of a spreadsheet, from one.
    pub row: usize,
    /// A line of a BLT file stands for any number of like ballots.
    pub ballots: u32,
}

pub fn count(bytes: &[u8], request: &Request) -> Result<FileCount, FileError> {
    let file = read(bytes, request)?;
    let BallotFile { slate, seats, rows, weights_are_ballots, ignored_columns, abstentions } = file;
    let (mechanism, motion, seats) = (request.mechanism, request.motion, request.seats.or(seats));
    let written = RuleSet { mechanism: Some(mechanism), motion, seats, ..RuleSet::default() };
    let rules = written.check(mechanism.ballots_as(), Some(slate.len()), None)?;

    let mut latest = HashMap::default();
    let voters = rows.iter().enumerate().filter_map(|(at, row)| Some((at, row.voter.as_ref()?)));
    let revotes: Vec<Revote> = voters
        .filter_map(|(at, voter)| {
            Some(Revote { previous: latest.insert(voter, at)?, voter_id: voter.clone() })
        })
        .collect();
    let weights: Vec<Weight> = rows.iter().map(|row| row.weight).collect();
    let numbers: Vec<usize> = rows.iter().map(|row| row.number).collect();
    let ballots_at = |position: usize| {
        weights.get(position).filter(|_| weights_are_ballots).map_or(1, |it| it.get())
    };
    let all_ballots = (0..rows.len()).map(ballots_at).try_fold(abstentions, u32::checked_add);
    let all_ballots = all_ballots.ok_or(FileError::TooManyBallots)? - revotes.len() as u32;

    let settings = TallySettings {
        mechanism,
        options: slate,
        eligible_voters: (rows.len() - revotes.len()) as u32 + abstentions,
        participating_voters: None,
        quorum: 0.0,
        deterministic_seed: request.seed.clone(),
        seats,
        max_choices: None,
        motion,
        eligible_weight: None,
        participating_weight: None,
    };
    let check = |marks| Ballot::check(marks, mechanism.ballots_as(), &settings.options);
    let mut ballots = settings.ballot_box(rows.len())?;
    rows.into_iter().for_each(|row| ballots.add(row.marks.and_then(check)));
    let mut result = settings.tally(ballots, &weights, revotes)?;
    let locate = |position| InvalidRow {
        row: numbers.get(position).copied().unwrap_or(0),
        ballots: ballots_at(position),
    };
    let invalid_rows: Vec<_> =
        result.invalid_ballots.iter().map(|it| locate(it.position)).collect();
    if weights_are_ballots {
        result.eligible_voters = all_ballots;
        result.cast_votes = all_ballots - invalid_rows.iter().map(|row| row.ballots).sum::<u32>();
    }
    let options = settings.options.options().to_vec();
    Ok(FileCount {
        result,
        options,
        rules: rules.to_string(),
        invalid_rows,
        ignored_columns,
        abstentions,
    })
}

/// The encoding in which a text file was most likely saved.
pub fn encoding_of(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    if let Some((declared, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return declared;
    }
    if str::from_utf8(bytes).is_ok() {
        return encoding_rs::UTF_8;
    }
    // The detector is slow, and learns only from lines that are not ASCII.
    let telling = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.is_ascii());
    let sample: Vec<u8> = telling.flatten().copied().take(ENCODING_SAMPLE_BYTES).collect();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, sample.len() < ENCODING_SAMPLE_BYTES);
    detector.guess(None, Utf8Detection::Allow)
}

fn read(bytes: &[u8], request: &Request) -> Result<BallotFile, FileError> {
    if bytes.len() > MAX_BYTES {
        return Err(FileError::TooLarge);
    }
    let (text, ..) = encoding_of(bytes).decode(bytes);
    if text.contains('\0') {
        return Err(FileError::NotText);
    }
    let text = unfenced(with_line_feeds(&text));
    let (has_columns, has_options) = (!request.columns.is_empty(), !request.options.is_empty());
    let file = match blt::is_blt(&text) {
        true if has_columns || has_options => return Err(FileError::BltHasItsOwnOptions),
        true => blt::read(&text, request.mechanism.ballots_as())?,
        false if request.motion.is_some() && !has_options => {
            return Err(FileError::MotionNeedsOptions);
        }
        false => {
            sheet::read(&text, request.mechanism.ballots_as(), &request.options, &request.columns)?
        }
    };
    match file.rows.is_empty() {
        true => Err(FileError::NoBallots),
        false => Ok(file),
    }
}

/// Lines may end in CR LF or in CR alone.
fn with_line_feeds(text: &str) -> String {
    let mut lines = text.split('\r');
    let mut fed = String::with_capacity(text.len());
    fed.extend(lines.next());
    for line in lines {
        fed.extend([if line.starts_with('\n') { "" } else { "\n" }, line]);
    }
    fed
}

/// Agents hand files over in a Markdown code fence. Every line keeps its number.
fn unfenced(text: String) -> String {
    let Some((opening, rest)) = text.trim().split_once('\n') else { return text };
    let inside = |fence| rest.strip_suffix(fence).filter(|_| opening.starts_with(fence));
    let Some(inside) = inside("```").or_else(|| inside("~~~")) else { return text };
    let lines_before = text.lines().take_while(|line| line.trim().is_empty()).count() + 1;
    "\n".repeat(lines_before) + inside.trim_end_matches(['`', '~'])
}
