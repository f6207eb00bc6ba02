//! An alert as one line of JSON, which keeps any text from the wire as text.

use incidents::Alert;
use serde::Serialize;
use serde_json::json;

/// What every alert of this sensor carries.
pub struct Identity {
    pub sensor: String,
    pub model: String,
}

#[derive(Serialize)]
struct Line<'a> {
    timestamp: String,
    event: &'static str,
    severity: incidents::Severity,
    summary: String,
    #[serde(flatten)]
    details: serde_json::Value,
    sensor: &'a str,
    model: &'a str,
}

/// Leaves out an incident's lesser activities until the line fits, since a relay would cut it.
pub fn render(alert: &Alert, identity: &Identity, max_bytes: usize) -> String {
    let activities = if let Alert::Incident(report) = alert { report.activities.len() } else { 0 };
    let mut lines = (0..=activities).rev().map(|shown| line(alert, identity, shown));
    lines.find(|line| line.len() <= max_bytes).unwrap_or_else(|| line(alert, identity, 0))
}

fn line(alert: &Alert, identity: &Identity, activities: usize) -> String {
    let details = match alert {
        Alert::Incident(report) => json!({
            "id": report.id,
            "host": report.host,
            "since": timestamp(report.since),
            "score": (f64::from(report.score) * 1e3).round() / 1e3,
            "flagged_flows": report.flagged_flows,
            "activities": report.activities[..activities],
        }),
        Alert::HeldBack { incidents, worst_hosts, .. } => {
            json!({ "incidents": incidents, "worst_hosts": worst_hosts })
        }
        Alert::Probes { since, flows, worst_source, .. } => {
            json!({ "since": timestamp(*since), "flagged_flows": flows, "worst_source": worst_source })
        }
    };
    let (sensor, model) = (&identity.sensor, &identity.model);
    let (timestamp, summary) = (timestamp(alert.time()), alert.to_string());
    let line = Line {
        timestamp,
        event: alert.kind(),
        severity: alert.severity(),
        summary,
        details,
        sensor,
        model,
    };
    serde_json::to_string(&line).expect("an alert has only lists and named fields")
}

fn timestamp(seconds: u64) -> String {
    jiff::Timestamp::from_second(seconds.cast_signed()).unwrap_or(jiff::Timestamp::MAX).to_string()
}
