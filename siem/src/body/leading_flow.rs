//! An incident's most unusual flow, in the terms that a SIEM searches by.

use std::net::IpAddr;

use flowmeter::protocol;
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
        let (protocol, port) = match activity.service.protocol() {
            protocol::TCP => ("TCP".into(), Some(activity.service.port())),
            protocol::UDP => ("UDP".into(), Some(activity.service.port())),
            protocol::ICMP => ("ICMP".into(), None),
            protocol::ICMPV6 => ("IPv6-ICMP".into(), None),
            other => (other.to_string(), None),
        };
        Some(Self { source, destination, port, protocol, activity })
    }
}
