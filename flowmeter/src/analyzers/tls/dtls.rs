//! DTLS records (RFC 6347 and 9147), whose handshake messages come in fragments and in any order.

use std::collections::BTreeMap;

use super::Carrier;
use super::content::{APPLICATION_DATA, CHANGE_CIPHER_SPEC, HANDSHAKE, HEARTBEAT};
use super::handshake::Handshake;
use crate::cursor::Cursor;
use crate::inspect::{Analyzer, Assembly, Context, Depth, MALFORMED, Role, Stop};

/// A call opens with many STUN datagrams on the same ports, but a handshake comes within these.
const MAX_DATAGRAMS: u32 = 256;

pub(crate) struct Dtls {
    handshake: Handshake,
    datagrams: u32,
    directions: [Direction; 2],
}

/// Messages go by their numbers, of which a handshake needs only the first few.
#[derive(Default)]
struct Direction {
    /// A bit for each message that has been read.
    read: u64,
    partial: BTreeMap<u16, Assembly>,
}

impl Dtls {
    pub fn new(depth: Depth) -> Self {
        let handshake = Handshake::new(Carrier::Dtls, depth);
        Self { handshake, datagrams: 0, directions: Default::default() }
    }

    fn read_fragments(
        &mut self,
        from: Role,
        mut record: Cursor<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Stop> {
        while !record.0.is_empty() && !self.handshake.is_over(from) {
            let mut header = || {
                Some((
                    record.u8()?,
                    record.number(3)?,
                    record.u16()?,
                    record.number(3)?,
                    record.counted(3)?,
                ))
            };
            let (kind, length, number, offset, fragment) = header().ok_or(MALFORMED)?;
            let direction = &mut self.directions[from as usize];
            let bit = 1_u64.checked_shl(number.into()).filter(|bit| direction.read & bit == 0);
            let Some(bit) = bit else { continue };
            let message = direction.partial.entry(number).or_default();
            message.insert(offset, fragment)?;
            if let Some(body) = message.bytes().get(..length as usize) {
                self.handshake.read_message(from, kind, body, context)?;
                direction.read |= bit;
                direction.partial.remove(&number);
            }
        }
        Ok(())
    }
}

impl Analyzer for Dtls {
    fn read(&mut self, from: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        let mut datagram = Cursor(bytes);
        while let Some(kind @ CHANGE_CIPHER_SPEC..=HEARTBEAT) = datagram.0.first().copied() {
            let mut record = || {
                Some((datagram.take(3)?, datagram.u16()?, datagram.take(6)?, datagram.counted(2)?))
            };
            let (_kind_and_version, epoch, _number, body) = record().ok_or(MALFORMED)?;
            match (kind, epoch) {
                (HANDSHAKE, 0) => self.read_fragments(from, Cursor(body), context)?,
                (_, 0) => self.handshake.read_other(from, kind, body, context)?,
                _ => self.handshake.read_other(from, APPLICATION_DATA, body, context)?,
            }
        }
        // Records with a connection id, and those with the short header of 1.3, are encrypted.
        if let [25 | 0x20..=0x3f, ..] = datagram.0 {
            self.handshake.read_other(from, APPLICATION_DATA, &[], context)?;
        }
        self.datagrams += 1;
        if self.datagrams < MAX_DATAGRAMS { Ok(()) } else { Err(Stop::Done) }
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        self.handshake.finish(context);
    }

    fn buffered(&self) -> usize {
        let partial = self.directions.iter().flat_map(|direction| direction.partial.values());
        partial.map(|message| size_of::<Assembly>() + message.buffered()).sum()
    }
}
