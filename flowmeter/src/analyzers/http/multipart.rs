//! The parts of a multipart body (RFC 2046). Each is a file, unless all are ranges of one.

use memchr::memmem;

use super::file::Measure;
use super::head::{Entity, header};
use crate::inspect::{Backlog, Fault, Stop, first_line};
use crate::transcript::File;

/// Compressed, one packet could hold a million.
const MAX_FILES_AT_ONCE: usize = 1000;

pub(super) struct Multipart {
    backlog: Backlog,
    parts: Parts,
}

struct Parts {
    /// A line end, two dashes and the boundary.
    delimiter: Vec<u8>,
    are_ranges: bool,
    place: Place,
    file: Option<Box<Measure>>,
}

enum Place {
    Preamble,
    Headers(Entity),
    Content,
    RestOfDelimiter,
    Epilogue,
}

impl Multipart {
    pub fn new(boundary: &[u8], are_ranges: bool) -> Self {
        let delimiter = [b"\r\n--", boundary].concat();
        let parts = Parts { delimiter, are_ranges, place: Place::Preamble, file: None };
        Self { backlog: Backlog::default(), parts }
    }

    /// Adds each file that ends to `files`.
    pub fn write(&mut self, bytes: &[u8], files: &mut Vec<File>) -> Result<(), Stop> {
        self.backlog.feed(bytes, |unread| match files.len() {
            MAX_FILES_AT_ONCE => Err(Fault::Overflow.into()),
            _ => Ok(self.parts.read(unread, files)),
        })
    }

    pub fn skip(&mut self, length: u64) {
        self.parts.file.iter_mut().for_each(|file| file.skip(length));
    }

    /// The file that was still open.
    pub fn finish(self, has_ended: bool) -> Option<File> {
        self.parts.file?.finish(has_ended && self.parts.are_ranges)
    }

    pub fn buffered(&self) -> usize {
        self.backlog.buffered()
    }
}

impl Parts {
    fn read(&mut self, unread: &[u8], files: &mut Vec<File>) -> usize {
        if let (Place::Content, Some(file)) = (&self.place, &mut self.file) {
            let Some(end) = memmem::find(unread, &self.delimiter) else {
                // The last bytes may be the beginning of a delimiter.
                let certain = unread.len().saturating_sub(self.delimiter.len());
                file.write(&unread[..certain]);
                return certain;
            };
            file.write(&unread[..end]);
            files
                .extend(self.file.take_if(|_| !self.are_ranges).and_then(|file| file.finish(true)));
            self.place = Place::RestOfDelimiter;
            return end + self.delimiter.len();
        }
        let Some((line, length)) = first_line(unread) else { return 0 };
        match &mut self.place {
            Place::Preamble if !line.starts_with(&self.delimiter[2..]) => {}
            Place::RestOfDelimiter if line.starts_with(b"--") => self.place = Place::Epilogue,
            Place::Preamble | Place::RestOfDelimiter => {
                self.place = Place::Headers(Entity::default())
            }
            Place::Headers(entity) if line.is_empty() => {
                let file = self.file.get_or_insert_with(|| Box::new(Measure::new(entity)));
                entity.range.into_iter().for_each(|(offset, _)| file.seek(offset));
                self.place = Place::Content;
            }
            Place::Headers(entity) => {
                header(line).into_iter().for_each(|(name, value)| entity.note_header(&name, value));
            }
            Place::Content | Place::Epilogue => {}
        }
        length
    }
}
