//! What an operator has said is harmless.

use std::cell::LazyCell;
use std::net::IpAddr;

use flowmeter::Flow;
use hostgraph::{Context, Inputs, Scene};
use ipnet::IpNet;

use crate::Reason;
use crate::reasons::strongest;

/// Covers the flows that match all of its conditions. An empty list matches any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suppression {
    pub sources: Vec<IpNet>,
    pub destinations: Vec<IpNet>,
    /// Either end.
    pub hosts: Vec<IpNet>,
    pub ports: Vec<u16>,
    pub protocols: Vec<u8>,
    /// The flow's strongest.
    pub reasons: Vec<Reason>,
    /// In seconds since 1970.
    pub expires: Option<u64>,
}

impl Suppression {
    pub fn has_expired(&self, now: u64) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }
}

pub(crate) fn is_suppressed(
    rules: &[Suppression],
    flow: &Flow,
    context: &Context,
    inputs: &Inputs,
    now: u64,
) -> bool {
    let reason = LazyCell::new(|| strongest(&Scene::new(flow, context, &inputs.baseline)));
    let has = |networks: &[IpNet], address: IpAddr| allows(networks, |net| net.contains(&address));
    rules.iter().any(|rule| {
        !rule.has_expired(now)
            && has(&rule.sources, flow.src)
            && has(&rule.destinations, flow.dst)
            && (has(&rule.hosts, flow.src) || has(&rule.hosts, flow.dst))
            && allows(&rule.ports, |&port| port == flow.dst_port)
            && allows(&rule.protocols, |&protocol| protocol == flow.protocol)
            && allows(&rule.reasons, |&listed| listed == *reason)
    })
}

fn allows<T>(listed: &[T], matches: impl Fn(&T) -> bool) -> bool {
    listed.is_empty() || listed.iter().any(matches)
}
