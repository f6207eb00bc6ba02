//! What reading came across.

use std::fmt;
use std::path::Path;

use flowmeter::Counters;

use crate::export;
use crate::read::Log;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub flows: u64,
    /// Present if any input was a capture.
    pub meter: Option<Counters>,
    /// Present if the captures were read for the flows that they carry.
    pub collector: Option<export::Counters>,
    /// The flows that a row of a Zeek log added to. Present if any input was a protocol log.
    pub enriched_flows: Option<u64>,
    pub joined: Vec<Joined>,
    /// What the user should know, though it did not stop the reading. One line each.
    pub warnings: Vec<String>,
}

/// How one kind of Zeek log matched the flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Joined {
    pub log: &'static str,
    pub rows: u64,
    pub unmatched: u64,
}

impl Report {
    pub(crate) fn warnings_of(
        file: &Path,
        warnings: impl IntoIterator<Item = String>,
    ) -> impl Iterator<Item = String> {
        warnings.into_iter().map(|warning| format!("{}: {warning}", file.display()))
    }
}

impl Joined {
    /// Most certificates are those of authorities, which no flow is expected to match.
    pub(crate) fn warning(self) -> Option<String> {
        let Self { log, rows, unmatched } = self;
        (unmatched > 0 && log != Log::X509.name())
            .then(|| format!("{unmatched} of the {rows} rows of Zeek's {log} log match no flow"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} flows", self.flows)?;
        if let Some(enriched) = self.enriched_flows {
            write!(f, " ({enriched} enriched from Zeek's logs)")?;
        }
        if let Some(meter) = self.meter {
            write!(f, " from {} packets", meter.packets)?;
        } else if let Some(collector) = self.collector {
            write!(f, " from {} records in {} datagrams", collector.records, collector.datagrams)?;
        }
        let of_meter = self.meter.iter().flat_map(Counters::exceptions);
        let mut exceptions =
            of_meter.chain(self.collector.iter().flat_map(export::Counters::exceptions));
        exceptions.try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}
