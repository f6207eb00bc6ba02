//! The record's folder on disk: private, locked, and shared with files that are not ours.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::FileName;
use crate::error::{Cause, Error};

const FOLDER_MODE: u32 = 0o700;
const FILE_MODE: u32 = 0o600;
const STICKY: u32 = 0o1000;
/// Hidden, so that readers leave it out.
const UNFINISHED_PREFIX: &str = ".tapwatch-unfinished-";
/// The record leaves a twentieth of its disk free, or this if it is less.
const LARGEST_RESERVE_BYTES: u64 = 1 << 30;

pub(super) struct Folder {
    pub path: PathBuf,
    lock: File,
}

pub(super) struct Room {
    pub free_bytes: u64,
    pub reserve_bytes: u64,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(path)?;
        let lock = File::open(path)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(Cause::RecordInUse),
            locked => locked.map_err(io::Error::from)?,
        }
        let mut is_shared = lock.metadata()?.permissions().mode() & STICKY != 0;
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            match entry.file_name().to_string_lossy() {
                name if name.starts_with(UNFINISHED_PREFIX) => fs::remove_file(entry.path())?,
                name => is_shared |= name.parse::<Date>().is_err(),
            }
        }
        // Closing a folder such as /var/lib would break the machine. The days in it are closed.
        if !is_shared {
            lock.set_permissions(Permissions::from_mode(FOLDER_MODE))?;
        }
        Ok(Self { path: path.to_owned(), lock })
    }

    /// The files that a recorder wrote and nobody has moved or renamed, with their lengths.
    pub fn files(&self) -> impl Iterator<Item = io::Result<(FileName, u64)>> {
        let is_day = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || entry.file_name().to_string_lossy().parse::<Date>().is_ok()
        };
        let describe = |entry: walkdir::Result<walkdir::DirEntry>| {
            let entry = entry?;
            let name = FileName::of(entry.path()).filter(|name| {
                entry.file_type().is_file() && name.path(&self.path) == entry.path()
            });
            name.map(|name| Ok((name, entry.metadata()?.len()))).transpose()
        };
        let entries = WalkDir::new(&self.path).max_depth(2).into_iter().filter_entry(is_day);
        entries.map(describe).filter_map(Result::transpose)
    }

    pub fn room(&self) -> io::Result<Room> {
        let disk = rustix::fs::fstatvfs(&self.lock)?;
        let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
        let reserve_bytes = (bytes(disk.f_blocks) / 20).min(LARGEST_RESERVE_BYTES);
        Ok(Room { free_bytes: bytes(disk.f_bavail), reserve_bytes })
    }

    /// The file is removed when dropped.
    pub fn create_unfinished(&self) -> io::Result<NamedTempFile> {
        // Somebody may have cleared the record by removing its folder.
        create_private(&self.path)?;
        let file = NamedTempFile::with_prefix_in(UNFINISHED_PREFIX, &self.path)?;
        file.as_file().set_permissions(Permissions::from_mode(FILE_MODE))?;
        Ok(file)
    }

    /// Gives the file's length.
    pub fn keep(&self, file: NamedTempFile, name: &FileName) -> io::Result<u64> {
        // Or a power cut could leave the name without the content, which would stop every reader.
        file.as_file().sync_data()?;
        let bytes = file.as_file().metadata()?.len();
        create_private(&name.day_folder(&self.path))?;
        file.persist_noclobber(name.path(&self.path))?;
        Ok(bytes)
    }

    pub fn delete(&self, name: &FileName) -> Result<(), Error> {
        let path = name.path(&self.path);
        let removed = fs::remove_file(&path).map_err(Cause::Io);
        // This fails until the day's last file has gone.
        let _ = fs::remove_dir(name.day_folder(&self.path));
        removed
            .or_else(|cause| if cause.is_not_found() { Ok(()) } else { Err(cause.in_file(&path)) })
    }
}

impl Drop for Folder {
    /// Closing alone would leave the lock with a child process that is just starting.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(FOLDER_MODE).create(folder) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => {
            created.and_then(|()| fs::set_permissions(folder, Permissions::from_mode(FOLDER_MODE)))
        }
    }
}
