//! Cuts a stream into the units that a parser wants: lines, records or messages.

use super::Stop;

/// The beginning of a unit whose end has not come. A unit within one segment is never copied.
#[derive(Default)]
pub(crate) struct Backlog(Vec<u8>);

impl Backlog {
    /// Offers `parse` the unread bytes, again and again. It says how many it has read, or 0 if it
    /// needs more.
    #[inline]
    pub fn feed(
        &mut self,
        bytes: &[u8],
        mut parse: impl FnMut(&[u8]) -> Result<usize, Stop>,
    ) -> Result<(), Stop> {
        let is_joined = !self.0.is_empty();
        if is_joined {
            self.0.extend_from_slice(bytes);
        }
        let mut unread = if is_joined { &self.0 } else { bytes };
        while !unread.is_empty() {
            match parse(unread)? {
                0 => break,
                length => unread = &unread[length..],
            }
        }
        let left = unread.len();
        if is_joined {
            self.0.drain(..self.0.len() - left);
        } else {
            self.0.extend_from_slice(&bytes[bytes.len() - left..]);
        }
        Ok(())
    }

    /// Like [`Self::feed`], for lines, which `parse` gets without their ends.
    #[inline]
    pub fn feed_lines(
        &mut self,
        bytes: &[u8],
        mut parse: impl FnMut(&[u8]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.feed(bytes, |unread| {
            first_line(unread).map_or(Ok(0), |(line, length)| parse(line).map(|()| length))
        })
    }

    pub fn buffered(&self) -> usize {
        self.0.capacity()
    }
}

/// A line without its end, and its length with it.
#[inline]
pub(crate) fn first_line(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let line = &bytes[..memchr::memchr(b'\n', bytes)?];
    Some((line.strip_suffix(b"\r").unwrap_or(line), line.len() + 1))
}
