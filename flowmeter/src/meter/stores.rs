//! What connections keep outside the flow table, so that its slots stay small.

use slab::Slab;

use super::course::Course;
use super::tally::Tally;
use super::zeek::Scribe;
use crate::inspect::{Depth, Inspector};

/// The slabs are reserved whole, so that they never allocate. Unused pages cost nothing.
pub(super) struct Stores {
    pub tallies: Slab<Tally>,
    /// Under the same keys as the tallies, or empty if the schema needs none.
    pub courses: Slab<Course>,
    pub inspector: Inspector,
    /// Only in Zeek's profile.
    pub scribe: Option<Scribe>,
}

impl Stores {
    pub fn new(capacity: usize, depth: Depth) -> Self {
        Self {
            tallies: Slab::with_capacity(capacity),
            courses: Slab::with_capacity(if depth >= Depth::Enriched { capacity } else { 0 }),
            inspector: Inspector::new(depth, capacity),
            scribe: (depth == Depth::Transactions).then(Scribe::default),
        }
    }

    #[inline]
    pub fn is_enriched(&self) -> bool {
        self.inspector.depth >= Depth::Enriched
    }

    #[inline]
    pub fn insert(&mut self, tally: Tally, course: impl FnOnce() -> Course) -> u32 {
        if self.is_enriched() {
            self.courses.insert(course());
        }
        self.tallies.insert(tally) as u32
    }

    #[inline]
    pub fn remove(&mut self, index: u32) {
        self.tallies.remove(index as usize);
        if self.is_enriched() {
            self.courses.remove(index as usize);
        }
    }
}
