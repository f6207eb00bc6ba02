//! Endless traffic, for filling tables. Each function gives the packets with one number.

use std::net::{Ipv4Addr, SocketAddr};

use crate::{ACK, PSH, Packet, SYN};

/// In the block that RFC 2544 reserves for benchmarks, and the ones after it.
fn stranger(number: u32, port: u16) -> SocketAddr {
    (Ipv4Addr::from_bits(0xc612_0000_u32.wrapping_add(number)), port).into()
}

/// One of the office's desks calls a new address.
pub fn sweep(number: u32) -> Packet {
    Packet::tcp("10.1.0.104:40000", stranger(number, 445), SYN)
}

/// A new forged address calls the office's server.
pub fn forged_syn(number: u32) -> Packet {
    Packet::tcp(stranger(number, 40000), "10.1.0.3:443", SYN)
}

/// Two new addresses talk on a new port, and leave a TLS record unfinished. No flow costs more.
pub fn costly_flow(number: u32) -> [Packet; 3] {
    let (client, server) = (stranger(2 * number, 40000), stranger(2 * number + 1, number as u16));
    let record = [&[22, 3, 1, 0x20, 0, 1, 0, 0x1f, 0xfc, 3, 3][..], &[7; 900]].concat();
    [
        Packet::tcp(client, server, SYN),
        Packet::tcp(server, client, SYN | ACK).ack(1),
        Packet::tcp(client, server, PSH | ACK).seq(1).ack(1).payload(record),
    ]
}
