//! A flow record or a sampled packet, as it was exported.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use flowmeter::packets::Headers;
use flowmeter::{Frame, LinkType};

/// In each pair, the source's comes first. What was not exported is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// IPv4 addresses are in the low bits.
    pub addresses: [u128; 2],
    pub is_ipv6: bool,
    pub ports: [u16; 2],
    pub protocol: u8,
    pub start_ms: u64,
    pub end_ms: u64,
    /// This and `bytes` are not multiplied by the sampling rate yet.
    pub packets: [u64; 2],
    pub bytes: [u64; 2],
    pub tcp_flags: [u8; 2],
    pub icmp_type_and_code: u16,
    /// One packet in so many was counted.
    pub sampling_rate: u32,
    pub extent: Extent,
}

/// How much of a flow a record tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    Packet,
    #[default]
    OneWay,
    TwoWay,
}

impl Record {
    /// 0 for the source and 1 for the destination.
    #[inline]
    pub fn address(&self, side: usize) -> IpAddr {
        match self.is_ipv6 {
            true => Ipv6Addr::from_bits(self.addresses[side]).into(),
            false => Ipv4Addr::from_bits(self.addresses[side] as u32).into(),
        }
    }

    /// Without times or a sampling rate. `None` unless the frame is IP.
    pub(super) fn of_frame(link: LinkType, bytes: &[u8], wire_length: u32) -> Option<Self> {
        // Without the frame's length, any that IP states must be believed.
        let wire_length = if wire_length == 0 { u16::MAX.into() } else { wire_length };
        let headers = Headers::of(&Frame { time_us: 0, link, wire_length, bytes })?;
        let ends = [headers.src, headers.dst];
        Some(Self {
            addresses: ends.map(|end| bits(end.ip())),
            is_ipv6: headers.src.is_ipv6(),
            ports: ends.map(|end| end.port()),
            protocol: headers.protocol,
            packets: [1, 0],
            bytes: [headers.ip_length.into(), 0],
            tcp_flags: [headers.tcp_flags, 0],
            icmp_type_and_code: headers.icmp_type_and_code,
            extent: Extent::Packet,
            ..Self::default()
        })
    }

    #[inline]
    pub(super) fn turn_round(&mut self) {
        self.addresses.reverse();
        self.ports.reverse();
        self.packets.reverse();
        self.bytes.reverse();
        self.tcp_flags.reverse();
    }
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}
