//! What a connection tells of itself: its opening, and its record.

use std::hint::black_box;

use super::{Connection, Counts};
use crate::event::{is_answered, is_flood};
use crate::meter::stores::Stores;
use crate::{AppProtocol, Flow, Opening};

impl Connection {
    #[inline]
    pub fn is_answered(&self) -> bool {
        is_answered(self.key.protocol, self.has_sent[1], self.tcp_flags[0], self.tcp_flags[1])
    }

    #[inline]
    pub fn opening(&self, stores: &Stores) -> Opening {
        let packets = match self.counts {
            Counts::OnePacket(_) => 1,
            Counts::Stored(index) => stores.tallies[index as usize].sides[0].packets.into(),
        };
        Opening {
            start_ms: self.start.steady_ms(),
            src: self.key.address(0),
            dst: self.key.address(1),
            protocol: self.key.protocol,
            dst_port: self.key.ports[1],
            answered: self.is_answered(),
            is_flood: is_flood(self.key.protocol, self.is_answered(), packets, self.duration_ms),
        }
    }

    /// Touches what [`Self::record`] will read, which has lain idle for a minute.
    #[inline]
    pub fn warm(&self, stores: &Stores) {
        if let Counts::Stored(index) = self.counts {
            black_box(stores.tallies[index as usize].sides.each_ref().map(|side| side.packets));
            black_box(
                stores
                    .courses
                    .get(index as usize)
                    .map(|course| (course.stages(), course.history().len())),
            );
        }
        self.inspection.iter().for_each(|inspection| inspection.warm());
    }

    #[inline]
    pub fn record(&self, row: u64, stores: &Stores) -> Flow {
        let mut flow = self.with_tally(stores, |tally| tally.record(self.duration_ms));
        flow.row = row;
        flow.start_ms = self.start.unix_us / 1000;
        flow.end_ms = flow.start_ms + u64::from(self.duration_ms);
        (flow.src, flow.dst) = (self.key.address(0), self.key.address(1));
        [flow.src_port, flow.dst_port] = self.key.ports;
        flow.protocol = self.key.protocol;
        [flow.client_tcp_flags, flow.server_tcp_flags] = self.tcp_flags;
        flow.tcp_flags = self.tcp_flags[0] | self.tcp_flags[1];
        flow.app = AppProtocol::of_ip_protocol(flow.protocol);
        if let Some(inspection) = &self.inspection {
            inspection.fill(&mut flow, stores.inspector.depth);
        }
        if stores.is_enriched() {
            self.with_course(stores, |course| course.fill(&mut flow));
            flow.community_id = flow.compute_community_id();
        }
        flow
    }
}
