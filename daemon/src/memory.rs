//! What the sensor keeps across a restart.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hostgraph::RememberedEdge;
use incidents::Spent;
use serde::{Deserialize, Serialize};

/// Raised when a release writes a file that the one before would misread.
const FORMAT_VERSION: u32 = 1;
/// Four million edges.
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub struct Memory {
    format_version: u32,
    pub spent: Vec<Spent>,
    pub edges: Vec<RememberedEdge>,
}

impl Memory {
    pub fn new(edges: Vec<RememberedEdge>, spent: Vec<Spent>) -> Self {
        Self { format_version: FORMAT_VERSION, spent, edges }
    }

    /// `None` on a first run.
    pub fn read(file: &Path) -> Result<Option<Self>> {
        let read = || {
            let opened = match File::open(file) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                opened => opened?,
            };
            let memory: Self =
                serde_json::from_reader(BufReader::new(opened.take(MAX_FILE_BYTES)))?;
            let version = memory.format_version;
            ensure!(version <= FORMAT_VERSION, "format version {version} is of a later release");
            Ok(Some(memory))
        };
        read().with_context(|| file.display().to_string())
    }

    /// The draft always has the same name, so a sensor that is killed leaves one at most.
    pub fn write(&self, file: &Path) -> Result<()> {
        let draft = file.with_added_extension("new");
        let write = || -> io::Result<()> {
            let opened =
                File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            let mut out = BufWriter::new(&opened);
            serde_json::to_writer(&mut out, self)?;
            out.flush()?;
            opened.sync_all()?;
            std::fs::rename(&draft, file)
        };
        write()
            .inspect_err(|_| drop(std::fs::remove_file(&draft)))
            .with_context(|| file.display().to_string())
    }
}
