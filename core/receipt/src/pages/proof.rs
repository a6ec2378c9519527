//! Showing that one entry is among those that a receipt signs.

use quorate_base::{digest::Digest, error::Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Entry, SignedPages, Sought, decode, encode, entries, entry_hashes};
use crate::log::{Head, InclusionProof, Tree};

/// The path from one entry to the root that its receipt signs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct EntryProof {
    /// The entry's JSON, in base64url.
    pub entry: String,
    /// From the entry's hash to its page's root.
    pub in_page: InclusionProof,
    #[schemars(with = "String")]
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub page_root: Digest,
    /// From that root to the receipt's.
    pub in_receipt: InclusionProof,
}

impl EntryProof {
    /// `roots` are those of all the pages. `None` if this page does not hold the entry.
    pub fn from_page(
        sought: Sought,
        (number, page): (u32, &[u8]),
        roots: &[Digest],
    ) -> Result<Option<Self>> {
        let found = (0..).zip(entries(page)).find(|(_, entry)| is_sought(entry, sought));
        let (Some((place, entry)), Some(&page_root)) = (found, roots.get(number as usize)) else {
            return Ok(None);
        };
        let hashes = entry_hashes(page);
        Ok(Some(Self {
            entry: encode(entry),
            in_page: hashes.as_slice().prove_inclusion(place, hashes.len() as u64)?,
            page_root,
            in_receipt: roots.prove_inclusion(number.into(), roots.len() as u64)?,
        }))
    }

    /// Whether its entry is the one sought, and is in those pages.
    pub fn proves(&self, sought: Sought, pages: &SignedPages) -> bool {
        let page = Head { size: self.in_page.size, root: self.page_root };
        let receipt = Head { size: pages.count.into(), root: pages.root };
        decode(&self.entry).is_some_and(|entry| {
            is_sought(&entry, sought)
                && self.in_page.proves(Digest::of(entry), page)
                && self.in_receipt.proves(self.page_root, receipt)
        })
    }
}

fn is_sought(entry: &[u8], sought: Sought) -> bool {
    let entry = str::from_utf8(entry).ok().and_then(|it| quorate_base::from_json::<Entry>(it).ok());
    entry.is_some_and(|entry| sought.is(&entry))
}
