//! Zeek's rules for who opened a connection, and for when it is over.

use crate::decode::{Key, Packet, Transport};
use crate::meter::clock::Instant;
use crate::meter::connection::{Connection, Relation};
use crate::meter::course::{Course, Stage};
use crate::protocol::{TCP, UDP, icmp_counterpart};
use crate::tcp_flags::{ACK, SYN};

const SECOND_US: u64 = 1_000_000;
const TCP_IDLE_US: u64 = 300 * SECOND_US;
/// After an unanswered SYN, a close or a reset.
const TCP_LINGER_US: u64 = 5 * SECOND_US;
const OTHER_IDLE_US: u64 = 60 * SECOND_US;
/// A DNS exchange is looked at this often, and ends if it has been idle for a second less.
const DNS_ROUND_US: u64 = 10 * SECOND_US;

const DNS_PORTS: &[u16] = &[53, 137, 5353, 5355];
/// The ports of the protocols that Zeek analyzes by default.
const TCP_SERVER_PORTS: &[u16] = &[
    21, 22, 25, 53, 80, 81, 88, 110, 135, 139, 143, 389, 443, 445, 502, 563, 585, 587, 614, 631,
    636, 989, 990, 992, 993, 995, 1080, 1434, 1883, 2811, 3128, 3268, 3306, 3389, 5222, 5223, 5269,
    5432, 6379, 6666, 6667, 6668, 6669, 8000, 8080, 8888, 20000,
];
const UDP_SERVER_PORTS: &[u16] = &[
    53, 67, 88, 123, 137, 161, 162, 389, 443, 514, 1812, 2123, 2152, 3389, 3544, 4789, 5060, 5072,
    5353, 5355, 6081, 20000,
];

/// Gives ICMP its type and code as ports, so that a reply's are its request's reversed.
pub fn with_icmp_ports<'a>(mut packet: Packet<'a>) -> Packet<'a> {
    if let Transport::Icmp { type_and_code, .. } = packet.facts.transport {
        let [kind, code] = type_and_code.to_be_bytes();
        packet.key.ports =
            [kind, icmp_counterpart(packet.key.protocol, kind).unwrap_or(code)].map(u16::from);
    }
    packet
}

/// Whether a connection's first packet seems to be its server's.
pub fn is_from_server(packet: &Packet<'_>) -> bool {
    let (ports, flags) = (packet.key.ports, packet.facts.tcp_flags());
    match packet.key.protocol {
        TCP if flags & (SYN | ACK) != SYN => {
            match ports.map(|port| TCP_SERVER_PORTS.contains(&port)) {
                [true, true] => flags & SYN == 0 && ports[0] < ports[1],
                [is_servers, _] => is_servers,
            }
        }
        UDP if !is_to_many(&packet.key) => {
            let is_response = matches!(packet.payload(), [_, _, 0x80..=0xff, ..]);
            ports.map(|port| UDP_SERVER_PORTS.contains(&port)) == [true, false]
                || (is_response && DNS_PORTS.contains(&ports[1]))
        }
        _ => false,
    }
}

fn is_to_many(key: &Key) -> bool {
    key.address(1).is_multicast() || key.address(1) == std::net::Ipv4Addr::BROADCAST
}

pub(in crate::meter) fn relation(
    connection: &Connection,
    course: &Course,
    packet: &Packet<'_>,
    at: Instant,
) -> Relation {
    // A SYN that does not repeat this connection's opens another.
    let is_reopened = matches!(packet.facts.transport, Transport::Tcp(segment) if {
        let side = connection.side_of(packet);
        segment.flags & (SYN | ACK) == SYN
            && course.stages()[side] != Stage::Silent
            && segment.sequence != course.origin(side)
    });
    match is_reopened || at.steady_us > deadline_us(connection, course) {
        true => Relation::Unrelated,
        false => Relation::Belongs,
    }
}

/// On the steady clock.
pub(in crate::meter) fn deadline_us(connection: &Connection, course: &Course) -> u64 {
    use Stage::*;
    let (start_us, active_us) = (connection.start.steady_us, course.active_us);
    match (connection.key.protocol, course.stages()) {
        (TCP, [SynSent | SynAckSent, Silent]) => start_us + TCP_LINGER_US,
        (TCP, [Closed, Established] | [Established, Closed]) => active_us + TCP_IDLE_US,
        (TCP, [Closed | Reset, _] | [_, Closed | Reset]) => active_us + TCP_LINGER_US,
        (TCP, _) => active_us + TCP_IDLE_US,
        (UDP, _) if DNS_PORTS.contains(&connection.key.ports[1]) => {
            start_us
                + (active_us - start_us + DNS_ROUND_US - SECOND_US).next_multiple_of(DNS_ROUND_US)
        }
        _ => active_us + OTHER_IDLE_US,
    }
}
