//! Parquet, with the schema version and the flows' origin in its metadata.

use std::io;
use std::sync::Arc;

use flowmeter::{Column, Columns, Flow, Kind, Origin, Value};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical, ZstdLevel};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::FlowWriter;
use crate::{ORIGIN_KEY, Output, SCHEMA_VERSION, SCHEMA_VERSION_KEY};

const GROUP_ROWS: usize = 1 << 15;

pub(super) struct ParquetWriter {
    file: SerializedFileWriter<Output>,
    columns: Columns,
    /// By column number.
    pending: Vec<Pending>,
    pending_rows: usize,
}

/// One column's values in the row group that is being gathered. Only one of these is used.
#[derive(Clone, Default)]
struct Pending {
    integers: Vec<i64>,
    reals: Vec<f64>,
    texts: Vec<ByteArray>,
}

impl ParquetWriter {
    pub fn new(output: Output, columns: Columns, origin: Option<Origin>) -> io::Result<Self> {
        let mut metadata =
            vec![KeyValue::new(SCHEMA_VERSION_KEY.into(), SCHEMA_VERSION.to_string())];
        metadata
            .extend(origin.map(|origin| KeyValue::new(ORIGIN_KEY.into(), format!("{origin:?}"))));
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(Some(metadata));
        let file = schema(columns)
            .and_then(|schema| {
                SerializedFileWriter::new(output, schema.into(), properties.build().into())
            })
            .map_err(into_io)?;
        Ok(Self {
            file,
            columns,
            pending: vec![Pending::default(); Column::ALL.len()],
            pending_rows: 0,
        })
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for column in self.columns.iter() {
            let Pending { integers, reals, texts } = &mut self.pending[column as usize];
            let mut chunk = group.next_column()?.expect("the schema has these columns");
            match physical(column) {
                Physical::INT64 => chunk.typed::<Int64Type>().write_batch(integers, None, None),
                Physical::DOUBLE => chunk.typed::<DoubleType>().write_batch(reals, None, None),
                _ => chunk.typed::<ByteArrayType>().write_batch(texts, None, None),
            }?;
            chunk.close()?;
            integers.clear();
            reals.clear();
            texts.clear();
        }
        self.pending_rows = 0;
        group.close().map(drop)
    }
}

impl FlowWriter for ParquetWriter {
    fn write(&mut self, flow: &Flow) -> io::Result<()> {
        flow.for_each(
            self.columns,
            #[inline(always)]
            |column, value| {
                let pending = &mut self.pending[column as usize];
                match value {
                    Value::Integer(number) => pending.integers.push(number.cast_signed()),
                    Value::Real(number) => pending.reals.push(number),
                    Value::Address(address) => {
                        pending.texts.push(address.to_string().into_bytes().into())
                    }
                    Value::App(app) => pending.texts.push(app.to_string().into_bytes().into()),
                    Value::Text(text) => pending.texts.push(text.into()),
                }
            },
        );
        self.pending_rows += 1;
        if self.pending_rows == GROUP_ROWS { self.write_group().map_err(into_io) } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.pending_rows > 0 {
            self.write_group().map_err(into_io)?;
        }
        self.file.into_inner().map_err(into_io)?.commit()
    }
}

fn physical(column: Column) -> Physical {
    match column.kind() {
        Kind::Integer => Physical::INT64,
        Kind::Real => Physical::DOUBLE,
        Kind::Address | Kind::App | Kind::Text => Physical::BYTE_ARRAY,
    }
}

fn schema(columns: Columns) -> Result<Type> {
    let field = |column: Column| {
        Type::primitive_type_builder(column.name(), physical(column))
            .with_logical_type(
                (physical(column) == Physical::BYTE_ARRAY).then_some(LogicalType::String),
            )
            .with_repetition(Repetition::REQUIRED)
            .build()
            .map(Arc::new)
    };
    Type::group_type_builder("flow")
        .with_fields(columns.iter().map(field).collect::<Result<_>>()?)
        .build()
}

/// Unwraps an error of the output, so that a closed pipe is still known as one.
fn into_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => {
            inner.downcast().map_or_else(io::Error::other, |error| *error)
        }
        other => io::Error::other(other),
    }
}
