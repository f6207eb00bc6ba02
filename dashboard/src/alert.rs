//! Reads the sensor's JSON alerts, and cuts them to a bounded size.

use std::net::IpAddr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

const MAX_LINE_BYTES: usize = 64 << 10;
/// As long as a DNS name can be.
const MAX_TEXT_BYTES: usize = 255;
const MAX_ACTIVITIES: usize = 4;
const MAX_REASONS: usize = 4;

pub(crate) enum Alert {
    Incident(Report),
    /// Of held-back incidents or of probes. It belongs to no host.
    Summary(Summary),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Event {
    #[serde(rename = "incident_opened")]
    Opened,
    #[serde(rename = "incident_worsened")]
    Worsened,
    #[serde(rename = "incident_closed")]
    Closed,
    #[serde(rename = "incidents_held_back")]
    HeldBack,
    #[serde(rename = "probes_from_outside")]
    Probes,
    /// A notice or a test.
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Low,
    Medium,
    High,
}

/// A message that is short of room leaves out the fields that are optional here.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub timestamp: Second,
    pub event: Event,
    pub severity: Severity,
    pub id: Text,
    pub host: IpAddr,
    pub since: Option<Second>,
    score: Option<f32>,
    flagged_flows: Option<u64>,
    sensor: Option<Text>,
    #[serde(default)]
    activities: Vec<Activity>,
}

#[derive(Serialize, Deserialize)]
struct Activity {
    direction: Text,
    service: Text,
    peer: IpAddr,
    flows: u64,
    reasons: Vec<Text>,
    server_name: Option<Text>,
    community_id: Text,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub timestamp: Second,
    pub event: Event,
    summary: Option<Text>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Text(Box<str>);

/// Read from RFC 3339, and written as seconds since 1970.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Second(pub u64);

impl Alert {
    /// `None` for a message that is sound, but no alert.
    pub fn parse(line: &str) -> serde_json::Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Head {
            event: Event,
        }
        if line.len() > MAX_LINE_BYTES {
            return Err(Error::custom("too long"));
        }
        Ok(match serde_json::from_str::<Head>(line)?.event {
            Event::Other => None,
            Event::HeldBack | Event::Probes => Some(Self::Summary(serde_json::from_str(line)?)),
            Event::Opened | Event::Worsened | Event::Closed => {
                let mut report: Report = serde_json::from_str(line)?;
                keep_first(&mut report.activities, MAX_ACTIVITIES);
                for activity in &mut report.activities {
                    keep_first(&mut activity.reasons, MAX_REASONS);
                }
                Some(Self::Incident(report))
            }
        })
    }
}

fn keep_first<T>(list: &mut Vec<T>, most: usize) {
    list.truncate(most);
    list.shrink_to_fit();
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text[..text.floor_char_boundary(MAX_TEXT_BYTES)].into())
    }
}

impl<'de> Deserialize<'de> for Second {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time: jiff::Timestamp =
            String::deserialize(deserializer)?.parse().map_err(Error::custom)?;
        time.as_second().try_into().map(Self).map_err(Error::custom)
    }
}
