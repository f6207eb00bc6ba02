//! The meter's decoding, for those who want single packets rather than flows.

use std::collections::VecDeque;
use std::net::SocketAddr;

use crate::Frame;
use crate::decode::{Key, Packet, Part, Transport, decode};
use crate::inspect::Assembly;
use crate::protocol::UDP;

/// An exporter sends a datagram's fragments back to back, so few are ever unfinished at once.
const MAX_UNFINISHED: usize = 64;
const MAX_DATAGRAM_BYTES: u64 = 1 << 16;
/// How long Linux waits for the rest of a datagram.
const LIFETIME_US: u64 = 30_000_000;

/// What a frame's first IP header and its transport header say. Tunnels stay closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Headers {
    /// Ports are 0 outside TCP and UDP.
    pub src: SocketAddr,
    pub dst: SocketAddr,
    pub protocol: u8,
    pub ip_length: u32,
    pub tcp_flags: u8,
    pub icmp_type_and_code: u16,
}

impl Headers {
    /// `None` if the frame is not IP, or is malformed.
    pub fn of(frame: &Frame<'_>) -> Option<Self> {
        let Packet { key, facts, .. } = decode(frame).ok()?;
        Some(Self {
            src: socket(&key, 0),
            dst: socket(&key, 1),
            protocol: key.protocol,
            ip_length: facts.length,
            tcp_flags: facts.tcp_flags(),
            icmp_type_and_code: match facts.transport {
                Transport::Icmp { type_and_code, .. } => type_and_code,
                _ => 0,
            },
        })
    }
}

/// Finds the whole UDP datagrams in a series of frames, and joins those that are fragmented.
#[derive(Default)]
pub struct Datagrams {
    /// Oldest first.
    unfinished: VecDeque<Unfinished>,
    abandoned: u64,
}

struct Unfinished {
    id: ([u128; 2], u32),
    since_us: u64,
    first: Option<Packet<'static>>,
    body: Assembly,
    /// Known from the last fragment.
    length: Option<u64>,
}

impl Datagrams {
    /// Gives `visit` the sender and the payload, if this frame is a datagram or completes one.
    pub fn handle_frame(&mut self, frame: &Frame<'_>, visit: impl FnOnce(SocketAddr, &[u8])) {
        let Ok(packet) = decode(frame) else { return };
        if packet.key.protocol != UDP {
            return;
        }
        if packet.part == Part::Whole {
            match packet.body.len() == packet.body_length as usize {
                true => visit(socket(&packet.key, 0), packet.payload()),
                false => self.abandoned += 1,
            }
        } else if let Some(whole) = self.join(&packet, frame.time_us)
            && let Some(first) = whole.first
        {
            visit(socket(&first.key, 0), first.completed_by(whole.body.bytes()).payload());
        }
    }

    /// The datagrams that the snap length cut, or that lack a fragment so far.
    pub fn incomplete(&self) -> u64 {
        self.abandoned + self.unfinished.len() as u64
    }

    fn join(&mut self, fragment: &Packet<'_>, time_us: u64) -> Option<Unfinished> {
        while self.unfinished.len() > MAX_UNFINISHED
            || self
                .unfinished
                .front()
                .is_some_and(|old| old.since_us.abs_diff(time_us) > LIFETIME_US)
        {
            self.unfinished.pop_front();
            self.abandoned += 1;
        }
        let id = (fragment.key.addresses, fragment.id);
        let index = self.unfinished.iter().position(|other| other.id == id).unwrap_or_else(|| {
            let body = Assembly::default();
            self.unfinished.push_back(Unfinished {
                id,
                since_us: time_us,
                first: None,
                body,
                length: None,
            });
            self.unfinished.len() - 1
        });
        let datagram = &mut self.unfinished[index];
        let offset = u64::from(fragment.part.offset()) * 8;
        let end = offset + u64::from(fragment.body_length);
        match fragment.part {
            Part::FirstFragment => datagram.first = Some(fragment.without_body()),
            Part::LaterFragment { is_last: true, .. } => datagram.length = Some(end),
            _ => {}
        }
        let is_whole = end <= MAX_DATAGRAM_BYTES
            && datagram.body.insert(offset, fragment.body).is_ok()
            && datagram.length == Some(datagram.body.bytes().len() as u64);
        is_whole.then(|| self.unfinished.remove(index))?
    }
}

fn socket(key: &Key, side: usize) -> SocketAddr {
    SocketAddr::new(key.address(side), key.ports[side])
}
