//! The TLS handshake, and the three ways in which it travels: TLS records, DTLS and QUIC.

mod dtls;
mod fingerprint;
mod handshake;
mod hello;
mod log;
mod quic;
mod quic_keys;
mod records;

pub(super) use self::dtls::Dtls;
pub(super) use self::quic::Quic;
pub(super) use self::records::Records;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    Tcp,
    Dtls,
    Quic,
}

/// Kinds of record.
mod content {
    pub const CHANGE_CIPHER_SPEC: u8 = 20;
    pub const ALERT: u8 = 21;
    pub const HANDSHAKE: u8 = 22;
    pub const APPLICATION_DATA: u8 = 23;
    pub const HEARTBEAT: u8 = 24;
}

/// Kinds of handshake message.
mod message {
    pub const CLIENT_HELLO: u8 = 1;
    pub const SERVER_HELLO: u8 = 2;
    pub const CERTIFICATE: u8 = 11;
    pub const SERVER_KEY_EXCHANGE: u8 = 12;
    pub const CLIENT_KEY_EXCHANGE: u8 = 16;
}
