//! One writer for each format.

mod csv;
mod json;
pub(crate) mod parquet;
mod text;
mod zeek;

use std::io;
use std::path::Path;

use flowmeter::{Columns, Flow, Origin};

pub use self::csv::CsvWriter;
pub use self::zeek::ZeekWriter;
use crate::Output;

pub trait FlowWriter: Send {
    fn write(&mut self, flow: &Flow) -> io::Result<()>;

    /// Without this, a regular file does not appear.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Jsonl,
    Parquet,
}

impl Format {
    pub const ALL: &[Self] = &[Self::Csv, Self::Jsonl, Self::Parquet];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Parquet => "parquet",
        }
    }

    /// The format that a file's name asks for, with or without `.gz`.
    pub fn of_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "csv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            "parquet" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }

    pub fn writer(
        self,
        output: Output,
        columns: Columns,
        origin: Option<Origin>,
    ) -> io::Result<Box<dyn FlowWriter>> {
        Ok(match self {
            Self::Csv => Box::new(csv::FlowCsvWriter::new(output, columns)),
            Self::Jsonl => Box::new(json::JsonWriter::new(output, columns)),
            Self::Parquet => Box::new(parquet::ParquetWriter::new(output, columns, origin)?),
        })
    }
}
