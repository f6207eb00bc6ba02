//! Everything that the meter counts, and its name for people.

use std::ops::Add;

use serde::{Deserialize, Serialize};

/// After [`Meter::finish`](super::Meter::finish), `packets` is
/// `metered + not_ip + malformed + duplicates`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub packets: u64,
    pub metered: u64,
    pub not_ip: u64,
    pub malformed: u64,
    pub duplicates: u64,
    /// Metered by their IP length, though less of them was captured.
    pub cut_short: u64,
    /// Metered without ports, because the first fragment did not come in time.
    pub orphan_fragments: u64,
    /// Metered at their neighbours' time, because their own was far from it.
    pub wrong_timestamps: u64,
    pub flows: u64,
    /// Closed early, because the table was full.
    pub evicted_flows: u64,
    /// Analyzers ended by payload that was lost, or cut off by the snap length.
    pub payload_gaps: u64,
    /// Analyzers ended by bytes that came twice and differed.
    pub payload_overlaps: u64,
    /// Analyzers ended by payload that breaks its protocol's rules.
    pub payload_malformed: u64,
    /// Analyzers ended by a cap on buffers or on decompression.
    pub payload_overflows: u64,
}

impl Counters {
    /// Each count of something amiss, with its name and the words that follow it in a summary.
    pub fn by_cause(&self) -> [(&'static str, u64, &'static str); 11] {
        [
            ("not_ip", self.not_ip, "not IP"),
            ("malformed", self.malformed, "malformed"),
            ("duplicates", self.duplicates, "duplicates"),
            ("cut_short", self.cut_short, "cut short"),
            ("orphan_fragments", self.orphan_fragments, "fragments without their first"),
            ("wrong_timestamps", self.wrong_timestamps, "wrong timestamps"),
            ("evicted_flows", self.evicted_flows, "flows closed early by a full table"),
            ("payload_gaps", self.payload_gaps, "payloads with gaps"),
            ("payload_overlaps", self.payload_overlaps, "payloads with conflicting overlaps"),
            ("payload_malformed", self.payload_malformed, "malformed payloads"),
            ("payload_overflows", self.payload_overflows, "payloads over a limit"),
        ]
    }

    /// Those that are not zero.
    pub fn exceptions(&self) -> impl Iterator<Item = (u64, &'static str)> + use<> {
        self.by_cause()
            .into_iter()
            .filter_map(|(_, count, words)| (count > 0).then_some((count, words)))
    }
}

impl Add for Counters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            packets: self.packets + other.packets,
            metered: self.metered + other.metered,
            not_ip: self.not_ip + other.not_ip,
            malformed: self.malformed + other.malformed,
            duplicates: self.duplicates + other.duplicates,
            cut_short: self.cut_short + other.cut_short,
            orphan_fragments: self.orphan_fragments + other.orphan_fragments,
            wrong_timestamps: self.wrong_timestamps + other.wrong_timestamps,
            flows: self.flows + other.flows,
            evicted_flows: self.evicted_flows + other.evicted_flows,
            payload_gaps: self.payload_gaps + other.payload_gaps,
            payload_overlaps: self.payload_overlaps + other.payload_overlaps,
            payload_malformed: self.payload_malformed + other.payload_malformed,
            payload_overflows: self.payload_overflows + other.payload_overflows,
        }
    }
}
