//! Timer wheels with one bucket a second. Each slot of the flow table is on exactly one.

/// More seconds than any timer runs for.
const BUCKETS: usize = 256;
/// A flow that is due later has its timer set again.
pub(super) const LONGEST_TIMER_S: u64 = BUCKETS as u64 / 2;
const END: u32 = u32::MAX;

/// Flows wait apart by kind, so that a flood of one kind evicts its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wheel {
    /// Not yet reported as opened.
    Young,
    Unanswered,
    Answered,
}

/// First in, first out, linked through [`Timers::next`].
#[derive(Clone, Copy)]
struct Bucket {
    head: u32,
    tail: u32,
}

pub(super) struct Timers {
    buckets: Box<[[Bucket; BUCKETS]; 3]>,
    lengths: [usize; 3],
    next: Vec<u32>,
}

impl Default for Timers {
    fn default() -> Self {
        let buckets = Box::new([[Bucket { head: END, tail: END }; BUCKETS]; 3]);
        Self { buckets, lengths: [0; 3], next: Vec::new() }
    }
}

impl Timers {
    #[inline]
    pub fn push(&mut self, wheel: Wheel, second: u64, slot: u32) {
        if self.next.len() <= slot as usize {
            self.next.resize(slot as usize + 1, END);
        }
        self.next[slot as usize] = END;
        let bucket = &mut self.buckets[wheel as usize][second as usize % BUCKETS];
        match bucket.head {
            END => bucket.head = slot,
            _ => self.next[bucket.tail as usize] = slot,
        }
        bucket.tail = slot;
        self.lengths[wheel as usize] += 1;
    }

    #[inline]
    pub fn pop(&mut self, wheel: Wheel, second: u64) -> Option<u32> {
        let bucket = &mut self.buckets[wheel as usize][second as usize % BUCKETS];
        let slot = Some(bucket.head).filter(|&head| head != END)?;
        bucket.head = self.next[slot as usize];
        self.lengths[wheel as usize] -= 1;
        Some(slot)
    }

    /// Takes the slot that is due soonest after `now` from the fullest wheel.
    pub fn pop_victim(&mut self, now: u64) -> Option<(Wheel, u32)> {
        let wheels = [Wheel::Answered, Wheel::Young, Wheel::Unanswered];
        let wheel = wheels.into_iter().max_by_key(|&wheel| self.lengths[wheel as usize])?;
        let slot = (1..=BUCKETS as u64).find_map(|ahead| self.pop(wheel, now + ahead))?;
        Some((wheel, slot))
    }
}
