//! sFlow v5: the first bytes of one packet in many.

use flowmeter::LinkType;

use super::wire::{Malformed, Wire};
use super::{Extent, Record};

const FLOW_SAMPLE: u32 = 1;
const EXPANDED_FLOW_SAMPLE: u32 = 3;
const RAW_HEADER: u32 = 1;
const IPV4_FIELDS: u32 = 3;
const IPV6_FIELDS: u32 = 4;

pub(super) struct Datagram<'a> {
    /// Tells apart the agents that a relay forwards from one socket.
    pub agent: u128,
    pub sub_agent: u32,
    pub sequence: u32,
    samples: Entries<'a>,
}

/// A counted list, in which each entry has a format and a length.
#[derive(Clone, Copy)]
struct Entries<'a> {
    left: u32,
    wire: Wire<'a>,
}

impl<'a> Entries<'a> {
    fn parse(mut wire: Wire<'a>) -> Result<Self, Malformed> {
        Ok(Self { left: wire.u32()?, wire })
    }

    #[inline]
    fn next(&mut self) -> Result<Option<(u32, Wire<'a>)>, Malformed> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        let (format, length) = (self.wire.u32()?, self.wire.u32()?);
        Ok(Some((format, Wire(self.wire.take(length as usize)?))))
    }
}

impl<'a> Datagram<'a> {
    /// From after the version.
    pub fn parse(mut wire: Wire<'a>) -> Result<Self, Malformed> {
        let agent = match wire.u32()? {
            0 => 0,
            kind @ (1 | 2) => wire.address(kind == 2)?,
            _ => return Err(Malformed),
        };
        let (sub_agent, sequence, _uptime) = (wire.u32()?, wire.u32()?, wire.u32()?);
        let samples = Entries::parse(wire)?;
        let mut checked = samples;
        while checked.next()?.is_some() {}
        Ok(Self { agent, sub_agent, sequence, samples })
    }

    /// Visits each sampled packet, as `None` if it is not IP. Counters are left out.
    pub fn read(mut self, mut visit: impl FnMut(Option<Record>)) -> Result<(), Malformed> {
        while let Some((format, mut sample)) = self.samples.next()? {
            // Of the sample's number and source, and of its pool, drops and two interfaces.
            let (bytes_before_rate, bytes_after_rate) = match format {
                FLOW_SAMPLE => (8, 16),
                EXPANDED_FLOW_SAMPLE => (12, 24),
                _ => continue,
            };
            sample.take(bytes_before_rate)?;
            let sampling_rate = sample.u32()?.max(1);
            sample.take(bytes_after_rate)?;
            visit(
                packet(Entries::parse(sample)?)?.map(|packet| Record { sampling_rate, ..packet }),
            );
        }
        Ok(())
    }
}

/// A sample may tell of its packet in several ways. The packet's own bytes are the best.
fn packet(mut descriptions: Entries<'_>) -> Result<Option<Record>, Malformed> {
    let mut fallback = None;
    while let Some((format, wire)) = descriptions.next()? {
        match format {
            RAW_HEADER if let Some(packet) = from_header(wire)? => return Ok(Some(packet)),
            IPV4_FIELDS | IPV6_FIELDS => fallback = Some(from_fields(wire, format == IPV6_FIELDS)?),
            _ => {}
        }
    }
    Ok(fallback)
}

fn from_header(mut wire: Wire<'_>) -> Result<Option<Record>, Malformed> {
    let (protocol, wire_length, _stripped, length) =
        (wire.u32()?, wire.u32()?, wire.u32()?, wire.u32()?);
    let link = match protocol {
        1 => LinkType::Ethernet,
        7 => LinkType::Ppp,
        11 | 12 => LinkType::Raw,
        _ => return Ok(None),
    };
    Ok(Record::of_frame(link, wire.take(length as usize)?, wire_length))
}

fn from_fields(mut wire: Wire<'_>, is_ipv6: bool) -> Result<Record, Malformed> {
    let (length, protocol) = (wire.u32()?, wire.u32()? as u8);
    Ok(Record {
        addresses: [wire.address(is_ipv6)?, wire.address(is_ipv6)?],
        ports: [wire.u32()? as u16, wire.u32()? as u16],
        tcp_flags: [wire.u32()? as u8, 0],
        is_ipv6,
        protocol,
        packets: [1, 0],
        bytes: [length.into(), 0],
        extent: Extent::Packet,
        ..Record::default()
    })
}
