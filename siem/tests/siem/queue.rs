use end_to_end::rsyslog::Rsyslog;
use end_to_end::{Site, parse_lines};
use incidents::Severity;
use siem::{Outbox, QUEUE_CAPACITY};

use crate::samples::{counters, incident, notice, numbered, outbox};

const FULL: u64 = QUEUE_CAPACITY as u64;

fn local(site: &Site) -> Outbox {
    outbox(&format!("unix:{}", site.path("log.socket").display()), "")
}

#[test]
fn a_full_queue_drops_notices_and_then_the_least_severe_alerts() {
    let mut outbox = local(&Site::default());
    outbox.push(numbered(0));
    for severity in [Severity::Medium, Severity::Low] {
        outbox.push(incident(|report| report.severity = severity));
    }
    outbox.push(notice("test", ""));
    (3..FULL).for_each(|number| outbox.push(numbered(number)));
    outbox.push(notice("link_quiet", ""));
    assert_eq!(outbox.counters(), counters(0, FULL, 0));

    outbox.push(numbered(FULL));
    outbox.push(incident(|report| report.severity = Severity::Low));
    assert_eq!(outbox.counters(), counters(0, FULL, 2));

    let left = parse_lines(&outbox.abandon().join("\n"));
    assert_eq!(left.len(), QUEUE_CAPACITY);
    assert!(left[0]["flagged_flows"] == 0 && left[1]["severity"] == "medium");
    assert!(left[2..].iter().all(|alert| alert["severity"] == "high"));
    assert_eq!(outbox.counters(), counters(0, 0, FULL + 2));
}

#[test]
fn only_the_newest_heartbeat_is_kept() {
    let site = Site::default();
    let Some(rsyslog) = Rsyslog::start(&site) else { return };
    let mut outbox = local(&site);
    for (kind, summary) in [("heartbeat", "old"), ("link_quiet", "quiet"), ("heartbeat", "new")] {
        outbox.push(notice(kind, summary));
    }
    outbox.deliver().unwrap();
    let notices = rsyslog.wait_for_notices(2);
    assert_eq!(Vec::from_iter(notices.iter().map(|notice| &notice["summary"])), ["quiet", "new"]);
    assert_eq!(outbox.counters(), counters(0, 0, 0));
}

#[test]
fn new_settings_keep_the_queue_and_the_counters() {
    let site = Site::default();
    let Some(rsyslog) = Rsyslog::start(&site) else { return };
    let mut old = local(&site);
    old.push(numbered(1));
    old.deliver().unwrap();
    rsyslog.wait_for_alerts(1);
    old.push(numbered(2));
    old.abandon();
    old.push(numbered(3));

    let mut new = outbox(&format!("tcp:127.0.0.1:{}", rsyslog.port), "format = 'cef'");
    new.push(numbered(4));
    new.take_queue_of(old);
    assert_eq!(new.counters(), counters(1, 2, 1));
    new.deliver().unwrap();
    let log = rsyslog.wait_for_lines("alerts.log", 3);
    let lines = Vec::from_iter(log.lines());
    assert!(lines[1].contains(" cnt=3 ") && lines[2].contains(" cnt=4 "), "{log}");
}
