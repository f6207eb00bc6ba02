//! Sets the threshold from benign traffic alone, as a number of false alerts a day.
//!
//! Each host's half hour has a critical threshold, under which it would have been an incident.
//! The highest of those are fitted with an exponential tail, which reaches further than the
//! held-out traffic does.

use std::net::IpAddr;

use ahash::AHashMap;
use hostgraph::{Levels, Outcome, Scored};

use crate::Home;
use crate::evidence::{Evidence, FLOWS_TO_OPEN, QUIET_SECONDS};

/// One when it opens and one when it closes.
const ALERTS_PER_INCIDENT: f64 = 2.0;
const MAX_EPISODES: usize = 1 << 17;
/// The tail is the top tenth of the episodes, within these bounds. A few would let one odd host
/// set the threshold, and many would reach into the bulk.
const TAIL_EPISODES: (usize, usize) = (20, 50);
/// In units of the scale. A short, tidy baseline shows a thinner tail than real days will.
const MIN_TAIL_LENGTH: f32 = 2.0;

pub struct Calibrator {
    home: Home,
    period: u64,
    /// Each episode's highest scores, highest first.
    episodes: AHashMap<(IpAddr, u64), heapless::Vec<f32, FLOWS_TO_OPEN>>,
}

impl Calibrator {
    pub fn new(home: Home) -> Self {
        Self { home, period: 0, episodes: AHashMap::new() }
    }

    pub fn handle(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Tick(tick) => self.period = tick.steady / QUIET_SECONDS,
            Outcome::Scored(scored) => self.observe(scored),
        }
    }

    fn observe(&mut self, &Scored { ref flow, ref context, score, .. }: &Scored) {
        let Some((host, _)) = self.home.owner(flow, context) else { return };
        if self.episodes.len() >= MAX_EPISODES {
            self.keep_upper_half();
        }
        let scores = self.episodes.entry((host, self.period)).or_default();
        let place = scores.partition_point(|&higher| higher >= score);
        if place < FLOWS_TO_OPEN {
            scores.truncate(FLOWS_TO_OPEN - 1);
            scores.insert(place, score).expect("room was just made");
        }
    }

    /// `days` is how much traffic was observed. `None` if none of it could have been an incident.
    pub fn threshold(&self, alerts_per_day: f64, days: f64, scale: f32) -> Option<f32> {
        let mut critical =
            Vec::from_iter(self.episodes.values().map(|scores| critical_threshold(scores, scale)));
        critical.sort_unstable_by(|one, other| other.total_cmp(one));
        let allowed = alerts_per_day / ALERTS_PER_INCIDENT * days;
        let tail_episodes = (critical.len() / 10).clamp(TAIL_EPISODES.0, TAIL_EPISODES.1);
        critical.truncate(tail_episodes.max((3.0 * allowed) as usize) + 1);
        let (&foot, tail) = critical.split_last()?;
        let count = tail.len().max(1) as f32;
        let length =
            (tail.iter().map(|peak| peak - foot).sum::<f32>() / count).max(MIN_TAIL_LENGTH * scale);
        Some(foot + length * (count / allowed as f32).ln().max(0.0))
    }

    fn keep_upper_half(&mut self) {
        let mut ranked = Vec::from_iter(self.episodes.drain());
        ranked.sort_unstable_by(|one, other| {
            other.1[0].total_cmp(&one.1[0]).then(one.0.cmp(&other.0))
        });
        self.episodes.extend(ranked.into_iter().take(MAX_EPISODES / 2));
    }
}

/// The highest threshold at which flows with these scores, highest first, open an incident.
fn critical_threshold(scores: &[f32], scale: f32) -> f32 {
    let (levels, mut evidence) = (Levels { scale, ..Levels::NEUTRAL }, Evidence::NONE);
    let with_next = |&score: &f32| {
        evidence.add(levels.margin(score));
        score.min(evidence.surplus() * scale)
    };
    scores.iter().map(with_next).fold(f32::MIN, f32::max)
}
