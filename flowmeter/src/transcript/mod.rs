//! Single transactions, for a subscriber such as the writer of Zeek's logs. Only a
//! [`Transcriber`] makes them, so a [`Meter`](crate::Meter) pays nothing for the work they take.
//!
//! Text from the wire is kept as bytes, and may hold anything.

mod details;

use std::net::SocketAddr;

pub use self::details::{
    Certificate, Connection, Dns, DnsAnswer, Endpoint, File, FileHashes, Http, HttpBody, Tls,
};
pub use crate::decode::Tunnel;
pub use crate::meter::Transcriber;

#[derive(Clone, Debug, PartialEq)]
pub struct Transaction {
    /// When it began, in microseconds since 1970.
    pub time_us: u64,
    pub connection: ConnectionId,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectionId {
    /// The same capture always gives the same ones.
    pub uid: u64,
    pub protocol: u8,
    /// For ICMP, the port is the message's type.
    pub src: SocketAddr,
    /// For ICMP, the port is the type of the reply, or else the message's code.
    pub dst: SocketAddr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    /// Comes after all else of its connection.
    Connection(Connection),
    Dns(Dns),
    Tls(Tls),
    Certificate(Box<Certificate>),
    Http(Box<Http>),
    File(File),
}
