//! Tells a message that is delivered again from a new one.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

const REMEMBERED: usize = 100_000;

/// Holds keyed hashes, so that a long key takes no more room.
#[derive(Default)]
pub(super) struct Seen {
    hashes: HashSet<u64>,
    oldest_first: VecDeque<u64>,
    pub repeats: u64,
}

impl Seen {
    pub fn is_new(&mut self, key: impl Hash) -> bool {
        let hash = self.hashes.hasher().hash_one(key);
        if !self.hashes.insert(hash) {
            self.repeats += 1;
            return false;
        }
        self.oldest_first.push_back(hash);
        if self.oldest_first.len() > REMEMBERED
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.hashes.remove(&oldest);
        }
        true
    }
}

#[test]
fn the_oldest_key_is_forgotten() {
    let mut seen = Seen::default();
    assert!((0..=REMEMBERED).all(|key| seen.is_new(key)));
    assert_eq!((seen.is_new(1_usize), seen.is_new(0_usize)), (false, true));
    assert_eq!((seen.hashes.len(), seen.repeats), (REMEMBERED, 1));
}
