//! Sorts in bounded memory, spilling sorted runs to an unnamed temporary file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Cause, Error};

const RUN_BYTES: usize = 1 << 24;

/// Items with equal keys keep their order. They wait encoded, at a quarter of a flow's size.
pub(crate) struct Sorter<T, K> {
    key: fn(&T) -> K,
    encoded: Vec<u8>,
    unsorted: Vec<(K, Range<u32>)>,
    /// One file holds every run, so that no input is too large for the limit on open files.
    spill: Option<Arc<File>>,
    runs: Vec<Run<T>>,
}

pub(crate) struct Sorted<T, K> {
    key: fn(&T) -> K,
    runs: Vec<Run<T>>,
    /// The key of each run's first item.
    queue: BinaryHeap<Reverse<(K, usize)>>,
    encoded: Vec<u8>,
}

struct Run<T> {
    first: Option<T>,
    rest: BufReader<Box<dyn Read>>,
    items_left: usize,
}

impl<T: Serialize + DeserializeOwned, K: Ord> Sorter<T, K> {
    pub fn by(key: fn(&T) -> K) -> Self {
        Self { key, encoded: Vec::new(), unsorted: Vec::new(), spill: None, runs: Vec::new() }
    }

    pub fn push(&mut self, item: &T) -> Result<(), Error> {
        if self.encoded.len() + size_of_val(self.unsorted.as_slice()) >= RUN_BYTES {
            self.spill_run().map_err(spill_error)?;
        }
        let start = self.encoded.len() as u32;
        postcard::to_io(item, &mut self.encoded)
            .map_err(|error| spill_error(io::Error::other(error)))?;
        self.unsorted.push(((self.key)(item), start..self.encoded.len() as u32));
        Ok(())
    }

    pub fn into_sorted(mut self) -> Result<Sorted<T, K>, Error> {
        let mut last = Vec::with_capacity(self.encoded.len() + 4 * self.unsorted.len());
        let items = self.write_run(&mut last).map_err(spill_error)?;
        self.runs.push(Run::new(Cursor::new(last), items));
        let (mut queue, mut encoded) = (BinaryHeap::new(), Vec::new());
        for (index, run) in self.runs.iter_mut().enumerate() {
            run.advance(&mut encoded).map_err(spill_error)?;
            queue.extend(run.first.as_ref().map(|first| Reverse(((self.key)(first), index))));
        }
        Ok(Sorted { key: self.key, runs: self.runs, queue, encoded })
    }

    fn spill_run(&mut self) -> io::Result<()> {
        let mut file = match &self.spill {
            Some(file) => file.clone(),
            None => self.spill.insert(Arc::new(tempfile::tempfile()?)).clone(),
        };
        let offset = file.stream_position()?;
        let items = self.write_run(&mut BufWriter::with_capacity(1 << 16, &*file))?;
        self.runs.push(Run::new(ReadAt { file, offset }, items));
        Ok(())
    }

    fn write_run(&mut self, out: &mut impl Write) -> io::Result<usize> {
        let items = self.unsorted.len();
        self.unsorted.sort_by(|(one, _), (other, _)| one.cmp(other));
        for (_, Range { start, end }) in self.unsorted.drain(..) {
            out.write_all(&(end - start).to_le_bytes())?;
            out.write_all(&self.encoded[start as usize..end as usize])?;
        }
        self.encoded.clear();
        out.flush().map(|()| items)
    }
}

impl<T: DeserializeOwned, K: Ord> Sorted<T, K> {
    pub fn peek(&self) -> Option<&T> {
        self.queue.peek().and_then(|Reverse((_, index))| self.runs[*index].first.as_ref())
    }

    #[inline]
    pub fn pop(&mut self) -> Result<Option<T>, Error> {
        let Some(mut top) = self.queue.peek_mut() else { return Ok(None) };
        let run = &mut self.runs[top.0.1];
        let item = run.first.take();
        run.advance(&mut self.encoded).map_err(spill_error)?;
        match &run.first {
            Some(next) => top.0.0 = (self.key)(next),
            None => drop(PeekMut::pop(top)),
        }
        Ok(item)
    }

    pub fn pop_if(&mut self, is_wanted: impl FnOnce(&T) -> bool) -> Result<Option<T>, Error> {
        if self.peek().is_some_and(is_wanted) { self.pop() } else { Ok(None) }
    }
}

impl<T: DeserializeOwned> Run<T> {
    fn new(bytes: impl Read + 'static, items: usize) -> Self {
        let rest = BufReader::with_capacity(1 << 14, Box::new(bytes) as _);
        Self { first: None, rest, items_left: items }
    }

    #[inline]
    fn advance(&mut self, encoded: &mut Vec<u8>) -> io::Result<()> {
        if self.items_left > 0 {
            self.items_left -= 1;
            let mut length = [0; 4];
            self.rest.read_exact(&mut length)?;
            encoded.resize(u32::from_le_bytes(length) as usize, 0);
            self.rest.read_exact(encoded)?;
            self.first = Some(postcard::from_bytes(encoded).map_err(io::Error::other)?);
        }
        Ok(())
    }
}

fn spill_error(error: io::Error) -> Error {
    Cause::Io(error).in_file(&std::env::temp_dir())
}

/// Reads a shared file from a position of its own.
struct ReadAt {
    file: Arc<File>,
    offset: u64,
}

impl Read for ReadAt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}
