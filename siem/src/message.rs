//! What is sent, and what every format says of it.

use incidents::{Alert, Severity};

const HEARTBEAT: &str = "heartbeat";
const TEST: &str = "test";

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Alert { alert: Alert, model: String },
    Notice(Notice),
}

/// The sensor speaking of itself. Only the kind `test` is dressed as an alert.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// In seconds since 1970.
    pub time: u64,
    pub kind: &'static str,
    pub is_warning: bool,
    pub summary: String,
    pub counts: Vec<(&'static str, u64)>,
}

/// The least urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Info,
    Warning,
    Alert(Severity),
}

/// What a SIEM groups alerts by, so it holds nothing of the single case.
pub(crate) struct Signature {
    pub id: u32,
    pub name: &'static str,
}

impl Message {
    pub(crate) fn time(&self) -> u64 {
        match self {
            Self::Alert { alert, .. } => alert.time(),
            Self::Notice(notice) => notice.time,
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Alert { alert, .. } => alert.kind(),
            Self::Notice(notice) => notice.kind,
        }
    }

    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Alert { alert, .. } => alert.to_string(),
            Self::Notice(notice) => notice.summary.clone(),
        }
    }

    pub(crate) fn level(&self) -> Level {
        match self {
            Self::Alert { alert, .. } => Level::Alert(alert.severity()),
            Self::Notice(Notice { kind: TEST, .. }) => Level::Alert(Severity::Low),
            Self::Notice(Notice { is_warning: true, .. }) => Level::Warning,
            Self::Notice(_) => Level::Info,
        }
    }

    pub(crate) fn signature(&self) -> Option<Signature> {
        let (id, name) = match self {
            Self::Notice(Notice { kind: TEST, .. }) => (9_100_000, "Test alert"),
            Self::Notice(_) => return None,
            Self::Alert { alert: Alert::Incident(report), .. } => match report.stage {
                incidents::Stage::Opened => (9_100_001, "Unusual traffic began"),
                incidents::Stage::Worsened => (9_100_002, "Unusual traffic worsened"),
                incidents::Stage::Closed => (9_100_003, "Unusual traffic ended"),
            },
            Self::Alert { alert: Alert::HeldBack { .. }, .. } => (9_100_004, "Lesser incidents"),
            Self::Alert { alert: Alert::Probes { .. }, .. } => (9_100_005, "Probes from outside"),
        };
        Some(Signature { id, name })
    }

    /// What a receiver files the message under.
    pub(crate) fn event_type(&self) -> &'static str {
        if self.signature().is_some() { "alert" } else { "sensor" }
    }

    pub(crate) fn is_alert(&self) -> bool {
        matches!(self, Self::Alert { .. })
    }

    pub(crate) fn is_heartbeat(&self) -> bool {
        self.kind() == HEARTBEAT
    }
}

/// Seconds since 1970 as a time that can be printed.
pub(crate) fn timestamp(seconds: u64) -> jiff::Timestamp {
    let time = i64::try_from(seconds).ok().and_then(|time| jiff::Timestamp::from_second(time).ok());
    time.unwrap_or(jiff::Timestamp::MAX)
}
