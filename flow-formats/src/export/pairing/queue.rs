//! Records that wait for more of their flow, in order of arrival.
//!
//! Records with the same hash are chained from the newest to the oldest. A chain ends where it
//! leaves the queue, so expiry never has to touch the index.

use std::collections::VecDeque;

use crate::export::Record;

/// Bounds the search when an exporter repeats one flow over and over.
const LONGEST_SEARCH: usize = 16;

pub(super) struct Queue {
    entries: VecDeque<Entry>,
    /// The number of the oldest entry. Numbers wrap, and a stale one at worst costs a comparison.
    first: u32,
    /// By the low bits of a hash, the number of the newest entry that has them.
    newest: Box<[u32]>,
    capacity: usize,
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
        let capacity = capacity.clamp(1, 1 << 24);
        let newest = vec![0; capacity.next_power_of_two()].into();
        Self { entries: VecDeque::new(), first: 1, newest, capacity }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() >= self.capacity
    }

    #[inline]
    pub fn push(&mut self, record: &Record, hash: u32, due: u32) {
        let number = self.first.wrapping_add(self.entries.len() as u32);
        let older = std::mem::replace(&mut self.newest[self.bucket(hash)], number);
        self.entries.push_back(Entry { record: *record, hash, older, due, is_taken: false });
    }

    /// The places and records of those that may be of the flow with this hash, newest first.
    #[inline]
    pub fn candidates(&self, hash: u32) -> impl Iterator<Item = (usize, &Record)> {
        let mut number = self.newest[self.bucket(hash)];
        let chain = std::iter::from_fn(move || {
            let place = number.wrapping_sub(self.first) as usize;
            let entry = self.entries.get(place)?;
            number = entry.older;
            Some((place, entry))
        });
        let live = chain
            .take(LONGEST_SEARCH)
            .filter(move |(_, entry)| entry.hash == hash && !entry.is_taken);
        live.map(|(place, entry)| (place, &entry.record))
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
            self.newest[self.bucket(hash)] = older;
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

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.newest.len() - 1)
    }
}
