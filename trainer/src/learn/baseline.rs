//! The usual level of each measure, for each host, service and peer group.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::net::IpAddr;

use hostgraph::{Baseline, Norms, Scope, Service};

use crate::sample::{Example, Sample};
use crate::statistics::quantile;

/// Of a host's or a service's own flows.
const USUAL: f64 = 0.99;
/// Of the known hosts or services, for one that is not known.
const UNSEEN: f64 = 0.9;
/// Of one member's flows, and then of a peer group's members.
const MEMBER: f64 = 0.9;
const GROUP: f64 = 0.75;
/// The busiest hosts or services. Each costs about 40 bytes of the model file.
const MAX_KNOWN: usize = 1 << 14;

/// A rhythm shows surely in a recording that is this many of its periods long.
const BEATS_TO_SHOW: f32 = 12.0;

/// How many flows or members some levels come from, and the levels.
pub(super) struct Profile {
    pub count: usize,
    pub levels: Box<[u32]>,
}

pub fn baseline(sample: &Sample, seconds: u64) -> Baseline {
    let examples = || sample.learning.iter();
    Baseline {
        sources: norms(profiles(examples(), |example| example.flow.src, Scope::Source, USUAL)),
        destinations: norms(profiles(
            examples(),
            |example| example.flow.dst,
            Scope::Destination,
            USUAL,
        )),
        services: norms(profiles(
            examples(),
            |example| Service::from(&example.flow),
            Scope::Service,
            USUAL,
        )),
        peer_groups: norms(peer_groups(&members(examples()))),
        slowest_rhythm: seconds as f32 / BEATS_TO_SHOW,
        ..sample.offers.baseline()
    }
}

pub(super) fn members<'a>(
    examples: impl Iterator<Item = &'a Example>,
) -> BTreeMap<(Service, IpAddr), Profile> {
    profiles(
        examples,
        |example| ((&example.flow).into(), example.flow.src),
        Scope::PeerGroup,
        MEMBER,
    )
}

pub(super) fn peer_groups(
    members: &BTreeMap<(Service, IpAddr), Profile>,
) -> BTreeMap<Service, Profile> {
    let groups = grouped(members.iter().map(|(&(service, _), member)| (service, member)));
    groups.map(|(service, members)| (service, of_profiles(&members, GROUP))).collect()
}

fn profiles<'a, K: Ord>(
    examples: impl Iterator<Item = &'a Example>,
    key: impl Fn(&Example) -> K,
    scope: Scope,
    share: f64,
) -> BTreeMap<K, Profile> {
    let measures = scope.measures();
    let profile = |examples: Vec<&Example>| {
        of_quantiles(&examples, measures.len(), share, |example, index| {
            measures[index].of(&example.flow, &example.context)
        })
    };
    grouped(examples.map(|example| (key(example), example)))
        .map(|(key, examples)| (key, profile(examples)))
        .collect()
}

fn of_profiles(profiles: &[&Profile], share: f64) -> Profile {
    let measures = profiles.first().map_or(0, |first| first.levels.len());
    of_quantiles(profiles, measures, share, |profile, index| profile.levels[index])
}

fn of_quantiles<T>(
    items: &[T],
    measures: usize,
    share: f64,
    value: impl Fn(&T, usize) -> u32,
) -> Profile {
    let level =
        |index| quantile(&mut Vec::from_iter(items.iter().map(|item| value(item, index))), share);
    Profile { count: items.len(), levels: (0..measures).map(level).collect() }
}

fn grouped<K: Ord, T>(items: impl Iterator<Item = (K, T)>) -> impl Iterator<Item = (K, Vec<T>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    items.for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups.into_iter()
}

fn norms<K: Hash + Eq>(profiles: BTreeMap<K, Profile>) -> Norms<K> {
    let otherwise = of_profiles(&Vec::from_iter(profiles.values()), UNSEEN).levels;
    let mut busiest = Vec::from_iter(profiles);
    busiest.sort_by_key(|(_, profile)| Reverse(profile.count));
    Norms {
        known: busiest
            .into_iter()
            .take(MAX_KNOWN)
            .map(|(key, profile)| (key, profile.levels))
            .collect(),
        otherwise,
    }
}
