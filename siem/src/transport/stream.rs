//! Syslog over TCP, with or without TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use rustls::ClientConnection;

use super::timed_socket::TimedSocket;
use super::{TIMEOUT, unless_silent};
use crate::Framing;

const MOMENT: Duration = Duration::from_millis(5);
/// In TLS 1.3 a receiver judges the client's certificate after the client's handshake is over.
const VERDICT_TIME: Duration = Duration::from_millis(500);

pub(crate) struct Stream {
    socket: TimedSocket,
    tls: Option<ClientConnection>,
    framing: Framing,
}

impl Stream {
    pub(super) fn open(
        address: SocketAddr,
        tls: Option<ClientConnection>,
        framing: Framing,
    ) -> io::Result<Self> {
        let mut stream = Self { socket: TimedSocket::connect(address)?, tls, framing };
        if let Some(tls) = &mut stream.tls {
            tls.complete_io(&mut stream.socket)?;
            stream.ensure_open_for(VERDICT_TIME)?;
        }
        Ok(stream)
    }

    /// A write succeeds even when the cable is out, so this waits for TCP's acknowledgement.
    pub(super) fn send(&mut self, lines: &[String]) -> io::Result<()> {
        self.ensure_open_for(MOMENT)?;
        let deadline = Instant::now() + TIMEOUT;
        self.write(&String::from_iter(lines.iter().map(|line| self.framed(line))))?;
        while !self.socket.is_acknowledged()? {
            if Instant::now() > deadline {
                return Err(ErrorKind::TimedOut.into());
            }
            self.ensure_open_for(MOMENT)?;
        }
        Ok(())
    }

    fn framed(&self, line: &str) -> String {
        match self.framing {
            Framing::Newline => format!("{line}\n"),
            Framing::OctetCounting => format!("{} {line}", line.len()),
        }
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        self.socket.allow(TIMEOUT);
        let Some(tls) = &mut self.tls else { return self.socket.write_all(text.as_bytes()) };
        let mut encrypted = rustls::Stream::new(tls, &mut self.socket);
        encrypted.write_all(text.as_bytes()).and_then(|()| encrypted.flush())
    }

    /// A syslog receiver says nothing, except to hang up.
    fn ensure_open_for(&mut self, time: Duration) -> io::Result<()> {
        self.socket.allow(time);
        let read = match &mut self.tls {
            Some(tls) => rustls::Stream::new(tls, &mut self.socket).read(&mut [0]),
            None => self.socket.read(&mut [0]),
        };
        match unless_silent(read) {
            Ok(None) => Ok(()),
            Ok(Some(1..)) => Err(io::Error::other("the receiver answers, which syslog never does")),
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error),
            _ => Err(io::Error::other("the receiver closed the connection")),
        }
    }
}

/// RFC 5425 asks for a `close_notify`.
impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
            self.socket.allow(MOMENT);
            // Every alert is accounted for by now, so a failure loses nothing.
            let _ = tls.write_tls(&mut self.socket);
        }
    }
}
