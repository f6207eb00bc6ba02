//! Whose incident a flow is.

use std::net::IpAddr;

use flowmeter::Flow;
use hostgraph::Context;
use ipnet::IpNet;

use crate::Direction;

/// With this many flows for each of its ports in the window, a host is flooded and not probed.
const FLOOD_FLOWS: u32 = 4096;

/// The site's own networks.
#[derive(Clone, Debug)]
pub struct Home(pub Vec<IpNet>);

impl Home {
    pub fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }

    /// The home host of a flow: the source, unless only the destination is at home. The whole
    /// Internet is probed all day, so an unanswered probe from outside is nobody's incident.
    pub(crate) fn owner(&self, flow: &Flow, context: &Context) -> Option<(IpAddr, Direction)> {
        if self.contains(flow.src) || !self.contains(flow.dst) {
            Some((flow.src, Direction::Outbound))
        } else {
            let received = &context.destination;
            let is_flood =
                received.flows / received.services.max(1) >= FLOOD_FLOWS || flow.opening().is_flood;
            (flow.is_answered() || is_flood).then_some((flow.dst, Direction::Inbound))
        }
    }
}
