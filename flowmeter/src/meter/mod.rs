//! The meter. A frame passes the clock, the decoder, the duplicate filter and the fragment
//! tracker, and is then counted in the flow table.

mod clock;
mod connection;
mod duplicates;
mod fragments;
mod sequence;
mod side;
mod table;
mod tally;
mod timers;

use serde::Serialize;

use self::clock::{Clock, Instant};
use self::duplicates::Duplicates;
use self::fragments::Fragments;
use self::table::Table;
use crate::decode::{Part, Skip, decode};
use crate::{Event, Frame, Tick};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// With this many flows open, each new one closes another early.
    pub max_flows: usize,
    /// Count every copy of a packet that a mirror port repeats.
    pub keep_duplicates: bool,
}

impl Settings {
    /// For converting files, where a right answer is worth more memory.
    pub const OFFLINE: Self = Self { max_flows: 1 << 20, keep_duplicates: false };
    /// For a small box that runs for months.
    pub const SENSOR: Self = Self { max_flows: 1 << 18, ..Self::OFFLINE };
}

/// After [`Meter::finish`], `packets` is `metered + not_ip + malformed + duplicates`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counters {
    pub packets: u64,
    pub metered: u64,
    pub not_ip: u64,
    pub malformed: u64,
    pub duplicates: u64,
    /// Metered without ports, because the first fragment did not come in time.
    pub orphan_fragments: u64,
    /// Metered at their neighbours' time, because their own was far from it.
    pub wrong_timestamps: u64,
    pub flows: u64,
    /// Closed early, because the table was full.
    pub evicted_flows: u64,
}

/// Call [`Self::handle_frame`] for each frame, [`Self::handle_silence`] when a live link has none,
/// and [`Self::finish`] at the end. Each gives `emit` the events that have come due.
pub struct Meter {
    clock: Clock,
    duplicates: Option<Duplicates>,
    fragments: Fragments,
    table: Table,
    counters: Counters,
}

impl Meter {
    pub fn new(settings: Settings) -> Self {
        Self {
            clock: Clock::default(),
            duplicates: (!settings.keep_duplicates).then(Duplicates::default),
            fragments: Fragments::default(),
            table: Table::new(settings.max_flows),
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
        self.settle_held_frame(None, emit);
        while !self.is_empty() {
            self.advance_to(self.table.second() + 1, emit);
        }
        self.counters()
    }

    pub fn counters(&self) -> Counters {
        Counters {
            orphan_fragments: self.fragments.orphans,
            wrong_timestamps: self.clock.wrong_timestamps,
            flows: self.table.closed,
            evicted_flows: self.table.evicted,
            ..self.counters
        }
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
        let packet = match decode(frame) {
            Ok(packet) => packet,
            Err(Skip::NotIp) => return self.counters.not_ip += 1,
            Err(Skip::Malformed) => return self.counters.malformed += 1,
        };
        if self.duplicates.as_mut().is_some_and(|recent| recent.is_copy(&packet, at.steady_us)) {
            return self.counters.duplicates += 1;
        }
        self.counters.metered += 1;
        if packet.part == Part::Whole {
            self.table.count(&packet, at, emit);
        } else {
            self.fragments.handle(&packet, at, |packet, at| self.table.count(packet, at, emit));
        }
    }

    #[cold]
    fn advance_to(&mut self, last: u64, emit: &mut impl FnMut(Event)) {
        while self.table.second() < last {
            // With nothing open, a gap of years takes one step.
            let second = if self.is_empty() { last } else { self.table.second() + 1 };
            self.fragments.expire(second, |packet, at| self.table.count(packet, at, emit));
            emit(Event::Tick(Tick { steady: second, unix: self.clock.unix_second(second) }));
            self.table.begin_second(second, emit);
        }
    }
}
