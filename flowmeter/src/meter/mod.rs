//! The meter. A frame passes the clock, the decoder, any tunnels, the duplicate filter and the
//! fragment tracker, and is then counted in the flow table.

mod clock;
mod connection;
mod counters;
mod course;
mod duplicates;
mod fragments;
mod sequence;
mod share;
mod side;
mod stores;
mod table;
mod tally;
mod timers;
mod zeek;

use self::clock::{Clock, Instant};
pub use self::counters::Counters;
use self::duplicates::Duplicates;
use self::fragments::Fragments;
pub use self::share::Share;
use self::table::Table;
pub use self::zeek::Transcriber;
use crate::decode::{Packet, Part, Skip, Tunnel, decode};
use crate::inspect::{Depth, Fault};
use crate::protocol::UDP;
use crate::{Event, Frame, Schema, Tick};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// With this many flows open, each new one closes another early.
    pub max_flows: usize,
    /// Count every copy of a packet that a mirror port repeats.
    pub keep_duplicates: bool,
    /// Work that only a larger schema needs is skipped, and its columns stay empty.
    pub schema: Schema,
}

impl Settings {
    /// For converting files, where a right answer is worth more memory.
    pub const OFFLINE: Self =
        Self { max_flows: 1 << 20, keep_duplicates: false, schema: Schema::FULL };
    /// For a small box that runs for months.
    pub const SENSOR: Self = Self { max_flows: 1 << 18, ..Self::OFFLINE };
}

/// Call [`Self::handle_frame`] for each frame, [`Self::handle_silence`] when a live link has none,
/// and [`Self::finish`] at the end. Each gives `emit` the events that have come due.
pub struct Meter {
    clock: Clock,
    share: Share,
    duplicates: Option<Duplicates>,
    fragments: Fragments,
    table: Table,
    counters: Counters,
}

impl Meter {
    pub fn new(settings: Settings) -> Self {
        let depth =
            if settings.schema < Schema::Enriched { Depth::NetFlow } else { Depth::Enriched };
        Self::with_depth(settings.max_flows, settings.keep_duplicates, depth)
    }

    /// Leaves the packets of other shares alone, and uncounted.
    pub fn with_share(self, share: Share) -> Self {
        Self { share, ..self }
    }

    fn with_depth(max_flows: usize, keep_duplicates: bool, depth: Depth) -> Self {
        Self {
            clock: Clock::default(),
            share: Share::ALL,
            duplicates: (!keep_duplicates).then(Duplicates::default),
            fragments: Fragments::new(depth == Depth::Transactions),
            table: Table::new(max_flows, depth),
            counters: Counters::default(),
        }
    }

    #[inline]
    pub fn handle_frame(&mut self, frame: &Frame<'_>, emit: &mut impl FnMut(Event)) {
        self.counters.packets += 1;
        if self.clock.is_holding() {
            self.settle_held_frame(Some(frame.time_us), emit);
        }
        if let Some(at) = self.clock.place_or_hold(frame) {
            self.meter(frame, at, emit);
        }
    }

    /// Says that every frame up to `time_us` has been handled, so that flows end on a quiet link.
    pub fn handle_silence(&mut self, time_us: u64, emit: &mut impl FnMut(Event)) {
        self.settle_held_frame(Some(time_us), emit);
        let at = self.clock.set(time_us);
        self.advance_to(at.second(), emit);
    }

    /// Lets time run on until every flow has closed.
    pub fn finish(mut self, emit: &mut impl FnMut(Event)) -> Counters {
        while self.wind_down(emit) {}
        self.counters()
    }

    pub fn counters(&self) -> Counters {
        let faults = |fault: Fault| self.table.stores.inspector.faults[fault as usize];
        Counters {
            payload_gaps: faults(Fault::Gap),
            payload_overlaps: faults(Fault::Overlap),
            payload_malformed: faults(Fault::Malformed),
            payload_overflows: faults(Fault::Overflow),
            orphan_fragments: self.fragments.orphans,
            wrong_timestamps: self.clock.wrong_timestamps,
            flows: self.table.closed,
            evicted_flows: self.table.evicted,
            ..self.counters
        }
    }

    pub fn open_flows(&self) -> usize {
        self.table.len()
    }

    /// Takes one step after the last frame, and says whether there was one to take.
    fn wind_down(&mut self, emit: &mut impl FnMut(Event)) -> bool {
        let is_busy = self.clock.is_holding() || !self.is_empty();
        if self.clock.is_holding() {
            self.settle_held_frame(None, emit);
        } else if is_busy {
            self.advance_to(self.table.second() + 1, emit);
        }
        is_busy
    }

    fn is_empty(&self) -> bool {
        self.table.is_empty() && self.fragments.is_empty()
    }

    #[cold]
    fn settle_held_frame(&mut self, next_time_us: Option<u64>, emit: &mut impl FnMut(Event)) {
        if let Some((held, at)) = self.clock.release(next_time_us) {
            self.meter(&held.frame(), at, emit);
            self.clock.recycle(held);
        }
    }

    fn meter(&mut self, frame: &Frame<'_>, at: Instant, emit: &mut impl FnMut(Event)) {
        if at.second() > self.table.second() {
            self.advance_to(at.second(), emit);
        }
        match &decode(frame) {
            Ok(packet) if Tunnel::of(packet).is_some() || self.table.stores.scribe.is_some() => {
                let innermost = self.innermost(*packet, at, emit);
                self.meter_packet(&innermost, at, emit);
            }
            Ok(packet) => self.meter_packet(packet, at, emit),
            Err(_) if !self.share.has_the_rest() => self.counters.packets -= 1,
            Err(Skip::NotIp) => self.counters.not_ip += 1,
            Err(Skip::Malformed) => self.counters.malformed += 1,
        }
    }

    #[inline(always)]
    fn meter_packet(&mut self, packet: &Packet<'_>, at: Instant, emit: &mut impl FnMut(Event)) {
        if !self.share.has(&packet.key) {
            return self.counters.packets -= 1;
        }
        if self.duplicates.as_mut().is_some_and(|recent| recent.is_copy(packet, at.steady_us)) {
            return self.counters.duplicates += 1;
        }
        self.counters.metered += 1;
        self.counters.cut_short += u64::from(packet.body.len() < packet.body_length as usize);
        if packet.part == Part::Whole {
            self.table.count(packet, at, emit);
        } else {
            self.meter_fragment(packet, at, emit);
        }
    }

    /// Opens tunnels, since the flow inside is the one that counts.
    #[inline(never)]
    fn innermost<'a>(
        &mut self,
        mut packet: Packet<'a>,
        at: Instant,
        emit: &mut impl FnMut(Event),
    ) -> Packet<'a> {
        while packet.part == Part::Whole
            && let Some(inner) = Tunnel::of(&packet).and_then(|tunnel| tunnel.open(&packet))
        {
            if self.table.stores.scribe.is_some() && packet.key.protocol == UDP {
                self.table.count(&packet, at, emit);
            }
            self.table.stores.scribe.iter_mut().for_each(|scribe| scribe.enter_tunnel(&packet.key));
            packet = inner;
        }
        if self.table.stores.scribe.is_some() { zeek::with_icmp_ports(packet) } else { packet }
    }

    #[inline(never)]
    fn meter_fragment(&mut self, fragment: &Packet<'_>, at: Instant, emit: &mut impl FnMut(Event)) {
        let count = |packet: &Packet<'_>, at| self.table.count_fragment(packet, at, emit);
        let Some(joined) = self.fragments.handle(fragment, at, count) else { return };
        match self.innermost(joined.packet(), at, emit) {
            packet if packet.part == Part::Whole => self.table.count(&packet, at, emit),
            fragment => self.meter_fragment(&fragment, at, emit),
        }
    }

    #[cold]
    fn advance_to(&mut self, last: u64, emit: &mut impl FnMut(Event)) {
        while self.table.second() < last {
            // With nothing open, a gap of years takes one step.
            let second = if self.is_empty() { last } else { self.table.second() + 1 };
            self.fragments.expire(second, |packet, at| self.table.count_fragment(packet, at, emit));
            emit(Event::Tick(Tick { steady: second, unix: self.clock.unix_second(second) }));
            self.table.begin_second(second, emit);
        }
    }
}
