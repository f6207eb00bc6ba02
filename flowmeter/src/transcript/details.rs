//! What each kind of transaction tells.

use std::net::IpAddr;

use super::Tunnel;
use crate::{AppProtocol, ConnState};

type Bytes = Vec<u8>;

#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub app: AppProtocol,
    /// The tunnel that this connection is.
    pub tunnel: Option<Tunnel>,
    /// The uid of the tunnel that it ran in.
    pub parent: Option<u64>,
    /// Up to the close, which leaves out the last ACK.
    pub duration_us: u64,
    pub state: ConnState,
    pub history: String,
    /// Acknowledged, but never seen.
    pub missed_bytes: u64,
    /// The source, then the destination.
    pub endpoints: [Endpoint; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub packets: u64,
    pub ip_bytes: u64,
    /// For TCP, by sequence numbers.
    pub payload_bytes: u64,
}

/// A query and its response, or whichever of them was seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dns {
    pub id: u16,
    pub name: Option<Bytes>,
    /// The class and type that the query asks for.
    pub question: Option<(u16, u16)>,
    /// The second word of the query's header.
    pub query_flags: Option<u16>,
    pub response_flags: Option<u16>,
    pub round_trip_us: Option<u64>,
    /// `None` if the response has no answer section.
    pub answers: Option<Vec<DnsAnswer>>,
    /// The response is an error, and has no records at all.
    pub is_rejected: bool,
    pub is_netbios: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DnsAnswer {
    pub text: Bytes,
    pub ttl: u32,
}

/// A TLS, DTLS or QUIC handshake, as far as it is in the clear. Numbers are IANA's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tls {
    pub version: Option<u16>,
    /// Its name.
    pub cipher: Option<String>,
    pub group: Option<u16>,
    pub server_name: Option<Bytes>,
    pub next_protocol: Option<Bytes>,
    pub last_alert: Option<u8>,
    pub is_resumed: bool,
    pub is_established: bool,
    /// A letter for each message, in upper case for the client's.
    pub history: String,
    /// The fingerprints of the client's certificates, then of the server's.
    pub chains: [Vec<[u8; 32]>; 2],
}

/// Algorithms and curves have OpenSSL's names, or else dotted numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Certificate {
    /// SHA-256.
    pub fingerprint: [u8; 32],
    /// The first of its chain.
    pub is_leaf: bool,
    pub is_clients: bool,
    pub version: u8,
    pub serial: Bytes,
    pub subject: String,
    pub issuer: String,
    /// The first and last moment, as `YYYYMMDDhhmmss` in UTC.
    pub validity: [Option<String>; 2],
    pub signature_algorithm: String,
    pub key_algorithm: String,
    pub key_type: Option<&'static str>,
    pub key_bits: Option<u64>,
    pub exponent: Option<u64>,
    pub curve: Option<String>,
    pub dns_names: Vec<Bytes>,
    pub uris: Vec<Bytes>,
    pub emails: Vec<Bytes>,
    pub addresses: Vec<IpAddr>,
    pub is_authority: Option<bool>,
    pub path_length: Option<u64>,
}

/// A request and its response, or whichever of them was seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Http {
    /// Its place on the connection, from 1.
    pub depth: u64,
    pub method: Option<Bytes>,
    pub host: Option<Bytes>,
    /// Percent-decoded.
    pub uri: Option<Bytes>,
    pub referrer: Option<Bytes>,
    pub user_agent: Option<Bytes>,
    pub origin: Option<Bytes>,
    /// From Basic authentication. The password is dropped.
    pub username: Option<Bytes>,
    /// The response's.
    pub version: Option<Bytes>,
    pub status: Option<(u16, Bytes)>,
    /// The last 1xx response.
    pub interim_status: Option<(u16, Bytes)>,
    /// The request's, then the response's.
    pub bodies: [HttpBody; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HttpBody {
    /// Without chunking and compression.
    pub length: u64,
    /// The first few.
    pub files: Vec<File>,
}

/// An HTTP body, or a part of a multipart one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    /// Its place on the connection, from 1.
    pub number: u64,
    pub is_clients: bool,
    pub name: Option<Bytes>,
    /// By its content, not by what a header says.
    pub mime_type: Option<&'static str>,
    pub duration_us: u64,
    pub seen_bytes: u64,
    pub total_bytes: Option<u64>,
    pub missing_bytes: u64,
    /// Only of a file that was seen whole.
    pub hashes: Option<FileHashes>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileHashes {
    pub md5: [u8; 16],
    pub sha1: [u8; 20],
    pub sha256: [u8; 32],
}
