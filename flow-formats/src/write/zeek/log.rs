//! One log in Zeek's tab-separated format.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use flowmeter::transcript::Transaction;
use jiff::Timestamp;

use crate::write::text::TextBuffer;
use crate::{Error, Output};

/// A name, one of Zeek's types, and how to find the value.
pub(super) type Field<T> = (&'static str, &'static str, fn(&Transaction, &T) -> Cell);

pub(super) enum Cell {
    Unset,
    /// Made here, and so in no need of escaping.
    Plain(String),
    /// From the wire.
    Text(Vec<u8>),
    List(Vec<Cell>),
}

impl Cell {
    pub fn plain(value: impl Display) -> Self {
        Self::Plain(value.to_string())
    }

    pub fn text(bytes: impl AsRef<[u8]>) -> Self {
        Self::Text(bytes.as_ref().into())
    }

    pub fn flag(is_set: bool) -> Self {
        Self::plain(if is_set { 'T' } else { 'F' })
    }

    pub fn seconds(micros: u64) -> Self {
        Self::Plain(format!("{}.{:06}", micros / 1_000_000, micros % 1_000_000))
    }

    pub fn hex(bytes: impl AsRef<[u8]>) -> Self {
        Self::Plain(bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Unset if there are none.
    pub fn list(members: impl Iterator<Item = Self>) -> Self {
        Some(Vec::from_iter(members)).filter(|members| !members.is_empty()).map(Self::List).into()
    }

    fn write(&self, out: &mut Vec<u8>, is_member: bool) {
        match self {
            Self::Unset => out.push(b'-'),
            Self::Plain(text) if !text.is_empty() => out.extend_from_slice(text.as_bytes()),
            Self::Text(text) if !text.is_empty() => escape(text, out, is_member),
            Self::List(members) if !members.is_empty() => {
                for member in members {
                    member.write(out, true);
                    out.push(b',');
                }
                out.pop();
            }
            _ => out.extend_from_slice(b"(empty)"),
        }
    }
}

impl From<Option<Cell>> for Cell {
    fn from(cell: Option<Self>) -> Self {
        cell.unwrap_or(Self::Unset)
    }
}

/// Zeek's readers undo any `\xNN`. It also serves for a first character that would pass for one of
/// the format's marks, or make a spreadsheet run the text as a formula.
fn escape(text: &[u8], out: &mut Vec<u8>, is_member: bool) {
    for (at, &byte) in text.iter().enumerate() {
        let is_mark = (at == 0 && (b"=+-@\" ".contains(&byte) || text == b"(empty)"))
            || (is_member && byte == b',');
        match byte {
            b'\\' => out.extend_from_slice(br"\\"),
            b' '..=b'~' if !is_mark => out.push(byte),
            _ => write!(out, "\\x{byte:02x}").expect("a vector takes any text"),
        }
    }
}

pub(super) struct Log<T: 'static> {
    name: &'static str,
    fields: Vec<&'static Field<T>>,
    buffer: TextBuffer,
    /// The time of the latest row. Zeek stamps a log by the wall clock, but runs should repeat.
    latest_us: Option<u64>,
}

impl<T> Log<T> {
    pub fn create(
        folder: &Path,
        name: &'static str,
        fields: &[&'static [Field<T>]],
        inputs: &[&Path],
    ) -> Result<Self, Error> {
        let output =
            Output::create(Some(&folder.join(format!("{name}.log"))), inputs.iter().copied())?;
        let fields = fields.iter().copied().flatten().collect();
        Ok(Self { name, fields, buffer: TextBuffer::new(output), latest_us: None })
    }

    pub fn write(&mut self, transaction: &Transaction, detail: &T) -> io::Result<()> {
        if self.latest_us.is_none() {
            self.write_header(transaction.time_us)?;
        }
        self.latest_us = self.latest_us.max(Some(transaction.time_us));
        for (_, _, cell) in &self.fields {
            cell(transaction, detail).write(&mut self.buffer.bytes, false);
            self.buffer.bytes.push(b'\t');
        }
        self.buffer.bytes.pop();
        self.buffer.bytes.push(b'\n');
        self.buffer.flush_if_full()
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.latest_us.is_none() {
            self.write_header(0)?;
        }
        writeln!(self.buffer.bytes, "#close\t{}", stamp(self.latest_us.unwrap_or(0)))?;
        self.buffer.finish()
    }

    fn write_header(&mut self, time_us: u64) -> io::Result<()> {
        let (names, types): (Vec<_>, Vec<_>) =
            self.fields.iter().map(|field| (field.0, field.1)).unzip();
        let out = &mut self.buffer.bytes;
        writeln!(
            out,
            "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-"
        )?;
        writeln!(out, "#path\t{}\n#open\t{}", self.name, stamp(time_us))?;
        writeln!(out, "#fields\t{}\n#types\t{}", names.join("\t"), types.join("\t"))
    }
}

fn stamp(time_us: u64) -> impl Display {
    Timestamp::from_microsecond(time_us.cast_signed())
        .unwrap_or_default()
        .strftime("%Y-%m-%d-%H-%M-%S")
}

#[cfg(test)]
mod tests {
    use super::Cell;

    #[test]
    fn text_from_the_wire_forges_no_field_row_mark_or_formula() {
        let cells = [
            (Cell::text(b"a\tb\n#c\\\xff,"), r"a\x09b\x0a#c\\\xff,"),
            (Cell::text("-"), r"\x2d"),
            (Cell::text("(empty)"), r"\x28empty)"),
            (Cell::text(""), "(empty)"),
            (Cell::text("=1+1"), r"\x3d1+1"),
            (Cell::list(["a,b", "c"].into_iter().map(Cell::text)), r"a\x2cb,c"),
        ];
        for (cell, expected) in cells {
            let mut written = Vec::new();
            cell.write(&mut written, false);
            assert_eq!(String::from_utf8(written).unwrap(), expected);
        }
    }
}
