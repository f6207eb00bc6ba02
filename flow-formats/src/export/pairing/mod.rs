//! One-way records and sampled packets to two-way flows.

mod direction;
mod queue;

use std::net::IpAddr;

use flowmeter::Flow;
use flowmeter::protocol::{ICMP, ICMPV6, TCP, UDP};

use self::queue::Queue;
use super::batch::BATCH_RECORDS;
use super::{Extent, Record};

/// A router may send one direction at its FIN, and the other after 15 s of silence.
const RECORD_WAIT_SECONDS: u32 = 20;
/// Sampled packets are gathered for as long as routers commonly let a record grow.
const PACKET_WAIT_SECONDS: u32 = 60;
/// The most that a column holds.
const LARGEST_COUNT: u64 = i64::MAX as u64;

pub(super) struct Pairing {
    /// Keyed, since strangers choose the flows.
    hasher: ahash::RandomState,
    /// One-way records, then packets. Each waits its own time, so each leaves in order.
    queues: [Queue; 2],
    second: u32,
    pub flows: u64,
    pub evicted: u64,
}

impl Pairing {
    pub fn new(max_flows: usize) -> Self {
        let queues = [Queue::new(max_flows), Queue::new(max_flows)];
        Self { hasher: ahash::RandomState::new(), queues, second: 0, flows: 0, evicted: 0 }
    }

    /// Keeps exporters apart: two may see the same flow, or the same private addresses.
    pub fn salt(&self, exporter: IpAddr) -> u32 {
        self.hasher.hash_one(exporter) as u32
    }

    pub fn handle_records(
        &mut self,
        records: &mut [Record],
        salt: u32,
        emit: &mut impl FnMut(Flow),
    ) {
        let mut hashes = [0; BATCH_RECORDS];
        for (record, hash) in records.iter_mut().zip(&mut hashes) {
            normalise(record);
            *hash = self.symmetric_hash(record) ^ salt;
        }
        records
            .iter()
            .zip(hashes)
            .for_each(|(record, hash)| self.queues[queue_of(record)].warm(hash));
        records.iter().zip(hashes).for_each(|(record, hash)| self.pair(record, hash, emit));
    }

    pub fn advance_to(&mut self, second: u64, emit: &mut impl FnMut(Flow)) {
        self.second = second.try_into().unwrap_or(u32::MAX);
        for queue in 0..self.queues.len() {
            while self.queues[queue].is_due(self.second) {
                self.close_oldest(queue, emit);
            }
        }
    }

    #[inline]
    fn pair(&mut self, record: &Record, hash: u32, emit: &mut impl FnMut(Flow)) {
        if record.extent == Extent::TwoWay {
            return self.close(record, emit);
        }
        let (queue, is_packet) =
            (&mut self.queues[queue_of(record)], record.extent == Extent::Packet);
        let distance = |other: &Record| {
            let is_partner = is_opposite(other, record) || is_packet && is_alike(other, record);
            is_partner.then(|| other.start_ms.abs_diff(record.start_ms))
        };
        let Some(place) = queue.nearest(hash, distance) else {
            return self.hold(record, hash, emit);
        };
        let waiting = queue.record_mut(place);
        if is_packet {
            return *waiting = merged(waiting, record);
        }
        let whole = merged(waiting, record);
        queue.remove(place);
        self.close(&whole, emit);
    }

    #[inline]
    fn hold(&mut self, record: &Record, hash: u32, emit: &mut impl FnMut(Flow)) {
        let queue = queue_of(record);
        if self.queues[queue].is_full() {
            self.evicted += u64::from(self.close_oldest(queue, emit));
        }
        let due = self.second.saturating_add([RECORD_WAIT_SECONDS, PACKET_WAIT_SECONDS][queue]);
        self.queues[queue].push(record, hash, due);
    }

    /// False if it had been paired already.
    #[inline]
    fn close_oldest(&mut self, queue: usize, emit: &mut impl FnMut(Flow)) -> bool {
        let Some(mut record) = self.queues[queue].pop() else { return false };
        if direction::is_lone_answer(&record) {
            record.turn_round();
        }
        self.close(&record, emit);
        true
    }

    #[inline(always)]
    fn close(&mut self, record: &Record, emit: &mut impl FnMut(Flow)) {
        emit(flow(record, self.flows));
        self.flows += 1;
    }

    #[inline]
    fn symmetric_hash(&self, record: &Record) -> u32 {
        let end =
            |side: usize| self.hasher.hash_one((record.addresses[side], record.ports[side])) as u32;
        end(0).wrapping_add(end(1))
    }
}

#[inline]
fn queue_of(record: &Record) -> usize {
    usize::from(record.extent == Extent::Packet)
}

/// Applies the sampling rate, and clears the fields that its protocol does not have.
#[inline]
fn normalise(record: &mut Record) {
    if record.sampling_rate > 1 {
        for count in record.packets.iter_mut().chain(&mut record.bytes) {
            *count = count.saturating_mul(record.sampling_rate.into());
        }
    }
    match record.protocol {
        TCP => record.icmp_type_and_code = 0,
        UDP => (record.icmp_type_and_code, record.tcp_flags) = (0, [0; 2]),
        ICMP | ICMPV6 => (record.ports, record.tcp_flags) = ([0; 2], [0; 2]),
        _ => (record.icmp_type_and_code, record.ports, record.tcp_flags) = (0, [0; 2], [0; 2]),
    }
}

#[inline]
fn is_alike(one: &Record, other: &Record) -> bool {
    let key = |record: &Record| (record.addresses, record.ports, record.protocol, record.is_ipv6);
    key(one) == key(other)
}

#[inline]
fn is_opposite(one: &Record, other: &Record) -> bool {
    let faces = |side: usize| {
        one.addresses[side] == other.addresses[1 - side] && one.ports[side] == other.ports[1 - side]
    };
    faces(0) && faces(1) && (one.protocol, one.is_ipv6) == (other.protocol, other.is_ipv6)
}

/// The first record in the opposite direction settles which end is the source.
#[inline(always)]
fn merged(earlier: &Record, later: &Record) -> Record {
    let is_opposite = is_opposite(earlier, later);
    let is_turned = is_opposite && earlier.packets[1] == 0 && !direction::began(earlier, later);
    let (whole, part) = if is_turned { (later, earlier) } else { (earlier, later) };
    let (up, down) = (usize::from(is_opposite), usize::from(!is_opposite));
    let sums = |whole: &[u64; 2], part: &[u64; 2]| {
        [whole[0].saturating_add(part[up]), whole[1].saturating_add(part[down])]
    };
    Record {
        packets: sums(&whole.packets, &part.packets),
        bytes: sums(&whole.bytes, &part.bytes),
        tcp_flags: [
            whole.tcp_flags[0] | part.tcp_flags[up],
            whole.tcp_flags[1] | part.tcp_flags[down],
        ],
        start_ms: whole.start_ms.min(part.start_ms),
        end_ms: whole.end_ms.max(part.end_ms),
        ..*whole
    }
}

#[inline(always)]
fn flow(record: &Record, row: u64) -> Flow {
    let Record { start_ms, end_ms, protocol, icmp_type_and_code, .. } = *record;
    let ([src_port, dst_port], [client_tcp_flags, server_tcp_flags]) =
        (record.ports, record.tcp_flags);
    let [[in_pkts, out_pkts], [in_bytes, out_bytes]] =
        [record.packets, record.bytes].map(|counts| counts.map(|count| count.min(LARGEST_COUNT)));
    Flow {
        row,
        start_ms,
        end_ms,
        duration_ms: (end_ms - start_ms).try_into().unwrap_or(u32::MAX),
        src: record.address(0),
        dst: record.address(1),
        src_port,
        dst_port,
        protocol,
        in_pkts,
        out_pkts,
        in_bytes,
        out_bytes,
        tcp_flags: client_tcp_flags | server_tcp_flags,
        client_tcp_flags,
        server_tcp_flags,
        icmp_type_and_code,
        icmp_type: (icmp_type_and_code >> 8) as u8,
        ..Flow::default()
    }
}
