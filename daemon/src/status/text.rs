//! The status for people.

use std::fmt;

use hostgraph::Levels;

use super::{Detecting, Status, Streaming};

const DAY: u64 = 86_400;
const WEEK: u64 = 7 * DAY;

impl Status {
    /// What needs an operator, in pipeline order.
    pub fn problems(&self) -> Vec<String> {
        let Self { service, capture, detection, recording, delivery, streaming } = self;
        let closed = capture.links.iter().filter(|link| !link.is_open);
        let closed = closed.map(|link| format!("capture on {} is closed", link.name));
        let quiet = service.quiet_links.iter().map(|name| format!("no packets come on {name}"));
        let drift = detection.detecting.as_ref().and_then(Detecting::drift_in_words);
        let rest = [
            &service.config_problem,
            &service.model_problem,
            &drift,
            &recording.problem,
            &streaming.problem,
            &delivery.problem,
        ];
        closed.chain(quiet).chain(rest.into_iter().flatten().cloned()).collect()
    }

    /// One line of totals, with each loss that is not zero.
    pub fn summary(&self) -> String {
        let counters = self.detection.detecting.as_ref().map(|it| it.counters).unwrap_or_default();
        let losses = self.losses().filter(|loss| loss.count > 0);
        let suppressed = (counters.suppressed_flows > 0)
            .then(|| format!(", {} suppressed", counters.suppressed_flows));
        format!(
            "{} flows flagged{}, {} incidents, {} alerts sent{}",
            counters.flagged_flows,
            suppressed.unwrap_or_default(),
            counters.incidents,
            self.delivery.counters.sent,
            String::from_iter(losses.map(|loss| format!(", {} {}", loss.count, loss.words)))
        )
    }

    fn next_step(&self) -> Option<String> {
        let needs_model = self.detection.detecting.as_ref().is_none_or(|it| it.drift.is_some());
        let (folder, model) =
            self.recording.folder.as_ref().zip(self.service.model_file.as_ref())?;
        let recorded = self.recording.status.stored_seconds;
        let when = match recorded {
            ..DAY => format!(
                "let it record; a week is best, and {} is left. Then",
                span(WEEK - recorded)
            ),
            DAY..WEEK => format!(
                "a first model is possible now, and a better one in {}. For either,",
                span(WEEK - recorded)
            ),
            _ => "the baseline is long enough, so".into(),
        };
        needs_model.then(|| {
            let (folder, model) = (folder.display(), model.display());
            format!(
                "{when} run `tapwatch-train fit {folder} -o {model}`, here or on a copy elsewhere"
            )
        })
    }
}

impl Detecting {
    pub fn drift_in_words(&self) -> Option<String> {
        let (found, expected) = (100.0 * self.drift?, 100.0 * Levels::NOTABLE_SHARE);
        Some(format!(
            "scores have drifted: in a usual hour {found:.0}% of flows are as odd as the oddest \
             {expected:.0}% were in training; train on recent flows"
        ))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { service, capture, detection, recording, delivery, streaming } = self;
        let mut row =
            |title: &str, text: String| writeln!(f, "{title:<11}{}", program::one_line(text));
        row(
            "sensor",
            format!(
                "{}, tapwatch {}, up {}",
                service.name,
                service.version,
                span(service.uptime_seconds)
            ),
        )?;
        let names = Vec::from_iter(capture.links.iter().map(|link| link.name.as_str())).join(", ");
        let (rate, seen) = (service.packets_per_second, capture.packets_seen());
        match capture.export {
            _ if capture.links.is_empty() => {}
            Some(export) => row(
                "datagrams",
                format!(
                    "{rate:.0} a second on {names}; {seen} seen, with {} records",
                    export.records
                ),
            )?,
            None => row(
                "packets",
                format!(
                    "{rate:.0} a second on {names}; {seen} seen, {} metered",
                    capture.meter.metered
                ),
            )?,
        }
        row(
            "flows",
            format!(
                "{:.1} a second; {} ended, {} scored; table {}",
                service.flows_per_second,
                self.flows(),
                detection.scored_flows,
                usage(capture.open_flows, capture.max_flows)
            ),
        )?;
        match &detection.detecting {
            None => row("model", "none, so nothing is scored and there are no alerts".into())?,
            Some(detecting) => {
                let Detecting { model, engine, counters, open_incidents, .. } = detecting;
                let graph = usage(detecting.edges, detecting.max_edges);
                row(
                    "model",
                    format!(
                        "{model} on {engine}, {:.1} µs a flow; graph {graph}",
                        service.microseconds_per_flow
                    ),
                )?;
                detecting.other_engines.iter().try_for_each(|reason| row("", reason.clone()))?;
                row(
                    "incidents",
                    format!(
                        "{open_incidents} open, {} in all; {} flows flagged, {} suppressed",
                        counters.incidents, counters.flagged_flows, counters.suppressed_flows
                    ),
                )?;
                detecting
                    .worst_incidents
                    .iter()
                    .try_for_each(|open| row("", open.summary.clone()))?;
            }
        }
        row(
            "alerts",
            format!("{} sent, {} waiting", delivery.counters.sent, delivery.counters.queued),
        )?;
        let Streaming { produced_flows, queued_flows, partitions, messages, .. } = streaming;
        if produced_flows + queued_flows > 0 {
            row("kafka", format!("{produced_flows} flows produced, {queued_flows} waiting"))?;
        } else if capture.links.is_empty() {
            row("kafka", format!("{messages} messages read; {partitions} partitions"))?;
        }
        let stored = recording.status;
        row(
            "baseline",
            recording.folder.as_ref().map_or("the record is off".into(), |folder| {
                let (time, megabytes) =
                    (span(stored.stored_seconds), stored.stored_bytes / 1_000_000);
                format!(
                    "{time}, {} flows, {megabytes} MB in {}",
                    stored.stored_flows,
                    folder.display()
                )
            }),
        )?;
        for loss in self.losses().filter(|loss| loss.count > 0) {
            row("loss", format!("{}: {} {}", loss.stage, loss.count, loss.words))?;
        }
        self.problems().into_iter().try_for_each(|problem| row("WARNING", problem))?;
        self.next_step().into_iter().try_for_each(|step| row("next", step))
    }
}

fn usage(used: u64, capacity: u64) -> String {
    format!("{}% of {capacity}", 100 * used / capacity.max(1))
}

fn span(seconds: u64) -> String {
    match seconds {
        ..3600 => format!("{} min", seconds / 60),
        3600..DAY => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        _ => format!("{} d {} h", seconds / DAY, seconds / 3600 % 24),
    }
}
