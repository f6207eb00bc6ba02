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
    /// Each count of something amiss that is not zero, with the words that follow it in a summary.
    pub fn exceptions(&self) -> impl Iterator<Item = (u64, &'static str)> + use<> {
        let all = [
            (self.unlisted_datagrams, "from unlisted exporters"),
            (self.foreign_datagrams, "not NetFlow, IPFIX or sFlow"),
            (self.malformed_datagrams, "malformed"),
            (self.refused_datagrams, "from exporters over the limit"),
            (self.refused_definitions, "templates or sampling rates over the limit"),
            (self.sets_without_template, "sets without their template"),
            (self.records_without_addresses, "records without addresses"),
            (self.wrong_timestamps, "wrong timestamps"),
            (self.sequence_gaps, "sequence gaps"),
            (self.missed_datagrams, "datagrams missed"),
            (self.missed_records, "records missed"),
            (self.evicted_flows, "flows closed early by a full table"),
        ];
        all.into_iter().filter(|&(count, _)| count > 0)
    }
}
