//! Errors that name the model file and the cause.

use std::io;
use std::path::PathBuf;

use flowmeter::{Columns, Origin};

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", .file.display())]
pub struct Error {
    pub file: PathBuf,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("is empty")]
    Empty,
    #[error("is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("is damaged, or is not an ONNX file")]
    NotOnnx,
    #[error("is damaged: its content does not match its checksum")]
    Checksum,
    #[error("is cut short, or is not a tapwatch model: its metadata lacks {0}")]
    NoMetadata(&'static str),
    #[error("has format version {0:?}, which this release of tapwatch cannot read")]
    Version(String),
    #[error("has a manifest that cannot be used: {0}")]
    Manifest(String),
    #[error("needs columns that the input lacks: {0}")]
    MissingColumns(Columns),
    #[error(
        "learned from flows metered by {learned:?}, but these are metered by {given:?}, which fills the same columns differently"
    )]
    OtherOrigin { learned: Origin, given: Origin },
    #[error("does not run on {engine}: {reason}")]
    Engine { engine: &'static str, reason: String },
}
