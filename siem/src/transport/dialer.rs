//! Opens connections.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use super::tls::Tls;
use super::{Connection, Stream, TIMEOUT};
use crate::{Destination, Endpoint, Framing, Settings};

/// Each may take the whole timeout.
const MAX_ADDRESSES: usize = 4;
/// How long a closed UDP port gets to say so. This also paces a backlog.
const REFUSAL_TIME: Duration = Duration::from_millis(40);

pub(crate) struct Dialer {
    to: Destination,
    framing: Framing,
    tls: Option<Tls>,
    last_address: Option<SocketAddr>,
}

impl Dialer {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let tls = match &settings.to {
            Destination::Tls(endpoint) => Some(Tls::new(settings, &endpoint.host)?),
            _ => None,
        };
        Ok(Self { to: settings.to.clone(), framing: settings.framing(), tls, last_address: None })
    }

    pub fn last_address(&self) -> Option<SocketAddr> {
        self.last_address
    }

    pub fn dial(&mut self) -> io::Result<Connection> {
        match &self.to {
            Destination::StandardOutput => Ok(Connection::StandardOutput),
            Destination::Unix(path) => {
                let socket = UnixDatagram::unbound()?;
                socket.set_write_timeout(Some(TIMEOUT))?;
                socket.connect(path).map(|()| Connection::Unix(socket))
            }
            Destination::Udp(endpoint) => {
                // Opening tells nothing, so each new connection takes the name's next address.
                let mut addresses = resolve(endpoint)?;
                let last = addresses.iter().position(|&one| Some(one) == self.last_address);
                addresses.rotate_left(last.map_or(0, |last| last + 1));
                self.first_to_open(addresses, |_, address| open_udp(address))
            }
            Destination::Tcp(endpoint) | Destination::Tls(endpoint) => {
                self.first_to_open(resolve(endpoint)?, Self::open_stream)
            }
        }
    }

    fn first_to_open(
        &mut self,
        addresses: Vec<SocketAddr>,
        open: impl Fn(&Self, SocketAddr) -> io::Result<Connection>,
    ) -> io::Result<Connection> {
        let mut outcome = Err(io::Error::other("the name has no address"));
        for address in addresses {
            self.last_address = Some(address);
            outcome = open(self, address);
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn open_stream(&self, address: SocketAddr) -> io::Result<Connection> {
        let session = self.tls.as_ref().map(Tls::session).transpose()?;
        Ok(Connection::Stream(Stream::open(address, session, self.framing)?.into()))
    }
}

/// Anew for each connection, so that a receiver may move.
fn resolve(Endpoint { host, port }: &Endpoint) -> io::Result<Vec<SocketAddr>> {
    Ok((host.as_str(), *port).to_socket_addrs()?.take(MAX_ADDRESSES).collect())
}

fn open_udp(address: SocketAddr) -> io::Result<Connection> {
    let any: IpAddr =
        if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.set_write_timeout(Some(TIMEOUT))?;
    socket.set_read_timeout(Some(REFUSAL_TIME))?;
    socket.connect(address).map(|()| Connection::Udp(socket))
}
