//! Sorts in bounded memory, spilling sorted runs to an unnamed temporary file.

mod spilled;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

pub(crate) use self::spilled::BySerde;
use self::spilled::Spilled;
use crate::error::{Cause, Error};

const RUN_BYTES: usize = 1 << 24;

/// Items with equal keys keep their order. They wait encoded, at a fraction of a flow's size.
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
    first: T,
    rest: BufReader<Box<dyn Read>>,
    items_left: usize,
}

impl<T: Spilled, K: Ord> Sorter<T, K> {
    pub fn by(key: fn(&T) -> K) -> Self {
        Self { key, encoded: Vec::new(), unsorted: Vec::new(), spill: None, runs: Vec::new() }
    }

    pub fn push(&mut self, item: &T) -> Result<(), Error> {
        if self.encoded.len() + size_of_val(self.unsorted.as_slice()) >= RUN_BYTES {
            self.spill_run().map_err(spill_error)?;
        }
        let start = self.encoded.len() as u32;
        item.encode(&mut self.encoded);
        self.unsorted.push(((self.key)(item), start..self.encoded.len() as u32));
        Ok(())
    }

    pub fn into_sorted(mut self) -> Result<Sorted<T, K>, Error> {
        let mut last = Vec::with_capacity(self.encoded.len() + 4 * self.unsorted.len());
        let items = self.write_run(&mut last).map_err(spill_error)?;
        self.runs.push(Run::new(Cursor::new(last), items));
        let (mut queue, mut encoded) = (BinaryHeap::new(), Vec::new());
        for (index, run) in self.runs.iter_mut().enumerate() {
            if run.advance(&mut encoded).map_err(spill_error)? {
                queue.push(Reverse(((self.key)(&run.first), index)));
            }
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

impl<T: Spilled, K: Ord> Sorted<T, K> {
    pub fn pop(&mut self) -> Result<Option<T>, Error> {
        self.pop_if(|_| true)
    }

    pub fn pop_if(&mut self, is_wanted: impl FnOnce(&T) -> bool) -> Result<Option<T>, Error> {
        let Some(first) = self.first_mut().filter(|first| is_wanted(first)) else {
            return Ok(None);
        };
        let item = std::mem::take(first);
        self.advance().map(|()| Some(item))
    }

    pub fn peek(&mut self) -> Option<&T> {
        self.first_mut().map(|first| &*first)
    }

    /// Moves each item fewer times than a loop over [`Self::pop`] does.
    #[inline]
    pub fn try_for_each<E: From<Error>>(
        mut self,
        mut visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(first) = self.first_mut() {
            visit(std::mem::take(first))?;
            self.advance()?;
        }
        Ok(())
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        self.queue.peek().map(|Reverse((_, index))| &mut self.runs[*index].first)
    }

    fn advance(&mut self) -> Result<(), Error> {
        let Some(mut top) = self.queue.peek_mut() else { return Ok(()) };
        let run = &mut self.runs[top.0.1];
        match run.advance(&mut self.encoded).map_err(spill_error)? {
            true => top.0.0 = (self.key)(&run.first),
            false => drop(PeekMut::pop(top)),
        }
        Ok(())
    }
}

impl<T: Spilled> Run<T> {
    fn new(bytes: impl Read + 'static, items: usize) -> Self {
        let rest = BufReader::with_capacity(1 << 14, Box::new(bytes) as _);
        Self { first: T::default(), rest, items_left: items }
    }

    /// Decodes the next item into `first`, which has been taken. False if there is none.
    #[inline]
    fn advance(&mut self, encoded: &mut Vec<u8>) -> io::Result<bool> {
        if self.items_left == 0 {
            return Ok(false);
        }
        self.items_left -= 1;
        let mut length = [0; 4];
        self.rest.read_exact(&mut length)?;
        encoded.resize(u32::from_le_bytes(length) as usize, 0);
        self.rest.read_exact(encoded)?;
        self.first.decode(encoded).map(|()| true).ok_or(io::ErrorKind::InvalidData.into())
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
