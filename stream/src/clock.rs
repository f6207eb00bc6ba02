//! One steady time from several producers' clocks. Only their progress counts, so that a sensor
//! with the wrong date, or the replay of an old file, neither flushes nor freezes a graph.

use ahash::AHashMap;
use flowmeter::Tick;

use crate::Header;

const MAX_PRODUCERS: usize = 4096;
/// No graph remembers this long, so a longer gap would change nothing more.
const LONGEST_STEP: u64 = 2 * 86_400;

#[derive(Default)]
pub struct Clock {
    steady: Option<u64>,
    /// Each producer's latest second, by its own clock and by this one.
    producers: AHashMap<u64, (u64, u64)>,
}

impl Clock {
    /// The tick that a message brings, if it is the first of a new second.
    #[inline]
    pub fn advance(&mut self, header: &Header) -> Option<Tick> {
        let (own, now) = (header.tick.steady, self.steady.unwrap_or(header.tick.steady));
        if self.producers.len() == MAX_PRODUCERS {
            self.producers.clear();
        }
        // A new producer starts a new second, which shows its date.
        let first = now + u64::from(self.steady.is_some());
        let (latest, ours) = self.producers.entry(header.producer).or_insert((own, first));
        *ours += own.saturating_sub(*latest).min(LONGEST_STEP);
        *latest = own.max(*latest);
        (Some(*ours) > self.steady).then(|| Tick { steady: *self.steady.insert(*ours), unix: header.tick.unix })
    }
}
