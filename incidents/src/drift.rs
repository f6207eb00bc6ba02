//! Notices when traffic has moved away from what the model learned.
//!
//! An attack raises scores for an hour or two. A changed network raises them in most hours.

use std::collections::VecDeque;

use hostgraph::Levels;

const HOURS: usize = 24;
const MIN_HOURS: usize = 12;
/// A quiet hour is counted together with the next.
const MIN_FLOWS: u64 = 100;
/// How many times the calibrated share is drift. Nights and days differ by less.
const FACTOR: f64 = 4.0;

#[derive(Default)]
pub(crate) struct Drift {
    flows: u64,
    notable: u64,
    /// Of notable flows, in each of the last hours.
    shares: VecDeque<f64>,
}

impl Drift {
    #[inline]
    pub fn count(&mut self, is_notable: bool) {
        self.flows += 1;
        self.notable += u64::from(is_notable);
    }

    pub fn end_hour(&mut self) {
        if self.flows >= MIN_FLOWS {
            self.shares.push_front(self.notable as f64 / self.flows as f64);
            self.shares.truncate(HOURS);
            (self.flows, self.notable) = (0, 0);
        }
    }

    /// The median hour's share of notable flows, if that is drift.
    pub fn share(&self) -> Option<f64> {
        let mut shares = Vec::from_iter(self.shares.iter().copied());
        shares.sort_by(f64::total_cmp);
        let median = (shares.len() >= MIN_HOURS).then(|| shares[shares.len() / 2]);
        median.filter(|&share| share >= FACTOR * Levels::NOTABLE_SHARE)
    }
}
