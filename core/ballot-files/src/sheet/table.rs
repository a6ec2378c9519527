//! CSV text as headings and rows.

use csv::{ReaderBuilder, StringRecord};

use super::cells::is_choice_heading;
use crate::file::{FileError, MAX_ROWS};

/// How many rows are looked at to find the headings and the delimiter.
const SAMPLE: usize = 50;

pub(super) struct Record {
    /// From one, as a spreadsheet shows it.
    pub row: usize,
    cells: StringRecord,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.verbatim(column).trim()
    }

    pub fn verbatim(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// The number of columns up to the last that is filled.
    pub fn width(&self) -> usize {
        (0..self.cells.len())
            .rfind(|column| !self.cell(*column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// A title fills only the first column, and headings may leave that one empty.
    fn filled_after_first(&self) -> usize {
        self.cells.iter().skip(1).filter(|cell| !cell.trim().is_empty()).count()
    }
}

pub(super) struct Table {
    pub headings: Record,
    pub records: Vec<Record>,
}

impl Table {
    pub fn read(text: &str) -> Result<Self, FileError> {
        let mut records: Vec<Record> =
            records(text, delimiter(text)).take(MAX_ROWS + SAMPLE).collect::<Result<_, _>>()?;
        let headings = headings(&records).ok_or(FileError::NoBallots)?;
        let headings = records.drain(..=headings).next_back().ok_or(FileError::NoBallots)?;
        if records.len() > MAX_ROWS {
            return Err(FileError::TooManyRows);
        }
        // Files that were joined repeat their headings.
        records.retain(|record| headings.width() == 1 || record.cells != headings.cells);
        Ok(Self { headings, records })
    }

    /// The cells of a column that are filled.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.records.iter().map(move |record| record.cell(column)).filter(|cell| !cell.is_empty())
    }
}

/// The rows that are not empty.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<Record>> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut row = 0;
    let numbered = reader.into_records().map(move |cells| {
        let cells = cells?;
        // The reader passes over empty lines, which a spreadsheet shows as rows.
        let from = cells.position().and_then(|position| text.get(position.byte() as usize..));
        row += 1 + from.unwrap_or_default().bytes().take_while(|byte| *byte == b'\n').count();
        Ok(Record { row, cells })
    });
    numbered.filter(|record| !record.as_ref().is_ok_and(|record| record.width() == 0))
}

/// The place of the headings, below any title.
fn headings(records: &[Record]) -> Option<usize> {
    let sample = || records.iter().take(SAMPLE);
    match sample().map(Record::filled_after_first).max()? {
        0 => sample().position(|record| is_choice_heading(record.cell(0))).or(Some(0)),
        most => sample().position(|record| 2 * record.filled_after_first() > most),
    }
}

/// The delimiter that gives the most rows as many cells as the headings.
fn delimiter(text: &str) -> u8 {
    const NONE: u8 = 0;
    if text.lines().next().is_some_and(is_choice_heading) {
        return NONE;
    }
    let fit = |delimiter: &u8| {
        let sample: Vec<Record> = records(text, *delimiter).take(SAMPLE).flatten().collect();
        let place = headings(&sample)?;
        let cells = sample.get(place)?.cells.len();
        // Some programs leave out a row's last cells when they are empty.
        let fitting =
            sample.iter().skip(place).filter(|record| (2..=cells).contains(&record.cells.len()));
        (cells > 1).then(|| (fitting.count(), cells))
    };
    [b'|', b'\t', b';', b','].into_iter().max_by_key(fit).unwrap_or(NONE)
}
