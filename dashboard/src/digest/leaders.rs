//! The hosts with the highest scores.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::{BINS, Bin};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Leaders<const MOST: usize> {
    /// Each with its highest bin.
    hosts: Vec<(IpAddr, Bin)>,
    /// No host that is left out got above this bin, so the list is whole from there on.
    floor: Bin,
}

impl<const MOST: usize> Leaders<MOST> {
    #[inline]
    pub fn offer(&mut self, host: &IpAddr, bin: Bin) {
        if bin > self.floor {
            self.enter(host, bin);
        }
    }

    fn enter(&mut self, host: &IpAddr, bin: Bin) {
        if let Some((_, highest)) = self.hosts.iter_mut().find(|(known, _)| known == host) {
            *highest = bin.max(*highest);
        } else if self.hosts.len() < MOST {
            self.hosts.push((*host, bin));
        } else if let Some(lowest) = self.hosts.iter_mut().min_by_key(|(_, bin)| *bin) {
            self.floor = self.floor.max(bin.min(lowest.1));
            if bin > lowest.1 {
                *lowest = (*host, bin);
            }
        }
    }

    pub fn merge<const OTHER: usize>(&mut self, other: &Leaders<OTHER>) {
        other.hosts.iter().for_each(|(host, bin)| self.enter(host, *bin));
        self.floor = self.floor.max(other.floor);
    }

    pub fn is_sound(&self) -> bool {
        let mut bins = self.hosts.iter().map(|&(_, bin)| bin).chain([self.floor]);
        self.hosts.len() <= MOST && bins.all(|bin| usize::from(bin) < BINS)
    }
}
