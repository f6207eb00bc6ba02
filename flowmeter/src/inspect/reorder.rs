//! Puts the pieces of a byte stream in order. TCP, QUIC, DTLS and IP fragments all need it.

use std::collections::BTreeMap;

use super::Fault;

/// What a held piece costs beyond its bytes, so that tiny pieces too reach a cap.
const PIECE_OVERHEAD: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum Chunk<'a> {
    Bytes(&'a [u8]),
    /// This many bytes will never come.
    Gap(u64),
}

/// Its owner caps it, by [`Self::buffered`].
#[derive(Default)]
pub(crate) struct Reorder {
    next: u64,
    /// By offset. They never overlap.
    early: BTreeMap<u64, Box<[u8]>>,
    buffered: usize,
}

impl Reorder {
    /// The offset of the first byte not yet delivered.
    #[inline]
    pub fn next(&self) -> u64 {
        self.next
    }

    /// The offset of the last piece that waits for an earlier one.
    pub fn last_held(&self) -> Option<u64> {
        self.early.last_key_value().map(|(&offset, _)| offset)
    }

    #[inline]
    pub fn buffered(&self) -> usize {
        self.buffered
    }

    /// Delivers whatever is now in order. Bytes that come twice are delivered once.
    #[inline]
    pub fn insert(
        &mut self,
        offset: u64,
        bytes: &[u8],
        mut deliver: impl FnMut(&[u8]),
    ) -> Result<(), Fault> {
        let repeated = self.next.saturating_sub(offset).min(bytes.len() as u64);
        let (offset, bytes) = (offset + repeated, &bytes[repeated as usize..]);
        if bytes.is_empty() {
        } else if offset == self.next && self.early.is_empty() {
            self.next += bytes.len() as u64;
            deliver(bytes);
        } else {
            self.hold(offset, bytes)?;
            self.release(&mut deliver);
        }
        Ok(())
    }

    /// Stops waiting for the bytes before `offset`.
    pub fn skip_to(&mut self, offset: u64, mut deliver: impl FnMut(Chunk<'_>)) {
        while self.next < offset {
            let resume = self.early.keys().next().map_or(offset, |&held| held.min(offset));
            deliver(Chunk::Gap(resume - self.next));
            self.next = resume;
            self.release(&mut |bytes| deliver(Chunk::Bytes(bytes)));
        }
    }

    fn hold(&mut self, mut offset: u64, mut bytes: &[u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            let before = self.early.range(..=offset).next_back();
            let known = before.and_then(|(start, piece)| piece.get((offset - start) as usize..));
            let length = match known.filter(|known| !known.is_empty()) {
                // Nobody can tell which of two versions the receiver believed.
                Some(known) if known.iter().zip(bytes).any(|(old, new)| old != new) => {
                    return Err(Fault::Overlap);
                }
                Some(known) => known.len().min(bytes.len()),
                None => {
                    let after = self.early.range(offset..).next();
                    let room = after.map_or(u64::MAX, |(start, _)| start - offset);
                    let length = room.min(bytes.len() as u64) as usize;
                    self.early.insert(offset, bytes[..length].into());
                    self.buffered += length + PIECE_OVERHEAD;
                    length
                }
            };
            (offset, bytes) = (offset + length as u64, &bytes[length..]);
        }
        Ok(())
    }

    fn release(&mut self, deliver: &mut impl FnMut(&[u8])) {
        while let Some(piece) = self.early.remove(&self.next) {
            self.buffered -= piece.len() + PIECE_OVERHEAD;
            self.next += piece.len() as u64;
            deliver(&piece);
        }
    }
}

/// A message that comes in pieces and is read whole.
#[derive(Default)]
pub(crate) struct Assembly {
    pieces: Reorder,
    bytes: Vec<u8>,
}

impl Assembly {
    pub fn insert(&mut self, offset: u64, piece: &[u8]) -> Result<(), Fault> {
        self.pieces.insert(offset, piece, |bytes| self.bytes.extend_from_slice(bytes))
    }

    /// Up to the first piece that is missing.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn buffered(&self) -> usize {
        self.pieces.buffered() + self.bytes.capacity()
    }
}
