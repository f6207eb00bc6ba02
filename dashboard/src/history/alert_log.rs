//! When each host had an alert, and whether the labels bear it out.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;

use serde::Serialize;

use crate::Digest;
use crate::alert::{Event, Report, Severity};

const MAX_ENTRIES: usize = 4096;
const MAX_ATTACKERS: usize = 16_384;

/// Times are seconds since 1970. Alerts are those that open an incident or say that it is worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outcome {
    pub flows: u64,
    /// The earliest start of a labelled attack flow.
    pub onset: Option<u64>,
    /// An alert is true if its host had begun a labelled attack flow by then.
    pub first_true_alert: Option<u64>,
    pub false_alerts: u64,
    pub alerts: u64,
}

pub(super) struct Entry {
    pub time: u64,
    pub host: IpAddr,
    pub severity: Severity,
}

/// Entries are judged anew each time, since a label comes only once its flow has closed.
#[derive(Default)]
pub(super) struct AlertLog {
    pub entries: VecDeque<Entry>,
    /// With the start of each one's first attack flow.
    attackers: HashMap<IpAddr, u64>,
    /// The onset, and the verdicts on entries that have been forgotten.
    settled: Outcome,
    /// How often an attacker found no room, so that its alerts may pass for false.
    pub unattributed: u64,
}

impl AlertLog {
    pub fn learn_labels(&mut self, digest: &Digest) {
        let mut unattributed = digest.unattributed;
        for &(host, start) in &digest.attackers {
            keep_earlier(&mut self.settled.onset, start);
            if self.attackers.len() < MAX_ATTACKERS || self.attackers.contains_key(&host) {
                let onset = self.attackers.entry(host).or_insert(start);
                *onset = start.min(*onset);
            } else {
                unattributed = unattributed.saturating_add(1);
            }
        }
        self.unattributed = self.unattributed.saturating_add(unattributed);
    }

    pub fn add(&mut self, report: &Report) {
        if report.event == Event::Closed {
            return;
        }
        let &Report { timestamp, host, severity, .. } = report;
        self.entries.push_back(Entry { time: timestamp.0, host, severity });
        if self.entries.len() > MAX_ENTRIES
            && let Some(oldest) = self.entries.pop_front()
        {
            self.settled = self.judge(self.settled, &oldest);
        }
    }

    pub fn onset(&self) -> Option<u64> {
        self.settled.onset
    }

    pub fn is_attack(&self, report: &Report) -> bool {
        self.had_attacked(report.host, report.timestamp.0)
    }

    pub fn outcome(&self, flows: u64) -> Outcome {
        let settled = Outcome { flows, ..self.settled };
        self.entries.iter().fold(settled, |outcome, entry| self.judge(outcome, entry))
    }

    fn had_attacked(&self, host: IpAddr, time: u64) -> bool {
        self.attackers.get(&host).is_some_and(|&onset| onset <= time)
    }

    fn judge(&self, mut outcome: Outcome, entry: &Entry) -> Outcome {
        outcome.alerts += 1;
        if self.had_attacked(entry.host, entry.time) {
            keep_earlier(&mut outcome.first_true_alert, entry.time);
        } else {
            outcome.false_alerts += 1;
        }
        outcome
    }
}

fn keep_earlier(earliest: &mut Option<u64>, time: u64) {
    *earliest = Some(earliest.map_or(time, |earliest| earliest.min(time)));
}
