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
        reports.sort_by_key(|report| {
            Reverse(((report.event != Event::Closed).then_some(report.severity), report.timestamp))
        });
        reports.truncate(MAX_INCIDENTS);
    }

    /// The open ones by severity, then the closed ones from the latest.
    pub fn worst_first(&self) -> impl Iterator<Item = &Report> {
        self.0.iter()
    }
}
