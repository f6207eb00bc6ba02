//! All that the dashboard remembers, in bounded memory. No I/O and no clock.

mod alert_log;
mod heatmap;
mod incidents;
mod scores;
mod seen;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

pub use alert_log::Outcome;

use crate::Digest;
use crate::alert::{Alert, Event, Report, Summary};
use alert_log::AlertLog;
use heatmap::Heatmap;
use incidents::Incidents;
use scores::Scores;
use seen::Seen;
use timeline::{Series, Timeline};

const MAX_SOURCES: usize = 64;
const RECENT_SECONDS: u64 = 15 * 60;
const WHOLE_SECONDS: u64 = 7 * 24 * 3600;

#[derive(Default)]
pub(crate) struct History {
    seen_digests: Seen,
    seen_alerts: Seen,
    sources: BTreeSet<String>,
    flows: u64,
    scores: Scores,
    recent: Timeline<RECENT_SECONDS>,
    whole: Timeline<WHOLE_SECONDS>,
    log: AlertLog,
    incidents: Incidents,
    /// The latest of each kind.
    summaries: BTreeMap<Event, Summary>,
}

/// What the page draws. `page/state.js` describes it to the script.
#[derive(Serialize)]
pub(crate) struct View<'a> {
    sources: &'a BTreeSet<String>,
    now: Option<u64>,
    outcome: Outcome,
    scores: Option<scores::View<'a>>,
    recent: Option<Span>,
    whole: Option<Span>,
    incidents: Vec<Incident<'a>>,
    summaries: Vec<&'a Summary>,
    repeated: u64,
    unattributed: u64,
}

#[derive(Serialize)]
struct Span {
    #[serde(flatten)]
    series: Series,
    heatmap: Heatmap,
}

#[derive(Serialize)]
struct Incident<'a> {
    #[serde(flatten)]
    report: &'a Report,
    is_attack: bool,
}

impl History {
    pub fn add_digest(&mut self, digest: &Digest) {
        if !self.seen_digests.is_new((&digest.source, digest.lap, digest.second)) {
            return;
        }
        if self.sources.len() < MAX_SOURCES && !self.sources.contains(&digest.source) {
            self.sources.insert(digest.source.clone());
        }
        self.flows = self.flows.saturating_add(digest.flows());
        self.scores.add(digest);
        self.recent.add(digest);
        self.whole.add(digest);
        self.log.learn_labels(digest);
        if let Some(onset) = self.log.onset() {
            self.make_room_for(onset);
        }
    }

    pub fn add_alert(&mut self, alert: Alert) {
        match alert {
            Alert::Incident(report) => {
                if self.seen_alerts.is_new((&report.id, report.event, report.timestamp)) {
                    self.make_room_for(report.timestamp.0);
                    self.log.add(&report);
                    self.incidents.update(report);
                }
            }
            Alert::Summary(summary) => {
                let known = self.summaries.get(&summary.event);
                if known.is_none_or(|known| known.timestamp <= summary.timestamp) {
                    self.summaries.insert(summary.event, summary);
                }
            }
        }
    }

    fn make_room_for(&mut self, second: u64) {
        self.recent.include(second);
        self.whole.include(second);
    }

    pub fn flows(&self) -> u64 {
        self.flows
    }

    pub fn outcome(&self) -> Outcome {
        self.log.outcome(self.flows)
    }

    pub fn view(&self) -> View<'_> {
        let span = |series: Series| Span { heatmap: Heatmap::of(&self.log, &series), series };
        let incident = |report| Incident { report, is_attack: self.log.is_attack(report) };
        View {
            sources: &self.sources,
            now: self.recent.now(),
            outcome: self.outcome(),
            scores: self.scores.view(),
            recent: self.recent.series().map(span),
            whole: self.whole.series().map(span),
            incidents: self.incidents.worst_first().map(incident).collect(),
            summaries: self.summaries.values().collect(),
            repeated: self.seen_digests.repeats + self.seen_alerts.repeats,
            unattributed: self.log.unattributed,
        }
    }
}
