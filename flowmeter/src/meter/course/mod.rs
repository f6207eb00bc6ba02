//! The course of a connection: its state and history by Zeek's rules, and the rhythm of its
//! packets. The NetFlow schemas need none of it.

mod history;
mod progress;
mod tcp;

use self::history::History;
use self::progress::Progress;
use crate::decode::{Facts, Transport};
use crate::protocol::{TCP, UDP};
use crate::{ConnState, Flow, shortened};

/// Times are on the steady clock.
#[derive(Clone, Default)]
pub(super) struct Course {
    latest_us: Option<u64>,
    /// The time of the last packet before both sides had closed.
    pub active_us: u64,
    /// By powers of ten, in microseconds.
    gap_bins: [u32; 8],
    history: History,
    pub missed_bytes: u64,
    ends: [End; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Silent,
    SynSent,
    SynAckSent,
    /// Sending, though no handshake was seen.
    Midstream,
    Established,
    Closed,
    Reset,
}

#[derive(Clone, Default)]
struct End {
    stage: Stage,
    was_established: bool,
    repeats: u32,
    gaps: u32,
    zero_windows: u32,
    /// Of the latest SYN, FIN and RST.
    control_sequences: [Option<u32>; 3],
    /// Where the payload ends, once a FIN has said so.
    fin: Option<i64>,
    progress: Progress,
    /// Outside TCP.
    datagram_bytes: u64,
}

impl End {
    fn establish(&mut self) {
        (self.stage, self.was_established) = (Stage::Established, true);
    }

    #[inline]
    fn has_closed(&self) -> bool {
        matches!(self.stage, Stage::Closed | Stage::Reset)
    }
}

impl Course {
    #[inline]
    pub fn of_first(facts: &Facts, time_us: u64) -> Self {
        let mut course = Self::default();
        course.follow(facts, 0, time_us);
        course
    }

    /// The next record of a long connection, whose state and history go on.
    pub fn carried_over(&self) -> Self {
        Self { latest_us: None, gap_bins: [0; 8], ..self.clone() }
    }

    #[inline]
    pub fn follow(&mut self, facts: &Facts, side: usize, time_us: u64) {
        if let Some(latest_us) = self.latest_us {
            let decade = time_us.saturating_sub(latest_us).clamp(1, 10_000_000) as u32;
            let bin = &mut self.gap_bins[decade.ilog10() as usize];
            *bin = bin.saturating_add(1);
        }
        self.latest_us = self.latest_us.max(Some(time_us));
        if !self.ends.iter().all(End::has_closed) {
            self.active_us = self.active_us.max(time_us);
        }
        match &facts.transport {
            Transport::Tcp(segment) => self.follow_segment(segment, side),
            Transport::Udp { payload_length } => {
                self.history.add_once(side, 'D');
                self.ends[side].datagram_bytes += u64::from(*payload_length);
            }
            Transport::Icmp { payload_length, .. } => {
                self.ends[side].datagram_bytes += u64::from(*payload_length);
            }
            Transport::Other => {}
        }
    }

    pub fn swap_sides(&mut self) {
        self.history.swap_sides();
        self.ends.reverse();
        if self.ends[1].stage == Stage::SynAckSent {
            self.ends[1].establish();
        }
    }

    #[inline]
    pub fn stages(&self) -> [Stage; 2] {
        self.ends.each_ref().map(|end| end.stage)
    }

    /// The sequence number of a side's SYN.
    pub fn origin(&self, side: usize) -> u32 {
        self.ends[side].progress.origin
    }

    #[inline]
    pub fn history(&self) -> &str {
        &self.history.letters
    }

    pub fn payload_bytes(&self) -> [u64; 2] {
        self.ends.each_ref().map(|end| {
            end.datagram_bytes + end.progress.length().saturating_sub(end.fin.is_some().into())
        })
    }

    #[inline]
    pub fn state(&self, protocol: u8) -> ConnState {
        match (protocol, [0, 1].map(|side| self.history.has(side, 'D'))) {
            (TCP, _) => self.tcp_state(),
            (UDP, [true, true]) => ConnState::Sf,
            (UDP, [true, false]) => ConnState::S0,
            (UDP, [false, true]) => ConnState::Shr,
            _ => ConnState::Oth,
        }
    }

    #[inline]
    pub fn fill(&self, flow: &mut Flow) {
        flow.conn_state = Some(self.state(flow.protocol));
        flow.history = shortened(self.history());
        [
            flow.gaps_under_10us,
            flow.gaps_under_100us,
            flow.gaps_under_1ms,
            flow.gaps_under_10ms,
            flow.gaps_under_100ms,
            flow.gaps_under_1s,
            flow.gaps_under_10s,
            flow.gaps_from_10s,
        ] = self.gap_bins;
    }
}
