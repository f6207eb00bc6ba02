//! JSON lines: one object a row. An array becomes its members with commas between, as in Zeek's TSV.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Row, position};
use crate::error::Cause;

const MAX_KEYS: usize = 1024;
const MAX_KEY_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct Json {
    /// By position: the key as the file last wrote it, as `"key":`.
    keys: Vec<Vec<u8>>,
}

pub(super) fn is_array_of_objects(line: &[u8]) -> bool {
    let first = line.trim_ascii().strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
    first.is_some_and(|first| first.is_empty() || first.starts_with(b"{"))
}

impl Json {
    /// Finds the fields of the line in `row`, and adds new keys to `names`.
    #[inline]
    pub fn split(&mut self, row: &mut Row, names: &mut Vec<String>) -> Result<(), Cause> {
        row.fields.clear();
        row.fields.resize(names.len(), 0..0);
        match self.split_familiar(row) {
            Some(()) => Ok(()),
            None => self.split_any(row, names),
        }
    }

    /// Nearly every line is a flat object with no escapes, whose keys have been seen in this order.
    /// Comparing them is several times faster than parsing them.
    #[inline]
    fn split_familiar(&self, row: &mut Row) -> Option<()> {
        let line = row.bytes.trim_ascii_end();
        let (mut rest, mut next) = (line.strip_prefix(b"{")?, 0);
        loop {
            rest = rest.trim_ascii_start();
            let is_here =
                |&at: &usize| !self.keys[at].is_empty() && rest.starts_with(&self.keys[at]);
            let position = (next..self.keys.len()).chain(0..next).find(is_here)?;
            rest = rest[self.keys[position].len()..].trim_ascii_start();
            let (length, quotes) = plain_value(rest)?;
            let start = line.len() - rest.len() + quotes;
            let end = if &rest[..length] == b"null" { start } else { start + length - 2 * quotes };
            if std::mem::replace(&mut row.fields[position], start as u32..end as u32).start != 0 {
                return None;
            }
            (rest, next) = match &rest[length..] {
                [b',', rest @ ..] => (rest, position + 1),
                rest => return (rest == b"}").then_some(()),
            };
        }
    }

    fn split_any(&mut self, row: &mut Row, names: &mut Vec<String>) -> Result<(), Cause> {
        // With a first byte that is in no field, a field that starts at 0 is one not yet seen.
        let line = std::mem::replace(&mut row.bytes, vec![0]);
        let line = String::from_utf8_lossy(&line);
        row.fields.fill(0..0);
        for (key, value) in Members::parse(&line)? {
            let position = position(names, key.trim()).unwrap_or_else(|| {
                names.push(key.trim().to_owned());
                names.len() - 1
            });
            if names.len() > MAX_KEYS || key.len() > MAX_KEY_BYTES {
                return Err(Cause::damaged(format_args!(
                    "it has over {MAX_KEYS} keys, or one of over {MAX_KEY_BYTES} bytes"
                )));
            }
            self.keys.resize(names.len(), Vec::new());
            self.keys[position] = serde_json::to_vec(&key).map_err(Cause::damaged)?;
            self.keys[position].push(b':');
            row.fields.resize(names.len(), 0..0);
            if row.fields[position].start != 0 {
                return Err(Cause::damaged(format_args!("it has the key {key:?} twice")));
            }
            let start = row.bytes.len() as u32;
            append_value(value, &mut row.bytes).map_err(Cause::damaged)?;
            row.fields[position] = start..row.bytes.len() as u32;
        }
        Ok(())
    }
}

/// The length of the number, word or simple string that begins `text`, and 1 if it has quotes.
#[inline]
fn plain_value(text: &[u8]) -> Option<(usize, usize)> {
    if let [b'"', inside @ ..] = text {
        let end = memchr::memchr2(b'"', b'\\', inside)?;
        return (inside[end] == b'"').then_some((end + 2, 1));
    }
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
    text.iter().position(|byte| !is_plain(byte)).filter(|&end| end > 0).map(|end| (end, 0))
}

fn append_value(value: &RawValue, bytes: &mut Vec<u8>) -> serde_json::Result<()> {
    let members: Vec<&RawValue> =
        if value.get().starts_with('[') { serde_json::from_str(value.get())? } else { vec![value] };
    for (index, member) in members.into_iter().map(RawValue::get).enumerate() {
        bytes.extend((index > 0).then_some(b','));
        if member.starts_with('"') {
            bytes.extend(serde_json::from_str::<String>(member)?.bytes());
        } else if member != "null" {
            bytes.extend(member.bytes());
        }
    }
    Ok(())
}

/// An object's members in their order, repeats included.
struct Members;

impl Members {
    fn parse(line: &str) -> Result<Vec<(String, &RawValue)>, Cause> {
        let mut parser = serde_json::Deserializer::from_str(line);
        let members = parser.deserialize_map(Self);
        members.and_then(|members| parser.end().map(|()| members)).map_err(|error| {
            let character = error.column();
            Cause::damaged(format_args!("it is not one JSON object, from character {character}"))
        })
    }
}

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect()
    }
}
