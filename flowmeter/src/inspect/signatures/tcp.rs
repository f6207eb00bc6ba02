//! Signatures of TCP streams. A test sees a prefix of any length, and once it holds it must hold
//! for every longer one, or the answer would depend on how the stream was cut into segments.

use super::{
    ANY_PORT, Signature, after, is_dnp3, is_kerberos, is_ldap, is_nfs, is_openvpn_reset, is_sip,
    is_stun, is_syslog, starts_with_any,
};
use crate::AppProtocol as App;
use crate::inspect::Role;

const CLIENT: Option<Role> = Some(Role::Client);
const SERVER: Option<Role> = Some(Role::Server);
const EITHER: Option<Role> = None;

#[rustfmt::skip]
pub(super) const SIGNATURES: &[Signature<(App, Option<Role>)>] = &[
    (ANY_PORT, |b| matches!(b, [22, 3, 0..=4, 0..=0x48, _, 1, ..]), (App::TLS, CLIENT)),
    (ANY_PORT, |b| starts_with_any(http_target(b), &["/", "* HTTP", "HTTP/"]), (App::HTTP, CLIENT)),
    (ANY_PORT, |b| b.starts_with(b"HTTP/1."), (App::HTTP, SERVER)),
    (ANY_PORT, |b| starts_with_any(http_target(b), &["http://"]), (App::HTTP_PROXY, CLIENT)),
    (ANY_PORT, |b| b.starts_with(b"CONNECT "), (App::HTTP_CONNECT, CLIENT)),
    (ANY_PORT, |b| matches!(b, [22, 3, 0..=4, 0..=0x48, _, 2, ..]), (App::TLS, SERVER)),
    (ANY_PORT, |b| matches!(b, [20..=23, 3, 0..=4, 0..=0x48, _, _, ..]), (App::TLS, EITHER)),
    (ANY_PORT, |b| matches!(b, [0x80..=0x83, _, 1, 3, 0..=3, 0, ..]), (App::TLS, CLIENT)),
    (ANY_PORT, |b| b.starts_with(b"SSH-"), (App::SSH, EITHER)),
    (&[53], |b| matches!(b, [_, _, _, _, _, _, 0, 0 | 1, _, _, _, _, _, _, ..]), (App::DNS, EITHER)),
    (&[21], is_reply_code, (App::FTP, SERVER)),
    (&[21], |b| starts_with_any(b, &["USER ", "AUTH ", "FEAT"]), (App::FTP, CLIENT)),
    (&[25, 587], is_reply_code, (App::SMTP, SERVER)),
    (ANY_PORT, |b| greets_as(b, b"FTP"), (App::FTP, SERVER)),
    (ANY_PORT, |b| greets_as(b, b"SMTP"), (App::SMTP, SERVER)),
    (ANY_PORT, |b| starts_with_any(b, &["EHLO ", "HELO "]), (App::SMTP, CLIENT)),
    (ANY_PORT, |b| b.starts_with(b"+OK "), (App::POP3, SERVER)),
    (&[110], |b| b.starts_with(b"+OK"), (App::POP3, SERVER)),
    (ANY_PORT, |b| starts_with_any(b, &["* OK ", "* PREAUTH "]), (App::IMAP, SERVER)),
    (ANY_PORT, |b| starts_with_any(b, &["NICK ", "CAP LS", "NOTICE AUTH "]), (App::IRC, EITHER)),
    (ANY_PORT, is_irc_login, (App::IRC, CLIENT)),
    (ANY_PORT, |b| matches!(b, [0, _, _, _, 0xff, b'S', b'M', b'B', ..]), (App::NETBIOS.carrying(App::SMB1), EITHER)),
    (ANY_PORT, |b| matches!(b, [0, _, _, _, 0xfc..=0xfe, b'S', b'M', b'B', ..]), (App::NETBIOS.carrying(App::SMB2), EITHER)),
    (&[139], |b| matches!(b, [0x81, 0, 0, _, 0x20, ..]), (App::NETBIOS, CLIENT)),
    (ANY_PORT, |b| matches!(b, [5, 0 | 1, 0..=20, _, 0 | 0x10, 0, 0, 0, ..]), (App::DCE_RPC, EITHER)),
    (ANY_PORT, |b| is_kerberos(after(b, 4)), (App::KERBEROS, EITHER)),
    (&[389, 3268], is_ldap, (App::LDAP, EITHER)),
    (ANY_PORT, |b| is_nfs(after(b, 4)), (App::NFS, CLIENT)),
    (ANY_PORT, is_rdp_request, (App::RDP, CLIENT)),
    (&[3389], |b| matches!(b, [3, 0, _, _, _, 0xd0 | 0xe0 | 0xf0, ..]), (App::RDP, EITHER)),
    (ANY_PORT, |b| b.starts_with(b"RFB 00"), (App::VNC, EITHER)),
    (ANY_PORT, |b| b.starts_with(&[0xff; 16]) && matches!(b.get(18), Some(1..=5)), (App::BGP, EITHER)),
    (ANY_PORT, |b| matches!(b, [0xff, 0xfb..=0xfe, 0..50, 0xff, 0xfa..=0xfe, ..]), (App::TELNET, EITHER)),
    (&[23], |b| matches!(b, [0xff, 0xfa..=0xfe, ..]), (App::TELNET, EITHER)),
    (ANY_PORT, |b| matches!(b, [_, 0, 0, 0, 10, b'1'..=b'9', b'.', ..] | [_, 0, 0, 0, 10, b'1', _, b'.', ..]), (App::MYSQL, SERVER)),
    (ANY_PORT, |b| matches!(b, [0, 0, 0, 8, 4, 0xd2, 0x16, 0x2f | 0x30, ..] | [0, 0, _, _, 0, 3, 0, 0..=2, b'a'..=b'z', ..]), (App::POSTGRESQL, CLIENT)),
    (ANY_PORT, |b| matches!(b, [0x12, 1, 0, _, 0, 0, 0 | 1, 0, 0, 0, ..]), (App::TDS, CLIENT)),
    (&[1433], |b| matches!(b, [1..=4 | 6 | 7 | 14 | 16..=18, 0..0x20, _, _, _, _, _, 0, ..]), (App::TDS, EITHER)),
    (ANY_PORT, is_mqtt_connect, (App::MQTT, CLIENT)),
    (&[1883], |b| matches!(b, [0x20 | 0x30..=0x3d | 0x40 | 0x82 | 0x90 | 0xc0 | 0xd0, _, ..]), (App::MQTT, EITHER)),
    (ANY_PORT, |b| b.starts_with(b"AMQP"), (App::AMQP, CLIENT)),
    (&[5672], |b| matches!(b, [1..=3 | 8, _, _, 0, _, _, _, ..]), (App::AMQP, EITHER)),
    (&[502], |b| matches!(b, [_, _, 0, 0, 0, 2..=0xff, _, 1..=0xff, ..]), (App::MODBUS, EITHER)),
    (ANY_PORT, is_dnp3, (App::DNP3, EITHER)),
    (&[2404], |b| matches!(b, [0x68, 4..=253, ..]), (App::IEC_104, EITHER)),
    (ANY_PORT, is_sip, (App::SIP, EITHER)),
    (ANY_PORT, |b| starts_with_any(http_target(b), &["rtsp://", "* RTSP"]), (App::RTSP, CLIENT)),
    (ANY_PORT, is_stun, (App::STUN, EITHER)),
    (ANY_PORT, |b| b.starts_with(b"\x13BitTorrent protocol"), (App::BITTORRENT, EITHER)),
    (ANY_PORT, |b| starts_with_any(after(b, 4), &["git-upload-", "git-receive-"]), (App::GIT, CLIENT)),
    (ANY_PORT, |b| matches!(b, [0, 14..=0xff, rest @ ..] if is_openvpn_reset(rest)), (App::OPENVPN, EITHER)),
    (&[514, 601], is_syslog, (App::SYSLOG, CLIENT)),
    (ANY_PORT, |b| matches!(b, [4, 1, _, _, _, _, _, _, 0 | b'A'..=b'z', ..] | [5, 1, 0 | 2, ..] | [5, 2 | 3, 0, 1 | 2, ..]), (App::SOCKS, CLIENT)),
    (&[20], |_| true, (App::FTP_DATA, EITHER)),
];

/// What follows the method in a request line.
fn http_target(bytes: &[u8]) -> &[u8] {
    let is_letter = |byte: &&u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'-');
    match bytes.split_at(bytes.iter().take(20).take_while(is_letter).count()) {
        ([_, _, _, ..], [b' ', target @ ..]) => target,
        _ => &[],
    }
}

fn is_reply_code(bytes: &[u8]) -> bool {
    matches!(bytes, [b'1'..=b'5', b'0'..=b'5', b'0'..=b'9', b' ' | b'-', ..])
}

/// FTP and SMTP servers open with the same code, but most go on to say which they are.
fn greets_as(bytes: &[u8], name: &[u8]) -> bool {
    bytes.starts_with(b"220")
        && bytes.windows(name.len()).any(|word| word.eq_ignore_ascii_case(name))
}

/// FTP and POP3 have these commands too, but no nickname.
fn is_irc_login(bytes: &[u8]) -> bool {
    starts_with_any(bytes, &["USER ", "PASS "]) && memchr::memmem::find(bytes, b"\nNICK ").is_some()
}

/// An X.224 connection request with RDP's cookie or its negotiation.
fn is_rdp_request(bytes: &[u8]) -> bool {
    matches!(bytes, [3, 0, _, _, _, 0xe0, _, _, _, _, _, rest @ ..]
        if rest.starts_with(b"Cookie: ") || matches!(rest, [1, _, 8, 0, ..]))
}

fn is_mqtt_connect(bytes: &[u8]) -> bool {
    matches!(bytes, [0x10, 0..0x80, name @ ..] | [0x10, 0x80..=0xff, _, name @ ..]
        if starts_with_any(name, &["\0\x04MQTT", "\0\x06MQIsdp"]))
}
