//! Cutting entries into pages.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};
use quorate_tally::Ballot;

use super::{Entry, LOOKUP_TABLES, PAGE_BYTES, Sought, entry::write_marks, page_root};

/// Takes each finished page, with its number from zero.
pub type Sink<'a> = &'a mut dyn FnMut(u32, Vec<u8>) -> Result<()>;

/// What a host keeps beside the pages, so that it can prove an entry from one page alone.
#[derive(Default)]
pub struct Index {
    /// Each page's [`page_root`].
    pub roots: Vec<Digest>,
    /// The tables that [`Sought`] reads.
    pub lookup: [Vec<u8>; LOOKUP_TABLES],
}

#[derive(Default)]
pub(crate) struct Writer {
    page: Vec<u8>,
    index: Index,
}

impl Writer {
    /// `ballot` is the entry's choice, if that is shown.
    pub fn add(&mut self, mut entry: Entry, ballot: Option<&Ballot>, sink: Sink) -> Result<()> {
        let number = u16::try_from(self.index.roots.len());
        let number = number.map_err(|_| ApiError::fault("a receipt has too many pages"))?;
        if let Some((table, row)) = Sought::of(&entry).map(|it| it.row(number)) {
            self.index.lookup.get_mut(table).into_iter().for_each(|table| table.extend(row));
        }
        if !self.page.is_empty() {
            self.page.push(b'\n');
        }
        entry.choice = ballot.map(|it| write_marks(&it.marks())).transpose()?;
        serde_json::to_writer(&mut self.page, &entry)?;
        if self.page.len() >= PAGE_BYTES {
            self.end_page(sink)?;
        }
        Ok(())
    }

    pub fn finish(mut self, sink: Sink) -> Result<Index> {
        if !self.page.is_empty() {
            self.end_page(sink)?;
        }
        Ok(self.index)
    }

    fn end_page(&mut self, sink: Sink) -> Result<()> {
        let number = self.index.roots.len() as u32;
        self.index.roots.push(page_root(&self.page));
        // The buffer has doubled past a page's size, so it is kept and the page is copied.
        sink(number, self.page.clone())?;
        self.page.clear();
        Ok(())
    }
}
