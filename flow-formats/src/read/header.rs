//! Matches the names in a file with our columns.

use flowmeter::{Column, Columns};

use crate::error::Cause;

/// With fewer known names than this, a file is about something else.
const MIN_KNOWN_COLUMNS: usize = 3;

#[derive(Default)]
pub(super) struct Header {
    /// By position in the file.
    pub fields: Vec<Option<Column>>,
    pub columns: Columns,
    unknown: Vec<String>,
}

impl Header {
    pub fn new<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Result<Self, Cause> {
        let (mut header, mut repeated) = (Self::default(), None);
        for name in names {
            let name = name.as_ref().trim();
            let column = column_named(name);
            match column {
                Some(column) if header.columns.contains(column) => repeated = Some(column),
                Some(column) => header.columns = header.columns.with(column),
                None if name.is_empty() => {}
                None => header.unknown.push(name.to_owned()),
            }
            header.fields.push(column);
        }
        match repeated {
            _ if header.columns.len() < MIN_KNOWN_COLUMNS => Err(Cause::UnknownFormat),
            Some(column) => Err(Cause::RepeatedColumn(column)),
            None => Ok(header),
        }
    }

    pub fn warning(&self) -> Option<String> {
        (!self.unknown.is_empty()).then(|| format!("unknown columns left out: {:?}", self.unknown))
    }
}

pub(super) fn column_named(name: &str) -> Option<Column> {
    Column::named(name).or_else(|| Column::named(&name.trim().replace([' ', '-'], "_")))
}
