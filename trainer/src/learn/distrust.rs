//! Real baselines are not clean. A host that calls far more silent peers than the other users of
//! a service do would teach the model that scanning is normal, so its flows on that service are
//! left out, and will be reported if it goes on.

use std::collections::BTreeMap;
use std::net::IpAddr;

use flowmeter::Event;
use hostgraph::{Measure, Service};

use super::baseline::{members, peer_groups};
use crate::sample::Sample;

const MEASURE: usize = Measure::GroupUnansweredPeers.place().1;
/// How many times its peer group's level makes a host stand out.
const FACTOR: u64 = 10;
/// Fewer hosts than this are no group to compare with.
const MIN_GROUP: usize = 5;

/// Each one's unanswered peers in a window, and its peer group's.
#[derive(Default)]
pub struct Distrusted(pub BTreeMap<(IpAddr, Service), (u32, u32)>);

impl Distrusted {
    pub fn find(sample: &Sample, trusted: &[IpAddr]) -> Self {
        let members = members(sample.learning.iter().chain(&sample.held_out));
        let groups = peer_groups(&members);
        let outliers = members.iter().filter_map(|(&(service, host), member)| {
            let (own, usual) = (member.levels[MEASURE], groups[&service].levels[MEASURE]);
            let stands_out = u64::from(own) + 1 > FACTOR * (u64::from(usual) + 1)
                && groups[&service].count >= MIN_GROUP;
            (stands_out && !trusted.contains(&host)).then_some(((host, service), (own, usual)))
        });
        Self(outliers.collect())
    }

    pub fn covers(&self, event: &Event) -> bool {
        match event {
            Event::Tick(_) => false,
            Event::Opened(opening) => self.0.contains_key(&(opening.src, opening.into())),
            Event::Closed(flow) => self.0.contains_key(&(flow.src, flow.into())),
        }
    }
}
