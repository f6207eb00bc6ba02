//! Names connections, and gathers their transactions for the subscriber.

use sha1::{Digest, Sha1};

use crate::AppProtocol;
use crate::decode::{Key, Packet, Tunnel};
use crate::inspect::Inspector;
use crate::meter::clock::Instant;
use crate::meter::connection::Connection;
use crate::meter::course::Course;
use crate::meter::tally::Tally;
use crate::protocol::UDP;
use crate::transcript::{self, ConnectionId, Detail, Endpoint, Transaction};

#[derive(Default)]
pub(in crate::meter) struct Scribe {
    pub transactions: Vec<Transaction>,
    /// Under the same keys as the tallies.
    entries: Vec<Entry>,
    opened: u64,
    /// The uid of the connection that had the last packet.
    latest: u64,
    /// The uid of what carried the packet at hand, if that came out of a tunnel.
    carrier: u64,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    uid: u64,
    parent: Option<u64>,
    tunnel: Option<Tunnel>,
}

impl Scribe {
    /// Says that the next packet came out of `outer`, which has been counted if it is UDP. Other
    /// tunnels are no connections, and are known by their two addresses.
    pub fn enter_tunnel(&mut self, outer: &Key) {
        let [one, other] = outer.addresses;
        self.carrier = match outer.protocol {
            UDP => self.latest,
            _ => uid([one.min(other), one.max(other), 0]),
        };
    }

    pub fn open(&mut self, index: u32, packet: &Packet<'_>, at: Instant) {
        let [src, dst] = packet.key.addresses;
        self.opened += 1;
        self.entries.resize(self.entries.len().max(index as usize + 1), Entry::default());
        self.entries[index as usize] = Entry {
            uid: uid([src, dst, u128::from(at.unix_us) << 64 | u128::from(self.opened)]),
            parent: (packet.depth > 0).then_some(self.carrier),
            tunnel: Tunnel::of(packet),
        };
    }

    /// Takes what the analyzers have found in a connection's latest packet.
    pub fn collect(&mut self, index: u32, key: &Key, inspector: &mut Inspector) {
        let connection = self.id(index, key);
        let stamp = |(time_us, detail)| Transaction { time_us, connection, detail };
        self.transactions.extend(inspector.found.drain(..).map(stamp));
        self.latest = connection.uid;
    }

    pub fn close(&mut self, index: u32, connection: &Connection, tally: &Tally, course: &Course) {
        let Entry { parent, tunnel, .. } = self.entries[index as usize];
        let endpoint = |side: usize| Endpoint {
            packets: tally.sides[side].packets.into(),
            ip_bytes: tally.sides[side].bytes,
            payload_bytes: course.payload_bytes()[side],
        };
        let detail = Detail::Connection(transcript::Connection {
            app: connection.inspection.as_ref().map_or(AppProtocol::UNKNOWN, |seen| seen.app()),
            tunnel,
            parent,
            duration_us: course.active_us - connection.start.steady_us,
            state: course.state(connection.key.protocol),
            history: course.history().to_owned(),
            missed_bytes: course.missed_bytes,
            endpoints: [0, 1].map(endpoint),
        });
        let (time_us, connection) = (connection.start.unix_us, self.id(index, &connection.key));
        self.transactions.push(Transaction { time_us, connection, detail });
    }

    fn id(&self, index: u32, key: &Key) -> ConnectionId {
        let [src, dst] = [0, 1].map(|side| (key.address(side), key.ports[side]).into());
        ConnectionId { uid: self.entries[index as usize].uid, protocol: key.protocol, src, dst }
    }
}

fn uid(seed: [u128; 3]) -> u64 {
    let digest = Sha1::digest(seed.map(u128::to_be_bytes).as_flattened());
    u64::from_be_bytes(*digest.first_chunk().expect("a digest has 20 bytes"))
}
