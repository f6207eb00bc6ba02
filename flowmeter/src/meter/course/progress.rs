//! How far one side of a TCP connection has come in its sequence numbers, and what of that was
//! never seen.

use std::ops::Range;

/// Holes beyond these are taken for filled.
const MAX_HOLES: usize = 4;

/// Places count from the SYN, which is 0, whether or not it was seen.
#[derive(Clone, Default)]
pub(super) struct Progress {
    pub origin: u32,
    /// The end of the furthest segment.
    pub sent: i64,
    acknowledged: i64,
    /// Payload before this has been seen, is in a hole, or has been given up.
    frontier: i64,
    holes: heapless::Vec<Range<i64>, MAX_HOLES, u8>,
}

impl Progress {
    pub fn starting_at(origin: u32) -> Self {
        Self { origin, frontier: 1, ..Self::default() }
    }

    #[inline]
    pub fn place(&self, sequence: u32) -> i64 {
        let near = self.sent.max(self.acknowledged);
        near + i64::from(sequence.wrapping_sub(self.origin).wrapping_sub(near as u32) as i32)
    }

    /// Sequence numbers used, without the SYN's.
    pub fn length(&self) -> u64 {
        (self.sent.max(self.acknowledged) - 1).max(0) as u64
    }

    #[inline]
    pub fn see(&mut self, payload: Range<i64>) {
        if !self.holes.is_empty() {
            self.fill(&payload);
        }
        self.reach(payload.start);
        self.frontier = self.frontier.max(payload.end);
    }

    /// Calls `lose` with the length of each run of payload that the peer has and we lack.
    #[inline]
    pub fn acknowledge(&mut self, place: i64, fin: Option<i64>, mut lose: impl FnMut(u64)) {
        self.acknowledged = self.acknowledged.max(place);
        let end = fin.map_or(place, |fin| fin.min(place));
        self.reach(end);
        if self.holes.is_empty() {
            return;
        }
        self.holes.retain_mut(|hole| {
            if hole.start < end {
                lose(hole.end.min(end).abs_diff(hole.start));
                hole.start = end;
            }
            !hole.is_empty()
        });
    }

    #[inline]
    fn reach(&mut self, place: i64) {
        if place > self.frontier {
            let _ = self.holes.push(self.frontier..place);
            self.frontier = place;
        }
    }

    fn fill(&mut self, payload: &Range<i64>) {
        let remains = |hole: Range<i64>| {
            [hole.start..hole.end.min(payload.start), hole.start.max(payload.end)..hole.end]
        };
        let holes = std::mem::take(&mut self.holes).into_iter().flat_map(remains);
        self.holes = holes.filter(|hole| !hole.is_empty()).take(MAX_HOLES).collect();
    }
}
