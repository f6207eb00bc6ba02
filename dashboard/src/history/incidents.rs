//! The latest report of each incident.

use std::cmp::Reverse;

use crate::alert::{Event, Report};

const MAX_INCIDENTS: usize = 100;

#[derive(Default)]
pub(super) struct Incidents(Vec<Report>);

impl Incidents {
    pub fn update(&mut self, report: Report) {
        let Self(reports) = self;
        match reports.iter_mut().find(|known| known.id == report.id) {
            Some(known) if (known.timestamp, known.event) > (report.timestamp, report.event) => {}
            Some(known) => *known = report,
            None => reports.push(report),
        }
        if reports.len() > MAX_INCIDENTS {
            reports.sort_by_key(|report| Reverse((is_open(report), report.timestamp)));
            reports.pop();
        }
    }

    pub fn worst_first(&self) -> impl Iterator<Item = &Report> {
        let mut reports = Vec::from_iter(&self.0);
        reports.sort_by_key(|report| Reverse((is_open(report), report.severity, report.timestamp)));
        reports.into_iter()
    }
}

fn is_open(report: &Report) -> bool {
    report.event != Event::Closed
}
