//! Finding the page that holds an entry, without reading the others.
//!
//! A host keeps a few tables beside the pages. The hash of what is sought picks a table, whose rows
//! are three more bytes of that hash and a page's number. Nothing here is signed or published.

use quorate_base::digest::Digest;

use super::Entry;

pub const LOOKUP_TABLES: usize = 16;

type Row = [u8; 5];

/// Which entry is wanted.
#[derive(Clone, Copy, Debug)]
pub enum Sought<'a> {
    /// By `agent_id`.
    Voter(&'a str),
    /// An anonymous ballot, by its tag.
    Ballot(Digest),
}

impl<'a> Sought<'a> {
    pub(super) fn of(entry: &'a Entry) -> Option<Self> {
        entry.agent_id.as_deref().map(Self::Voter).or(entry.tag.map(Self::Ballot))
    }

    pub(crate) fn is(self, entry: &Entry) -> bool {
        match self {
            Self::Voter(agent_id) => entry.agent_id.as_deref() == Some(agent_id),
            Self::Ballot(tag) => entry.agent_id.is_none() && entry.tag == Some(tag),
        }
    }

    /// The number of the table to look in.
    pub fn table(self) -> usize {
        self.row(0).0
    }

    /// The pages that may hold it. There is seldom more than one.
    pub fn pages_in(self, table: &[u8]) -> impl Iterator<Item = u32> {
        let (_, [a, b, c, ..]) = self.row(0);
        table.as_chunks().0.iter().filter_map(move |&[x, y, z, high, low]: &Row| {
            ([x, y, z] == [a, b, c]).then_some(u16::from_be_bytes([high, low]).into())
        })
    }

    /// Its table, and its row there.
    pub(super) fn row(self, page: u16) -> (usize, Row) {
        let Digest([table, a, b, c, ..]) = match self {
            Self::Voter(agent_id) => Digest::of(agent_id),
            Self::Ballot(tag) => tag,
        };
        let [high, low] = page.to_be_bytes();
        (usize::from(table) % LOOKUP_TABLES, [a, b, c, high, low])
    }
}
