//! One-way records and sampled packets to two-way flows.

mod direction;
mod queue;

use std::net::IpAddr;

use flowmeter::Flow;
use flowmeter::protocol::{ICMP, ICMPV6, TCP, UDP};

use self::queue::Queue;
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

    #[inline]
    pub fn handle_record(&mut self, record: &Record, salt: u32, emit: &mut impl FnMut(Flow)) {
        let mut record = normalised(record);
        if record.extent == Extent::TwoWay {
            return self.close(&record, emit);
        }
        let (hash, is_packet) =
            (self.symmetric_hash(&record) ^ salt, record.extent == Extent::Packet);
        let queue = &mut self.queues[usize::from(is_packet)];
        let partner = queue
            .candidates(hash)
            .filter(|(_, other)| {
                is_opposite(other, &record) || is_packet && is_alike(other, &record)
            })
            .min_by_key(|(_, other)| other.start_ms.abs_diff(record.start_ms));
        let Some((place, _)) = partner else { return self.hold(&record, hash, emit) };
        let waiting = queue.record_mut(place);
        merge(waiting, &mut record);
        if !is_packet {
            emit(flow(waiting, self.flows));
            self.flows += 1;
            queue.remove(place);
        }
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
    fn hold(&mut self, record: &Record, hash: u32, emit: &mut impl FnMut(Flow)) {
        let queue = usize::from(record.extent == Extent::Packet);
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

    #[inline]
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

/// With counts for all packets, and zero in the fields that its protocol does not have.
#[inline]
fn normalised(record: &Record) -> Record {
    let scaled = |count: u64| count.saturating_mul(record.sampling_rate.into());
    let is_icmp = matches!(record.protocol, ICMP | ICMPV6);
    Record {
        packets: record.packets.map(scaled),
        bytes: record.bytes.map(scaled),
        ports: if matches!(record.protocol, TCP | UDP) { record.ports } else { [0; 2] },
        tcp_flags: if record.protocol == TCP { record.tcp_flags } else { [0; 2] },
        icmp_type_and_code: if is_icmp { record.icmp_type_and_code } else { 0 },
        ..*record
    }
}

#[inline]
fn is_alike(one: &Record, other: &Record) -> bool {
    let key = |record: &Record| (record.addresses, record.ports, record.protocol, record.is_ipv6);
    key(one) == key(other)
}

#[inline]
fn is_opposite(one: &Record, other: &Record) -> bool {
    let mut turned = *other;
    turned.turn_round();
    is_alike(one, &turned)
}

/// The first record in the opposite direction settles which end is the source.
#[inline]
fn merge(whole: &mut Record, part: &mut Record) {
    if is_opposite(whole, part) {
        if whole.packets[1] == 0 && !direction::began(whole, part) {
            std::mem::swap(whole, part);
        }
        part.turn_round();
    }
    for side in 0..2 {
        whole.packets[side] = whole.packets[side].saturating_add(part.packets[side]);
        whole.bytes[side] = whole.bytes[side].saturating_add(part.bytes[side]);
        whole.tcp_flags[side] |= part.tcp_flags[side];
    }
    whole.start_ms = whole.start_ms.min(part.start_ms);
    whole.end_ms = whole.end_ms.max(part.end_ms);
}

#[inline]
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
