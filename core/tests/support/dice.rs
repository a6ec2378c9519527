//! Seeded randomness (SplitMix64), so that a seed repeats a run on any machine.

use quorate_core::{error::Result, ids::Entropy};

#[derive(Clone)]
pub struct Dice(pub u64);

impl Dice {
    fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn fork(&mut self) -> Self {
        Self(self.roll())
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.roll() % bound as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

impl Entropy for Dice {
    fn bytes(&mut self) -> Result<[u8; 32]> {
        Ok([(); 4].map(|()| self.roll().to_le_bytes()).concat().try_into().unwrap())
    }
}
