//! Whose incident a flow is.

use std::net::IpAddr;

use flowmeter::Flow;
use ipnet::IpNet;

use crate::Direction;

/// The site's own networks.
#[derive(Clone, Debug)]
pub struct Home(pub Vec<IpNet>);

impl Home {
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }

    /// The home host of a flow: the source, unless only the destination is at home. The whole
    /// Internet is probed all day, so an unanswered probe from outside is nobody's incident.
    pub(crate) fn owner(&self, flow: &Flow) -> Option<(IpAddr, Direction)> {
        if self.contains(flow.src) || !self.contains(flow.dst) {
            Some((flow.src, Direction::Outbound))
        } else {
            flow.is_answered().then_some((flow.dst, Direction::Inbound))
        }
    }
}
