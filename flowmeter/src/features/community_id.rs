//! Community ID version 1 with seed 0: the name of a flow that Zeek, Suricata and others share.

use std::net::{IpAddr, SocketAddr};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha1::{Digest, Sha1};

use crate::protocol::{ICMP, ICMPV6, SCTP, TCP, UDP, icmp_counterpart};
use crate::{Flow, ShortText};

/// `1:` and 28 characters of Base64.
pub type CommunityId = ShortText<30>;

/// For ICMP and ICMPv6, the source's port is the message's type and the destination's its code.
pub fn community_id(protocol: u8, mut src: SocketAddr, mut dst: SocketAddr) -> CommunityId {
    let is_icmp = matches!(protocol, ICMP | ICMPV6);
    let counterpart = icmp_counterpart(protocol, src.port() as u8);
    if let Some(counterpart) = counterpart {
        dst.set_port(counterpart.into());
    }
    let is_one_way = is_icmp && counterpart.is_none();
    if !is_one_way && (dst.ip(), dst.port()) < (src.ip(), src.port()) {
        (src, dst) = (dst, src);
    }

    // The seed, both addresses, the protocol, a byte of padding and both ports.
    let (mut message, mut length) = ([0; 40], 2);
    let mut add = |bytes: &[u8]| {
        message[length..][..bytes.len()].copy_from_slice(bytes);
        length += bytes.len();
    };
    for end in [src, dst] {
        match end.ip() {
            IpAddr::V4(address) => add(&address.octets()),
            IpAddr::V6(address) => add(&address.octets()),
        }
    }
    add(&[protocol, 0]);
    if is_icmp || matches!(protocol, TCP | UDP | SCTP) {
        add([src.port(), dst.port()].map(u16::to_be_bytes).as_flattened());
    }
    let mut text = [b':'; 30];
    text[0] = b'1';
    STANDARD
        .encode_slice(Sha1::digest(&message[..length]), &mut text[2..])
        .expect("20 bytes take 28 characters");
    CommunityId::from_utf8(text.into()).expect("Base64 is ASCII")
}

impl Flow {
    /// Computed from the five-tuple, so it also serves a flow that lacks the column.
    pub fn compute_community_id(&self) -> CommunityId {
        let [src_port, dst_port] = match self.protocol {
            ICMP | ICMPV6 => self.icmp_type_and_code.to_be_bytes().map(u16::from),
            _ => [self.src_port, self.dst_port],
        };
        community_id(self.protocol, (self.src, src_port).into(), (self.dst, dst_port).into())
    }
}
