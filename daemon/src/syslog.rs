//! Sends lines to a syslog receiver.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, process};

use incidents::Severity;
use jiff::Zoned;

const DAEMON_FACILITY: u8 = 3;
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Receiver {
    Unix(PathBuf),
    Udp(String),
    Tcp(String),
}

pub enum Connection {
    Unix(UnixDatagram),
    Udp(UdpSocket),
    Tcp(TcpStream),
}

impl Receiver {
    pub fn connect(&self) -> io::Result<Connection> {
        let resolve = |address: &String| {
            address
                .to_socket_addrs()?
                .next()
                .ok_or_else(|| io::Error::other("the name has no address"))
        };
        match self {
            Self::Unix(path) => {
                let socket = UnixDatagram::unbound()?;
                socket.set_write_timeout(Some(TIMEOUT))?;
                socket.connect(path).map(|()| Connection::Unix(socket))
            }
            Self::Udp(address) => {
                let address = resolve(address)?;
                let any = if address.is_ipv4() {
                    SocketAddr::from(([0; 4], 0))
                } else {
                    SocketAddr::from(([0_u16; 8], 0))
                };
                let socket = UdpSocket::bind(any)?;
                socket.connect(address).map(|()| Connection::Udp(socket))
            }
            Self::Tcp(address) => {
                let stream = TcpStream::connect_timeout(&resolve(address)?, TIMEOUT)?;
                stream.set_write_timeout(Some(TIMEOUT)).map(|()| Connection::Tcp(stream))
            }
        }
    }

    /// The most that a message may hold after its header. rsyslog takes 8 kB, and a datagram
    /// should not need fragments.
    pub fn max_bytes(&self) -> usize {
        if let Self::Udp(_) = self { 1300 } else { 7800 }
    }
}

impl Connection {
    pub fn send(
        &mut self,
        severity: Severity,
        now: &Zoned,
        host: &str,
        text: &str,
    ) -> io::Result<()> {
        match self {
            // rsyslog misreads RFC 5424 on its local socket.
            Self::Unix(socket) => socket.send(rfc3164(severity, now, text).as_bytes()).map(drop),
            Self::Udp(socket) => {
                socket.send(rfc5424(severity, now, host, text).as_bytes()).map(drop)
            }
            Self::Tcp(stream) => {
                ensure_open(stream)?;
                stream.write_all((rfc5424(severity, now, host, text) + "\n").as_bytes())
            }
        }
    }
}

/// The first write after the receiver has closed would succeed, and be lost.
fn ensure_open(stream: &TcpStream) -> io::Result<()> {
    stream.set_nonblocking(true)?;
    match stream.peek(&mut [0]) {
        Ok(0) => Err(io::ErrorKind::ConnectionReset.into()),
        Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
        _ => stream.set_nonblocking(false),
    }
}

fn priority(severity: Severity) -> u8 {
    let (critical, error, warning) = (2, 3, 4);
    DAEMON_FACILITY * 8
        + match severity {
            Severity::High => critical,
            Severity::Medium => error,
            Severity::Low => warning,
        }
}

fn rfc3164(severity: Severity, now: &Zoned, text: &str) -> String {
    format!(
        "<{}>{} tapwatch[{}]: {text}",
        priority(severity),
        now.strftime("%b %e %H:%M:%S"),
        process::id()
    )
}

fn rfc5424(severity: Severity, now: &Zoned, host: &str, text: &str) -> String {
    format!(
        "<{}>1 {:.3} {host} tapwatch {} - - {text}",
        priority(severity),
        now.timestamp(),
        process::id()
    )
}

impl fmt::Display for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
            Self::Udp(address) => write!(f, "udp:{address}"),
            Self::Tcp(address) => write!(f, "tcp:{address}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_follow_their_rfcs() {
        let (now, pid) = ("2026-08-07T09:05:01+00:00[UTC]".parse().unwrap(), process::id());
        assert_eq!(
            rfc3164(Severity::Low, &now, "x"),
            format!("<28>Aug  7 09:05:01 tapwatch[{pid}]: x")
        );
        assert_eq!(
            rfc5424(Severity::High, &now, "box", "x"),
            format!("<26>1 2026-08-07T09:05:01.000Z box tapwatch {pid} - - x")
        );
    }
}
