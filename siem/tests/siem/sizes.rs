use std::net::IpAddr;

use incidents::Stage;
use serde_json::Value;
use siem::Message;

use crate::samples::{COMMUNITY_ID, TIME, activity, incident, notice};
use crate::wire::{datagram, without_header};

fn large() -> Message {
    incident(|report| report.activities = (1..=6).map(|port| activity(6, port)).collect())
}

fn body_within(max_bytes: usize, format: &str, sensor: &str, message: Message) -> String {
    let settings = format!("max_bytes = {max_bytes}\nformat = '{format}'\nfacility = 'local7'");
    let line = datagram(&settings, sensor, message);
    assert!(line.len() <= max_bytes, "{} bytes: {line}", line.len());
    without_header(&line).into()
}

fn json_within(max_bytes: usize, sensor: &str, message: Message) -> Value {
    serde_json::from_str(&body_within(max_bytes, "json", sensor, message)).unwrap()
}

#[test]
fn in_1024_bytes_an_alert_loses_only_its_lesser_activities() {
    let mut whole = json_within(8000, "tap1", large());
    assert!(whole.to_string().len() > 1500);
    whole["activities"].as_array_mut().unwrap().truncate(1);
    assert_eq!(json_within(1024, "tap1", large()), whole);
}

#[test]
fn in_480_bytes_an_alert_still_says_who_and_with_whom() {
    let (whole, short) = (json_within(8000, "tap1", large()), json_within(480, "tap1", large()));
    for key in ["id", "host", "src_ip", "dest_ip", "dest_port", "proto", "community_id", "alert"] {
        assert_eq!(short.get(key), Some(&whole[key]), "{key}");
    }
    let [whole, short] = [8000, 480].map(|size| body_within(size, "cef", "tap1", large()));
    assert!(whole.len() > 480 && short.contains(" src=10.1.0.104 dst=203.0.113.9 dpt=1 proto=TCP"));
    let mut pairs = short.split(' ').filter(|word| word.contains('=') && !word.starts_with("msg="));
    assert!(pairs.all(|pair| whole.split(' ').any(|word| word == pair)), "{short}");
}

#[test]
fn the_essentials_fit_beside_the_longest_names_and_addresses() {
    let (sensor, host) = ("s".repeat(300), IpAddr::from([0xabcd_u16; 8]));
    let message = incident(|report| {
        (report.stage, report.severity) = (Stage::Worsened, incidents::Severity::Medium);
        (report.host, report.activities[0].peer) = (host, host);
        report.id = format!("{host}@{TIME}");
        report.activities[0].server_name = Some("=".repeat(5000));
    });
    let line = json_within(480, &sensor, message.clone());
    for key in ["timestamp", "event", "severity", "host", "event_type", "community_id", "alert"] {
        assert!(line.get(key).is_some(), "{key} is not in {line}");
    }
    let line = body_within(480, "cef", &sensor, message);
    assert!(line.contains(&COMMUNITY_ID.replace('=', r"\=")), "{line}");
    assert!(line.contains(&format!(" cs3={host}")), "{line}");
}

#[test]
fn a_long_summary_is_abridged_between_characters() {
    let line = json_within(480, "tap1", notice("reload_failed", &"€".repeat(2000)));
    assert!(line["summary"].as_str().unwrap().ends_with("€€..."), "{line}");
}

#[test]
fn a_line_that_just_fits_is_whole() {
    let whole = datagram("max_bytes = 8000", "tap1", large());
    let length = |max_bytes| datagram(&format!("max_bytes = {max_bytes}"), "tap1", large()).len();
    assert_eq!(length(whole.len()), whole.len());
    assert!(length(whole.len() - 1) < whole.len() - 100);
}

#[test]
fn the_default_size_suits_the_transport_and_header() {
    assert!((1025..=1350).contains(&datagram("", "tap1", large()).len()));
    assert!(datagram("header = 'rfc3164'", "tap1", large()).len() <= 1024);
}
