//! Parquet: ours, and the published data sets' whatever types their columns have.

mod pages;

use std::collections::VecDeque;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use flowmeter::{Column, Columns, Flow, Kind, Origin, Value};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use self::pages::CheckedPages;
use super::FlowReader;
use super::cell::Cells;
use super::header::Header;
use super::table::Layout;
use crate::error::{Cause, Fault, Place};
use crate::{ORIGIN_KEY, SCHEMA_VERSION, SCHEMA_VERSION_KEY};

/// Few enough that the flows stay in cache while one column after another fills them.
const BATCH_ROWS: usize = 512;

pub(crate) struct ParquetReader {
    file: SerializedFileReader<File>,
    header: Header,
    origin: Option<Origin>,
    next_group: usize,
    group: Vec<(Column, ColumnDescPtr, ColumnReader)>,
    rows_left_in_group: usize,
    rows_read: u64,
    ready: VecDeque<Flow>,
    cells: Cells,
}

impl From<ParquetError> for Cause {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::NYI(feature) => Self::Unsupported(feature),
            _ => Self::damaged(error),
        }
    }
}

/// The library trusts some lengths in a file, and panics when they lie.
fn contained<T>(read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    let outcome = catch_unwind(AssertUnwindSafe(read));
    outcome.unwrap_or_else(|_| Err(Cause::damaged("its pages contradict their headers").into()))
}

impl ParquetReader {
    pub fn new(file: File) -> Result<Self, Fault> {
        let file = contained(|| Ok(SerializedFileReader::new(file)?))?;
        let metadata = file.metadata().file_metadata();
        let stated = |key: &str| {
            metadata.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
        };
        if let Some(version) = stated(SCHEMA_VERSION_KEY)
            && !version.parse().is_ok_and(|version: u32| version <= SCHEMA_VERSION)
        {
            return Err(Cause::NewerSchema(version.escape_debug().to_string()).into());
        }
        let origin =
            stated(ORIGIN_KEY).and_then(|origin| serde_json::from_value(origin.into()).ok());
        let names = metadata.schema_descr().columns().iter().map(|column| column.path().string());
        let header = Header::new(&Vec::from_iter(names))?;
        Ok(Self {
            file,
            header,
            origin,
            next_group: 0,
            group: Vec::new(),
            rows_left_in_group: 0,
            rows_read: 0,
            ready: VecDeque::new(),
            cells: Cells::default(),
        })
    }

    fn open_next_group(&mut self) -> Result<(), Cause> {
        let group = self.file.get_row_group(self.next_group)?;
        self.next_group += 1;
        self.rows_left_in_group =
            usize::try_from(group.metadata().num_rows()).map_err(Cause::damaged)?;
        self.group.clear();
        for (position, column) in self.header.fields.iter().enumerate() {
            if let Some(column) = *column {
                let described = group.metadata().schema_descr().column(position);
                let codec = group.metadata().column(position).compression();
                if matches!(codec, Compression::BROTLI(_) | Compression::LZO) {
                    return Err(Cause::Unsupported(
                        "Brotli or LZO; use Zstandard or Snappy".into(),
                    ));
                }
                let pages = Box::new(CheckedPages(group.get_column_page_reader(position)?));
                self.group.push((column, described.clone(), get_column_reader(described, pages)));
            }
        }
        Ok(())
    }

    fn read_batch(&mut self) -> Result<(), Fault> {
        while self.rows_left_in_group == 0 && self.next_group < self.file.num_row_groups() {
            self.open_next_group()?;
        }
        let rows = self.rows_left_in_group.min(BATCH_ROWS);
        self.ready.resize_with(rows, Flow::default);
        for (column, described, reader) in &mut self.group {
            let flows = self.ready.make_contiguous();
            Batch { column: *column, flows, cells: &mut self.cells, rows_before: self.rows_read }
                .read(described, reader)?;
        }
        self.rows_left_in_group -= rows;
        self.rows_read += rows as u64;
        Ok(())
    }
}

impl FlowReader for ParquetReader {
    fn columns(&self) -> Columns {
        self.header.columns()
    }

    fn origin(&self) -> Option<Origin> {
        self.origin
    }

    fn read_flow(&mut self, flow: &mut Flow) -> Result<bool, Fault> {
        if self.ready.is_empty() {
            contained(|| self.read_batch())?;
        }
        Ok(self.ready.pop_front().map(|next| *flow = next).is_some())
    }

    fn warnings(&self) -> Vec<String> {
        self.header.warning().into_iter().chain(self.cells.warnings()).collect()
    }
}

/// One column of some flows.
struct Batch<'a> {
    column: Column,
    flows: &'a mut [Flow],
    cells: &'a mut Cells,
    rows_before: u64,
}

impl Batch<'_> {
    fn read(self, described: &ColumnDescPtr, reader: &mut ColumnReader) -> Result<(), Fault> {
        let column = self.column;
        let divisor = match described.logical_type_ref() {
            Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::MICROS => 1_000,
            Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS => 1_000_000,
            _ => 1,
        };
        let is_unsigned = described.converted_type() == ConvertedType::UINT_32;
        let unreadable = || {
            Cause::Unsupported(format!("{column} in a type other than a plain number or text"))
                .into()
        };
        match reader {
            _ if described.converted_type() == ConvertedType::DECIMAL => Err(unreadable()),
            ColumnReader::BoolColumnReader(reader) => {
                self.numbers(reader, |&flag| integer(flag.into()))
            }
            ColumnReader::Int32ColumnReader(reader) if is_unsigned => {
                self.numbers(reader, |&number| Value::Integer(number.cast_unsigned().into()))
            }
            ColumnReader::Int32ColumnReader(reader) => {
                self.numbers(reader, |&number| integer(number.into()))
            }
            ColumnReader::Int64ColumnReader(reader) if divisor == 1 => {
                self.numbers(reader, |&number| integer(number))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                self.numbers(reader, |&time| integer(time / divisor))
            }
            ColumnReader::FloatColumnReader(reader) => {
                self.numbers(reader, |&number| Value::Real(number.into()))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                self.numbers(reader, |&number| Value::Real(number))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                self.fill(reader, |cells, flow, text| cells.store_text(flow, column, text.data()))
            }
            ColumnReader::Int96ColumnReader(_) | ColumnReader::FixedLenByteArrayColumnReader(_) => {
                Err(unreadable())
            }
        }
    }

    fn numbers<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> Value<'static>,
    ) -> Result<(), Fault> {
        let column = self.column;
        // Most cells hold zero, as a blank flow does.
        let is_zero_already =
            matches!(column.kind(), Kind::Integer | Kind::Real) && column != Column::Score;
        self.fill(reader, |cells, flow, number| match convert(number) {
            Value::Integer(0) | Value::Real(0.0) if is_zero_already => Ok(()),
            value => cells.store(flow, column, value),
        })
    }

    fn fill<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        store: impl Fn(&mut Cells, &mut Flow, &T::T) -> Result<(), Cause>,
    ) -> Result<(), Fault> {
        let (mut levels, mut values) = (Vec::new(), Vec::with_capacity(self.flows.len()));
        let (rows, _, _) =
            reader.read_records(self.flows.len(), Some(&mut levels), None, &mut values)?;
        if rows < self.flows.len() {
            return Err(Cause::damaged(format_args!("{} ends early", self.column)).into());
        }
        let mut values = values.iter();
        for (index, flow) in self.flows.iter_mut().enumerate() {
            // A column that cannot be null has no levels.
            let value = if levels.get(index) == Some(&0) { None } else { values.next() };
            let stored = match value {
                Some(value) => store(self.cells, flow, value),
                None => self.cells.store_blank(self.column),
            };
            stored.map_err(|cause| cause.at(Place::Row(self.rows_before + index as u64 + 1)))?;
        }
        Ok(())
    }
}

fn integer(number: i64) -> Value<'static> {
    u64::try_from(number).map_or(Value::Real(number as f64), Value::Integer)
}
