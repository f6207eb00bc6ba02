//! Messages to send, and outboxes to send them from.

use incidents::{Activity, Alert, Direction, IncidentReport, Reason, Severity, Stage};
use serde_json::json;
use siem::{Counters, Message, Notice, Outbox};

/// 2026-08-07T09:05:01Z.
pub const TIME: u64 = 1_786_093_501;
pub const COMMUNITY_ID: &str = "1:LQU9qZlK+B5F3KDmev6m5PMibrg=";

pub fn try_outbox(settings: &str) -> anyhow::Result<Outbox> {
    Outbox::new(&toml::from_str(settings)?, "tap1")
}

pub fn outbox(to: &str, settings: &str) -> Outbox {
    try_outbox(&format!("to = '{to}'\n{settings}")).unwrap()
}

pub fn counters(sent: u64, queued: u64, lost: u64) -> Counters {
    Counters { sent, queued, lost }
}

#[track_caller]
pub fn assert_fails<T>(outcome: anyhow::Result<T>, words: &str) {
    let error = format!("{:#}", outcome.err().expect("an error"));
    assert!(error.contains(words), "{words:?} is not in: {error}");
}

pub fn activity(protocol: u8, port: u16) -> Activity {
    Activity {
        direction: Direction::Outbound,
        service: serde_json::from_value(json!([protocol, port])).unwrap(),
        peer: [203, 0, 113, 9].into(),
        flows: 40,
        reason: Reason::ManyFlows,
        reasons: vec!["40 flows in 5 min; usual: 2".into(), "a new server".into()],
        server_name: Some("example.org".into()),
        community_id: COMMUNITY_ID.into(),
    }
}

pub fn alert(alert: Alert) -> Message {
    Message::Alert { alert, model: "0123456789abcdef".into() }
}

pub fn incident(change: impl FnOnce(&mut IncidentReport)) -> Message {
    let mut report = IncidentReport {
        time: TIME,
        stage: Stage::Opened,
        id: format!("10.1.0.104@{}", TIME - 60),
        host: [10, 1, 0, 104].into(),
        since: TIME - 60,
        severity: Severity::High,
        score: 12.3456,
        flagged_flows: 41,
        activities: vec![activity(6, 443)],
    };
    change(&mut report);
    alert(Alert::Incident(report))
}

/// Told apart by `flagged_flows`.
pub fn numbered(number: u64) -> Message {
    incident(|report| report.flagged_flows = number)
}

pub fn notice(kind: &'static str, summary: &str) -> Message {
    let (is_warning, counts) = (kind != "heartbeat", vec![("flows", 7), ("packets", 90)]);
    Message::Notice(Notice { time: TIME, kind, is_warning, summary: summary.into(), counts })
}
