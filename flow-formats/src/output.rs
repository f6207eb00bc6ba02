//! Where results go. A regular file appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::error::{Cause, Error};

pub struct Output {
    name: PathBuf,
    sink: Sink,
}

enum Sink {
    /// Standard output, a device or a pipe.
    InPlace(File),
    Atomic(AtomicWriteFile),
    Gzipped(Box<GzEncoder<AtomicWriteFile>>),
}

impl Output {
    /// Standard output if there is no path, or it is `-`. A name that ends in `.gz` is gzipped.
    pub fn create<'a>(
        path: Option<&Path>,
        mut inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<Self, Error> {
        let path = path.filter(|path| !["-", "/dev/stdout"].map(Path::new).contains(path));
        let name = path.unwrap_or(Path::new("standard output")).to_owned();
        if path.is_some_and(|path| inputs.any(|input| is_same_file(input, path))) {
            return Err(Cause::OutputIsInput.in_file(&name));
        }
        match Sink::open(path) {
            Ok(sink) => Ok(Self { name, sink }),
            Err(error) => Err(Cause::Io(error).in_file(&name)),
        }
    }

    /// Without this, a regular file is left as it was.
    pub fn commit(self) -> io::Result<()> {
        let committed = match self.sink {
            Sink::InPlace(_) => Ok(()),
            Sink::Atomic(file) => file.commit(),
            Sink::Gzipped(encoder) => encoder.finish().and_then(AtomicWriteFile::commit),
        };
        committed.map_err(|error| named(error, &self.name))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::InPlace(file) => file,
            Sink::Atomic(file) => file,
            Sink::Gzipped(encoder) => encoder,
        }
    }
}

impl Sink {
    fn open(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path else {
            // Rust's own handle would search every write for line ends.
            return Ok(Self::InPlace(io::stdout().as_fd().try_clone_to_owned()?.into()));
        };
        if path.exists() && !path.is_file() {
            return File::options().write(true).open(path).map(Self::InPlace);
        }
        // Through a symbolic link, not over it.
        let file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        Ok(match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            true => Self::Gzipped(Box::new(GzEncoder::new(file, Compression::new(3)))),
            false => Self::Atomic(file),
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes).map_err(|error| named(error, &self.name))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush().map_err(|error| named(error, &self.name))
    }
}

fn named(error: io::Error, name: &Path) -> io::Error {
    io::Error::new(error.kind(), Cause::Io(error).in_file(name))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()))
    };
    identity(one).is_some_and(|one| Some(one) == identity(other))
}
