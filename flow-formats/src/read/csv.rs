//! CSV, as programs write it and as spreadsheets save it.

use std::io::{Read, Take};

use csv::{ByteRecord, Reader, ReaderBuilder};
use flowmeter::{Columns, Flow, Kind, Value};

use super::cell::Cells;
use super::header::Header;
use super::{FlowReader, MAX_LINE_BYTES, Stream};
use crate::error::{Cause, Fault, Place};
use crate::spreadsheet;

const DELIMITERS: &[u8] = b",;\t|";

pub(crate) struct CsvReader {
    rows: Rows,
    header: Header,
    cells: Cells,
}

/// The rows that hold anything.
struct Rows {
    reader: Reader<Take<Stream>>,
    current: ByteRecord,
}

impl CsvReader {
    /// The delimiter under which some line of `head` is a header.
    pub fn delimiter(head: &[u8]) -> Option<u8> {
        DELIMITERS.iter().copied().find(|&delimiter| {
            let mut rows = reader(head, delimiter).into_byte_records().flatten();
            rows.any(|row| !matches!(header(&row), Err(Cause::UnknownFormat)))
        })
    }

    pub fn new(text: Stream, delimiter: u8) -> Result<Self, Fault> {
        let mut rows = Rows { reader: reader(text.take(0), delimiter), current: ByteRecord::new() };
        while rows.advance()? {
            let mut cells = Cells::default();
            cells.may_have_decimal_commas = delimiter != b',';
            match header(&rows.current) {
                Ok(header) => return Ok(Self { rows, header, cells }),
                Err(Cause::UnknownFormat) => {}
                Err(cause) => return Err(cause.at(rows.place())),
            }
        }
        Err(Cause::UnknownFormat.into())
    }

    fn parse(&mut self) -> Result<Flow, Cause> {
        let (row, expected) = (&self.rows.current, self.header.fields.len());
        if row.len() < expected || !row.iter().skip(expected).all(is_blank) {
            return Err(Cause::FieldCount { found: row.len(), expected });
        }
        let mut flow = Flow::default();
        for (field, column) in row.iter().zip(&self.header.fields) {
            match *column {
                Some(column) if column.kind() == Kind::Text => {
                    let text = String::from_utf8_lossy(field);
                    self.cells.store(
                        &mut flow,
                        column,
                        Value::Text(spreadsheet::unguard(text.trim())),
                    )?;
                }
                Some(column) => self.cells.store_text(&mut flow, column, field)?,
                None => {}
            }
        }
        Ok(flow)
    }

    /// Files joined with `cat` have the header again.
    fn is_at_same_header(&self) -> bool {
        header(&self.rows.current).is_ok_and(|again| again.fields == self.header.fields)
    }
}

impl FlowReader for CsvReader {
    fn columns(&self) -> Columns {
        self.header.columns
    }

    fn next_flow(&mut self) -> Result<Option<Flow>, Fault> {
        while self.rows.advance()? {
            match self.parse() {
                Ok(flow) => return Ok(Some(flow)),
                Err(_) if self.is_at_same_header() => {}
                Err(cause) => return Err(cause.at(self.rows.place())),
            }
        }
        Ok(None)
    }

    fn warnings(&self) -> Vec<String> {
        self.header.warning().into_iter().chain(self.cells.warning()).collect()
    }
}

impl Rows {
    fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            self.reader.get_mut().set_limit(MAX_LINE_BYTES);
            let has_row = self.reader.read_byte_record(&mut self.current);
            let has_row = has_row.map_err(|error| Cause::damaged(error).at(self.place()))?;
            if self.reader.get_ref().limit() == 0 {
                return Err(Cause::TooLong(MAX_LINE_BYTES).at(self.place()));
            }
            if !has_row || !is_blank(self.current.as_slice()) {
                return Ok(has_row);
            }
        }
    }

    fn place(&self) -> Place {
        Place::Line(self.current.position().map_or(1, csv::Position::line))
    }
}

fn reader<R: Read>(text: R, delimiter: u8) -> Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(1 << 16);
    builder.from_reader(text)
}

fn header(row: &ByteRecord) -> Result<Header, Cause> {
    let mut names: Vec<_> = row.iter().map(String::from_utf8_lossy).collect();
    while names.pop_if(|last| last.trim().is_empty()).is_some() {}
    Header::new(names)
}

fn is_blank(field: &[u8]) -> bool {
    field.trim_ascii().is_empty()
}
