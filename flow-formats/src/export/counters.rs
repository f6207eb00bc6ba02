//! Everything that the collector counts, and its name for people.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub datagrams: u64,
    /// Flow records and sampled packets, with addresses.
    pub records: u64,
    /// Those of them that came before their template, and waited for it.
    pub delayed_records: u64,
    pub flows: u64,
    /// From a sender that is not among the listed exporters.
    pub unlisted_datagrams: u64,
    /// Of another protocol or version.
    pub foreign_datagrams: u64,
    pub malformed_datagrams: u64,
    /// From a new exporter, while the table of exporters was full.
    pub refused_datagrams: u64,
    /// Templates and sampling rates that found their table full.
    pub refused_definitions: u64,
    /// Sets of records whose template did not come in time.
    pub sets_without_template: u64,
    pub records_without_addresses: u64,
    /// Moved in time, because the exporter's clock was far from ours.
    pub wrong_timestamps: u64,
    pub sequence_gaps: u64,
    /// In those gaps, for NetFlow v9 and sFlow, which number their datagrams.
    pub missed_datagrams: u64,
    /// In those gaps, for NetFlow v5 and IPFIX, which number their records.
    pub missed_records: u64,
    /// Closed early, because the table was full.
    pub evicted_flows: u64,
}

impl Counters {
    /// Each count of something amiss, with its name and the words that follow it in a summary.
    pub fn by_cause(&self) -> [(&'static str, u64, &'static str); 12] {
        [
            ("unlisted_datagrams", self.unlisted_datagrams, "from unlisted exporters"),
            ("foreign_datagrams", self.foreign_datagrams, "not NetFlow, IPFIX or sFlow"),
            ("malformed_datagrams", self.malformed_datagrams, "malformed"),
            ("refused_datagrams", self.refused_datagrams, "from exporters over the limit"),
            (
                "refused_definitions",
                self.refused_definitions,
                "templates or sampling rates over the limit",
            ),
            ("sets_without_template", self.sets_without_template, "sets without their template"),
            (
                "records_without_addresses",
                self.records_without_addresses,
                "records without addresses",
            ),
            ("wrong_timestamps", self.wrong_timestamps, "wrong timestamps"),
            ("sequence_gaps", self.sequence_gaps, "sequence gaps"),
            ("missed_datagrams", self.missed_datagrams, "datagrams missed"),
            ("missed_records", self.missed_records, "records missed"),
            ("evicted_flows", self.evicted_flows, "flows closed early by a full table"),
        ]
    }

    /// Those that are not zero.
    pub fn exceptions(&self) -> impl Iterator<Item = (u64, &'static str)> + use<> {
        self.by_cause()
            .into_iter()
            .filter_map(|(_, count, words)| (count > 0).then_some((count, words)))
    }
}
