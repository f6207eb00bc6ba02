//! TLS records in a TCP stream.

use super::Carrier;
use super::content::{ALERT, CHANGE_CIPHER_SPEC, HANDSHAKE, HEARTBEAT};
use super::handshake::Handshake;
use super::message::{CLIENT_HELLO, SERVER_HELLO};
use crate::inspect::{Analyzer, Backlog, Context, Depth, Fault, MALFORMED, Role, Stop};

const RECORD_HEADER: usize = 5;
/// The headers of a record and of a hello in it, and the first byte of its version.
const HELLO_START: usize = 10;
/// A proxy's or a mail server's preamble is much shorter.
const MAX_PREAMBLE: usize = 4096;

pub(crate) struct Records {
    handshake: Handshake,
    backlogs: [Backlog; 2],
    directions: [Direction; 2],
}

#[derive(Default)]
struct Direction {
    /// How many more bytes may come before the hello.
    preamble_left: usize,
    /// What is left of the record at hand, and whether that is handshake messages in the clear.
    record: (usize, bool),
    messages: Backlog,
}

impl Records {
    pub fn new(depth: Depth) -> Self {
        let handshake = Handshake::new(Carrier::Tcp, depth);
        Self { handshake, backlogs: Default::default(), directions: Default::default() }
    }

    /// For a stream that begins in another protocol and may switch to TLS, as with STARTTLS.
    pub fn after_preamble(depth: Depth) -> Self {
        let waiting = |()| Direction { preamble_left: MAX_PREAMBLE, ..Direction::default() };
        Self { directions: [(); 2].map(waiting), ..Self::new(depth) }
    }
}

impl Analyzer for Records {
    fn listens_to(&self, from: Role) -> bool {
        !self.handshake.is_over(from)
    }

    fn read(&mut self, from: Role, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Stop> {
        let (direction, handshake) = (&mut self.directions[from as usize], &mut self.handshake);
        self.backlogs[from as usize].feed(bytes, |unread| {
            if handshake.is_over(from) {
                return Ok(unread.len());
            }
            match direction.pass_preamble(unread)? {
                Some(length) => Ok(length),
                None => direction.read(from, unread, handshake, context),
            }
        })
    }

    fn skip(&mut self, from: Role, _: u64, _: &mut Context<'_>) -> Result<(), Stop> {
        match self.directions[from as usize].preamble_left {
            0 => Err(Fault::Gap.into()),
            _ => Err(Stop::Done),
        }
    }

    fn finish(&mut self, context: &mut Context<'_>) {
        self.handshake.finish(context);
    }

    fn buffered(&self) -> usize {
        let messages = self.directions.iter().map(|direction| &direction.messages);
        self.backlogs.iter().chain(messages).map(Backlog::buffered).sum()
    }
}

impl Direction {
    /// How many bytes are not yet TLS, or `None` from the hello on.
    fn pass_preamble(&mut self, unread: &[u8]) -> Result<Option<usize>, Stop> {
        if self.preamble_left == 0 {
            return Ok(None);
        }
        let length = match unread {
            [HANDSHAKE, 3, 0..=4, _, _, CLIENT_HELLO | SERVER_HELLO, 0, _, _, 3, ..] => {
                self.preamble_left = 0;
                return Ok(None);
            }
            [HANDSHAKE, ..] => usize::from(unread.len() >= HELLO_START),
            _ => memchr::memchr(HANDSHAKE, unread).unwrap_or(unread.len()),
        };
        self.preamble_left = self.preamble_left.saturating_sub(length);
        if self.preamble_left == 0 { Err(Stop::Done) } else { Ok(Some(length)) }
    }

    fn read(
        &mut self,
        from: Role,
        unread: &[u8],
        handshake: &mut Handshake,
        context: &mut Context<'_>,
    ) -> Result<usize, Stop> {
        if let (left @ 1.., has_messages) = self.record {
            let body = &unread[..left.min(unread.len())];
            self.record.0 -= body.len();
            if has_messages {
                self.messages.feed(body, |unread| handshake.read_framed(from, unread, context))?;
            }
            return Ok(body.len());
        }
        match *unread {
            [ALERT, _, _, _, _] | [ALERT, _, _, _, _, _] => Ok(0),
            [kind @ CHANGE_CIPHER_SPEC..=HEARTBEAT, 3, _, high, low, ref body @ ..] => {
                let has_messages = kind == HANDSHAKE && !handshake.is_encrypted(from);
                self.record = (u16::from_be_bytes([high, low]).into(), has_messages);
                if !has_messages {
                    handshake.read_other(from, kind, body, context)?;
                }
                Ok(RECORD_HEADER)
            }
            [high @ 0x80..=0xff, low, CLIENT_HELLO, 3, _, ..] => {
                self.record = (u16::from_be_bytes([high & 0x7f, low]).into(), false);
                handshake.read_ancient_hello(from, context).map(|()| 2)
            }
            _ if unread.len() < RECORD_HEADER => Ok(0),
            _ => Err(MALFORMED),
        }
    }
}
