//! What is sent to people. Times are seconds since 1970.

use std::fmt;
use std::net::IpAddr;

use hostgraph::Service;
use serde::{Serialize, Serializer};

use crate::Reason;

#[derive(Clone, Debug, PartialEq)]
pub enum Alert {
    Incident(IncidentReport),
    /// Incidents that did not rank high enough for alerts of their own.
    HeldBack {
        time: u64,
        incidents: u64,
        worst_hosts: Vec<IpAddr>,
    },
    /// Flagged flows from outside that nobody answered.
    Probes {
        time: u64,
        since: u64,
        flows: u64,
        worst_source: IpAddr,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct IncidentReport {
    pub time: u64,
    pub stage: Stage,
    /// The same in all of an incident's alerts, and each time the same traffic is read.
    pub id: String,
    pub host: IpAddr,
    /// The earliest start of a flagged flow.
    pub since: u64,
    pub severity: Severity,
    pub score: f32,
    pub flagged_flows: u64,
    /// The most unusual first.
    pub activities: Vec<Activity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Opened,
    Worsened,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

/// Who opened the flows, seen from the incident's host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Outbound,
    Inbound,
}

/// One thing that the host did, shown by its most unusual flow.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Activity {
    pub direction: Direction,
    #[serde(serialize_with = "as_text")]
    pub service: Service,
    pub peer: IpAddr,
    pub flows: u64,
    /// The kind of the first of `reasons`.
    pub reason: Reason,
    pub reasons: Vec<String>,
    /// From the wire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_name: Option<String>,
    pub community_id: String,
}

fn as_text<S: Serializer>(service: &Service, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(service)
}

impl Alert {
    pub fn time(&self) -> u64 {
        let (Self::Incident(IncidentReport { time, .. })
        | Self::HeldBack { time, .. }
        | Self::Probes { time, .. }) = self;
        *time
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Incident(IncidentReport { stage: Stage::Opened, .. }) => "incident_opened",
            Self::Incident(IncidentReport { stage: Stage::Worsened, .. }) => "incident_worsened",
            Self::Incident(IncidentReport { stage: Stage::Closed, .. }) => "incident_closed",
            Self::HeldBack { .. } => "incidents_held_back",
            Self::Probes { .. } => "probes_from_outside",
        }
    }

    pub fn severity(&self) -> Severity {
        if let Self::Incident(report) = self { report.severity } else { Severity::Low }
    }
}

/// One sentence, with no text from the wire.
impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Incident(IncidentReport { host, activities, .. }) => {
                write!(f, "{host}")?;
                activities.iter().take(1).try_for_each(
                    |Activity { direction, service, peer, reasons, .. }| {
                        let way = if *direction == Direction::Outbound { "to" } else { "from" };
                        write!(
                            f,
                            " {way} {peer} on {service}: {}",
                            reasons.first().map_or("", String::as_str)
                        )
                    },
                )
            }
            Self::HeldBack { incidents, worst_hosts, .. } => {
                write!(
                    f,
                    "{incidents} lesser incidents had no alert of their own; the worst were on {worst_hosts:?}"
                )
            }
            Self::Probes { flows, worst_source, .. } => {
                write!(
                    f,
                    "{flows} unusual probes from outside went unanswered; the most unusual came from {worst_source}"
                )
            }
        }
    }
}
