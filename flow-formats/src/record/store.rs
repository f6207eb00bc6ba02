//! The finished files, and which of them must go.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

use super::folder::{Folder, Room};
use super::{Caps, FILE_SECONDS, FileName, Status};
use crate::error::{Cause, Error};

pub(super) struct Store {
    pub folder: Folder,
    pub caps: Caps,
    /// Oldest first.
    files: VecDeque<Stored>,
    /// Seconds that have passed, as far as they are believed. Ages are measured with it.
    clock: u64,
    next_serial: u64,
    /// Only the fields about files.
    pub status: Status,
}

struct Stored {
    name: FileName,
    bytes: u64,
    clock: u64,
}

impl Store {
    pub fn open(path: &Path, caps: Caps) -> Result<Self, Cause> {
        let folder = Folder::open(path)?;
        let mut found = folder.files().collect::<Result<Vec<_>, _>>()?;
        found.sort_unstable_by_key(|(name, _)| name.serial);
        let (files, status) = (VecDeque::with_capacity(found.len()), Status::default());
        let mut store = Self { folder, caps, files, clock: 0, next_serial: 0, status };
        for (name, bytes) in found {
            store.pass(store.seconds_from_newest_to(name.finished).max(name.seconds.into()));
            store.add(name, bytes);
        }
        Ok(store)
    }

    pub fn next_serial(&self) -> u64 {
        self.next_serial
    }

    pub fn seconds_from_newest_to(&self, unix: u64) -> u64 {
        self.files.back().map_or(0, |newest| unix.saturating_sub(newest.name.finished))
    }

    /// A long pause looks the same as a clock that was set forward, which must not cost the
    /// baseline. So neither counts for more than a tenth of the age cap.
    pub fn pass(&mut self, seconds: u64) {
        let longest_step = (self.caps.max_age.as_secs() / 10).max(FILE_SECONDS);
        self.clock = self.clock.saturating_add(seconds.min(longest_step));
    }

    pub fn keep(&mut self, file: NamedTempFile, name: FileName) -> Result<(), Error> {
        // Spent even on failure, in case it is the name that is in the way.
        self.next_serial = name.serial.saturating_add(1);
        let bytes = self.folder.keep(file, &name).map_err(|error| self.failure(error))?;
        self.add(name, bytes);
        Ok(())
    }

    pub fn apply_caps(&mut self, unfinished_bytes: u64) -> Result<(), Error> {
        let Caps { max_bytes, max_age } = self.caps;
        self.delete_oldest_while(|store, oldest| {
            store.status.stored_bytes + unfinished_bytes > max_bytes
                || store.clock - oldest.clock > max_age.as_secs()
        })
    }

    /// Restores the disk's reserve, unless even the whole record would not be enough.
    pub fn make_room(&mut self) -> Result<(), Error> {
        let Room { free_bytes, reserve_bytes } =
            self.folder.room().map_err(|error| self.error(error))?;
        let shortfall = reserve_bytes.saturating_sub(free_bytes);
        let Some(allowed) = self.status.stored_bytes.checked_sub(shortfall) else {
            return Err(self.error(Cause::DiskFull(reserve_bytes)));
        };
        self.delete_oldest_while(|store, _| store.status.stored_bytes > allowed)
    }

    /// The reserve is no guard against a quota, or a disk so small that one write crosses it. So
    /// each write that finds no room costs the oldest file, until one succeeds.
    pub fn failure(&mut self, error: io::Error) -> Error {
        if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
            let before = self.files.len();
            // The write's error is the one to report.
            let _ = self.delete_oldest_while(|store, _| store.files.len() == before);
        }
        self.error(error)
    }

    fn error(&self, cause: impl Into<Cause>) -> Error {
        cause.into().in_file(&self.folder.path)
    }

    fn add(&mut self, name: FileName, bytes: u64) {
        self.next_serial = name.serial.saturating_add(1);
        self.status.stored_flows += u64::from(name.flows);
        self.status.stored_seconds += u64::from(name.seconds);
        self.status.stored_bytes += bytes;
        self.files.push_back(Stored { name, bytes, clock: self.clock });
    }

    /// A file that cannot be deleted is reported once and forgotten, so that it holds up no other.
    fn delete_oldest_while(
        &mut self,
        must_go: impl Fn(&Self, &Stored) -> bool,
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        while self.files.front().is_some_and(|oldest| must_go(self, oldest))
            && let Some(Stored { name, bytes, .. }) = self.files.pop_front()
        {
            self.status.stored_flows -= u64::from(name.flows);
            self.status.stored_seconds -= u64::from(name.seconds);
            self.status.stored_bytes -= bytes;
            let deleted = self.folder.delete(&name);
            self.status.deleted_files += u64::from(deleted.is_ok());
            outcome = outcome.and(deleted);
        }
        outcome
    }
}
