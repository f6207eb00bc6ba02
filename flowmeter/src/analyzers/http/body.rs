//! A message's body, from its coding to the files in it.

use std::io::Write;

use flate2::write::{DeflateDecoder, GzDecoder, ZlibDecoder};

use super::file::Measure;
use super::head::{Coding, Entity};
use super::multipart::Multipart;
use crate::inspect::{Fault, MALFORMED, Stop};
use crate::transcript::File;

/// A body is a bomb if it grows by more than this factor, beyond the first [`FREE_GROWTH_BYTES`].
const MAX_GROWTH: u64 = 100;
const FREE_GROWTH_BYTES: u64 = 1 << 20;
/// Deflate grows by about a thousand times at most, which bounds what one step gives.
const STEP_BYTES: usize = 256;
/// A decoder's window and tables.
const DECODER_BYTES: usize = 96 << 10;

pub(super) struct Body {
    coding: Option<Coding>,
    /// Chosen by the first byte.
    decoder: Option<Decoder>,
    /// A compressed body is unreadable after a loss.
    is_lost: bool,
    coded_length: u64,
    /// After decoding, and with what was lost.
    pub length: u64,
    contents: Contents,
    /// Those that have ended, for the owner to take.
    pub files: Vec<File>,
}

enum Contents {
    Single(Box<Measure>),
    Parts(Multipart),
}

enum Decoder {
    Gzip(Box<GzDecoder<Vec<u8>>>),
    Zlib(Box<ZlibDecoder<Vec<u8>>>),
    /// Some servers leave out the zlib header.
    Bare(Box<DeflateDecoder<Vec<u8>>>),
}

impl Decoder {
    fn new(coding: Coding, first_byte: u8) -> Self {
        match coding {
            Coding::Gzip => Self::Gzip(Box::new(GzDecoder::new(Vec::new()))),
            Coding::Deflate if first_byte & 0x8f == 8 => {
                Self::Zlib(Box::new(ZlibDecoder::new(Vec::new())))
            }
            Coding::Deflate => Self::Bare(Box::new(DeflateDecoder::new(Vec::new()))),
        }
    }

    fn decode(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let decoded = match self {
            Self::Gzip(decoder) => feed(decoder, bytes).map(|()| decoder.get_mut()),
            Self::Zlib(decoder) => feed(decoder, bytes).map(|()| decoder.get_mut()),
            Self::Bare(decoder) => feed(decoder, bytes).map(|()| decoder.get_mut()),
        };
        decoded.map(std::mem::take)
    }
}

/// Bytes after the end of the compressed data are ignored.
fn feed(decoder: &mut impl Write, mut bytes: &[u8]) -> Option<()> {
    while !bytes.is_empty()
        && let taken @ 1.. = decoder.write(bytes).ok()?
    {
        bytes = &bytes[taken..];
    }
    decoder.flush().ok()
}

impl Body {
    pub fn new(entity: &Entity) -> Self {
        let contents = match &entity.boundary {
            Some(boundary) => Contents::Parts(Multipart::new(boundary, entity.has_ranges)),
            None => Contents::Single(Box::new(Measure::new(entity))),
        };
        // A range of a compressed file cannot be decoded on its own.
        let coding = entity.coding.filter(|_| entity.range.is_none());
        Self {
            coding,
            decoder: None,
            is_lost: false,
            coded_length: 0,
            length: 0,
            contents,
            files: Vec::new(),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let Some(coding) = self.coding else { return self.write_decoded(bytes) };
        if self.is_lost {
            return Ok(());
        }
        for step in bytes.chunks(STEP_BYTES) {
            let decoder = self.decoder.get_or_insert_with(|| Decoder::new(coding, step[0]));
            let decoded = decoder.decode(step).ok_or(MALFORMED)?;
            self.write_decoded(&decoded)?;
            self.coded_length += step.len() as u64;
            if self.length > FREE_GROWTH_BYTES + self.coded_length * MAX_GROWTH {
                return Err(Fault::Overflow.into());
            }
        }
        Ok(())
    }

    pub fn skip(&mut self, length: u64) {
        self.is_lost = true;
        self.length += length;
        match &mut self.contents {
            Contents::Single(file) => file.skip(length),
            Contents::Parts(parts) => parts.skip(length),
        }
    }

    /// The file that was still open.
    pub fn finish(self, has_ended: bool) -> Option<File> {
        match self.contents {
            Contents::Single(file) => file.finish(has_ended),
            Contents::Parts(parts) => parts.finish(has_ended),
        }
    }

    pub fn buffered(&self) -> usize {
        let parts = if let Contents::Parts(parts) = &self.contents { parts.buffered() } else { 0 };
        parts + self.decoder.as_ref().map_or(0, |_| DECODER_BYTES)
    }

    fn write_decoded(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.length += bytes.len() as u64;
        match &mut self.contents {
            Contents::Single(file) => file.write(bytes),
            Contents::Parts(parts) => parts.write(bytes, &mut self.files)?,
        }
        Ok(())
    }
}
