//! One reader for each format.

mod capture;
mod cell;
mod csv;
mod header;
mod json;
mod parquet;

use std::io::Read;

use flowmeter::{Columns, Flow, Origin};

pub(crate) use self::capture::CaptureReader;
pub(crate) use self::csv::CsvReader;
pub(crate) use self::json::JsonReader;
pub(crate) use self::parquet::ParquetReader;
use crate::error::Fault;

pub(crate) type Stream = Box<dyn Read + Send>;

/// A real row is a few hundred bytes.
const MAX_LINE_BYTES: u64 = 1 << 20;

pub(crate) trait FlowReader: Send {
    /// The columns that this file fills.
    fn columns(&self) -> Columns;

    fn origin(&self) -> Option<Origin> {
        None
    }

    fn next_flow(&mut self) -> Result<Option<Flow>, Fault>;

    /// What was skipped or repaired so far, one line each.
    fn warnings(&self) -> Vec<String>;
}
