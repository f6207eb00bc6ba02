//! The distribution of scores, and the hosts that had the highest.

use std::collections::BTreeMap;

use serde::Serialize;

use super::timeline::forget_farthest;
use crate::Digest;
use crate::digest::{Histogram, Leaders, Scale, THRESHOLD_EDGE};

const MAX_HOSTS: usize = 256;
const RECENT_MINUTES: u64 = 5;
/// More than are shown, since one source may lag behind another.
const KEPT_MINUTES: usize = 64;

#[derive(Default)]
pub(super) struct Scores {
    /// The latest digest's.
    threshold: Option<f32>,
    has_mixed_thresholds: bool,
    benign: Histogram,
    attack: Histogram,
    leaders: Leaders<MAX_HOSTS>,
    minute: u64,
    by_minute: BTreeMap<u64, Histogram>,
}

#[derive(Serialize)]
pub(super) struct View<'a> {
    edges: Vec<f32>,
    threshold_edge: usize,
    has_mixed_thresholds: bool,
    benign: &'a Histogram,
    attack: &'a Histogram,
    recent: Histogram,
    leaders: &'a Leaders<MAX_HOSTS>,
}

impl Scores {
    pub fn add(&mut self, digest: &Digest) {
        let earlier = self.threshold.replace(digest.threshold);
        self.has_mixed_thresholds |= earlier.is_some_and(|earlier| earlier != digest.threshold);
        self.benign.add(digest.benign.iter().copied());
        self.attack.add(digest.attack.iter().copied());
        self.leaders.merge(&digest.leaders);
        self.minute = digest.second / 60;
        let all = digest.benign.iter().chain(&digest.attack).copied();
        self.by_minute.entry(self.minute).or_default().add(all);
        if self.by_minute.len() > KEPT_MINUTES {
            forget_farthest(&mut self.by_minute, self.minute);
        }
    }

    pub fn view(&self) -> Option<View<'_>> {
        let mut recent = Histogram::default();
        let minutes = self.minute.saturating_sub(RECENT_MINUTES - 1)..=self.minute;
        self.by_minute.range(minutes).for_each(|(_, histogram)| recent.add(histogram.occupied()));
        Some(View {
            edges: Scale::around(self.threshold?).edges.into(),
            threshold_edge: THRESHOLD_EDGE,
            has_mixed_thresholds: self.has_mixed_thresholds,
            benign: &self.benign,
            attack: &self.attack,
            recent,
            leaders: &self.leaders,
        })
    }
}
