//! Files that name our own columns, in any order.

use flowmeter::{Column, Columns, Flow};

use super::record::Record;
use super::rows::is_same_name;
use super::table::Layout;
use crate::error::Cause;

/// With fewer known names than this, a file is about something else.
const MIN_KNOWN_COLUMNS: usize = 3;

#[derive(Default)]
pub(super) struct Header {
    /// By position in the file.
    pub fields: Vec<Option<Column>>,
    /// By column number.
    positions: Vec<usize>,
    columns: Columns,
    blank: Flow,
    unknown: Vec<String>,
}

impl Header {
    pub fn recognises(names: &[String]) -> bool {
        names.iter().filter_map(|name| column_named(name)).collect::<Columns>().len()
            >= MIN_KNOWN_COLUMNS
    }

    pub fn new(names: &[String]) -> Result<Self, Cause> {
        if !Self::recognises(names) {
            return Err(Cause::UnknownFormat);
        }
        let mut header = Self { positions: vec![0; Column::ALL.len()], ..Self::default() };
        for (position, name) in names.iter().enumerate() {
            match header.add(name) {
                Some(column) if header.columns.contains(column) => {
                    return Err(Cause::RepeatedColumn(column));
                }
                Some(column) => {
                    header.columns = header.columns.with(column);
                    header.positions[column as usize] = position;
                }
                None => {}
            }
        }
        Ok(header)
    }

    fn add(&mut self, name: &str) -> Option<Column> {
        let column = column_named(name);
        self.fields.push(column);
        if column.is_none() && !name.is_empty() {
            self.unknown.push(name.to_owned());
        }
        column
    }
}

impl Layout for Header {
    fn columns(&self) -> Columns {
        self.columns
    }

    fn fill(&mut self, flow: &mut Flow, record: &mut Record<'_>) -> Result<bool, Cause> {
        for name in &record.rows.names()[self.fields.len()..] {
            if let Some(column) = self.add(name) {
                return Err(Cause::LateColumn(column));
            }
        }
        let (row, mut outcome) = (record.rows.row(), Ok(true));
        // Unrolled, so that each column gets code for its own type, and branches of its own.
        self.blank.for_each(
            self.columns,
            #[inline(always)]
            |column, _| {
                let text = row.field(self.positions[column as usize]);
                if let Err(cause) = record.cells.store_text(flow, column, text)
                    && outcome.is_ok()
                {
                    outcome = Err(cause);
                }
            },
        );
        outcome
    }

    fn warning(&self) -> Option<String> {
        (!self.unknown.is_empty()).then(|| format!("unknown columns left out: {:?}", self.unknown))
    }
}

fn column_named(name: &str) -> Option<Column> {
    let find = |is_same: fn(&str, &str) -> bool| {
        Column::ALL.iter().copied().find(|column| is_same(column.name(), name.trim()))
    };
    // The exact name is much quicker to find, which tells in a folder of many small files.
    find(str::eq).or_else(|| find(is_same_name))
}
