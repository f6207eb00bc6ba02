//! An incident's most unusual flow, in the terms that a SIEM searches by.

use std::net::IpAddr;

use incidents::{Activity, Direction, IncidentReport};

pub(super) struct LeadingFlow<'a> {
    pub source: IpAddr,
    pub destination: IpAddr,
    pub port: Option<u16>,
    /// By its IANA keyword, or else its number.
    pub protocol: String,
    pub activity: &'a Activity,
}

impl<'a> LeadingFlow<'a> {
    pub fn of(report: &'a IncidentReport) -> Option<Self> {
        let activity = report.activities.first()?;
        let (source, destination) = match activity.direction {
            Direction::Outbound => (report.host, activity.peer),
            Direction::Inbound => (activity.peer, report.host),
        };
        let service = activity.service.to_string();
        let (protocol, port) = match service.split_once('/') {
            Some(("ip", number)) => (number.into(), None),
            Some((name, port)) => (name.to_uppercase(), port.parse().ok()),
            None if service == "icmpv6" => ("IPv6-ICMP".into(), None),
            None => (service.to_uppercase(), None),
        };
        Some(Self { source, destination, port, protocol, activity })
    }
}
