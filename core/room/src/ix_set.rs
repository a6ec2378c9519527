//! A set of seats or of invites, in one bit for each.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub struct IxSet {
    bits: FixedBitSet,
    len: usize,
}

impl IxSet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains(&self, ix: &u32) -> bool {
        self.bits.contains(*ix as usize)
    }

    /// In ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u32> {
        let mut members = self.bits.ones();
        (0..self.len).map(move |_| members.next().unwrap_or_default() as u32)
    }

    pub(crate) fn set(&mut self, ix: u32, is_member: bool) {
        if self.contains(&ix) != is_member {
            if ix as usize >= self.bits.len() {
                self.bits.grow((ix as usize + 1).next_power_of_two());
            }
            self.bits.set(ix as usize, is_member);
            self.len = if is_member { self.len + 1 } else { self.len - 1 };
        }
    }
}

impl FromIterator<u32> for IxSet {
    fn from_iter<I: IntoIterator<Item = u32>>(members: I) -> Self {
        let mut all = Self::default();
        members.into_iter().for_each(|ix| all.set(ix, true));
        all
    }
}

impl From<Vec<u32>> for IxSet {
    fn from(members: Vec<u32>) -> Self {
        members.into_iter().collect()
    }
}

impl From<IxSet> for Vec<u32> {
    fn from(set: IxSet) -> Self {
        set.iter().collect()
    }
}
