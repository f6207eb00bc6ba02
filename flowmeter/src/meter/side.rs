//! The counters of one direction of a flow.

use super::sequence::Sequence;
use crate::decode::{Facts, Transport};

/// Times are whole milliseconds since the flow's start.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Side {
    pub bytes: u64,
    pub resent_bytes: u64,
    squared_gaps: u64,
    pub packets: u32,
    pub resent_packets: u32,
    first_ms: u32,
    last_ms: u32,
    pub shortest_gap: u32,
    pub longest_gap: u32,
    pub sequence: Sequence,
    pub largest_window: u16,
    pub icmp_type_and_code: Option<u16>,
    pub lowest_ttl: u8,
    pub highest_ttl: u8,
}

impl Side {
    #[inline]
    pub fn count(&mut self, facts: &Facts, time_ms: u32) {
        if self.packets == 0 {
            (self.first_ms, self.lowest_ttl) = (time_ms, facts.ttl);
        } else {
            let gap = time_ms.saturating_sub(self.last_ms);
            self.shortest_gap = if self.packets == 1 { gap } else { self.shortest_gap.min(gap) };
            self.longest_gap = self.longest_gap.max(gap);
            self.squared_gaps += u64::from(gap).pow(2);
        }
        self.last_ms = self.last_ms.max(time_ms);
        self.packets = self.packets.saturating_add(1);
        self.bytes = self.bytes.saturating_add(facts.length.into());
        self.lowest_ttl = self.lowest_ttl.min(facts.ttl);
        self.highest_ttl = self.highest_ttl.max(facts.ttl);
        match &facts.transport {
            Transport::Tcp(segment) => {
                self.largest_window = self.largest_window.max(segment.window);
                if self.sequence.is_repeat(segment) {
                    self.resent_packets = self.resent_packets.saturating_add(1);
                    self.resent_bytes = self.resent_bytes.saturating_add(facts.length.into());
                }
            }
            Transport::Icmp { type_and_code, .. } => {
                self.icmp_type_and_code.get_or_insert(*type_and_code);
            }
            Transport::Udp { .. } | Transport::Other => {}
        }
    }

    /// The same side in the next record of a long connection.
    pub fn carried_over(&self) -> Self {
        Self { sequence: self.sequence, ..Self::default() }
    }

    pub fn duration_ms(&self) -> u32 {
        self.last_ms - self.first_ms
    }

    /// The mean and the population standard deviation of the gaps, rounded down.
    #[inline]
    pub fn gap_mean_and_deviation(&self) -> (u32, u32) {
        if self.packets < 2 {
            return (0, 0);
        }
        let (gaps, sum) = (f64::from(self.packets - 1), f64::from(self.duration_ms()));
        let spread = (gaps * self.squared_gaps as f64 - sum * sum).max(0.0);
        ((sum / gaps) as u32, (spread.sqrt() / gaps) as u32)
    }
}
