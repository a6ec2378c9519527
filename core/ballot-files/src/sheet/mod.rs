//! Ballots in CSV: a row of headings, and then a row for each voter.

mod cells;
mod layout;
mod options;
mod table;

use quorate_base::text::quote;
use quorate_tally::{BallotError, Marks, Mechanism, OptionIx, Shape, Weight};

use crate::file::{BallotFile, FileError, Row, listed};
use cells::MarkReader;
use layout::{Columns, Layout};
use options::Options;
use table::{Record, Table};

pub(crate) fn read(
    text: &str,
    mechanism: Mechanism,
    slate: &[String],
    wanted: &[String],
) -> Result<BallotFile, FileError> {
    let table = Table::read(text)?;
    let columns = Columns::find(&table, mechanism, wanted)?;
    let mut options = Options::new(slate, columns.is_download)?;
    let mut by_column = Vec::new();
    if let Layout::OptionPerColumn(headings) = &columns.layout {
        for (column, name) in headings {
            let refusal = |problem| FileError::Sheet { row: table.headings.row, problem };
            let option = options.find(name).map_err(|error| refusal(error.to_string()))?;
            if by_column.iter().any(|(_, earlier)| *earlier == option) {
                return Err(refusal(format!("{} heads two columns", quote(name))));
            }
            by_column.push((*column, option));
        }
    }

    let reader = MarkReader::new(mechanism.shape());
    let (mut rows, mut abstentions) = (Vec::new(), 0);
    for record in &table.records {
        let cell = |column: Option<usize>| column.map(|column| record.cell(column));
        if cell(columns.response) == Some("abstention") {
            abstentions += 1;
            continue;
        }
        let marks =
            check_is_ballot(record, &table, &columns).and_then(|()| match &columns.layout {
                Layout::OptionPerColumn(_) => marked(record, &by_column, &reader, mechanism),
                Layout::RankPerColumn(ranks) => {
                    let names = ranks.iter().map(|column| record.cell(*column));
                    listed(options.find_all(names)?, mechanism)
                }
                Layout::SingleCell { column, separator: Some(separator) } => {
                    listed(options.find_all(record.cell(*column).split(*separator))?, mechanism)
                }
                Layout::SingleCell { column, separator: None } => {
                    listed(options.find_all([record.verbatim(*column)].into_iter())?, mechanism)
                }
            });
        // Microsoft Forms gives every anonymous respondent the same address.
        let voter = cell(columns.voter).filter(|voter| !matches!(*voter, "" | "anonymous"));
        let weight = match cell(columns.weight) {
            Some(weight) if marks.as_ref().is_ok_and(is_marked) => weight_of(weight, record.row)?,
            _ => Weight::ONE,
        };
        rows.push(Row { number: record.row, voter: voter.map(str::to_owned), weight, marks });
    }
    let ignored_columns = columns.ignored;
    Ok(BallotFile {
        slate: options.into_slate()?,
        seats: None,
        rows,
        weights_are_ballots: false,
        ignored_columns,
        abstentions,
    })
}

fn is_marked(marks: &Marks) -> bool {
    *marks != Marks::List(Vec::new()) && *marks != Marks::Amounts(Vec::new())
}

/// A bad weight is the fault of the file and not of the voter, so it stops the count.
fn weight_of(cell: &str, row: usize) -> Result<Weight, FileError> {
    cells::weight(cell).ok_or_else(|| {
        let wanted = "a whole number from 1 to 1000000000, without separators";
        FileError::Sheet { row, problem: format!("the weight {} should be {wanted}", quote(cell)) }
    })
}

fn check_is_ballot(record: &Record, table: &Table, columns: &Columns) -> Result<(), BallotError> {
    if record.width() > table.headings.width() {
        return Err(BallotError::Unreadable(
            "the row has more cells than there are headings".into(),
        ));
    }
    let is_total =
        ["total", "totals", "sum"].iter().any(|it| record.cell(0).eq_ignore_ascii_case(it));
    match is_total && !columns.layout.reads(0) {
        true => Err(BallotError::Unreadable("the row holds totals".into())),
        false => Ok(()),
    }
}

/// A row with a rank, a tick or an amount in each option's column.
fn marked(
    record: &Record,
    columns: &[(usize, OptionIx)],
    reader: &MarkReader,
    mechanism: Mechanism,
) -> Result<Marks, BallotError> {
    let mut marks = Vec::with_capacity(columns.len());
    for &(column, option) in columns {
        let cell = record.cell(column);
        let mark = reader.read(cell).ok_or_else(|| {
            BallotError::Unreadable(format!(
                "{} is not {}",
                quote(cell),
                cells::wanted(mechanism.shape())
            ))
        })?;
        marks.extend((mark != 0.0).then_some((option, mark)));
    }
    match mechanism.shape() {
        Shape::Scores | Shape::Credits => return Ok(Marks::Amounts(marks)),
        Shape::Approvals => {}
        Shape::Single | Shape::Ranking => {
            marks.sort_by(|(_, a), (_, b)| a.total_cmp(b));
            let problem = match marks.last() {
                Some((_, last)) if *last > columns.len() as f64 => {
                    Some(format!("rank {last} is beyond the {} options", columns.len()))
                }
                _ if marks.is_sorted_by(|(_, a), (_, b)| a < b) => None,
                _ if mechanism.shape() == Shape::Single => {
                    Some("two options have the same mark".into())
                }
                _ => Some("two options share a rank, and rankings are strict".into()),
            };
            problem.map_or(Ok(()), |problem| Err(BallotError::Unreadable(problem)))?;
        }
    }
    listed(marks.into_iter().map(|(option, _)| option).collect(), mechanism)
}
