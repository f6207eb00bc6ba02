//! One direction of a TCP connection: from sequence numbers to bytes in order.

use super::Fault;
use super::reorder::{Chunk, Reorder};
use crate::decode::Segment;
use crate::tcp_flags::{FIN, RST, SYN};

#[derive(Default)]
pub(super) struct Stream {
    reorder: Reorder,
    /// The sequence number of the first byte.
    origin: Option<u32>,
    fin: Option<u32>,
}

impl Stream {
    /// Without a SYN to go by, the stream begins with the first payload seen.
    pub fn starting_at(origin: Option<u32>) -> Self {
        Self { origin, ..Self::default() }
    }

    #[inline]
    pub fn buffered(&self) -> usize {
        self.reorder.buffered()
    }

    /// Drops what it holds. If it is read again, that is from the next payload on.
    #[inline]
    pub fn forget(&mut self) {
        if self.origin.is_some() {
            *self = Self::default();
        }
    }

    /// `payload` is what was captured of the segment's.
    #[inline]
    pub fn handle(
        &mut self,
        segment: &Segment,
        payload: &[u8],
        mut deliver: impl FnMut(Chunk<'_>),
    ) -> Result<(), Fault> {
        let is_syn = segment.flags & SYN != 0;
        let start = segment.sequence.wrapping_add(is_syn.into());
        if segment.flags & FIN != 0 {
            self.fin = Some(start.wrapping_add(segment.payload_length));
        }
        if segment.flags & RST != 0 || (segment.payload_length == 0 && !is_syn) {
            return Ok(());
        }
        self.origin.get_or_insert(start);
        let Some(offset) = self.offset(start) else { return Ok(()) };
        self.reorder.insert(offset, payload, |bytes| deliver(Chunk::Bytes(bytes)))?;
        if payload.len() < segment.payload_length as usize && offset <= self.reorder.next() {
            self.reorder.skip_to(offset + u64::from(segment.payload_length), deliver);
        }
        Ok(())
    }

    /// The receiver has everything before `sequence`, so what we lack will not be sent again.
    pub fn acknowledge(&mut self, sequence: u32, deliver: impl FnMut(Chunk<'_>)) {
        let end = self.fin.filter(|fin| fin.wrapping_add(1) == sequence).unwrap_or(sequence);
        if let Some(offset) = self.offset(end) {
            self.reorder.skip_to(offset, deliver);
        }
    }

    pub fn finish(&mut self, deliver: impl FnMut(Chunk<'_>)) {
        self.reorder.skip_to(self.reorder.last_held().unwrap_or(0), deliver);
    }

    #[inline]
    fn offset(&self, sequence: u32) -> Option<u64> {
        let next = self.reorder.next();
        let ahead = sequence.wrapping_sub(self.origin?).wrapping_sub(next as u32) as i32;
        next.checked_add_signed(ahead.into())
    }
}
