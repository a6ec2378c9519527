//! RFC 6962 trees. Proving and checking follow the same walk from the root toward one leaf.

use std::ops::Range;

use quorate_base::{digest::Digest, error::Result};
use serde::{Deserialize, Serialize};

/// The log as it stood at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub size: u64,
    pub root: Digest,
}

/// Shows that the entry at `index` is in the tree of `size` entries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InclusionProof {
    pub index: u64,
    pub size: u64,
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
    Digest::of_concatenated(&[&[0], &entry.0])
}

pub fn node_hash(left: Digest, right: Digest) -> Digest {
    Digest::of_concatenated(&[&[1], &left.0, &right.0])
}

fn empty_root() -> Digest {
    Digest::of([])
}

/// Where a node of two or more leaves divides: after the largest power of two that leaves some over.
fn split(node: &Range<u64>) -> u64 {
    node.start + (1 << (node.end - node.start - 1).ilog2())
}

/// A node, and the siblings of it and its ancestors from the bottom up. A node is its leaves.
struct Walk {
    node: Range<u64>,
    siblings: Vec<Range<u64>>,
}

impl Walk {
    fn down(size: u64, leaf: u64, stop: impl Fn(&Range<u64>) -> bool) -> Self {
        let (mut node, mut siblings) = (0..size, Vec::new());
        while node.end - node.start > 1 && !stop(&node) {
            let middle = split(&node);
            let (left, right) = (node.start..middle, middle..node.end);
            let (toward, away) = if leaf < middle { (left, right) } else { (right, left) };
            siblings.push(away);
            node = toward;
        }
        siblings.reverse();
        Self { node, siblings }
    }

    fn to_leaf(size: u64, leaf: u64) -> Self {
        Self::down(size, leaf, |_| false)
    }

    /// To the highest node that ends where the earlier tree did.
    fn to_end_of(size: u64, earlier: u64) -> Self {
        Self::down(size, earlier.saturating_sub(1), |node| node.end == earlier)
    }

    /// Given the node's hash and its siblings', the roots of the tree that ends with the node and
    /// of the whole tree.
    fn climb(&self, hash: Digest, siblings: &[Digest]) -> Option<(Digest, Digest)> {
        let step = |(prefix, whole), (leaves, sibling): (&Range<u64>, &Digest)| {
            if leaves.start < self.node.start {
                (node_hash(*sibling, prefix), node_hash(*sibling, whole))
            } else {
                (prefix, node_hash(whole, *sibling))
            }
        };
        (siblings.len() == self.siblings.len())
            .then(|| self.siblings.iter().zip(siblings).fold((hash, hash), step))
    }
}

/// A tree whose complete subtrees are stored. Sizes and indices must be within it.
pub trait Tree {
    /// The hash of the `2^level` leaves that end before `end`.
    fn subtree(&self, level: u32, end: u64) -> Result<Digest>;

    fn hash(&self, node: &Range<u64>) -> Result<Digest> {
        match node.end - node.start {
            0 => Ok(empty_root()),
            width if width.is_power_of_two() => self.subtree(width.ilog2(), node.end),
            _ => {
                let middle = split(node);
                Ok(node_hash(self.hash(&(node.start..middle))?, self.hash(&(middle..node.end))?))
            }
        }
    }

    fn head(&self, size: u64) -> Result<Head> {
        Ok(Head { size, root: self.hash(&(0..size))? })
    }

    fn prove_inclusion(&self, index: u64, size: u64) -> Result<InclusionProof> {
        let Walk { siblings, .. } = Walk::to_leaf(size, index);
        let hashes = siblings.iter().map(|node| self.hash(node)).collect::<Result<_>>()?;
        Ok(InclusionProof { index, size, hashes })
    }

    fn prove_consistency(&self, from: u64, to: u64) -> Result<ConsistencyProof> {
        if from == 0 {
            return Ok(ConsistencyProof { from, to, hashes: Vec::new() });
        }
        let Walk { node, siblings } = Walk::to_end_of(to, from);
        // A node that starts at zero is the earlier root, which the checker already has.
        let nodes = (node.start > 0).then_some(&node).into_iter().chain(&siblings);
        let hashes = nodes.map(|node| self.hash(node)).collect::<Result<_>>()?;
        Ok(ConsistencyProof { from, to, hashes })
    }
}

impl InclusionProof {
    pub fn proves(&self, entry: Digest, head: Head) -> bool {
        self.size == head.size
            && self.index < self.size
            && Walk::to_leaf(self.size, self.index)
                .climb(leaf_hash(entry), &self.hashes)
                .is_some_and(|(_, root)| root == head.root)
    }
}

impl ConsistencyProof {
    pub fn proves(&self, earlier: Head, later: Head) -> bool {
        if (self.from, self.to) != (earlier.size, later.size) || self.from > self.to {
            return false;
        }
        if self.from == 0 {
            let is_sound = |head: Head| head.size > 0 || head.root == empty_root();
            return self.hashes.is_empty() && is_sound(earlier) && is_sound(later);
        }
        let walk = Walk::to_end_of(self.to, self.from);
        let start = match walk.node.start {
            0 => Some((&earlier.root, self.hashes.as_slice())),
            _ => self.hashes.split_first(),
        };
        start.and_then(|(hash, siblings)| walk.climb(*hash, siblings))
            == Some((earlier.root, later.root))
    }
}
