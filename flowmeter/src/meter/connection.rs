//! The state of one open flow: who opened it, when, and whether a packet still belongs to it.

use slab::Slab;

use super::clock::Instant;
use super::tally::Tally;
use crate::decode::{Facts, Key, Packet};
use crate::event::{ACTIVE_TIMEOUT_MS, IDLE_TIMEOUT_MS, closing_second, is_answered};
use crate::inspect::{Depth, Inspection, Inspector};
use crate::tcp_flags::{ACK, FIN, RST, SYN};
use crate::{AppProtocol, Flow, Opening};

pub(super) type Tallies = Slab<Tally>;

pub(super) struct Connection {
    /// With the source first.
    pub key: Key,
    /// On the steady clock.
    pub start_ms: u64,
    unix_start_ms: u64,
    duration_ms: u32,
    counts: Counts,
    /// From the first payload on.
    inspection: Option<Box<Inspection>>,
    wants_payload: bool,
    /// The source's, then the destination's.
    tcp_flags: [u8; 2],
    has_sent: [bool; 2],
    /// The first packet was a SYN-ACK, whose sender is either a server or a scanner.
    may_be_backwards: bool,
}

/// A scan is a million flows of one packet, so counters wait for the second.
enum Counts {
    OnePacket(Facts),
    Tallied(u32),
}

/// What a packet with a connection's five-tuple is to that connection.
pub(super) enum Relation {
    Belongs,
    /// The conversation goes on, in a new record.
    Continues,
    Unrelated,
}

impl Connection {
    #[inline]
    pub fn open(packet: &Packet<'_>, at: Instant, inspector: &mut Inspector) -> Self {
        let mut connection = Self::new(packet, at);
        if packet.facts.has_payload() {
            let inspection = connection.inspection.insert(Inspection::new([None; 2]));
            connection.wants_payload = inspection.handle(packet, 0, inspector);
        }
        connection
    }

    #[inline]
    fn new(packet: &Packet<'_>, at: Instant) -> Self {
        Self {
            key: packet.key,
            start_ms: at.steady_ms(),
            unix_start_ms: at.unix_us / 1000,
            duration_ms: 0,
            counts: Counts::OnePacket(packet.facts),
            inspection: None,
            wants_payload: true,
            tcp_flags: [packet.facts.tcp_flags(), 0],
            has_sent: [true, false],
            may_be_backwards: handshake_flags(packet) == SYN | ACK,
        }
    }

    /// The next record of this conversation, which keeps its direction whoever sends first.
    pub fn successor(
        &mut self,
        packet: &Packet<'_>,
        at: Instant,
        tallies: &mut Tallies,
        inspector: &mut Inspector,
    ) -> Self {
        let tally = self.with_tally(tallies, Tally::carried_over);
        let mut next = Self {
            key: self.key,
            counts: Counts::Tallied(tallies.insert(tally) as u32),
            inspection: self.inspection.as_mut().map(Inspection::carry_over),
            wants_payload: self.wants_payload,
            tcp_flags: [0; 2],
            has_sent: [false; 2],
            may_be_backwards: false,
            ..Self::new(packet, at)
        };
        next.count(packet, at, tallies, inspector);
        next
    }

    #[inline]
    pub fn relation(&self, packet: &Packet<'_>, at: Instant) -> Relation {
        let has_ended = (self.tcp_flags[0] | self.tcp_flags[1]) & (FIN | RST) != 0;
        if at.steady_ms() > self.idle_deadline_ms() || (has_ended && handshake_flags(packet) == SYN)
        {
            Relation::Unrelated
        } else if at.steady_ms() >= self.start_ms + ACTIVE_TIMEOUT_MS {
            Relation::Continues
        } else {
            Relation::Belongs
        }
    }

    #[inline]
    pub fn count(
        &mut self,
        packet: &Packet<'_>,
        at: Instant,
        tallies: &mut Tallies,
        inspector: &mut Inspector,
    ) {
        let index = match &self.counts {
            Counts::Tallied(index) => *index,
            Counts::OnePacket(first) => tallies.insert(Tally::of_first(first)) as u32,
        };
        self.counts = Counts::Tallied(index);
        let tally = &mut tallies[index as usize];
        if self.may_be_backwards && matches!(handshake_flags(packet), ACK | SYN) {
            self.key = self.key.reversed();
            self.tcp_flags.reverse();
            self.has_sent.reverse();
            tally.swap_sides();
            self.inspection.iter_mut().for_each(|inspection| inspection.swap_sides());
            self.may_be_backwards = false;
        }
        let is_reply = packet.key.end(0) != self.key.end(0);
        if self.wants_payload {
            self.inspect(packet, is_reply.into(), tally, inspector);
        }
        let time_ms = at.steady_ms().saturating_sub(self.start_ms) as u32;
        self.duration_ms = self.duration_ms.max(time_ms);
        self.tcp_flags[usize::from(is_reply)] |= packet.facts.tcp_flags();
        self.has_sent[usize::from(is_reply)] = true;
        tally.count(&packet.facts, is_reply, time_ms);
    }

    #[inline]
    pub fn idle_deadline_ms(&self) -> u64 {
        self.start_ms + u64::from(self.duration_ms) + IDLE_TIMEOUT_MS
    }

    #[inline]
    pub fn closing_second(&self) -> u64 {
        closing_second(self.start_ms, self.start_ms + u64::from(self.duration_ms))
    }

    #[inline]
    pub fn is_answered(&self) -> bool {
        is_answered(self.key.protocol, self.has_sent[1], self.tcp_flags[0], self.tcp_flags[1])
    }

    #[inline]
    pub fn opening(&self) -> Opening {
        Opening {
            start_ms: self.start_ms,
            src: self.key.address(0),
            dst: self.key.address(1),
            protocol: self.key.protocol,
            dst_port: self.key.ports[1],
            answered: self.is_answered(),
        }
    }

    #[inline]
    pub fn record(&self, row: u64, tallies: &Tallies, depth: Depth) -> Flow {
        let mut flow = self.with_tally(tallies, |tally| tally.record(self.duration_ms));
        flow.row = row;
        flow.start_ms = self.unix_start_ms;
        flow.end_ms = self.unix_start_ms + u64::from(self.duration_ms);
        (flow.src, flow.dst) = (self.key.address(0), self.key.address(1));
        [flow.src_port, flow.dst_port] = self.key.ports;
        flow.protocol = self.key.protocol;
        [flow.client_tcp_flags, flow.server_tcp_flags] = self.tcp_flags;
        flow.tcp_flags = self.tcp_flags[0] | self.tcp_flags[1];
        flow.app = AppProtocol::of_ip_protocol(flow.protocol);
        if let Some(inspection) = &self.inspection {
            inspection.fill(&mut flow, depth);
        }
        flow
    }

    /// Gives back what the connection holds outside itself.
    pub fn release(self, tallies: &mut Tallies, inspector: &mut Inspector) {
        if let Counts::Tallied(index) = self.counts {
            tallies.remove(index as usize);
        }
        if let Some(mut inspection) = self.inspection.filter(|_| self.wants_payload) {
            inspection.finish(&self.key, inspector);
        }
    }

    #[inline]
    fn inspect(&mut self, packet: &Packet<'_>, side: usize, tally: &Tally, by: &mut Inspector) {
        if self.inspection.is_none() && packet.facts.has_payload() {
            let origin = |side: usize| {
                (self.tcp_flags[side] & SYN != 0).then(|| tally.sides[side].sequence.first_unseen())
            };
            self.inspection = Some(Inspection::new([0, 1].map(origin)));
        }
        if let Some(inspection) = &mut self.inspection {
            self.wants_payload = inspection.handle(packet, side, by);
        }
    }

    #[inline]
    fn with_tally<T>(&self, tallies: &Tallies, read: impl FnOnce(&Tally) -> T) -> T {
        match &self.counts {
            Counts::OnePacket(first) => read(&Tally::of_first(first)),
            Counts::Tallied(index) => read(&tallies[*index as usize]),
        }
    }
}

#[inline]
fn handshake_flags(packet: &Packet<'_>) -> u8 {
    packet.facts.tcp_flags() & (SYN | ACK | RST)
}
