use end_to_end::Site;
use end_to_end::rsyslog::Rsyslog;
use itertools::iproduct;
use siem::Outbox;

use crate::samples::{counters, notice, numbered, outbox};

/// Sends an alert, a test and a notice in each way, and checks how rsyslog read and filed them.
pub fn assert_understands(rsyslog: &Rsyslog<'_>, ways: &[(String, String)]) {
    let formats = [("json", "{\"timestamp\":", "}"), ("cef", "CEF:0|", "end")];
    for (round, ((to, settings), (format, start, end))) in iproduct!(ways, formats).enumerate() {
        let mut outbox = outbox(to, &format!("{settings}\nformat = '{format}'"));
        [numbered(1), notice("test", "end"), notice("heartbeat", "a\nb cat=alert end")]
            .into_iter()
            .for_each(|message| outbox.push(message));
        outbox.deliver().unwrap();
        let newest = |file, count| {
            let log = rsyslog.wait_for_lines(file, (round + 1) * count);
            Vec::from_iter(log.lines().skip(round * count).map(String::from))
        };
        let (alerts, notices) = (newest("alerts.log", 2), newest("notices.log", 1));
        assert!(alerts.len() == 2 && alerts[0].contains("incident_opened"), "{to} {settings}");
        for line in [&alerts[1], &notices[0]] {
            assert!(line.starts_with(start) && line.ends_with(end), "{to} {settings}: {line}");
        }
        let is_local = to.starts_with("unix:");
        let version = u8::from(!is_local && !settings.contains("rfc3164"));
        for (header, severity) in newest("headers.log", 3).iter().zip(["crit", "warning", "info"]) {
            let host = if is_local { "" } else { "tap1" };
            let expected = format!("daemon.{severity} {version} {host}");
            assert!(header.starts_with(&expected), "{to} {settings}: {header}");
        }
    }
}

pub fn assert_outage_loses_nothing(rsyslog: &mut Rsyslog<'_>, mut outbox: Outbox) {
    outbox.push(numbered(0));
    outbox.deliver().unwrap();
    rsyslog.wait_for_alerts(1);

    rsyslog.stop();
    for number in 1..=50 {
        outbox.push(numbered(number));
        assert!(outbox.deliver().is_err());
    }
    assert_eq!(outbox.counters(), counters(1, 50, 0));
    rsyslog.resume();
    outbox.deliver().unwrap();
    rsyslog.wait_for_alerts(51);

    // A restart between two alerts is not even an error.
    rsyslog.stop();
    rsyslog.resume();
    outbox.push(numbered(51));
    outbox.deliver().unwrap();
    let alerts = rsyslog.wait_for_alerts(52);
    let mut numbers = Vec::from_iter(alerts.iter().flat_map(|it| it["flagged_flows"].as_u64()));
    // rsyslog's threads may swap neighbours.
    numbers.sort();
    assert_eq!((numbers, outbox.counters()), (Vec::from_iter(0..52), counters(52, 0, 0)));
}

fn destinations(site: &Site, port: u16) -> [String; 3] {
    let socket = site.path("log.socket").display().to_string();
    [format!("unix:{socket}"), format!("udp:127.0.0.1:{port}"), format!("tcp:127.0.0.1:{port}")]
}

#[test]
fn rsyslog_understands_every_transport_header_framing_and_format() {
    let site = Site::default();
    let Some(rsyslog) = Rsyslog::start(&site) else { return };
    let [unix, udp, tcp] = destinations(&site, rsyslog.port);
    let ways = [
        (&unix, ""),
        (&udp, ""),
        (&udp, "header = 'rfc3164'"),
        (&tcp, ""),
        (&tcp, "header = 'rfc3164'"),
        (&tcp, "framing = 'octet_counting'"),
        (&tcp, "framing = 'octet_counting'\nheader = 'rfc3164'"),
    ];
    assert_understands(&rsyslog, &ways.map(|(to, settings)| (to.clone(), settings.into())));
}

#[test]
fn a_receiver_that_is_down_for_a_while_misses_nothing() {
    for transport in 0..3 {
        let site = Site::default();
        let Some(mut rsyslog) = Rsyslog::start(&site) else { return };
        let outbox = outbox(&destinations(&site, rsyslog.port)[transport], "");
        assert_outage_loses_nothing(&mut rsyslog, outbox);
    }
}
