//! CSV (RFC 4180, with Unix line ends) that is safe to open in a spreadsheet.

use std::io;

use flowmeter::{Column, Columns, Flow, Value};

use super::FlowWriter;
use super::text::{Spell, TextBuffer};
use crate::{Output, spreadsheet};

/// Writes any table, one value at a time.
pub struct CsvWriter(TextBuffer);

impl CsvWriter {
    pub fn new<'a>(output: Output, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut buffer = TextBuffer::new(output);
        buffer.bytes.extend(Vec::from_iter(names).join(",").bytes().chain(*b"\n"));
        Self(buffer)
    }

    #[inline(always)]
    pub fn value(&mut self, value: Value<'_>) {
        match value {
            Value::Integer(number) => self.0.bytes.integer(number),
            Value::Real(number) => self.0.bytes.real(number),
            Value::Address(address) => self.0.bytes.address(address),
            Value::App(app) => self.0.bytes.app(app),
            Value::Text("") => {}
            Value::Text(text) => self.text(text),
        }
        self.0.bytes.push(b',');
    }

    pub fn score(&mut self, score: f64) {
        self.0.bytes.score(score, "");
        self.0.bytes.push(b',');
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.0.end_line(b"\n")
    }

    /// Without this, a regular file does not appear.
    pub fn finish(self) -> io::Result<()> {
        self.0.finish()
    }

    fn text(&mut self, text: &str) {
        let is_word = text.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric);
        let guard = if is_word { None } else { spreadsheet::guard(text) };
        // Spreadsheets also split at semicolons and tabs, depending on the user's language.
        let is_special = |byte| matches!(byte, b'"' | b',' | b';' | b'\t' | b'\r' | b'\n');
        // Without an early exit, this checks many bytes at once.
        if guard.is_none() && !text.bytes().fold(false, |any, byte| any | is_special(byte)) {
            return self.0.bytes.extend_from_slice(text.as_bytes());
        }
        let quoted = format!("\"{}{}\"", String::from_iter(guard), text.replace('"', "\"\""));
        self.0.bytes.extend_from_slice(quoted.as_bytes());
    }
}

pub(super) struct FlowCsvWriter {
    table: CsvWriter,
    columns: Columns,
}

impl FlowCsvWriter {
    pub fn new(output: Output, columns: Columns) -> Self {
        Self { table: CsvWriter::new(output, columns.iter().map(Column::name)), columns }
    }
}

impl FlowWriter for FlowCsvWriter {
    fn write(&mut self, flow: &Flow) -> io::Result<()> {
        flow.for_each(
            self.columns,
            #[inline(always)]
            |column, value| match column {
                Column::Score => self.table.score(value.number()),
                _ => self.table.value(value),
            },
        );
        self.table.end_row()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.table.finish()
    }
}
