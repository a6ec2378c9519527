//! The slate of a CSV file, which grows as its cells name options.

use foldhash::HashMap;
use quorate_base::text::{appearance, fold, is_blank};
use quorate_tally::{BallotError, OptionIx, Slate, SlateError};

pub(super) struct Options {
    slate: Slate,
    /// Whether the user gave the slate, so that other names are not options.
    is_fixed: bool,
    /// A download spells each option exactly, while people vary case and spacing.
    is_download: bool,
    by_folded_name: HashMap<String, OptionIx>,
    /// Cells as they were written, since most repeat and normalising one is slow.
    by_spelling: HashMap<String, OptionIx>,
    is_overfull: bool,
}

impl Options {
    pub fn new(given: &[String], is_download: bool) -> Result<Self, SlateError> {
        Ok(Self {
            slate: Slate::asked(given.to_vec())?,
            is_fixed: !given.is_empty(),
            is_download,
            by_folded_name: given.iter().map(|option| fold(option)).zip(0..).collect(),
            by_spelling: HashMap::default(),
            is_overfull: false,
        })
    }

    /// The options in `names`, of which the blank ones are skipped.
    pub fn find_all<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<OptionIx>, BallotError> {
        names.filter(|name| !is_blank(name)).map(|name| self.find(name)).collect()
    }

    pub fn find(&mut self, name: &str) -> Result<OptionIx, BallotError> {
        if let Some(option) = self.by_spelling.get(name) {
            return Ok(*option);
        }
        let option = self.find_new_spelling(name)?;
        self.by_spelling.insert(name.to_owned(), option);
        Ok(option)
    }

    fn find_new_spelling(&mut self, name: &str) -> Result<OptionIx, BallotError> {
        let name =
            if self.is_download { without_formula_guards(name).into() } else { appearance(name) };
        let alike = || self.by_folded_name.get(&fold(&name)).copied().filter(|_| !self.is_download);
        if let Some(option) = self.slate.position(&name).or_else(alike) {
            return Ok(option);
        }
        let unknown = || BallotError::UnknownOption(name.to_string());
        if self.is_fixed {
            return Err(unknown());
        }
        let pushed = self.slate.push(name.to_string());
        self.is_overfull |= pushed.is_err();
        let option = pushed.map_err(|_| unknown())?;
        self.by_folded_name.insert(fold(&name), option);
        Ok(option)
    }

    pub fn into_slate(self) -> Result<Slate, SlateError> {
        if self.is_overfull { Err(SlateError::Full) } else { Ok(self.slate) }
    }
}

/// A download puts an apostrophe before whatever a spreadsheet could take for a formula.
fn without_formula_guards(text: &str) -> String {
    let is_formula = |rest: &&str| {
        let start = rest.trim_start_matches(|it: char| it.is_whitespace() || it == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let cells = text.split_inclusive([';', '\t', '\n']);
    cells.map(|cell| cell.strip_prefix('\'').filter(is_formula).unwrap_or(cell)).collect()
}
