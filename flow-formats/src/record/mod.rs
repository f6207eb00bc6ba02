//! The sensor's record of its flows: a Parquet file a minute, under caps on size and age.
//!
//! Give a [`Recorder`] each flow and each tick, and call [`Recorder::finish`] last. No error is
//! fatal: the open file's flows are counted as lost, and the next file is tried as usual.

mod folder;
mod name;
mod store;

use std::path::Path;
use std::time::Duration;

use flowmeter::{Column, Columns, Flow, Origin, Schema, Tick};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

pub(crate) use self::name::FileName;
use self::store::Store;
use crate::Error;
use crate::write::parquet::{ParquetFile, RowGroup};

const FILE_SECONDS: u64 = 60;
/// These three bound the memory. The library holds every group's metadata until a file ends.
const GROUP_ROWS: usize = 1 << 13;
const GROUP_TEXT_BYTES: usize = 1 << 20;
const FILE_GROUPS: u32 = 24;
/// A file ends at this part of the size cap, so that deleting one leaves most of the record.
const FEWEST_FILES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caps {
    pub max_bytes: u64,
    pub max_age: Duration,
}

/// Each flow that a recorder was given is written, pending or lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// In finished files, this run.
    pub written_flows: u64,
    pub pending_flows: u64,
    pub lost_flows: u64,
    pub deleted_files: u64,
    pub stored_flows: u64,
    pub stored_bytes: u64,
    /// How much time the kept files cover, with gaps left out.
    pub stored_seconds: u64,
}

pub struct Recorder {
    store: Store,
    columns: Columns,
    origin: Option<Origin>,
    group: RowGroup,
    open: OpenFile,
    last_tick: Option<Tick>,
    written_flows: u64,
    lost_flows: u64,
}

#[derive(Default)]
struct OpenFile {
    /// From its first row group on.
    on_disk: Option<ParquetFile<NamedTempFile>>,
    groups: u32,
    flows: u32,
    seconds: u32,
    first_start_ms: u64,
    last_end_ms: u64,
}

impl Recorder {
    /// Creates the folder, removes what a killed run left half written, and learns what is there.
    pub fn open(folder: &Path, caps: Caps) -> Result<Self, Error> {
        let columns = Schema::FULL.columns().with(Column::Score);
        Ok(Self {
            store: Store::open(folder, caps).map_err(|cause| cause.in_file(folder))?,
            columns,
            origin: Some(Origin::Tapwatch),
            group: RowGroup::new(columns),
            open: OpenFile::default(),
            last_tick: None,
            written_flows: 0,
            lost_flows: 0,
        })
    }

    /// For flows that are not the meter's. Call it before the first is written.
    pub fn with_columns(self, columns: Columns, origin: Option<Origin>) -> Self {
        assert_eq!(self.open.flows, 0, "a file cannot change its columns");
        let columns = columns.union(Columns::of(&[Column::Start, Column::End, Column::Score]));
        Self { columns, origin, group: RowGroup::new(columns), ..self }
    }

    /// They apply from the next tick.
    pub fn set_caps(&mut self, caps: Caps) {
        self.store.caps = caps;
    }

    pub fn write(&mut self, flow: &Flow, score: Option<f32>) -> Result<(), Error> {
        self.group.push(flow, score);
        self.open.count(flow);
        if self.group.rows < GROUP_ROWS && self.group.text_bytes < GROUP_TEXT_BYTES {
            return Ok(());
        }
        self.open.on_disk = Some(self.append_group().inspect_err(|_| self.abandon())?);
        self.open.groups += 1;
        let is_full = self.open.groups == FILE_GROUPS
            || self.open.bytes() >= self.store.caps.max_bytes / FEWEST_FILES;
        if is_full { self.finish() } else { self.store.apply_caps(self.open.bytes()) }
    }

    /// Call it about once a second. It ends the open file at each full minute, and applies the caps.
    pub fn tick(&mut self, tick: Tick) -> Result<(), Error> {
        let Some(last) = self.last_tick.replace(tick) else {
            self.store.pass(self.store.seconds_from_newest_to(tick.unix));
            return self.store.apply_caps(self.open.bytes());
        };
        let step = tick.steady.saturating_sub(last.steady);
        self.store.pass(step);
        // After a longer step, all that is known to be covered is the second before it.
        self.open.seconds += if step <= FILE_SECONDS { step as u32 } else { 1 };
        match tick.steady / FILE_SECONDS == last.steady / FILE_SECONDS {
            true => self.store.apply_caps(self.open.bytes()),
            false => self.finish(),
        }
    }

    /// Ends the open file. The recorder stays usable.
    pub fn finish(&mut self) -> Result<(), Error> {
        let kept = if self.open.flows > 0 { self.keep_open_file() } else { Ok(()) };
        match kept {
            Ok(()) => self.written_flows += u64::from(std::mem::take(&mut self.open).flows),
            Err(_) => self.abandon(),
        }
        kept.and(self.store.apply_caps(0))
    }

    pub fn status(&self) -> Status {
        let Self { written_flows, lost_flows, .. } = *self;
        Status {
            written_flows,
            pending_flows: self.open.flows.into(),
            lost_flows,
            ..self.store.status
        }
    }

    /// Gives the file back, or removes it on failure.
    fn append_group(&mut self) -> Result<ParquetFile<NamedTempFile>, Error> {
        self.store.make_room()?;
        let rows = self.group.rows;
        let create = || {
            ParquetFile::new(
                self.store.folder.create_unfinished()?,
                self.columns,
                self.origin,
                rows,
            )
        };
        let file = self.open.on_disk.take().map_or_else(create, Ok);
        let file = file.and_then(|mut file| file.append(&mut self.group).map(|()| file));
        file.map_err(|error| self.store.failure(error))
    }

    fn keep_open_file(&mut self) -> Result<(), Error> {
        let file = self.append_group()?.finish().map_err(|error| self.store.failure(error))?;
        let OpenFile { flows, seconds, first_start_ms, last_end_ms, .. } = self.open;
        let (first_start, last_end) = (first_start_ms / 1000, last_end_ms / 1000);
        let finished = self.last_tick.map_or(last_end, |tick| tick.unix);
        let serial = self.store.next_serial();
        let name = FileName { serial, finished, first_start, last_end, seconds, flows };
        self.store.keep(file, name)
    }

    fn abandon(&mut self) {
        self.lost_flows += u64::from(std::mem::take(&mut self.open).flows);
        self.group.clear();
    }
}

impl OpenFile {
    fn count(&mut self, flow: &Flow) {
        if self.flows == 0 || flow.start_ms < self.first_start_ms {
            self.first_start_ms = flow.start_ms;
        }
        self.last_end_ms = self.last_end_ms.max(flow.end_ms).max(flow.start_ms);
        self.flows += 1;
    }

    fn bytes(&self) -> u64 {
        self.on_disk.as_ref().map_or(0, ParquetFile::bytes)
    }
}
