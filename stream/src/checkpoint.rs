//! What a consumer leaves with its offset, so that the next one can take over a partition.

use std::collections::VecDeque;

use hostgraph::Horizons;
use incidents::{QUIET_SECONDS, Spent, Told};
use serde::{Deserialize, Serialize};

/// A broker keeps 4 kB with an offset. Any other open incident is told again.
const MAX_TOLD: usize = 30;
const MARK_SECONDS: u64 = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Reading again from this offset rebuilds the graph and the evidence.
    pub rewind_to: i64,
    pub told: Vec<Told>,
    pub spent: Vec<Spent>,
}

/// The offset of each recent minute.
#[derive(Default)]
pub struct Trail(VecDeque<(u64, i64)>);

impl Trail {
    /// Call it with each tick, and the offset of the message that brought it.
    pub fn mark(&mut self, second: u64, offset: i64, horizons: Horizons) {
        if self.0.back().is_none_or(|&(last, _)| second >= last + MARK_SECONDS) {
            self.0.push_back((second, offset));
        }
        let span = u64::from(horizons.memory).max(QUIET_SECONDS) + u64::from(horizons.window);
        while self.0.get(1).is_some_and(|&(next, _)| next + span <= second) {
            self.0.pop_front();
        }
    }

    pub fn checkpoint(&self, mut told: Vec<Told>, spent: Vec<Spent>) -> Option<Checkpoint> {
        told.truncate(MAX_TOLD);
        self.0.front().map(|&(_, rewind_to)| Checkpoint { rewind_to, told, spent })
    }
}
