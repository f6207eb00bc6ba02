//! Flows and their highest scores over time, ever coarser as a run goes on.

use std::collections::BTreeMap;
use std::mem::take;

use serde::Serialize;

use crate::Digest;
use crate::digest::Bin;

/// In seconds. Each divides the next, so that slots merge whole.
const WIDTHS: [u64; 12] = [1, 5, 10, 30, 60, 300, 600, 1800, 3600, 7200, 21_600, 43_200];
const MAX_SLOTS: usize = 2048;
const MAX_COLUMNS: u64 = 240;

/// Shows what is within `REACH` seconds of the digest that came last. A timestamp that is far off
/// therefore moves the view only until the next digest, and flushes nothing.
#[derive(Default)]
pub(super) struct Timeline<const REACH: u64> {
    coarseness: usize,
    /// By their first second.
    slots: BTreeMap<u64, Slot>,
    now: Option<u64>,
}

#[derive(Clone, Copy)]
struct Slot {
    first: u64,
    last: u64,
    flows: u64,
    benign_peak: Option<Bin>,
    attack_peak: Option<Bin>,
}

#[derive(Serialize)]
pub(super) struct Series {
    pub start: u64,
    pub end: u64,
    width: u64,
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    flows_per_second: f32,
    benign_peak: Option<Bin>,
    attack_peak: Option<Bin>,
}

impl<const REACH: u64> Timeline<REACH> {
    pub fn add(&mut self, digest: &Digest) {
        let peak = |bins: &[(Bin, u64)]| bins.iter().map(|&(bin, _)| bin).max();
        self.now = Some(digest.second);
        self.insert(Slot {
            flows: digest.flows(),
            benign_peak: peak(&digest.benign),
            attack_peak: peak(&digest.attack),
            ..Slot::empty(digest.second)
        });
    }

    /// Stretches the view to a second that may have had no flows.
    pub fn include(&mut self, second: u64) {
        self.insert(Slot::empty(second));
    }

    pub fn now(&self) -> Option<u64> {
        self.now
    }

    fn insert(&mut self, slot: Slot) {
        let (width, now) = (WIDTHS[self.coarseness], *self.now.get_or_insert(slot.first));
        merge_into(&mut self.slots, slot, width);
        if self.slots.len() <= MAX_SLOTS {
            return;
        }
        if width * MAX_SLOTS as u64 >= 2 * REACH {
            return forget_farthest(&mut self.slots, now);
        }
        self.coarseness += 1;
        take(&mut self.slots).into_values().for_each(|slot| self.insert(slot));
    }

    pub fn series(&self) -> Option<Series> {
        let now = self.now?;
        let shown = self.slots.range(now.saturating_sub(REACH - 1)..now + REACH).map(|(_, it)| it);
        let (first, last) = (shown.clone().next()?.first, shown.clone().next_back()?.last);
        let width = width_for(last - first, MAX_COLUMNS).max(WIDTHS[self.coarseness]);
        let mut merged = BTreeMap::new();
        shown.for_each(|slot| merge_into(&mut merged, *slot, width));
        let (start, end) = (first - first % width, last - last % width + width);
        let column = |from| {
            let Slot { flows, benign_peak, attack_peak, .. } =
                merged.get(&from).copied().unwrap_or(Slot::empty(from));
            // The outer columns are only partly filled.
            let seconds = (from + width).min(last + 1) - from.max(first);
            Column { flows_per_second: flows as f32 / seconds as f32, benign_peak, attack_peak }
        };
        let columns = (start..end).step_by(width as usize).map(column).collect();
        Some(Series { start, end, width, columns })
    }
}

impl Slot {
    fn empty(second: u64) -> Self {
        Self { first: second, last: second, flows: 0, benign_peak: None, attack_peak: None }
    }
}

fn merge_into(slots: &mut BTreeMap<u64, Slot>, slot: Slot, width: u64) {
    let merge = |known: &mut Slot| {
        known.first = known.first.min(slot.first);
        known.last = known.last.max(slot.last);
        known.flows = known.flows.saturating_add(slot.flows);
        known.benign_peak = known.benign_peak.max(slot.benign_peak);
        known.attack_peak = known.attack_peak.max(slot.attack_peak);
    };
    slots.entry(slot.first - slot.first % width).and_modify(merge).or_insert(slot);
}

/// The narrowest that cuts these seconds into about `most` parts or fewer.
pub(super) fn width_for(seconds: u64, most: u64) -> u64 {
    WIDTHS.into_iter().find(|width| seconds <= width * most).unwrap_or(WIDTHS[WIDTHS.len() - 1])
}

pub(super) fn forget_farthest<T>(by_time: &mut BTreeMap<u64, T>, now: u64) {
    let distance = |end: Option<(&u64, &T)>| end.map(|(time, _)| time.abs_diff(now));
    if distance(by_time.first_key_value()) >= distance(by_time.last_key_value()) {
        by_time.pop_first();
    } else {
        by_time.pop_last();
    }
}

#[test]
fn a_year_takes_no_more_slots() {
    let mut timeline = Timeline::<{ super::WHOLE_SECONDS }>::default();
    (0..365 * 24).for_each(|hour| timeline.include(hour * 3600));
    assert_eq!(timeline.slots.len(), MAX_SLOTS);
}
