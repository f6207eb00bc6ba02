//! ArcSight's Common Event Format, version 0.

use std::fmt::Display;
use std::net::IpAddr;

use incidents::{Alert, IncidentReport, Severity};
use itertools::Itertools;

use super::fields::Need::{self, *};
use super::fields::{Fields, abridgements};
use super::leading_flow::LeadingFlow;
use crate::Message;
use crate::message::{Level, timestamp};

/// A key of CEF's dictionary, or one of its spare keys with a label that says what it holds.
#[derive(Clone, Copy)]
enum Key {
    Plain(&'static str),
    Custom(&'static str, &'static str),
}
use Key::{Custom, Plain};

#[derive(Default)]
struct Extension(Fields);

pub(super) fn render(message: &Message, sensor: &str, room: usize) -> String {
    let mut extension = Extension::default();
    extension.add(Essential, Plain("rt"), timestamp(message.time()).as_millisecond());
    extension.add(Essential, Plain("cat"), message.event_type());
    extension.add(Identity, Plain("deviceExternalId"), sensor);
    match message {
        Message::Alert { alert, model } => {
            extension.add_details(alert);
            extension.add(Context, Custom("cs4", "model"), model);
        }
        Message::Notice(notice) => {
            let counts = notice.counts.iter().map(|(name, count)| format!("{name}:{count}"));
            extension.add_list(Context, Custom("cs6", "counts"), counts, ",");
        }
    }
    extension.offer(Summary, Plain("msg"), abridgements(&message.summary()));
    let header = header(message);
    let room = room.saturating_sub(header.len());
    header + &extension.0.join(" ", room)
}

fn header(message: &Message) -> String {
    let name = message.signature().map_or(message.kind(), |signature| signature.name);
    let [class, name] = [message.kind(), name].map(|text| escaped(text, '|'));
    let severity = match message.level() {
        Level::Info => 0,
        Level::Warning => 2,
        Level::Alert(Severity::Low) => 3,
        Level::Alert(Severity::Medium) => 6,
        Level::Alert(Severity::High) => 8,
    };
    format!("CEF:0|tapwatch|tapwatch|{}|{class}|{name}|{severity}|", env!("CARGO_PKG_VERSION"))
}

impl Extension {
    fn add_details(&mut self, alert: &Alert) {
        match alert {
            Alert::Incident(report) => self.add_incident(report),
            Alert::HeldBack { incidents, worst_hosts, .. } => {
                self.add(Essential, Plain("cnt"), incidents);
                self.add_list(Identity, Custom("cs3", "host"), worst_hosts.iter(), ",");
            }
            Alert::Probes { since, flows, worst_source, .. } => {
                self.add(Context, Plain("start"), timestamp(*since).as_millisecond());
                self.add(Essential, Plain("cnt"), flows);
                self.add(Essential, source_key(*worst_source), worst_source);
            }
        }
    }

    fn add_incident(&mut self, report: &IncidentReport) {
        LeadingFlow::of(report).into_iter().for_each(|flow| self.add_flow(&flow));
        // `externalId` is too short for an id that holds an IPv6 address.
        self.add(Identity, Custom("cs2", "incident"), &report.id);
        self.add(Essential, Custom("cs3", "host"), report.host);
        self.add(Context, Plain("start"), timestamp(report.since).as_millisecond());
        self.add(Context, Custom("cfp1", "score"), format_args!("{:.3}", report.score));
        self.add(Context, Plain("cnt"), report.flagged_flows);
    }

    fn add_flow(&mut self, flow: &LeadingFlow<'_>) {
        self.add(Identity, source_key(flow.source), flow.source);
        self.add(Identity, destination_key(flow.destination), flow.destination);
        self.offer(Identity, Plain("dpt"), flow.port);
        self.add(Identity, Plain("proto"), &flow.protocol);
        self.offer(Context, Plain("dhost"), &flow.activity.server_name);
        self.add(Essential, Custom("cs1", "community_id"), &flow.activity.community_id);
        self.add_list(Evidence, Custom("cs5", "reasons"), flow.activity.reasons.iter(), ". ");
    }

    fn add(&mut self, need: Need, key: Key, value: impl Display) {
        self.offer(need, key, [value]);
    }

    fn add_list(
        &mut self,
        need: Need,
        key: Key,
        mut items: impl Iterator<Item: Display>,
        gap: &str,
    ) {
        self.offer(need, key, Some(items.join(gap)).filter(|list| !list.is_empty()));
    }

    fn offer(&mut self, need: Need, key: Key, values: impl IntoIterator<Item: Display>) {
        let key = match key {
            Plain(key) => key.into(),
            Custom(key, label) => format!("{key}Label={label} {key}"),
        };
        let pair = |value| format!("{key}={}", escaped(&format!("{value}"), '='));
        self.0.offer(need, values.into_iter().map(pair));
    }
}

/// In version 0, `src` and `dst` take only IPv4.
fn source_key(address: IpAddr) -> Key {
    if address.is_ipv4() { Plain("src") } else { Custom("c6a2", "Source IPv6 Address") }
}

fn destination_key(address: IpAddr) -> Key {
    if address.is_ipv4() { Plain("dst") } else { Custom("c6a3", "Destination IPv6 Address") }
}

/// The header's delimiter is `|` and the extension's `=`. Each is plain text in the other part.
fn escaped(text: &str, delimiter: char) -> String {
    text.replace('\\', r"\\")
        .replace(delimiter, &format!(r"\{delimiter}"))
        .replace('\n', r"\n")
        .replace('\r', r"\r")
        .replace(char::is_control, " ")
}
