//! Watches the status over time: rates, the heartbeat, quiet links and drift.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use siem::Notice;

use crate::clock::since_1970;
use crate::config::Monitor;
use crate::status::{Detecting, Status};

const RATE_SPAN: Duration = Duration::from_secs(10);
const DRIFT_INTERVAL: Duration = Duration::from_hours(24);

/// All times are since the sensor started, which no step of the clock changes.
#[derive(Default)]
pub struct Vigil {
    /// Totals of packets and flows.
    totals: VecDeque<(Duration, [u64; 2])>,
    links: BTreeMap<String, Heard>,
    last_heartbeat: Duration,
    last_drift: Option<Duration>,
}

#[derive(Default)]
struct Heard {
    packets: u64,
    at: Duration,
    is_quiet: bool,
}

impl Vigil {
    /// Fills in what the status can only say over time, and gives the notices that are due.
    pub fn look(&mut self, status: &mut Status, monitor: &Monitor, now: Duration) -> Vec<Notice> {
        self.measure(status, now);
        let mut notices = self.listen(status, monitor.quiet_after, now);
        if let Some(drift) = status.detection.detecting.as_ref().and_then(Detecting::drift_in_words)
            && self.last_drift.is_none_or(|last| now - last >= DRIFT_INTERVAL)
        {
            self.last_drift = Some(now);
            notices.push(notice("score_drift", true, drift));
        }
        if now - self.last_heartbeat >= monitor.heartbeat {
            self.last_heartbeat = now;
            notices.push(heartbeat(status));
        }
        notices
    }

    fn measure(&mut self, status: &mut Status, now: Duration) {
        let totals = [status.capture.packets_seen(), status.flows()];
        let Status { service, detection, .. } = status;
        self.totals.retain(|&(at, _)| now - at <= RATE_SPAN);
        if let Some((at, before)) = self.totals.front().filter(|&&(at, _)| at < now) {
            [service.packets_per_second, service.flows_per_second] =
                [0, 1].map(|kind| (totals[kind] - before[kind]) as f64 / (now - *at).as_secs_f64());
        }
        self.totals.push_back((now, totals));
        service.uptime_seconds = now.as_secs();
        service.microseconds_per_flow = match detection.scored_flows {
            0 => 0.0,
            flows => 1e6 * detection.cpu_seconds / flows as f64,
        };
    }

    fn listen(&mut self, status: &mut Status, quiet_after: Duration, now: Duration) -> Vec<Notice> {
        let mut notices = Vec::new();
        for link in &status.capture.links {
            let (heard, name) = (self.links.entry(link.name.clone()).or_default(), &link.name);
            if std::mem::replace(&mut heard.packets, link.packets) != link.packets {
                heard.at = now;
            }
            let is_quiet = now - heard.at >= quiet_after;
            match (std::mem::replace(&mut heard.is_quiet, is_quiet), is_quiet) {
                (false, true) => notices.push(notice(
                    "link_quiet",
                    true,
                    format!("no packet has come on {name} for {} s", quiet_after.as_secs()),
                )),
                (true, false) => notices.push(notice(
                    "link_back",
                    false,
                    format!("packets come on {name} again"),
                )),
                _ => {}
            }
        }
        let quiet = self.links.iter().filter(|(_, heard)| heard.is_quiet);
        status.service.quiet_links = quiet.map(|(name, _)| name.clone()).collect();
        notices
    }
}

pub fn notice(kind: &'static str, is_warning: bool, summary: String) -> Notice {
    Notice { time: since_1970().as_secs(), kind, is_warning, summary, counts: Vec::new() }
}

fn heartbeat(status: &Status) -> Notice {
    let Status { service, capture, detection, delivery, .. } = status;
    let problems = status.problems();
    let summary = match (problems.is_empty(), &detection.detecting) {
        (false, _) => format!("running, but {}", problems.join("; ")),
        (true, None) => "running, with no model yet".into(),
        (true, Some(_)) => "running".into(),
    };
    let counts = vec![
        ("uptime_seconds", service.uptime_seconds),
        ("packets", capture.packets_seen()),
        ("dropped_packets", capture.dropped()),
        ("flows", status.flows()),
        ("shed_flows", capture.shed_flows),
        ("open_incidents", detection.detecting.as_ref().map_or(0, |it| it.open_incidents)),
        ("alerts", delivery.counters.sent),
        ("lost_alerts", delivery.counters.lost + detection.shed_alerts),
    ];
    Notice { counts, ..notice("heartbeat", !problems.is_empty(), summary) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::Link;

    #[test]
    fn each_notice_comes_once_and_on_time() {
        let (mut vigil, mut status, mut told) = (Vigil::default(), Status::default(), Vec::new());
        status.capture.links.push(Link { name: "eth1".into(), ..Link::default() });
        for minute in 1..=70 {
            status.capture.links[0].packets += u64::from(!(5..30).contains(&minute));
            status.detection.detecting =
                Some(Detecting { drift: (minute >= 40).then_some(0.3), ..Detecting::default() });
            let notices = vigil.look(&mut status, &Monitor::default(), Duration::from_mins(minute));
            told.extend(notices.into_iter().map(|notice| (minute, notice.kind)));
        }
        assert_eq!(
            told,
            [(14, "link_quiet"), (30, "link_back"), (40, "score_drift"), (60, "heartbeat")]
        );
    }
}
