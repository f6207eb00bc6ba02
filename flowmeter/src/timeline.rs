//! The events of flows that were metered elsewhere.

use std::collections::BTreeMap;

use crate::event::{closing_second, opening_second};
use crate::{Event, Flow, Opening, Settings, Tick};

/// Turns finished records into the events that a [`Meter`](crate::Meter) gives for their packets,
/// so that a model trained on flow files sees what the sensor will show it.
#[derive(Default)]
pub struct Timeline {
    due: BTreeMap<u64, Second>,
    waiting: usize,
    now: u64,
}

#[derive(Default)]
struct Second {
    openings: Vec<Opening>,
    closings: Vec<Flow>,
}

impl Timeline {
    /// Takes flows in order of start. One that is late is reported in the next second.
    pub fn push(&mut self, flow: Flow, emit: &mut impl FnMut(Event)) {
        self.release_through(flow.start_ms / 1000, emit);
        // Like a full flow table, a full timeline closes flows early.
        while self.waiting >= Settings::OFFLINE.max_flows {
            self.release_next(emit);
        }
        let opens = opening_second(flow.start_ms).max(self.now + 1);
        let closes = closing_second(flow.start_ms, flow.end_ms).max(opens);
        self.due.entry(opens).or_default().openings.push(flow.opening());
        self.due.entry(closes).or_default().closings.push(flow);
        self.waiting += 1;
    }

    /// Lets time run on until every flow has closed.
    pub fn finish(&mut self, emit: &mut impl FnMut(Event)) {
        self.release_through(u64::MAX, emit);
    }

    fn release_through(&mut self, last: u64, emit: &mut impl FnMut(Event)) {
        while self.due.first_key_value().is_some_and(|(&second, _)| second <= last) {
            self.release_next(emit);
        }
    }

    fn release_next(&mut self, emit: &mut impl FnMut(Event)) {
        let Some((second, due)) = self.due.pop_first() else { return };
        self.now = second;
        self.waiting -= due.closings.len();
        emit(Event::Tick(Tick { steady: second, unix: second }));
        due.openings.into_iter().map(Event::Opened).for_each(&mut *emit);
        due.closings.into_iter().map(Event::Closed).for_each(emit);
    }
}
