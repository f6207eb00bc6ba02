//! Numbered lines of bounded length, whichever system ended them.

use std::io::{BufRead, BufReader};

use crate::error::{Cause, Place};
use crate::read::Stream;

/// A real row is a few hundred bytes.
const MAX_ROW_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Lines {
    reader: BufReader<Stream>,
    ended: u64,
    last_ending: u8,
    /// The line on which the current row begins.
    first: u64,
}

impl Lines {
    pub fn new(text: Stream) -> Self {
        Self { reader: BufReader::with_capacity(1 << 16, text), ended: 0, last_ending: 0, first: 1 }
    }

    /// Replaces `row` with the next line, ending included. False at the end of the file.
    pub fn begin(&mut self, row: &mut Vec<u8>) -> Result<bool, Cause> {
        row.clear();
        self.first = self.ended + 1;
        let has_line = self.append(row)?;
        // Files joined with `cat` have one wherever a file began.
        if row.starts_with(BYTE_ORDER_MARK) {
            row.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(has_line)
    }

    /// The second half of a CRLF is a line of its own, which has no number.
    pub fn append(&mut self, row: &mut Vec<u8>) -> Result<bool, Cause> {
        let before = row.len();
        loop {
            let buffer = self.reader.fill_buf()?;
            let ending = memchr::memchr2(b'\n', b'\r', buffer);
            let length = ending.map_or(buffer.len(), |position| position + 1);
            row.extend_from_slice(&buffer[..length]);
            self.reader.consume(length);
            if row.len() > MAX_ROW_BYTES {
                return Err(Cause::TooLong(MAX_ROW_BYTES as u64));
            } else if length == 0 {
                return Ok(row.len() > before);
            } else if ending.is_some() {
                self.ended += u64::from(self.last_ending != b'\r' || row[before..] != *b"\n");
                self.last_ending = row[row.len() - 1];
                return Ok(true);
            }
        }
    }

    pub fn place(&self) -> Place {
        Place::Line(self.first)
    }
}
