//! What the rows of Zeek's logs say of a connection, and which of them counts.

use flowmeter::{Column, Columns, Flow, Value};
use serde::{Deserialize, Serialize};

use super::ByUid;
use crate::error::Error;
use crate::read::{Id, Log};
use crate::sort::{BySerde, Sorted};

/// These describe the two ends by their parts, so they are wrong for a flow the other way round.
const DIRECTED: Columns = Columns::of(&[Column::ConnState, Column::History]);

/// One row of a log, as a flow with few columns filled.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub log: Log,
    pub uid: Id,
    pub certificate: Id,
    pub flow: Flow,
}

/// All the notes with one uid.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Connection {
    uid: Id,
    /// Its five-tuple and start are those of the `conn` row, or else of the earliest note.
    pub facts: Flow,
    /// By kind of log: the rows that no flow has taken yet.
    unmatched: [u64; Log::ALL.len()],
    has_protocol_rows: bool,
    has_ended: bool,
}

impl BySerde for Note {}
impl BySerde for Connection {}

impl Connection {
    /// Takes the next uid's notes, up to its `conn` rows.
    pub fn gather(notes: &mut Sorted<Note, ByUid>) -> Result<Option<Self>, Error> {
        let Some(uid) = notes.peek().map(|note| note.uid.clone()) else { return Ok(None) };
        let mut connection = Self { uid, ..Self::default() };
        while let Some(note) = connection.next_note(notes, |log| log != Log::Conn)? {
            connection.has_protocol_rows = true;
            connection.add(&note);
        }
        Ok(Some(connection))
    }

    pub fn next_conn_row(
        &mut self,
        notes: &mut Sorted<Note, ByUid>,
    ) -> Result<Option<Note>, Error> {
        self.next_note(notes, |log| log == Log::Conn)
    }

    fn next_note(
        &mut self,
        notes: &mut Sorted<Note, ByUid>,
        is_wanted: fn(Log) -> bool,
    ) -> Result<Option<Note>, Error> {
        let note =
            notes.pop_if(|note| !self.has_ended && note.uid == self.uid && is_wanted(note.log))?;
        // Rows without a uid have nothing to do with each other.
        self.has_ended |= note.is_some() && self.uid.is_empty();
        Ok(note)
    }

    /// As in the meter, the last DNS query counts, and the first of everything else.
    pub fn add(&mut self, note: &Note) {
        let (facts, flow) = (&mut self.facts, &note.flow);
        self.unmatched[note.log as usize] += 1;
        match note.log {
            Log::Dns => copy(facts, flow, Log::Dns.adds()),
            log => fill(facts, flow, log.adds()),
        }
        let is_earlier =
            flow.protocol != 0 && (facts.protocol == 0 || flow.start_ms < facts.start_ms);
        if note.log == Log::Conn || is_earlier {
            copy(facts, flow, Columns::FIVE_TUPLE.with(Column::Start));
        }
    }

    pub fn has_protocol_rows(&self) -> bool {
        self.has_protocol_rows
    }

    /// Fills the columns that `flow` has no value in, and counts this connection's rows as matched.
    pub fn enrich(&mut self, flow: &mut Flow, matched: &mut [u64]) {
        let all = Log::ALL.into_iter().map(Log::adds).fold(Columns::NONE, Columns::union);
        let is_same_way = (flow.src, flow.src_port) == (self.facts.src, self.facts.src_port);
        fill(flow, &self.facts, if is_same_way { all } else { all.without(DIRECTED) });
        for (matched, rows) in matched.iter_mut().zip(&mut self.unmatched) {
            *matched += std::mem::take(rows);
        }
    }
}

/// Copies those of the columns that `to` has no value in.
pub(super) fn fill(to: &mut Flow, from: &Flow, columns: Columns) {
    let is_set = |value: Value<'_>| {
        value.number() != 0.0 || matches!(value, Value::Text(text) if !text.is_empty())
    };
    from.for_each(columns, |column, value| {
        if is_set(value) && !is_set(to.get(column)) {
            set(to, column, value);
        }
    });
}

fn copy(to: &mut Flow, from: &Flow, columns: Columns) {
    from.for_each(columns, |column, value| set(to, column, value));
}

fn set(flow: &mut Flow, column: Column, value: Value<'_>) {
    flow.set(column, value).expect("a column takes what it gave");
}
