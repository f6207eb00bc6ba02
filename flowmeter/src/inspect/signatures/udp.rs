//! Signatures of UDP datagrams. The first that holds wins, so the weakest come last.

use super::{
    ANY_PORT, Signature, after, ber_contents, is_dnp3, is_kerberos, is_ldap, is_nfs,
    is_openvpn_reset, is_sip, is_stun, is_syslog, starts_with_any,
};
use crate::AppProtocol as App;
use crate::analyzers::dns;

#[rustfmt::skip]
pub(super) const SIGNATURES: &[Signature<App>] = &[
    (&[5353], has_dns_header, App::MDNS),
    (&[5355], has_dns_header, App::LLMNR),
    (&[53], has_dns_header, App::DNS),
    (&[123], |b| b.len() >= 8 && (1..=4).contains(&(b[0] >> 3 & 7)), App::NTP),
    (ANY_PORT, is_quic, App::QUIC),
    (&[137], has_dns_header, App::NETBIOS),
    (&[138], |b| is_netbios_datagram(b) && after(b, 82).starts_with(b"\xffSMB"), App::NETBIOS.carrying(App::SMB1)),
    (&[138], is_netbios_datagram, App::NETBIOS),
    (&[67, 68], |b| matches!(b, [1 | 2, _, 0..=16, ..]), App::DHCP),
    (&[546, 547], |b| matches!(b, [1..=13, _, _, _, ..]), App::DHCPV6),
    (ANY_PORT, |b| starts_with_any(b, &["M-SEARCH * HTTP/1.", "NOTIFY * HTTP/1.", "HTTP/1.1 200 "]), App::SSDP),
    (ANY_PORT, |b| matches!(b, [20..=25, 0xfe, 0xfc..=0xff, 0, ..] | [22, 1, 0, 0, 0, 0, ..]), App::DTLS),
    (ANY_PORT, is_stun, App::STUN),
    (&[3478], |b| matches!(b, [0 | 1, 1..=0x11, high, low, ..] if usize::from(u16::from_be_bytes([*high, *low])) + 20 == b.len()), App::STUN),
    (ANY_PORT, is_sip, App::SIP),
    (ANY_PORT, is_kerberos, App::KERBEROS),
    (&[389], is_ldap, App::LDAP),
    (ANY_PORT, |b| matches!(ber_contents(b), [2, 1, 0 | 1, 4, ..] | [2, 1, 3, 0x30, ..]) && b[0] == 0x30, App::SNMP),
    (ANY_PORT, is_syslog, App::SYSLOG),
    (ANY_PORT, is_nfs, App::NFS),
    (ANY_PORT, is_dnp3, App::DNP3),
    (ANY_PORT, is_dce_rpc, App::DCE_RPC),
    (ANY_PORT, is_tftp, App::TFTP),
    (ANY_PORT, |b| starts_with_any(b, &["d1:ad2:id20:", "d1:rd2:id20:", "d2:ip6:"]), App::BITTORRENT),
    (ANY_PORT, |b| matches!((b, b.len()), ([1, 0, 0, 0, ..], 148) | ([2, 0, 0, 0, ..], 92) | ([4, 0, 0, 0, _, _, _, _, _, _, _, _, 0, 0, 0, 0, ..], 32..)), App::WIREGUARD),
    (ANY_PORT, is_openvpn_reset, App::OPENVPN),
    (ANY_PORT, |b| b.len() % 188 == 0 && b.chunks(188).all(|packet| packet[0] == 0x47) && !b.is_empty(), App::MPEG_TS),
    (&[17500], |b| b.starts_with(b"{\""), App::DROPBOX),
    (&[57621], |b| b.starts_with(b"SpotUdp"), App::SPOTIFY),
    (ANY_PORT, dns::is_plain_query, App::DNS),
    (ANY_PORT, |b| matches!(b, [0x80..=0x9f, 200 | 201, 0, words, ..] if usize::from(*words) * 4 < b.len()), App::RTCP),
    (ANY_PORT, |b| b.len() > 12 && b[0] == 0x80 && matches!(b[1] & 0x7f, 0 | 3..=18 | 96..), App::RTP),
];

/// Each section has a count that could fit in the message.
fn has_dns_header(bytes: &[u8]) -> bool {
    matches!(bytes, [_, _, _, _, 0, _, 0 | 1, _, 0, _, 0, _, ..])
}

/// A long header of version 1 or 2 or of a draft, or one of Google's earlier headers.
fn is_quic(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0x80..=0xff, 0, 0, 0, 1, 0..=20, ..]
            | [0x80..=0xff, 0x6b, 0x33, 0x43, 0xcf, ..]
            | [0xc0..=0xff, 0xff, 0, 0, 1..=34, ..]
            | [0xc0..=0xff, b'Q' | b'T', b'0', b'0'..=b'9', b'0'..=b'9', ..]
            | [0..0x40, _, _, _, _, _, _, _, _, b'Q', b'0', b'0'..=b'9', b'0'..=b'9', ..]
    )
}

fn is_netbios_datagram(bytes: &[u8]) -> bool {
    matches!(bytes, [0x10..=0x16, 0..0x20, ..])
}

/// The connectionless header of 80 bytes, which ends with the length of the body.
fn is_dce_rpc(bytes: &[u8]) -> bool {
    let Some((header, body)) = bytes.split_first_chunk::<80>() else { return false };
    let length = match header {
        [4, 0..=10, _, _, 0x10, .., low, high, _, _, _, _]
        | [4, 0..=10, _, _, 0, .., high, low, _, _, _, _] => u16::from_be_bytes([*high, *low]),
        _ => return false,
    };
    usize::from(length) == body.len()
}

/// A request, or the first block of the transfer, which runs between other ports.
fn is_tftp(bytes: &[u8]) -> bool {
    let is_mode = |word: &[u8]| starts_with_any(word, &["octet", "netascii"]);
    match bytes {
        [0, 1 | 2, words @ ..] => words.split(|&byte| byte == 0).nth(1).is_some_and(is_mode),
        [0, 3, 0, 1, block @ ..] => block.len() == 512,
        _ => matches!(bytes, [0, 4, 0, 0 | 1]),
    }
}
