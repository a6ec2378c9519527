//! Which columns hold the ballot, and in what form.

use quorate_base::text::{fold, list_some, quote};
use quorate_tally::{Mechanism, Shape, Slate};

use super::{cells, table::Table};
use crate::file::{FileError, takes_amounts};

/// Headings, as [`key`] writes them, of columns that identify a voter.
const VOTER: &[&str] = &["voter", "voterid", "email", "emailaddress", "username"];
const WEIGHT: &[&str] = &["weight", "shares", "count"];
/// Headings of other columns that are no part of a ballot.
const NOTES: &[&str] = &[
    "",
    "ballotid",
    "comment",
    "comments",
    "completiontime",
    "date",
    "id",
    "lastmodifiedtime",
    "member",
    "name",
    "notes",
    "reason",
    "respondent",
    "respondentid",
    "responseid",
    "starttime",
    "time",
    "timestamp",
    "votername",
];
const MAX_COLUMNS: usize = 2 * Slate::MAX_OPTIONS;

pub(super) enum Layout {
    /// Each option heads a column of ranks, ticks or amounts.
    OptionPerColumn(Vec<(usize, String)>),
    /// These columns hold the first choice, the second, and so on.
    RankPerColumn(Vec<usize>),
    /// One column holds an option, or several with a separator between them.
    SingleCell { column: usize, separator: Option<char> },
}

impl Layout {
    pub fn reads(&self, wanted: usize) -> bool {
        match self {
            Self::OptionPerColumn(columns) => columns.iter().any(|(column, _)| *column == wanted),
            Self::RankPerColumn(columns) => columns.contains(&wanted),
            Self::SingleCell { column, .. } => *column == wanted,
        }
    }
}

pub(super) struct Columns {
    pub layout: Layout,
    pub voter: Option<usize>,
    pub weight: Option<usize>,
    /// The column that tells a ballot from an abstention.
    pub response: Option<usize>,
    /// Whether the file is the download of a receipt's ballots.
    pub is_download: bool,
    pub ignored: Vec<String>,
}

/// A heading without case, spaces or joining punctuation.
fn key(heading: &str) -> String {
    fold(heading).replace([' ', '_', '-'], "")
}

/// A form's grid heads its columns `Question [Row]`.
fn grid_parts(heading: &str) -> Option<(&str, &str)> {
    heading.strip_suffix(']')?.split_once('[')
}

impl Columns {
    /// `wanted` names the ballot's columns, where the user has.
    pub fn find(table: &Table, mechanism: Mechanism, wanted: &[String]) -> Result<Self, FileError> {
        let refusal = |problem| FileError::Sheet { row: table.headings.row, problem };
        if table.headings.width() > MAX_COLUMNS {
            return Err(refusal(format!("there are more than the limit of {MAX_COLUMNS} columns")));
        }
        let heading = |column: usize| table.headings.cell(column);
        let keys: Vec<String> = (0..table.headings.width()).map(|it| key(heading(it))).collect();
        if let Some(columns) =
            Self::of_download(table, &keys, mechanism).filter(|_| wanted.is_empty())
        {
            return Ok(columns);
        }

        let all = || (0..).zip(keys.iter().map(String::as_str));
        let is_other = |key: &str| [VOTER, WEIGHT, NOTES].iter().any(|keys| keys.contains(&key));
        let place = |name: &String| {
            let column = keys.iter().position(|known| *known == key(name));
            column.ok_or_else(|| refusal(format!("no column is headed {}", quote(name))))
        };
        let candidates: Vec<usize> = match wanted {
            [] => all().filter(|(_, key)| !is_other(key)).map(|(column, _)| column).collect(),
            _ => wanted.iter().map(place).collect::<Result<_, _>>()?,
        };
        let layout = layout(table, &candidates, mechanism).map_err(refusal)?;
        if takes_amounts(mechanism) && !matches!(layout, Layout::OptionPerColumn(_)) {
            return Err(FileError::NoAmounts(mechanism));
        }
        let first_of = |keys: &[&str]| {
            all().find(|(column, key)| keys.contains(key) && !layout.reads(*column)).map(|it| it.0)
        };
        let (voter, weight) = (first_of(VOTER), first_of(WEIGHT));
        let is_read = |column| layout.reads(column) || [voter, weight].contains(&Some(column));
        let ignored = all().filter(|(column, key)| !is_read(*column) && !key.is_empty());
        let ignored = ignored.map(|(column, _)| heading(column).to_owned()).collect();
        Ok(Self { layout, voter, weight, response: None, is_download: false, ignored })
    }

    /// A download's columns after `reason` are all the ballot's, whatever their headings.
    fn of_download(table: &Table, keys: &[String], mechanism: Mechanism) -> Option<Self> {
        let reason = keys.iter().position(|key| key == "reason")?;
        let (before, ballot) = (keys.get(..reason)?, keys.get(reason + 1..)?);
        let place = |wanted: &str| before.iter().position(|key| key == wanted);
        let (voter, response) = (place("voter")?, place("response").filter(|it| it + 1 == reason)?);
        let named = |column| (column, table.headings.verbatim(column).to_owned());
        let layout = match ballot {
            [only] if only == "choice" && !takes_amounts(mechanism) => {
                Layout::SingleCell { column: reason + 1, separator: None }
            }
            _ => Layout::OptionPerColumn((reason + 1..keys.len()).map(named).collect()),
        };
        let (voter, weight, response) = (Some(voter), place("weight"), Some(response));
        Some(Self { layout, voter, weight, response, is_download: true, ignored: Vec::new() })
    }
}

fn layout(table: &Table, candidates: &[usize], mechanism: Mechanism) -> Result<Layout, String> {
    let heading = |column: usize| table.headings.cell(column);
    let label = |column| grid_parts(heading(column)).map_or(heading(column), |(_, row)| row.trim());
    let those = |are: &dyn Fn(usize) -> bool| -> Vec<usize> {
        candidates.iter().copied().filter(|it| are(*it)).collect()
    };
    let unclear = || {
        let headings = (0..table.headings.width()).map(|column| quote(heading(column)));
        let headings = list_some(headings.take(12), table.headings.width());
        format!(
            "it is not clear which columns hold the ballot, among {headings}; name each with --column"
        )
    };
    let headless = || {
        "this looks like a ballot, so add a row of headings above it, like \"choice\" or \"Rank 1\", \"Rank 2\"".to_owned()
    };
    let marks = cells::MarkReader::new(mechanism.shape());
    let holds_marks = |column| {
        let lead = |cell| if marks.read(cell).is_some() { 1 } else { -1 };
        table.column(column).map(lead).sum::<i32>() >= 0
    };

    let grid = those(&|column| grid_parts(heading(column)).is_some());
    let question = |column: &usize| grid_parts(heading(*column)).map(|(question, _)| question);
    let is_grid = grid.len() > 1
        && grid.windows(2).any(|pair| pair.first().map(question) == pair.last().map(question));
    if is_grid && grid.iter().any(|column| Some(question(column)) != grid.first().map(question)) {
        return Err(unclear());
    }
    let mut ranks: Vec<(u16, usize)> =
        candidates.iter().filter_map(|it| Some((cells::rank(label(*it))?, *it))).collect();
    // Options may be called "Choice 1" and "Choice 2", and then have marks below them.
    if ranks.iter().any(|(_, column)| !holds_marks(*column)) {
        ranks.sort_unstable();
        return match ranks.is_sorted_by(|(a, _), (b, _)| a < b) {
            true => {
                Ok(Layout::RankPerColumn(ranks.into_iter().map(|(_, column)| column).collect()))
            }
            false => Err(unclear()),
        };
    }
    if is_grid {
        return Ok(Layout::OptionPerColumn(
            grid.into_iter().map(|it| (it, label(it).to_owned())).collect(),
        ));
    }

    let (choices, marked) =
        (those(&|column| cells::is_choice_heading(heading(column))), those(&holds_marks));
    let is_repeated = |column: usize| table.column(column).any(|cell| cell == heading(column));
    match (candidates, choices.as_slice()) {
        (&[column], _) if choices.is_empty() && is_repeated(column) => Err(headless()),
        (&[column], _) | (_, &[column]) if marked.len() < 3 || !marked.contains(&column) => {
            let is_used =
                |separator: &char| table.column(column).any(|cell| cell.contains(*separator));
            let separators =
                [';', '>', '|', ','].into_iter().filter(|_| mechanism.shape() != Shape::Single);
            Ok(Layout::SingleCell { column, separator: separators.into_iter().find(is_used) })
        }
        _ if marked.len() < 2 && candidates.iter().copied().any(is_repeated) => Err(headless()),
        _ if marked.len() < 2 => Err(unclear()),
        _ if marked.iter().all(|it| marks.read(heading(*it)).is_some())
            && ranks.is_empty()
            && marked.len() == table.headings.width() =>
        {
            Err(headless())
        }
        _ => {
            // Only columns of text beside the options are passed over, never one in their midst.
            let span = marked.first().copied()..=marked.last().copied();
            let options = those(&|column| span.contains(&Some(column)));
            Ok(Layout::OptionPerColumn(
                options.into_iter().map(|it| (it, heading(it).to_owned())).collect(),
            ))
        }
    }
}
