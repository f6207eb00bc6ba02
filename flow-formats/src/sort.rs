//! Sorts flows by start in bounded memory, spilling sorted runs to unnamed temporary files.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use flowmeter::Flow;
use itertools::Itertools;

use crate::error::{Cause, Error};

/// About 40 MB.
const RUN_FLOWS: usize = 1 << 17;

type Flows = Box<dyn Iterator<Item = Result<Flow, Error>>>;

#[derive(Default)]
pub(crate) struct Sorter {
    unsorted: Vec<Flow>,
    /// One file holds every run, so that no input is too large for the limit on open files.
    spill: Option<Arc<File>>,
    runs: Vec<Flows>,
}

impl Sorter {
    pub fn push(&mut self, flow: Flow) -> Result<(), Error> {
        if self.unsorted.len() == RUN_FLOWS {
            self.spill_run().map_err(spill_error)?;
        }
        self.unsorted.push(flow);
        Ok(())
    }

    pub fn into_sorted(mut self) -> impl Iterator<Item = Result<Flow, Error>> {
        self.unsorted.sort_by_cached_key(order);
        self.runs.push(Box::new(self.unsorted.into_iter().map(Ok)));
        // An error sorts first, and so ends the reading at once.
        let key = |next: &Result<Flow, Error>| next.as_ref().ok().map(order);
        self.runs.into_iter().kmerge_by(move |one, other| key(one) < key(other))
    }

    fn spill_run(&mut self) -> io::Result<()> {
        let file = match &self.spill {
            Some(file) => file.clone(),
            None => self.spill.insert(Arc::new(tempfile::tempfile()?)).clone(),
        };
        let offset = (&*file).seek(SeekFrom::End(0))?;
        let (mut out, mut encoded) = (BufWriter::with_capacity(1 << 16, file.clone()), Vec::new());
        self.unsorted.sort_by_cached_key(order);
        for flow in self.unsorted.drain(..) {
            encoded.clear();
            encoded = postcard::to_extend(&flow, encoded).map_err(io::Error::other)?;
            out.write_all(&(encoded.len() as u32).to_le_bytes())?;
            out.write_all(&encoded)?;
        }
        out.flush()?;
        let mut run = BufReader::with_capacity(1 << 14, ReadAt { file, offset });
        let flows =
            (0..RUN_FLOWS).map(move |_| read_flow(&mut run, &mut encoded).map_err(spill_error));
        self.runs.push(Box::new(flows));
        Ok(())
    }
}

/// Ties go by the five-tuple before the row, so that the order of a file's rows does not matter.
fn order(flow: &Flow) -> impl Ord + use<> {
    (flow.start_ms, flow.src_port, flow.dst_port, flow.src, flow.dst, flow.protocol, flow.row)
}

fn read_flow(run: &mut impl Read, encoded: &mut Vec<u8>) -> io::Result<Flow> {
    let mut length = [0; 4];
    run.read_exact(&mut length)?;
    encoded.resize(u32::from_le_bytes(length) as usize, 0);
    run.read_exact(encoded)?;
    postcard::from_bytes(encoded).map_err(io::Error::other)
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
