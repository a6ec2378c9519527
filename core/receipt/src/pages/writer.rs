//! Cutting entries into pages.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};

use super::{Entry, LOOKUP_TABLES, PAGE_BYTES, Sought, page_root};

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
    /// Pages wait here for as long as the receipt may yet turn out not to need them.
    finished: Vec<Vec<u8>>,
    index: Index,
}

impl Writer {
    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        let number = u16::try_from(self.index.roots.len() + self.finished.len());
        let number = number.map_err(|_| ApiError::fault("a receipt has too many pages"))?;
        if let Some((table, row)) = Sought::of(entry).map(|it| it.row(number)) {
            self.index.lookup.get_mut(table).into_iter().for_each(|table| table.extend(row));
        }
        if !self.page.is_empty() {
            self.page.push(b'\n');
        }
        serde_json::to_writer(&mut self.page, entry)?;
        if self.page.len() >= PAGE_BYTES {
            self.end_page();
        }
        Ok(())
    }

    pub fn hand_over(&mut self, sink: Sink) -> Result<()> {
        for page in self.finished.drain(..) {
            let number = self.index.roots.len() as u32;
            self.index.roots.push(page_root(&page));
            sink(number, page)?;
        }
        Ok(())
    }

    pub fn finish(mut self, sink: Sink) -> Result<Index> {
        self.end_page();
        self.hand_over(sink)?;
        Ok(self.index)
    }

    fn end_page(&mut self) {
        if !self.page.is_empty() {
            // The buffer has doubled past a page's size, so it is kept and the page is copied.
            self.finished.push(self.page.clone());
            self.page.clear();
        }
    }
}
