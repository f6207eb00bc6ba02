//! Carries lines to the receiver.

mod dialer;
mod stream;
mod timed_socket;
mod tls;

use std::io::{self, ErrorKind, Write};
use std::net::UdpSocket;
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

pub(crate) use dialer::Dialer;
use stream::Stream;

/// For each step: connecting, a handshake, a batch.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Lines that share one wait for the network's answer.
const NETWORK_BATCH: usize = 32;

pub(crate) enum Connection {
    StandardOutput,
    Unix(UnixDatagram),
    Udp(UdpSocket),
    Stream(Box<Stream>),
}

impl Connection {
    /// A batch that fails is sent again whole.
    pub fn batch_size(&self) -> usize {
        match self {
            Self::StandardOutput | Self::Unix(_) => 1,
            Self::Udp(_) | Self::Stream(_) => NETWORK_BATCH,
        }
    }

    /// Succeeds once the lines have arrived, as far as the transport can tell.
    pub fn send(&mut self, lines: &[String]) -> io::Result<()> {
        let mut each = lines.iter();
        match self {
            Self::StandardOutput => each.try_for_each(|line| writeln!(io::stdout(), "{line}")),
            Self::Unix(socket) => each.try_for_each(|line| socket.send(line.as_bytes()).map(drop)),
            Self::Udp(socket) => {
                each.try_for_each(|line| socket.send(line.as_bytes()).map(drop))?;
                // A closed port answers by ICMP, which shows as an error in reading.
                unless_silent(socket.recv(&mut [0])).map(drop)
            }
            Self::Stream(stream) => stream.send(lines),
        }
    }
}

/// `None` if the time ran out with nothing read.
fn unless_silent(read: io::Result<usize>) -> io::Result<Option<usize>> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match read {
        Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(None),
        read => read.map(Some),
    }
}
