//! What reading came across.

use std::fmt;
use std::path::Path;

use flowmeter::Counters;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub flows: u64,
    /// Present if any input was a capture.
    pub meter: Option<Counters>,
    /// What the user should know, though it did not stop the reading. One line each.
    pub warnings: Vec<String>,
}

impl Report {
    pub(crate) fn warn_of(&mut self, file: &Path, warnings: impl IntoIterator<Item = String>) {
        self.warnings
            .extend(warnings.into_iter().map(|warning| format!("{}: {warning}", file.display())));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} flows", self.flows)?;
        let Some(meter) = self.meter else { return Ok(()) };
        write!(f, " from {} packets", meter.packets)?;
        let exceptions = [
            (meter.not_ip, "not IP"),
            (meter.malformed, "malformed"),
            (meter.duplicates, "duplicates"),
            (meter.orphan_fragments, "fragments without their first"),
            (meter.wrong_timestamps, "wrong timestamps"),
            (meter.evicted_flows, "flows closed early by a full table"),
        ];
        let mut occurred = exceptions.into_iter().filter(|&(count, _)| count > 0);
        occurred.try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}
