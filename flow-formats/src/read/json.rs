//! JSON lines: one object a flow. The first object's keys are the file's columns.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use flowmeter::{Column, Columns, Flow};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::cell::Cells;
use super::header::{Header, column_named};
use super::{FlowReader, MAX_LINE_BYTES, Stream};
use crate::error::{Cause, Fault, Place};

pub(crate) struct JsonReader {
    lines: Lines,
    header: Header,
    cells: Cells,
    is_at_first: bool,
}

/// The lines that hold anything.
struct Lines {
    reader: BufReader<Stream>,
    current: Vec<u8>,
    number: u64,
}

impl JsonReader {
    pub fn new(text: Stream) -> Result<Self, Fault> {
        let mut lines = Lines {
            reader: BufReader::with_capacity(1 << 16, text),
            current: Vec::new(),
            number: 0,
        };
        lines.advance()?;
        let first = Object::parse(&lines.current).map_err(|cause| cause.at(lines.place()))?;
        let header = Header::new(first.0.iter().map(|(key, _)| &key.0))?;
        Ok(Self { lines, header, cells: Cells::default(), is_at_first: true })
    }

    fn parse(&mut self) -> Result<Flow, Cause> {
        let (mut flow, mut absent) = (Flow::default(), self.header.columns);
        for (position, (Text(key), value)) in
            Object::parse(&self.lines.current)?.0.into_iter().enumerate()
        {
            let usual = self.header.fields.get(position).copied().flatten();
            let Some(column) =
                usual.filter(|usual| usual.name() == key).or_else(|| column_named(&key))
            else {
                continue;
            };
            if !self.header.columns.contains(column) {
                return Err(Cause::LateColumn(column));
            }
            if value.get() != "null" {
                self.cells.store_text(&mut flow, column, unquote(value)?.as_bytes())?;
                absent = absent.without(Columns::NONE.with(column));
            }
        }
        absent.iter().try_for_each(|column: Column| self.cells.store_blank(column))?;
        Ok(flow)
    }
}

impl FlowReader for JsonReader {
    fn columns(&self) -> Columns {
        self.header.columns
    }

    fn next_flow(&mut self) -> Result<Option<Flow>, Fault> {
        if !std::mem::take(&mut self.is_at_first) && !self.lines.advance()? {
            return Ok(None);
        }
        self.parse().map(Some).map_err(|cause| cause.at(self.lines.place()))
    }

    fn warnings(&self) -> Vec<String> {
        self.header.warning().into_iter().chain(self.cells.warning()).collect()
    }
}

impl Lines {
    fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            self.current.clear();
            self.number += 1;
            let length =
                self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.current);
            match length.map_err(|error| Cause::from(error).at(self.place()))? as u64 {
                0 => return Ok(false),
                MAX_LINE_BYTES => return Err(Cause::TooLong(MAX_LINE_BYTES).at(self.place())),
                _ if self.current.trim_ascii().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn place(&self) -> Place {
        Place::Line(self.number)
    }
}

/// An object's members in their order, borrowed from the line.
struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Object<'a> {
    fn parse(line: &'a [u8]) -> Result<Self, Cause> {
        let mut parser = serde_json::Deserializer::from_slice(line);
        let object = parser.deserialize_map(Self(Vec::with_capacity(Column::ALL.len())));
        object.and_then(|object| parser.end().map(|()| object)).map_err(|error| {
            Cause::damaged(format_args!(
                "it is not one JSON object, from character {}",
                error.column()
            ))
        })
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn unquote(value: &RawValue) -> Result<Cow<'_, str>, Cause> {
    if !value.get().starts_with('"') {
        return Ok(value.get().into());
    }
    serde_json::from_str(value.get()).map(|Text(text)| text).map_err(Cause::damaged)
}
