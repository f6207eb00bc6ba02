//! NetFlow v5, whose records have one fixed layout.

use super::Record;
use super::time::Clocks;
use super::wire::{Malformed, Wire};

const RECORD_BYTES: usize = 48;
/// The two bits above name the way of sampling.
const SAMPLING_RATE_MASK: u16 = 0x3fff;

pub(super) struct Datagram<'a> {
    pub sequence: u32,
    pub engine: u16,
    pub clocks: Clocks,
    pub records: &'a [[u8; RECORD_BYTES]],
    sampling_rate: u32,
}

impl<'a> Datagram<'a> {
    /// From after the version.
    pub fn parse(mut wire: Wire<'a>, received_ms: u64) -> Result<Self, Malformed> {
        let (count, uptime_ms, seconds, nanos) =
            (wire.u16()?, wire.u32()?, wire.u32()?, wire.u32()?);
        let exported_ms = u64::from(seconds) * 1000 + u64::from(nanos) / 1_000_000;
        Ok(Self {
            clocks: Clocks { received_ms, exported_ms, uptime_ms: Some(uptime_ms) },
            sequence: wire.u32()?,
            engine: wire.u16()?,
            sampling_rate: (wire.u16()? & SAMPLING_RATE_MASK).max(1).into(),
            records: wire.take(usize::from(count) * RECORD_BYTES)?.as_chunks().0,
        })
    }

    #[inline]
    pub fn record(&self, bytes: &[u8; RECORD_BYTES]) -> Record {
        let word = |at: usize| u32::from_be_bytes(bytes.as_chunks().0[at / 4]);
        let ports = [(word(32) >> 16) as u16, word(32) as u16];
        let time = |at| self.clocks.at_uptime(self.clocks.uptime_ms.unwrap_or(0), word(at));
        Record {
            addresses: [word(0).into(), word(4).into()],
            packets: [word(16).into(), 0],
            bytes: [word(20).into(), 0],
            start_ms: time(24),
            end_ms: time(28),
            ports,
            icmp_type_and_code: ports[1],
            tcp_flags: [bytes[37], 0],
            protocol: bytes[38],
            sampling_rate: self.sampling_rate,
            ..Record::default()
        }
    }
}
