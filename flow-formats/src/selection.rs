//! The flows of some hosts in some interval, such as an incident's.

use std::net::IpAddr;

use flowmeter::{Column, Columns, Flow};
use ipnet::IpNet;
use jiff::civil::DateTime;
use jiff::{Span, Timestamp, Zoned};

/// The default selects everything. Times count in whole seconds, as alerts print them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub hosts: Vec<IpNet>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Selection {
    #[inline]
    pub fn includes(&self, flow: &Flow) -> bool {
        let is_end = |network: &IpNet| network.contains(&flow.src) || network.contains(&flow.dst);
        (self.hosts.is_empty() || self.hosts.iter().any(is_end))
            && self.overlaps(flow.start_ms / 1000, flow.end_ms.max(flow.start_ms) / 1000)
    }

    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    /// What flows with these columns would need as well, to be selected from.
    pub fn lacks(&self, columns: Columns) -> Columns {
        let mut needed = Columns::NONE;
        if !self.hosts.is_empty() {
            needed = needed.with(Column::Src).with(Column::Dst);
        }
        if self.since.or(self.until).is_some() && !columns.contains(Column::End) {
            needed = needed.with(Column::Start);
        }
        needed.without(columns)
    }

    #[inline]
    pub(crate) fn overlaps(&self, first_second: u64, last_second: u64) -> bool {
        self.since.is_none_or(|since| since.as_second() <= last_second.cast_signed())
            && self.until.is_none_or(|until| first_second.cast_signed() <= until.as_second())
    }
}

/// An address is a network of one.
pub fn parse_network(text: &str) -> Result<IpNet, &'static str> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network.map_err(|_| "not an address such as 10.0.0.7, or a network such as 10.0.0.0/24")
}

/// RFC 3339, a date and time in the zone of `now`, or a span before `now`.
pub fn parse_time(text: &str, now: &Zoned) -> Result<Timestamp, &'static str> {
    let local = |_| text.parse::<DateTime>()?.to_zoned(now.time_zone().clone());
    let ago = |_| now.checked_sub(text.parse::<Span>()?.abs());
    let time = text.parse().or_else(|error| local(error).or_else(ago).map(Timestamp::from));
    time.map_err(|_| "not a time such as 2024-01-01T09:00:00Z, \"2024-01-01 10:00\" or 2h")
}
