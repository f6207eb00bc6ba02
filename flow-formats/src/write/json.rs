//! JSON lines: one object a flow.

use std::io;

use flowmeter::{Column, Columns, Flow, Value};

use super::FlowWriter;
use super::text::{Spell, TextBuffer};
use crate::Output;

pub(super) struct JsonWriter {
    buffer: TextBuffer,
    columns: Columns,
}

impl JsonWriter {
    pub fn new(output: Output, columns: Columns) -> Self {
        Self { buffer: TextBuffer::new(output), columns }
    }

    #[inline(always)]
    fn member(&mut self, column: Column, value: Value<'_>) {
        self.quoted(|buffer| buffer.bytes.extend_from_slice(column.name().as_bytes()));
        self.buffer.bytes.push(b':');
        match value {
            Value::Integer(number) => self.buffer.bytes.integer(number),
            Value::Real(score) if column == Column::Score => self.buffer.bytes.score(score, "null"),
            Value::Real(number) => self.buffer.bytes.real(number),
            Value::Address(address) => self.quoted(|buffer| buffer.bytes.address(address)),
            Value::App(app) => self.quoted(|buffer| buffer.bytes.app(app)),
            Value::Text(text) => {
                serde_json::to_writer(&mut self.buffer.bytes, text)
                    .expect("a vector takes any text");
            }
        }
        self.buffer.bytes.push(b',');
    }

    #[inline(always)]
    fn quoted(&mut self, write: impl FnOnce(&mut TextBuffer)) {
        self.buffer.bytes.push(b'"');
        write(&mut self.buffer);
        self.buffer.bytes.push(b'"');
    }
}

impl FlowWriter for JsonWriter {
    fn write(&mut self, flow: &Flow) -> io::Result<()> {
        self.buffer.bytes.push(b'{');
        flow.for_each(
            self.columns,
            #[inline(always)]
            |column, value| self.member(column, value),
        );
        self.buffer.end_line(b"}\n")
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.buffer.finish()
    }
}
