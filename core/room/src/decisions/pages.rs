//! The pages of a large receipt, and what is stored beside them.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};
use quorate_receipt::pages::{EntryProof, Index, LOOKUP_TABLES, Sought, page_root};
use quorate_store::{Table, Transaction};

use crate::stored::PageHashes;

/// What a decision keeps in [`Table::Page`]. Each is one row, and only the hashes are JSON.
#[derive(Clone, Copy)]
enum Row {
    Page(u32),
    Lookup(usize),
    Hashes,
}

impl Row {
    fn id(self, decision: u32) -> u64 {
        let within = match self {
            Self::Page(number) => u64::from(number),
            Self::Lookup(table) => (1 << 16) + table as u64,
            Self::Hashes => (1 << 16) + LOOKUP_TABLES as u64,
        };
        u64::from(decision) << 17 | within
    }

    fn read(self, decision: u32, store: &Transaction) -> Result<Vec<u8>> {
        Ok(store.part(Table::Page, self.id(decision), 0)?.0)
    }
}

/// Where a page is stored in [`Table::Page`].
pub(crate) fn page_id(decision: u32, number: u32) -> u64 {
    Row::Page(number).id(decision)
}

/// Returns the number of pages.
pub(crate) fn put_index(decision: u32, index: Index, store: &mut Transaction) -> Result<u32> {
    let lookup = index.lookup.iter().map(Digest::of).collect();
    let hashes = PageHashes { roots: index.roots, lookup };
    for (table, rows) in index.lookup.into_iter().enumerate() {
        store.put_bytes(Table::Page, Row::Lookup(table).id(decision), rows);
    }
    store.put(Row::Hashes.id(decision), &hashes)?;
    Ok(hashes.roots.len() as u32)
}

pub(crate) fn read(decision: u32, number: u32, store: &Transaction) -> Result<Vec<u8>> {
    Row::Page(number).read(decision, store)
}

/// The decision's receipt must have pages.
pub(crate) fn prove(
    decision: u32,
    sought: Sought,
    store: &Transaction,
) -> Result<Option<EntryProof>> {
    let PageHashes { roots, .. } = store.require(Row::Hashes.id(decision))?;
    for number in sought.pages_in(&Row::Lookup(sought.table()).read(decision, store)?) {
        let page = read(decision, number, store)?;
        if let Some(proof) = EntryProof::from_page(sought, (number, &page), &roots)? {
            return Ok(Some(proof));
        }
    }
    Ok(None)
}

/// Hashes one page, and with the first the lookup tables. Returns how many bytes that took.
pub(crate) fn check(decision: u32, number: u32, store: &Transaction) -> Result<usize> {
    let PageHashes { roots, lookup } = store.require(Row::Hashes.id(decision))?;
    let page = read(decision, number, store)?;
    let mut is_intact = roots.get(number as usize) == Some(&page_root(&page));
    for (table, hash) in lookup.iter().enumerate().filter(|_| number == 0) {
        is_intact &= Digest::of(Row::Lookup(table).read(decision, store)?) == *hash;
    }
    match is_intact {
        true => Ok(page.len()),
        false => Err(ApiError::fault(format!(
            "page {number} of receipt {decision} does not match its hash"
        ))),
    }
}
