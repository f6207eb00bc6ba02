//! Recognises a protocol by its first bytes. A port counts only where those alone say too little.

mod tcp;
mod udp;

use super::Role;
use crate::AppProtocol;

const ANY_PORT: &[u16] = &[];

/// The ports of which a flow must use one, a test of the payload, and what they show.
type Signature<T> = (&'static [u16], fn(&[u8]) -> bool, T);

/// Also gives the sender's role, where the bytes show it.
pub(super) fn of_stream(ports: [u16; 2], prefix: &[u8]) -> Option<(AppProtocol, Option<Role>)> {
    first_match(tcp::SIGNATURES, ports, prefix)
}

pub(super) fn of_datagram(ports: [u16; 2], datagram: &[u8]) -> AppProtocol {
    first_match(udp::SIGNATURES, ports, datagram).unwrap_or_default()
}

#[inline]
fn first_match<T: Copy>(signatures: &[Signature<T>], ports: [u16; 2], bytes: &[u8]) -> Option<T> {
    let has_port =
        |known: &[u16]| known.is_empty() || known.iter().any(|port| ports.contains(port));
    signatures.iter().find(|(known, test, _)| has_port(known) && test(bytes)).map(|found| found.2)
}

/// In any letter case.
#[inline]
fn starts_with_any(bytes: &[u8], words: &[&str]) -> bool {
    let begins =
        |word: &[u8]| bytes.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word));
    words.iter().any(|word| begins(word.as_bytes()))
}

fn after(bytes: &[u8], offset: usize) -> &[u8] {
    bytes.get(offset..).unwrap_or_default()
}

/// The contents of the BER value that `bytes` begin with, as far as they are there.
fn ber_contents(bytes: &[u8]) -> &[u8] {
    match bytes {
        [_, long @ 0x81..=0x84, rest @ ..] => after(rest, usize::from(long & 7)),
        [_, 0..=0x7f, rest @ ..] => rest,
        _ => &[],
    }
}

// The rest run over both TCP and UDP.

fn is_sip(bytes: &[u8]) -> bool {
    let method = bytes.iter().take(10).take_while(|byte| byte.is_ascii_uppercase()).count();
    method >= 3
        && (bytes.starts_with(b"SIP/2.0 ")
            || starts_with_any(after(bytes, method), &[" sip:", " sips:", " tel:"]))
}

fn is_stun(bytes: &[u8]) -> bool {
    matches!(bytes, [0..0x40, _, _, _, 0x21, 0x12, 0xa4, 0x42, ..])
}

/// A request, reply or error, whose first field is the version, 5.
fn is_kerberos(bytes: &[u8]) -> bool {
    matches!(bytes, [0x6a..=0x6f | 0x7e, ..])
        && matches!(ber_contents(ber_contents(bytes)), [0xa0 | 0xa1, 3, 2, 1, 5, ..])
}

/// A sequence of a message id and an operation.
fn is_ldap(bytes: &[u8]) -> bool {
    let [2, length @ 1..=4, id @ ..] = ber_contents(bytes) else { return false };
    bytes[0] == 0x30 && matches!(after(id, usize::from(*length)), [0x42 | 0x60..=0x79, ..])
}

fn is_syslog(bytes: &[u8]) -> bool {
    let digits = after(bytes, 1).iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=3).contains(&digits) && bytes[0] == b'<' && bytes.get(digits + 1) == Some(&b'>')
}

/// A call in version 2 of Sun's RPC to program 100003.
fn is_nfs(bytes: &[u8]) -> bool {
    after(bytes, 4).starts_with(&[0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0x86, 0xa3])
}

/// A link header with the right checksum.
fn is_dnp3(bytes: &[u8]) -> bool {
    let Some([header @ .., low, high]) = bytes.first_chunk::<10>() else { return false };
    let shift = |crc: u16, _| (crc >> 1) ^ ((crc & 1) * 0xa6bc);
    let add = |crc, byte: &u8| (0..8).fold(crc ^ u16::from(*byte), shift);
    header.starts_with(&[5, 0x64])
        && !header.iter().fold(0, add) == u16::from_le_bytes([*low, *high])
}

/// A hard reset with key 0, which opens a session.
fn is_openvpn_reset(bytes: &[u8]) -> bool {
    // A client has nothing to acknowledge and numbers its first packet 0, or 1 after an HMAC.
    let is_first_after = |hmac: usize| after(bytes, 9 + hmac).starts_with(&[0, 0, 0, 1]);
    matches!(bytes, [0x38 | 0x40 | 0x50, ..])
        && (after(bytes, 9).starts_with(&[0; 5])
            || [0, 16, 20, 32, 64].into_iter().any(is_first_after))
}
