//! JA3, and JA4's method for TLS clients.

use arcstr::ArcStr;
use md5::Md5;
use sha2::{Digest, Sha256};

use super::Carrier;
use super::hello::{Hello, extension, numbers};
use crate::features::{hex, hex_digits};

/// Room for the lists of any common client.
const TEXT_BYTES: usize = 1024;

/// Clients mix random values such as 0x3a3a into their lists (RFC 8701).
fn is_meant(value: &u16) -> bool {
    value & 0x0f0f != 0x0a0a || value >> 8 != value & 0xff
}

pub(super) fn ja3(hello: &Hello<'_>) -> ArcStr {
    fn add(text: &mut Vec<u8>, list: impl Iterator<Item = u16>) {
        for value in list.filter(is_meant) {
            text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
            text.push(b'-');
        }
        text.pop_if(|last| *last == b'-');
        text.push(b',');
    }
    let mut text = Vec::with_capacity(TEXT_BYTES);
    add(&mut text, [hello.version].into_iter());
    add(&mut text, numbers(hello.ciphers));
    add(&mut text, hello.extensions().map(|(kind, _)| kind));
    add(&mut text, numbers(hello.list(extension::GROUPS, 2)));
    add(&mut text, hello.list(extension::POINT_FORMATS, 1).iter().copied().map(u16::from));
    text.pop();
    hex::<32>(&Md5::digest(text)).as_str().into()
}

pub(super) fn ja4(hello: &Hello<'_>, carrier: Carrier) -> ArcStr {
    let ciphers = sorted(numbers(hello.ciphers));
    let mut extensions = sorted(hello.extensions().map(|(kind, _)| kind));

    let mut ja4 = String::with_capacity(36);
    ja4.push(match carrier {
        Carrier::Tcp => 't',
        Carrier::Dtls => 'd',
        Carrier::Quic => 'q',
    });
    ja4.push_str(newest_version(hello));
    ja4.push(if extensions.contains(&extension::SERVER_NAME) { 'd' } else { 'i' });
    for count in [ciphers.len(), extensions.len()].map(|count| count.min(99) as u8) {
        ja4.extend([count / 10, count % 10].map(|digit| char::from(b'0' + digit)));
    }
    ja4.extend(protocol_mark(hello.first_protocol().unwrap_or_default()));

    extensions.retain(|kind| ![extension::SERVER_NAME, extension::ALPN].contains(kind));
    let algorithms =
        Vec::from_iter(numbers(hello.list(extension::SIGNATURE_ALGORITHMS, 2)).filter(is_meant));
    for lists in [[&ciphers[..], &[]], [&extensions, &algorithms]] {
        ja4.push('_');
        ja4.push_str(&short_hash(lists));
    }
    ja4.into()
}

fn sorted(values: impl Iterator<Item = u16>) -> Vec<u16> {
    let mut sorted = Vec::with_capacity(128);
    sorted.extend(values.filter(is_meant));
    sorted.sort_unstable();
    sorted
}

fn newest_version(hello: &Hello<'_>) -> &'static str {
    // DTLS counts downwards.
    let age = |&version: &u16| if version >> 8 == 0xfe { !version } else { version };
    let offered = numbers(hello.list(extension::VERSIONS, 1)).filter(is_meant);
    match offered.max_by_key(age).unwrap_or(hello.version) {
        0x0304 => "13",
        0x0303 => "12",
        0x0302 => "11",
        0x0301 => "10",
        0x0300 => "s3",
        0x0002 => "s2",
        0xfeff => "d1",
        0xfefd => "d2",
        0xfefc => "d3",
        _ => "00",
    }
}

/// The first and last character of a protocol's name, or of its hex digits.
fn protocol_mark(name: &[u8]) -> [char; 2] {
    let ends = [name.first(), name.last()].map(|end| *end.unwrap_or(&b'0'));
    if ends.iter().all(u8::is_ascii_alphanumeric) {
        return ends.map(char::from);
    }
    [0, 3].map(|at| char::from(hex::<4>(&ends).as_bytes()[at]))
}

fn short_hash(lists: [&[u16]; 2]) -> heapless::String<12> {
    if lists[0].is_empty() {
        return hex(&[0; 6]);
    }
    let mut text = Vec::with_capacity(TEXT_BYTES);
    for list in lists.into_iter().filter(|list| !list.is_empty()) {
        for value in list {
            text.extend(value.to_be_bytes().map(hex_digits).as_flattened());
            text.push(b',');
        }
        text.pop();
        text.push(b'_');
    }
    text.pop();
    hex(&Sha256::digest(text))
}
