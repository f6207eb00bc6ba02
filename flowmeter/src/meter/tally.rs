//! The counters of one flow, and the columns that follow from them.

use super::side::Side;
use crate::Flow;
use crate::decode::Facts;

const LONGEST_BINNED: u32 = 1514;

#[derive(Default)]
pub(super) struct Tally {
    pub sides: [Side; 2],
    size_bins: [u32; 5],
    shortest: u32,
    longest: u32,
}

impl Tally {
    #[inline]
    pub fn of_first(facts: &Facts) -> Self {
        let mut tally = Self::default();
        tally.count(facts, false, 0);
        tally
    }

    /// The next record of a long connection, which still knows what has been sent.
    pub fn carried_over(&self) -> Self {
        Self { sides: self.sides.each_ref().map(Side::carried_over), ..Self::default() }
    }

    #[inline]
    pub fn count(&mut self, facts: &Facts, is_reply: bool, time_ms: u32) {
        self.sides[usize::from(is_reply)].count(facts, time_ms);
        let is_first = self.longest == 0;
        self.shortest = if is_first { facts.length } else { self.shortest.min(facts.length) };
        self.longest = self.longest.max(facts.length);
        if facts.length <= LONGEST_BINNED {
            // The bins double from 128 bytes.
            let bin = &mut self.size_bins[((facts.length - 1) >> 6 | 1).ilog2() as usize];
            *bin = bin.saturating_add(1);
        }
    }

    pub fn swap_sides(&mut self) {
        self.sides.swap(0, 1);
    }

    /// A record with the counted columns filled.
    #[inline]
    pub fn record(&self, duration_ms: u32) -> Flow {
        let [source, reply] = &self.sides;
        let per_second = |amount: u64| amount.saturating_mul(1000) / (u64::from(duration_ms) + 1);
        let (in_gap_mean, in_gap_deviation) = source.gap_mean_and_deviation();
        let (out_gap_mean, out_gap_deviation) = reply.gap_mean_and_deviation();
        let icmp_type_and_code = source.icmp_type_and_code.unwrap_or(0);
        Flow {
            in_bytes: source.bytes,
            in_pkts: source.packets.into(),
            out_bytes: reply.bytes,
            out_pkts: reply.packets.into(),
            duration_ms,
            duration_in_ms: source.duration_ms(),
            duration_out_ms: reply.duration_ms(),
            min_ttl: source.lowest_ttl,
            max_ttl: source.highest_ttl,
            longest_pkt: self.longest,
            shortest_pkt: self.shortest,
            min_ip_pkt_len: self.shortest,
            max_ip_pkt_len: self.longest,
            in_byte_rate: per_second(source.bytes) as f64,
            out_byte_rate: per_second(reply.bytes) as f64,
            resent_in_bytes: source.resent_bytes,
            resent_in_pkts: source.resent_packets,
            resent_out_bytes: reply.resent_bytes,
            resent_out_pkts: reply.resent_packets,
            in_bit_rate: per_second(source.bytes.saturating_mul(8)),
            out_bit_rate: per_second(reply.bytes.saturating_mul(8)),
            pkts_up_to_128: self.size_bins[0],
            pkts_up_to_256: self.size_bins[1],
            pkts_up_to_512: self.size_bins[2],
            pkts_up_to_1024: self.size_bins[3],
            pkts_up_to_1514: self.size_bins[4],
            tcp_win_max_in: source.largest_window,
            tcp_win_max_out: reply.largest_window,
            icmp_type_and_code,
            icmp_type: (icmp_type_and_code >> 8) as u8,
            in_gap_min: source.shortest_gap,
            in_gap_max: source.longest_gap,
            in_gap_mean,
            in_gap_deviation,
            out_gap_min: reply.shortest_gap,
            out_gap_max: reply.longest_gap,
            out_gap_mean,
            out_gap_deviation,
            ..Flow::default()
        }
    }
}
