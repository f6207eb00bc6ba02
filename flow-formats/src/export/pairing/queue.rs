//! Records that wait for more of their flow, in order of arrival.
//!
//! Records with the same hash are chained from the newest to the oldest. A chain ends where it
//! leaves the queue, so expiry never has to touch the index.

use std::collections::VecDeque;
use std::hint::black_box;

use crate::export::Record;

/// Bounds the search when an exporter repeats one flow over and over.
const LONGEST_SEARCH: usize = 16;
const FEWEST_BUCKETS: usize = 1 << 10;

pub(super) struct Queue {
    entries: VecDeque<Entry>,
    /// The number of the oldest entry. Numbers wrap, and a stale one at worst costs a comparison.
    first: u32,
    /// By the low bits of a hash. It grows with the queue, so that it is in cache while it can be.
    chains: Vec<Chain>,
    capacity: usize,
}

#[derive(Clone, Copy, Default)]
struct Chain {
    newest: u32,
    /// A bit for each hash that may be in it, which saves most searches for a new flow.
    marks: u32,
}

struct Entry {
    record: Record,
    hash: u32,
    older: u32,
    /// The steady second in which it leaves.
    due: u32,
    is_taken: bool,
}

impl Queue {
    pub fn new(capacity: usize) -> Self {
        let (chains, capacity) =
            (vec![Chain::default(); FEWEST_BUCKETS], capacity.clamp(1, 1 << 24));
        Self { entries: VecDeque::new(), first: 1, chains, capacity }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() >= self.capacity
    }

    /// Touches what a search will read, so that a batch's cache misses overlap.
    #[inline]
    pub fn warm(&self, hash: u32) {
        black_box(self.chains[self.bucket(hash)].newest);
    }

    #[inline]
    pub fn push(&mut self, record: &Record, hash: u32, due: u32) {
        if self.entries.len() >= self.chains.len() {
            self.grow_index();
        }
        let older = self.link(self.entries.len(), hash);
        self.entries.push_back(Entry { record: *record, hash, older, due, is_taken: false });
    }

    /// The place of the record with this hash that has the least `distance`, of those that have one.
    #[inline]
    pub fn nearest(&self, hash: u32, distance: impl Fn(&Record) -> Option<u64>) -> Option<usize> {
        let chain = self.chains[self.bucket(hash)];
        if chain.marks & mark(hash) == 0 {
            return None;
        }
        let (mut place, mut best) = (self.place(chain.newest), None);
        for _ in 0..LONGEST_SEARCH {
            let Some(entry) = self.entries.get(place) else { break };
            if entry.hash == hash
                && !entry.is_taken
                && let Some(distance) = distance(&entry.record)
                && best.is_none_or(|(least, _)| distance < least)
            {
                best = Some((distance, place));
                if distance == 0 {
                    break;
                }
            }
            place = self.place(entry.older);
        }
        best.map(|(_, place)| place)
    }

    #[inline]
    pub fn record_mut(&mut self, place: usize) -> &mut Record {
        &mut self.entries[place].record
    }

    #[inline]
    pub fn remove(&mut self, place: usize) {
        let entry = &mut self.entries[place];
        entry.is_taken = true;
        // Most exporters send a flow's two records together, and those leave no hole.
        let (hash, older) = (entry.hash, entry.older);
        if place + 1 == self.entries.len() {
            let bucket = self.bucket(hash);
            self.chains[bucket].newest = older;
            self.entries.pop_back();
        }
    }

    #[inline]
    pub fn is_due(&self, second: u32) -> bool {
        self.entries.front().is_some_and(|oldest| oldest.due <= second)
    }

    /// `None` if the oldest place is a hole.
    #[inline]
    pub fn pop(&mut self) -> Option<Record> {
        let oldest = self.entries.pop_front()?;
        self.first = self.first.wrapping_add(1);
        (!oldest.is_taken).then_some(oldest.record)
    }

    /// Makes the entry at `place` the newest of its chain, and gives the one that was.
    #[inline]
    fn link(&mut self, place: usize, hash: u32) -> u32 {
        let bucket = self.bucket(hash);
        let Chain { newest: older, marks } = self.chains[bucket];
        let marks = mark(hash) | if self.place(older) < place { marks } else { 0 };
        self.chains[bucket] = Chain { newest: self.first.wrapping_add(place as u32), marks };
        older
    }

    #[cold]
    fn grow_index(&mut self) {
        let gone = Chain { newest: self.first.wrapping_sub(1), marks: 0 };
        self.chains = vec![gone; 2 * self.chains.len()];
        for place in 0..self.entries.len() {
            self.entries[place].older = self.link(place, self.entries[place].hash);
        }
    }

    /// Past the end if that entry has left.
    #[inline]
    fn place(&self, number: u32) -> usize {
        number.wrapping_sub(self.first) as usize
    }

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.chains.len() - 1)
    }
}

#[inline]
fn mark(hash: u32) -> u32 {
    1 << (hash >> 27)
}
