//! Keeps alerts few. An incident is reported if it ranks among the day's worst, so no amount of
//! noise can use up the room for a worse one. The rest are counted, and the worst of them named.

use std::net::IpAddr;

use flowmeter::Tick;
use serde::{Deserialize, Serialize};

use crate::Alert;

pub(crate) const DAY: u64 = 86_400;
const RANKS: usize = 10;
/// Without a step to clear, a slow rise would get an alert for every host.
const STEP: f32 = 1.0;
const NAMED_HOSTS: usize = 5;
/// How long held-back incidents gather before their summary.
const SUMMARY_DELAY: u64 = DAY / 4;

/// An incident that has had its alert, and counts against the day's budget.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    margin: f32,
    /// In seconds since 1970.
    time: u64,
}

#[derive(Default)]
pub(crate) struct Budget {
    /// The margin and the time of the day's worst reported incidents, worst first.
    reported: Vec<(f32, u64)>,
    held_back: u64,
    held_since: u64,
    worst_held: Vec<(f32, IpAddr)>,
}

impl Budget {
    pub fn admit(&mut self, margin: f32, now: u64) -> bool {
        self.reported.retain(|&(_, time)| time + DAY > now);
        let is_admitted =
            self.reported.get(RANKS - 1).is_none_or(|&(least, _)| margin >= least + STEP);
        if is_admitted {
            insert_ranked(&mut self.reported, (margin, now), RANKS);
        }
        is_admitted
    }

    pub fn spent(&self, now: Tick) -> Vec<Spent> {
        let spent = |&(margin, time): &(f32, u64)| {
            Spent { margin, time: now.unix.saturating_sub(now.steady.saturating_sub(time)) }
        };
        self.reported.iter().map(spent).collect()
    }

    pub fn recall(&mut self, spent: &[Spent], now: Tick) {
        for &Spent { margin, time } in spent {
            let time = now.steady.saturating_sub(now.unix.saturating_sub(time));
insert_ranked(&mut self.reported, (margin, time), RANKS);
        }
    }

    pub fn hold_back(&mut self, host: IpAddr, margin: f32, now: u64) {
        if self.held_back == 0 {
            self.held_since = now;
        }
        self.held_back += 1;
        insert_ranked(&mut self.worst_held, (margin, host), NAMED_HOSTS);
    }

    pub fn is_summary_due(&self, now: u64) -> bool {
        now >= self.held_since + SUMMARY_DELAY
    }

    pub fn take_summary(&mut self, time: u64) -> Option<Alert> {
        let worst_hosts = self.worst_held.drain(..).map(|(_, host)| host).collect();
        let incidents = std::mem::take(&mut self.held_back);
        (incidents > 0).then_some(Alert::HeldBack { time, incidents, worst_hosts })
    }
}

fn insert_ranked<T>(ranked: &mut Vec<(f32, T)>, entry: (f32, T), most: usize) {
    ranked.insert(ranked.partition_point(|(margin, _)| *margin >= entry.0), entry);
    ranked.truncate(most);
}
