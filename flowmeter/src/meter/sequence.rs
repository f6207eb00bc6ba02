//! Tells a TCP retransmission from new data and from data that was only overtaken.

use crate::decode::Segment;
use crate::tcp_flags::{FIN, RST, SYN};

/// A SYN further back than an unscaled window is a new start, not a repeat.
const SYN_REACH: u32 = 1 << 16;

/// The sequence numbers that one side has been seen to send: all before `next`, except for the
/// latest hole.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sequence {
    next: u32,
    hole_start: u32,
    hole_length: u32,
    has_begun: bool,
}

impl Sequence {
    /// Notes a segment, and says whether it repeats anything.
    #[inline]
    pub fn is_repeat(&mut self, segment: &Segment) -> bool {
        let length =
            segment.payload_length.saturating_add((segment.flags & (SYN | FIN)).count_ones());
        if length == 0 || segment.flags & RST != 0 {
            return false;
        }
        let (start, end) = (segment.sequence, segment.sequence.wrapping_add(length));
        if !self.has_begun
            || (segment.flags & SYN != 0 && self.next.wrapping_sub(start) > SYN_REACH)
        {
            // Whatever came before the first segment seen has not been seen either.
            let hole_length = if segment.flags & SYN == 0 { 1 << 30 } else { 0 };
            let hole_start = start.wrapping_sub(hole_length);
            *self = Self { next: end, hole_start, hole_length, has_begun: true };
            return false;
        }
        let ahead = start.wrapping_sub(self.next) as i32;
        if ahead > 0 {
            (self.hole_start, self.hole_length) = (self.next, ahead as u32);
        }
        if end.wrapping_sub(self.next) as i32 > 0 {
            self.next = end;
        }
        ahead < 0 && !self.fill_hole(start, length)
    }

    /// The first number not seen, for a side that has sent a SYN but no payload.
    pub fn first_unseen(&self) -> u32 {
        if self.hole_length > 0 { self.hole_start } else { self.next }
    }

    fn fill_hole(&mut self, start: u32, length: u32) -> bool {
        let before = start.wrapping_sub(self.hole_start);
        let Some(after) = self.hole_length.checked_sub(before.saturating_add(length)) else {
            return false;
        };
        // A segment in the middle leaves two holes, of which the larger is kept.
        if after >= before {
            (self.hole_start, self.hole_length) = (start.wrapping_add(length), after);
        } else {
            self.hole_length = before;
        }
        true
    }
}
