//! The voters of a decision that is too large to list them inside its receipt.
//!
//! Each voter, and then each anonymous ballot, is an entry: one line of JSON. A page is a run of
//! entries. The receipt signs the root of an RFC 6962 tree over the pages, and each page stands in
//! it as the root of such a tree over its entries' hashes. So the pages can be checked one at a
//! time, and one entry without the others.

mod entry;
mod lookup;
mod proof;
mod writer;

use base64::Engine;
use quorate_base::digest::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    entry::{Entry, read_ballot, read_marks},
    writer::Writer,
};
pub use self::{
    lookup::{LOOKUP_TABLES, Sought},
    proof::EntryProof,
    writer::{Index, Sink},
};
use crate::{jose::BASE64URL, log::root_of};

/// The most payload that the lists of voters and responses take inside a receipt.
pub const INLINE_BYTES: usize = 4 << 20;
/// The most entries that those lists are made from, since a seal holds them all in memory.
pub const INLINE_ENTRIES: usize = 30_000;
/// A page ends with the entry that takes it to this size.
pub const PAGE_BYTES: usize = 256 << 10;

/// What a receipt signs in place of its lists of voters and responses.
// Fields stand in JCS order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct SignedPages {
    /// How many anonymous ballots follow the voters; null unless the decision publishes such.
    pub ballots: Option<u32>,
    /// How many pages there are.
    pub count: u32,
    #[schemars(with = "String")]
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub root: Digest,
    pub voters: u32,
    /// How many of the voters' entries show a ballot.
    pub votes: u32,
}

/// The hash by which a page stands in its receipt's tree.
pub fn page_root(page: &[u8]) -> Digest {
    root_of(&entry_hashes(page))
}

/// A page or an entry travels as base64url, which no tool that saves JSON respells.
pub fn encode(bytes: &[u8]) -> String {
    BASE64URL.encode(bytes)
}

pub(crate) fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64URL.decode(text).ok()
}

pub(crate) fn entries(page: &[u8]) -> impl Iterator<Item = &[u8]> {
    page.split(|byte| *byte == b'\n')
}

fn entry_hashes(page: &[u8]) -> Vec<Digest> {
    entries(page).map(Digest::of).collect()
}
