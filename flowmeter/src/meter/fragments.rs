//! Gives each IP fragment the ports of its datagram's first fragment. Nothing is reassembled:
//! every fragment counts as a packet.

use std::collections::VecDeque;

use ahash::AHashMap;

use super::clock::Instant;
use crate::decode::{Key, Packet, Part};

/// How long Linux waits for the rest of a datagram.
const LIFETIME_S: u64 = 30;
const MAX_DATAGRAMS: usize = 1 << 14;
/// Fragments that wait for their first, over all datagrams.
const MAX_WAITING: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Fragments {
    datagrams: AHashMap<DatagramId, Datagram>,
    oldest_first: VecDeque<(u64, DatagramId)>,
    waiting: usize,
    pub orphans: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DatagramId(Key, u32);

impl DatagramId {
    fn of(packet: &Packet<'_>) -> Self {
        // In IPv6 only the first fragment shows the protocol that follows the extension headers.
        let protocol = if packet.key.is_ipv6 { 0 } else { packet.key.protocol };
        Self(Key { ports: [0; 2], protocol, ..packet.key }, packet.id)
    }
}

#[derive(Default)]
struct Datagram {
    key: Option<Key>,
    early: Vec<(Packet<'static>, Instant)>,
}

impl Fragments {
    pub fn is_empty(&self) -> bool {
        self.oldest_first.is_empty()
    }

    /// Calls `count` with each fragment whose flow is now known.
    pub fn handle(
        &mut self,
        packet: &Packet<'_>,
        at: Instant,
        mut count: impl FnMut(&Packet<'_>, Instant),
    ) {
        while self.datagrams.len() >= MAX_DATAGRAMS || self.waiting >= MAX_WAITING {
            self.forget_oldest(&mut count);
        }
        let id = DatagramId::of(packet);
        let datagram = self.datagrams.entry(id).or_insert_with(|| {
            self.oldest_first.push_back((at.second(), id));
            Datagram::default()
        });
        if packet.part == Part::FirstFragment {
            datagram.key = Some(packet.key);
            self.waiting -= datagram.early.len();
            for (early, early_at) in std::mem::take(&mut datagram.early) {
                count(&Packet { key: packet.key, ..early }, early_at);
            }
        }
        if let Some(key) = datagram.key {
            count(&Packet { key, ..*packet }, at);
        } else {
            datagram.early.push((packet.without_body(), at));
            self.waiting += 1;
        }
    }

    /// Calls `count` with the fragments whose first never came.
    pub fn expire(&mut self, second: u64, mut count: impl FnMut(&Packet<'_>, Instant)) {
        while self.oldest_first.front().is_some_and(|&(born, _)| born + LIFETIME_S < second) {
            self.forget_oldest(&mut count);
        }
    }

    fn forget_oldest(&mut self, count: &mut impl FnMut(&Packet<'_>, Instant)) {
        let oldest = self.oldest_first.pop_front().and_then(|(_, id)| self.datagrams.remove(&id));
        for (orphan, at) in oldest.unwrap_or_default().early {
            self.waiting -= 1;
            self.orphans += 1;
            count(&orphan, at);
        }
    }
}
