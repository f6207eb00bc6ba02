//! Real baselines are not clean. A host that calls far more silent peers than the other users of
//! a service do would teach the model that scanning is normal. So its flows on that service are
//! left out, and it will be reported if it goes on.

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

#[derive(Default)]
pub struct Distrusted(BTreeMap<IpAddr, Vec<Outlier>>);

pub struct Outlier {
    pub service: Service,
    /// Unanswered peers in a window: the host's, and its peer group's.
    pub own: u32,
    pub usual: u32,
    /// Then its other flows go too, since a bot's control channel is among them.
    is_most_of_host: bool,
}

impl Distrusted {
    pub fn find(sample: &Sample, trusted: &[IpAddr]) -> Self {
        let members = members(sample.learning.iter().chain(&sample.held_out));
        let (groups, mut flows, mut found) =
            (peer_groups(&members), BTreeMap::<_, usize>::new(), Self::default());
        members
            .iter()
            .for_each(|(&(_, host), member)| *flows.entry(host).or_default() += member.count);
        for (&(service, host), member) in &members {
            let (own, usual) = (member.levels[MEASURE], groups[&service].levels[MEASURE]);
            let stands_out = u64::from(own) + 1 > FACTOR * (u64::from(usual) + 1);
            if stands_out && groups[&service].count >= MIN_GROUP && !trusted.contains(&host) {
                let is_most_of_host = 2 * member.count > flows[&host];
                found.0.entry(host).or_default().push(Outlier {
                    service,
                    own,
                    usual,
                    is_most_of_host,
                });
            }
        }
        found
    }

    pub fn outliers(&self) -> impl Iterator<Item = (IpAddr, &Outlier)> {
        self.0
            .iter()
            .flat_map(|(&host, outliers)| outliers.iter().map(move |outlier| (host, outlier)))
    }

    pub fn covers(&self, event: &Event) -> bool {
        let (host, service) = match event {
            Event::Tick(_) => return false,
            Event::Opened(opening) => (opening.src, Service::from(opening)),
            Event::Closed(flow) => (flow.src, Service::from(flow)),
        };
        self.0
            .get(&host)
            .into_iter()
            .flatten()
            .any(|outlier| outlier.is_most_of_host || outlier.service == service)
    }
}
