//! What was usual in the traffic that a model learned from.

use std::hash::Hash;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::{Lookup, Service};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    pub sources: Norms<IpAddr>,
    pub destinations: Norms<IpAddr>,
    pub services: Norms<Service>,
    pub peer_groups: Norms<Service>,
    pub habits: Lookup<Service, ServiceHabits>,
    /// The rarity of a service that was never seen.
    pub greatest_rarity: f32,
    /// Who offered which service, and whether anyone called them at regular intervals.
    pub offers: Lookup<(IpAddr, Service), bool>,
    /// The longest period, in seconds, that the baseline was long enough to show.
    pub slowest_rhythm: f32,
    pub fingerprints: Fingerprints,
}

/// Usual levels, in the order of [`Scope::measures`](crate::Scope::measures).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound(serialize = "K: Serialize + Ord", deserialize = "K: Deserialize<'de> + Hash + Eq"))]
pub struct Norms<K> {
    pub known: Lookup<K, Box<[u32]>>,
    /// For those that were not seen, or too seldom.
    pub otherwise: Box<[u32]>,
}

/// Surprise is −ln of a probability.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ServiceHabits {
    /// The surprise of a flow being on this service.
    pub rarity: f32,
    /// The surprise of one going to a new server. It is 0 where new servers are common, and
    /// [`Baseline::offers`] then leaves the known ones out.
    pub new_server: f32,
}

/// TLS clients, by JA4.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprints {
    /// Sorted.
    pub known: Vec<String>,
    /// The surprise of any other.
    pub new_client: f32,
}

impl<K> Default for Norms<K> {
    fn default() -> Self {
        Self { known: Lookup::default(), otherwise: Box::default() }
    }
}

impl<K: Hash + Eq> Norms<K> {
    /// The levels, and whether they are this key's own.
    #[inline]
    pub(crate) fn of(&self, key: &K) -> (&[u32], bool) {
        self.known.get(key).map_or((&self.otherwise, false), |levels| (levels, true))
    }
}
