//! Start lines and headers, read as leniently as servers do.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::{leading_number, split_once};
use crate::transcript::Http;

/// Longer values are cut.
const MAX_VALUE_BYTES: usize = 4096;

pub(super) fn kept(value: &[u8]) -> Vec<u8> {
    value[..value.len().min(MAX_VALUE_BYTES)].into()
}

fn first_word(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) =
        bytes.split_at(bytes.iter().take_while(|byte| !byte.is_ascii_whitespace()).count());
    (word, rest.trim_ascii_start())
}

fn version(word: &[u8]) -> Option<&[u8]> {
    word.split_at_checked(5)
        .filter(|(name, _)| name.eq_ignore_ascii_case(b"HTTP/"))
        .map(|(_, number)| number)
}

pub(super) struct RequestLine<'a> {
    pub method: &'a [u8],
    target: &'a [u8],
    /// HTTP/0.9 has none.
    pub has_version: bool,
}

impl<'a> RequestLine<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (method, rest) = first_word(line);
        let (target, rest) =
            if version(rest).is_some() { (&[][..], rest) } else { first_word(rest) };
        let is_token =
            method.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
        // Anything else may be a body that has lost its framing, and must not reach a log.
        let has_target = target.starts_with(b"/") || version(rest).is_some();
        let is_request = is_token && !method.is_empty() && has_target;
        is_request.then_some(Self { method, target, has_version: !rest.is_empty() })
    }

    pub fn uri(&self) -> Vec<u8> {
        Vec::from_iter(
            percent_encoding::percent_decode(&without_password(self.target)).take(MAX_VALUE_BYTES),
        )
    }
}

/// The version, the code and the reason.
pub(super) fn status_line(line: &[u8]) -> Option<(&[u8], u16, &[u8])> {
    let (first, rest) = first_word(line);
    let (code, reason) = first_word(rest);
    Some((version(first)?, leading_number(code, 10)?.try_into().ok()?, reason))
}

/// A header's name in lower case, and its value.
pub(super) fn header(line: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (name, value) = split_once(line, b':')?;
    Some((name.trim_ascii_end().to_ascii_lowercase(), value.trim_ascii()))
}

pub(super) fn note_request_header(http: &mut Http, name: &[u8], value: &[u8]) {
    match name {
        b"host" => http.host = Some(kept(value)),
        b"referer" => http.referrer = Some(kept(&without_password(value))),
        b"user-agent" => http.user_agent = Some(kept(value)),
        b"origin" => http.origin = Some(kept(value)),
        b"authorization" | b"proxy-authorization" => http.username = basic_user(value),
        _ => {}
    }
}

/// `ftp://ann:secret@host/` becomes `ftp://ann@host/`.
fn without_password(uri: &[u8]) -> Vec<u8> {
    let password = || {
        let (scheme, rest) = split_once(uri, b'/').filter(|(scheme, _)| scheme.ends_with(b":"))?;
        let authority = rest.strip_prefix(b"/")?.split(|byte| b"/?#".contains(byte)).next()?;
        let end = memchr::memrchr(b'@', authority)?;
        let (start, offset) = (memchr::memchr(b':', &authority[..end])?, scheme.len() + 2);
        Some(offset + start..offset + end)
    };
    password().map_or_else(|| uri.into(), |at| [&uri[..at.start], &uri[at.end..]].concat())
}

fn basic_user(value: &[u8]) -> Option<Vec<u8>> {
    let (scheme, encoded) = first_word(value);
    let credentials = STANDARD_PAD_INDIFFERENT.decode(encoded).ok()?;
    let (user, _password) = split_once(&credentials, b':')?;
    scheme.eq_ignore_ascii_case(b"basic").then(|| kept(user))
}

/// What the headers of a message, or of a part of one, say of its body.
#[derive(Default)]
pub(super) struct Entity {
    pub length: Option<u64>,
    pub is_chunked: bool,
    pub coding: Option<Coding>,
    pub boundary: Option<Vec<u8>>,
    /// The parts are ranges of one file.
    pub has_ranges: bool,
    pub filename: Option<Vec<u8>>,
    /// Where in a file the body lies, and the length of that file.
    pub range: Option<(u64, Option<u64>)>,
}

#[derive(Clone, Copy)]
pub(super) enum Coding {
    Gzip,
    Deflate,
}

impl Entity {
    pub fn note_header(&mut self, name: &[u8], value: &[u8]) {
        let lower = || value.to_ascii_lowercase();
        match name {
            b"content-length" => self.length = leading_number(value, 10),
            b"transfer-encoding" => self.is_chunked = lower().ends_with(b"chunked"),
            b"content-encoding" => {
                self.coding = match &lower()[..] {
                    b"gzip" | b"x-gzip" => Some(Coding::Gzip),
                    b"deflate" => Some(Coding::Deflate),
                    _ => None,
                }
            }
            b"content-type" if lower().starts_with(b"multipart/") => {
                self.boundary = parameter(value, b"boundary");
                self.has_ranges = lower().starts_with(b"multipart/byteranges");
            }
            b"content-type" if self.filename.is_none() => self.filename = parameter(value, b"name"),
            b"content-disposition" => self.filename = parameter(value, b"filename"),
            b"content-range" => {
                let total =
                    split_once(value, b'/').and_then(|(_, total)| leading_number(total, 10));
                self.range = leading_number(first_word(value).1, 10).map(|start| (start, total));
            }
            _ => {}
        }
    }
}

/// As in `attachment; filename="a.txt"`.
fn parameter(mut value: &[u8], wanted: &[u8]) -> Option<Vec<u8>> {
    loop {
        let (name, rest) = split_once(split_once(value, b';')?.1, b'=')?;
        let (text, rest) = match rest.trim_ascii_start() {
            [b'"', quoted @ ..] => split_once(quoted, b'"')?,
            plain => plain.split_at(memchr::memchr(b';', plain).unwrap_or(plain.len())),
        };
        if name.trim_ascii().eq_ignore_ascii_case(wanted) {
            return Some(kept(text));
        }
        value = rest;
    }
}
