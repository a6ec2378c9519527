//! RFC 6962 trees over 32-byte entries. The arithmetic is `tlog_tiles`'s.

use std::cell::Cell;

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tlog_tiles::{EMPTY_HASH, Hash, HashReader};

/// The log as it stood at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub size: u64,
    pub root: Digest,
}

/// Shows that the entry at `index` is in the tree of `size` entries.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct InclusionProof {
    pub index: u64,
    pub size: u64,
    #[schemars(with = "Vec<String>")]
    #[cfg_attr(feature = "typescript", tsify(type = "string[]"))]
    pub hashes: Vec<Digest>,
}

/// Shows that the tree of `to` entries begins with the tree of `from` entries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConsistencyProof {
    pub from: u64,
    pub to: u64,
    pub hashes: Vec<Digest>,
}

pub fn leaf_hash(entry: Digest) -> Digest {
    Digest(tlog_tiles::record_hash(&entry.0).0)
}

/// The root of a tree that is all in memory. This is RFC 6962's definition, spelled out because the
/// library's needs stored subtrees, and would add its own code to the verifier's page.
pub fn root_of(entries: &[Digest]) -> Digest {
    match entries {
        [] => Digest(EMPTY_HASH.0),
        [entry] => Digest::of_concatenated(&[&[0], &entry.0]),
        _ => {
            let (left, right) = entries.split_at(entries.len().next_power_of_two() / 2);
            Digest::of_concatenated(&[&[1], &root_of(left).0, &root_of(right).0])
        }
    }
}

impl Tree for &[Digest] {
    fn subtree(&self, level: u32, end: u64) -> Result<Digest> {
        let entries = self.get(end.saturating_sub(1 << level) as usize..end as usize);
        entries.map(root_of).ok_or_else(|| ApiError::fault("a subtree is outside its tree"))
    }
}

/// A tree whose complete subtrees are stored. Sizes and indices must be within it.
pub trait Tree: Sized {
    /// The hash of the `2^level` leaves that end before `end`.
    fn subtree(&self, level: u32, end: u64) -> Result<Digest>;

    /// What to store with a new entry: the subtrees that it completes, of two leaves, four and so on.
    fn completed_by(&self, index: u64, entry: Digest) -> Result<Vec<Digest>> {
        let hashes = read(self, |tree| tlog_tiles::stored_hashes(index, &entry.0, tree))?;
        Ok(digests(hashes.into_iter().skip(1)))
    }

    fn head(&self, size: u64) -> Result<Head> {
        Ok(Head { size, root: Digest(read(self, |tree| tlog_tiles::tree_hash(size, tree))?.0) })
    }

    fn prove_inclusion(&self, index: u64, size: u64) -> Result<InclusionProof> {
        let hashes = read(self, |tree| tlog_tiles::prove_record(size, index, tree))?;
        Ok(InclusionProof { index, size, hashes: digests(hashes) })
    }

    fn prove_consistency(&self, from: u64, to: u64) -> Result<ConsistencyProof> {
        let hashes = match from {
            0 => Vec::new(),
            _ => read(self, |tree| tlog_tiles::prove_tree(to, from, tree))?,
        };
        Ok(ConsistencyProof { from, to, hashes: digests(hashes) })
    }
}

/// Lends a tree to the library, and keeps any storage error, which the library's type cannot carry.
struct Reader<'a, T> {
    tree: &'a T,
    failure: Cell<Option<ApiError>>,
}

impl<T: Tree> HashReader for Reader<'_, T> {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let read = |index: &u64| {
            let (level, position) = tlog_tiles::split_stored_hash_index(*index);
            Ok(Hash(self.tree.subtree(level.into(), (position + 1) << level)?.0))
        };
        indexes.iter().map(read).collect::<Result<_>>().map_err(|failure| {
            self.failure.set(Some(failure));
            tlog_tiles::Error::IndexesNotInTree
        })
    }
}

fn read<T: Tree, R>(
    tree: &T,
    work: impl FnOnce(&Reader<T>) -> Result<R, tlog_tiles::Error>,
) -> Result<R> {
    let reader = Reader { tree, failure: Cell::new(None) };
    work(&reader).map_err(|error| reader.failure.take().unwrap_or_else(|| ApiError::fault(error)))
}

fn digests(hashes: impl IntoIterator<Item = Hash>) -> Vec<Digest> {
    hashes.into_iter().map(|hash| Digest(hash.0)).collect()
}

fn hashes(digests: &[Digest]) -> Vec<Hash> {
    digests.iter().map(|digest| Hash(digest.0)).collect()
}

/// No proof in a tree of up to 2^64 entries is longer. The library copies a proof at each level.
const LONGEST_PROOF: usize = 65;

impl InclusionProof {
    pub fn proves(&self, entry: Digest, head: Head) -> bool {
        if self.size != head.size || self.hashes.len() > LONGEST_PROOF {
            return false;
        }
        let (root, leaf) = (Hash(head.root.0), tlog_tiles::record_hash(&entry.0));
        tlog_tiles::check_record(&hashes(&self.hashes), self.size, root, self.index, leaf).is_ok()
    }
}

impl ConsistencyProof {
    pub fn proves(&self, earlier: Head, later: Head) -> bool {
        if (self.from, self.to) != (earlier.size, later.size) || self.hashes.len() > LONGEST_PROOF {
            return false;
        }
        // Every tree extends the empty one, a case that the library leaves out.
        if self.from == 0 {
            let is_sound = |head: Head| head.size > 0 || head.root.0 == EMPTY_HASH.0;
            return self.hashes.is_empty() && is_sound(earlier) && is_sound(later);
        }
        let (old, new) = (Hash(earlier.root.0), Hash(later.root.0));
        tlog_tiles::check_tree(&hashes(&self.hashes), self.to, new, self.from, old).is_ok()
    }
}
