//! ClientHello and ServerHello (RFC 8446), read in place.

use super::Carrier;
use crate::cursor::Cursor;

pub(super) mod extension {
    pub const SERVER_NAME: u16 = 0;
    pub const GROUPS: u16 = 10;
    pub const POINT_FORMATS: u16 = 11;
    pub const SIGNATURE_ALGORITHMS: u16 = 13;
    pub const ALPN: u16 = 16;
    pub const SESSION_TICKET: u16 = 35;
    pub const PRE_SHARED_KEY: u16 = 41;
    pub const VERSIONS: u16 = 43;
    pub const KEY_SHARE: u16 = 51;
    /// Its number until draft 23 of TLS 1.3.
    pub const DRAFT_KEY_SHARE: u16 = 40;
}

/// How the SHA-256 of "HelloRetryRequest" begins, which such a request has for its random.
const RETRY_RANDOM: [u8; 8] = [0xcf, 0x21, 0xad, 0x74, 0xe5, 0x9a, 0x61, 0x11];

pub(super) struct Hello<'a> {
    pub version: u16,
    random: &'a [u8],
    pub session_id: &'a [u8],
    /// A server names one.
    pub ciphers: &'a [u8],
    extensions: &'a [u8],
}

impl<'a> Hello<'a> {
    pub fn of_client(body: &'a [u8], carrier: Carrier) -> Option<Self> {
        let mut body = Cursor(body);
        let (version, random, session_id) = (body.u16()?, body.take(32)?, body.counted(1)?);
        if carrier == Carrier::Dtls {
            let _cookie = body.counted(1)?;
        }
        let (ciphers, _compression) = (body.counted(2)?, body.counted(1)?);
        Some(Self { version, random, session_id, ciphers, extensions: extensions(body)? })
    }

    pub fn of_server(body: &'a [u8]) -> Option<Self> {
        let mut body = Cursor(body);
        let (version, random) = (body.u16()?, body.take(32)?);
        // Drafts of TLS 1.3 that name themselves here have no session id and no compression.
        let is_draft = version >> 8 == 0x7f;
        let session_id = if is_draft { &[] } else { body.counted(1)? };
        let (ciphers, _compression) = (body.take(2)?, body.take(usize::from(!is_draft))?);
        Some(Self { version, random, session_id, ciphers, extensions: extensions(body)? })
    }

    pub fn extensions(&self) -> impl Iterator<Item = (u16, &'a [u8])> + use<'a> {
        let mut rest = Cursor(self.extensions);
        std::iter::from_fn(move || Some((rest.u16()?, rest.counted(2)?)))
    }

    pub fn extension(&self, wanted: u16) -> Option<Cursor<'a>> {
        self.extensions().find(|&(kind, _)| kind == wanted).map(|(_, data)| Cursor(data))
    }

    /// The contents of an extension that is one list, after a length of `width` bytes.
    pub fn list(&self, kind: u16, width: usize) -> &'a [u8] {
        self.extension(kind).and_then(|mut data| data.counted(width)).unwrap_or_default()
    }

    pub fn server_name(&self) -> Option<&'a [u8]> {
        let mut names = Cursor(self.list(extension::SERVER_NAME, 2));
        names.u8().filter(|&kind| kind == 0).and_then(|_| names.counted(2))
    }

    pub fn first_protocol(&self) -> Option<&'a [u8]> {
        Cursor(self.list(extension::ALPN, 2)).counted(1)
    }

    /// The version that a server has chosen.
    pub fn chosen_version(&self) -> u16 {
        self.extension(extension::VERSIONS).and_then(|mut data| data.u16()).unwrap_or(self.version)
    }

    /// Whether a server has chosen TLS or DTLS 1.3, which encrypt all that follows this hello.
    pub fn hides_the_rest(&self) -> bool {
        matches!(self.chosen_version(), 0x0304 | 0x7f00..0x8000 | 0xfefc)
    }

    pub fn is_retry_request(&self) -> bool {
        self.random.starts_with(&RETRY_RANDOM)
    }
}

/// Hellos from before TLS 1.2 may end without any.
fn extensions(mut rest: Cursor<'_>) -> Option<&[u8]> {
    if rest.0.is_empty() { Some(&[]) } else { rest.counted(2) }
}

pub(super) fn numbers(list: &[u8]) -> impl Iterator<Item = u16> + Clone {
    list.as_chunks().0.iter().copied().map(u16::from_be_bytes)
}
