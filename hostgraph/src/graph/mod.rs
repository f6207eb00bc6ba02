//! The rolling graph of who opens flows to whom, on which service.
//!
//! An edge is a source, a destination and a service. It points to every node that counts it, so
//! adding a flow, ageing one out and reading a host's counts take the same few steps whatever the
//! host's degree. One thread owns the graph, and there is no lock.

mod context;
mod memory;
pub(crate) mod nodes;

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr};

use flowmeter::{Flow, Opening};
use serde::{Deserialize, Serialize};

pub use self::context::{Activity, Context, Rhythm, Trend};
pub use self::memory::RememberedEdge;
use self::nodes::{Id, Nodes};
use crate::Service;

const OPENINGS_PER_EDGE: usize = 8;
/// Past an eighth of the graph, a source's new peers are counted but not told apart, so that one
/// scan cannot push everyone else out.
const FAIR_SHARES: usize = 8;
/// Stands for those peers. It is in the block that RFC 6666 reserves for discarding.
const CROWD: IpAddr = IpAddr::V6(Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 0));

/// How far back the graph looks, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Horizons {
    /// For counts of flows and peers.
    pub window: u32,
    /// For slow scans and rhythms: how long an edge is remembered after its last flow.
    pub memory: u32,
}

impl Horizons {
    pub const DEFAULT_WINDOW: u32 = 300;
    pub const LONGEST_MEMORY: u32 = 3600;
}

pub struct HostGraph {
    pub(crate) horizons: Horizons,
    max_edges: usize,
    now: u32,
    edges: Nodes<(IpAddr, IpAddr, Service), Edge>,
    hosts: Nodes<IpAddr, Host>,
    /// By source and destination.
    pairs: Nodes<(Id, Id), Flows>,
    /// By source and service.
    uses: Nodes<(Id, Service), Activity>,
    /// Flows, by destination and service.
    offers: Nodes<(Id, Service), u32>,
    /// Sources with flows in the window.
    services: Nodes<Service, u32>,
    /// The window's openings, oldest first. Each holds its edge.
    window: VecDeque<Stamp>,
    /// The last opening of each edge that has left the window, oldest first.
    memory: VecDeque<Stamp>,
    forgotten_early: u64,
}

/// Flows in the window, around one that has just opened.
#[derive(Clone, Copy)]
pub struct Load {
    /// By its source, and those of them that went unanswered.
    pub sent: u32,
    pub unanswered: u32,
    /// By its destination.
    pub received: u32,
}

#[derive(Default)]
struct Host {
    sent: Activity,
    received: Activity,
}

#[derive(Default)]
struct Flows {
    all: u32,
    unanswered: u32,
}

struct Edge {
    ends: Ends,
    rhythm: Rhythm,
    last_start_ms: u64,
    was_answered: bool,
    is_crowd: bool,
}

/// The nodes that an edge holds.
#[derive(Clone, Copy)]
struct Ends {
    src: Id,
    dst: Id,
    pair: Id,
    usage: Id,
    offer: Id,
    service: Id,
}

#[derive(Clone, Copy)]
struct Stamp {
    second: u32,
    edge: Id,
    answered: bool,
}

/// Adds ±1, and gives the change in whether the count is above zero.
#[inline]
fn shift(count: &mut u32, step: i32) -> i32 {
    let before = *count;
    *count = before.wrapping_add_signed(step);
    i32::from(*count > 0) - i32::from(before > 0)
}

#[inline]
pub(crate) fn log_size(flow: &Flow) -> f32 {
    (1.0 + flow.in_bytes as f32 + flow.out_bytes as f32).ln()
}

impl HostGraph {
    pub const DEFAULT_MAX_EDGES: usize = 1 << 18;

    pub fn new(horizons: Horizons) -> Self {
        let (edges, hosts, pairs, uses, offers, services, window, memory) = Default::default();
        Self {
            horizons,
            max_edges: Self::DEFAULT_MAX_EDGES,
            now: 0,
            edges,
            hosts,
            pairs,
            uses,
            offers,
            services,
            window,
            memory,
            forgotten_early: 0,
        }
    }

    pub fn set_max_edges(&mut self, max_edges: usize) {
        self.max_edges = max_edges.max(1);
    }

    pub fn edges(&self) -> usize {
        self.edges.len()
    }

    /// Openings and edges that were dropped before their time, because the graph was full.
    pub fn forgotten_early(&self) -> u64 {
        self.forgotten_early
    }

    pub fn advance(&mut self, steady_second: u64) {
        // Only differences of these are used, so wrapping is harmless.
        self.now = steady_second as u32;
        let now = self.now;
        let is_older = |stamps: &VecDeque<Stamp>, age| {
            stamps.front().is_some_and(|stamp| now.wrapping_sub(stamp.second) >= age)
        };
        while is_older(&self.window, self.horizons.window) {
            self.age_oldest();
        }
        while is_older(&self.memory, self.horizons.memory) {
            self.forget_oldest();
        }
    }

    pub fn open(&mut self, opening: &Opening) -> Load {
        self.make_room();
        let id = self.hold_edge(opening);
        self.note_answer(id, opening.answered);
        let stamp = Stamp { second: self.now, edge: id, answered: opening.answered };
        self.count(stamp, 1);
        self.window.push_back(stamp);
        let Edge { ends, is_crowd, .. } = self.edges[id];
        let Activity { flows: sent, unanswered, .. } = self.hosts[ends.src].sent;
        let received = if is_crowd { 0 } else { self.hosts[ends.dst].received.flows };
        Load { sent, unanswered, received }
    }

    #[inline]
    fn note_answer(&mut self, id: Id, answered: bool) {
        let edge = &mut self.edges[id];
        let ends = edge.ends;
        if answered && !std::mem::replace(&mut edge.was_answered, true) {
            self.each_activity(ends, |activity| activity.silent_targets -= 1);
        }
    }

    /// Adds a finished flow's size, and gives its context.
    pub fn close(&mut self, flow: &Flow) -> Context {
        let opening = flow.opening();
        // Its opening may have been shed, or have come before the model did.
        let found = self.find_edge(&opening).or_else(|| {
            self.open(&opening);
            self.find_edge(&opening)
        });
        let Some(id) = found else { return Context::default() };
        let size = log_size(flow);
        self.edges[id].rhythm.size.add(size);
        self.each_activity(self.edges[id].ends, |activity| activity.size.add(size));
        self.context_of(id)
    }

    /// The context of a flow that has opened.
    pub fn context(&self, opening: &Opening) -> Context {
        self.find_edge(opening).map(|id| self.context_of(id)).unwrap_or_default()
    }

    fn context_of(&self, id: Id) -> Context {
        let Edge { ends, rhythm, is_crowd, .. } = self.edges[id];
        Context {
            source: self.hosts[ends.src].sent,
            source_on_service: self.uses[ends.usage],
            destination: if is_crowd { Activity::default() } else { self.hosts[ends.dst].received },
            edge: if is_crowd { Rhythm::default() } else { rhythm },
            service_users: self.services[ends.service],
        }
    }

    fn find_edge(&self, opening: &Opening) -> Option<Id> {
        let find = |dst| self.edges.find(&(opening.src, dst, opening.into()));
        find(opening.dst).or_else(|| find(CROWD))
    }

    fn hold_edge(&mut self, opening: &Opening) -> Id {
        let (src, service) = (opening.src, Service::from(opening));
        if let Some(id) = self.edges.find(&(src, opening.dst, service)) {
            let edge = &mut self.edges[id];
            let gap_ms = opening
                .start_ms
                .abs_diff(std::mem::replace(&mut edge.last_start_ms, opening.start_ms));
            edge.rhythm.gap.add((1.0 + gap_ms as f32 / 1000.0).ln());
            return self.edges.hold(id);
        }
        let is_crowd = self
            .hosts
            .find(&src)
            .is_some_and(|id| self.hosts[id].sent.targets as usize >= self.max_edges / FAIR_SHARES);
        let key = (src, if is_crowd { CROWD } else { opening.dst }, service);
        if is_crowd && let Some(id) = self.edges.find(&key) {
            return self.edges.hold(id);
        }
        let (src, dst) = (self.hosts.hold_or_insert(key.0), self.hosts.hold_or_insert(key.1));
        let ends = Ends {
            src,
            dst,
            pair: self.pairs.hold_or_insert((src, dst)),
            usage: self.uses.hold_or_insert((src, service)),
            offer: self.offers.hold_or_insert((dst, service)),
            service: self.services.hold_or_insert(service),
        };
        self.each_activity(ends, |activity| {
            activity.targets += 1;
            activity.silent_targets += 1;
        });
        let last_start_ms = opening.start_ms;
        self.edges.insert(
            key,
            Edge { ends, rhythm: Rhythm::default(), last_start_ms, was_answered: false, is_crowd },
        )
    }

    /// Counts an opening in (+1) or out (−1) of the window.
    fn count(&mut self, stamp: Stamp, step: i32) {
        let missed = if stamp.answered { 0 } else { step };
        let Edge { ends, rhythm, is_crowd, .. } = &mut self.edges[stamp.edge];
        let pair = &mut self.pairs[ends.pair];
        let mut peers = [
            (shift(&mut rhythm.flows, step), shift(&mut rhythm.unanswered, missed)),
            (shift(&mut pair.all, step), shift(&mut pair.unanswered, missed)),
        ];
        if *is_crowd {
            peers = [(step, missed); 2];
        }
        let add = |activity: &mut Activity, (peers, unanswered_peers)| {
            shift(&mut activity.unanswered, missed);
            shift(&mut activity.peers, peers);
            shift(&mut activity.unanswered_peers, unanswered_peers);
            shift(&mut activity.flows, step)
        };
        let used = add(&mut self.uses[ends.usage], peers[0]);
        shift(&mut self.services[ends.service], used);
        let sent = &mut self.hosts[ends.src].sent;
        add(sent, peers[1]);
        shift(&mut sent.services, used);
        let received = &mut self.hosts[ends.dst].received;
        add(received, peers[1]);
        shift(&mut received.services, shift(&mut self.offers[ends.offer], step));
    }

    fn each_activity(&mut self, ends: Ends, change: impl Fn(&mut Activity)) {
        change(&mut self.hosts[ends.src].sent);
        change(&mut self.uses[ends.usage]);
        change(&mut self.hosts[ends.dst].received);
    }

    fn make_room(&mut self) {
        while self.edges.len() >= self.max_edges
            || self.window.len() + self.memory.len() >= OPENINGS_PER_EDGE * self.max_edges
        {
            if self.memory.is_empty() {
                self.age_oldest()
            } else {
                self.forget_oldest()
            }
            self.forgotten_early += 1;
        }
    }

    fn age_oldest(&mut self) {
        let Some(stamp) = self.window.pop_front() else { return };
        self.count(stamp, -1);
        match self.edges[stamp.edge].rhythm.flows {
            0 => self.memory.push_back(stamp),
            _ => self.release_edge(stamp.edge),
        }
    }

    fn forget_oldest(&mut self) {
        if let Some(stamp) = self.memory.pop_front() {
            self.release_edge(stamp.edge);
        }
    }

    fn release_edge(&mut self, id: Id) {
        let Some(Edge { ends, was_answered, .. }) = self.edges.release(id) else { return };
        self.each_activity(ends, |activity| {
            activity.targets -= 1;
            activity.silent_targets -= u32::from(!was_answered);
        });
        self.hosts.release(ends.src);
        self.hosts.release(ends.dst);
        self.pairs.release(ends.pair);
        self.uses.release(ends.usage);
        self.offers.release(ends.offer);
        self.services.release(ends.service);
    }
}
