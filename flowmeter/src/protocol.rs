//! IP protocol numbers.

pub const ICMP: u8 = 1;
pub const IGMP: u8 = 2;
pub const IPV4: u8 = 4;
pub const TCP: u8 = 6;
pub const UDP: u8 = 17;
pub const IPV6: u8 = 41;
pub const GRE: u8 = 47;
pub const ICMPV6: u8 = 58;
pub const SCTP: u8 = 132;

/// The type of the reply to an ICMP or ICMPv6 request, or of the request for a reply.
pub(crate) fn icmp_counterpart(protocol: u8, kind: u8) -> Option<u8> {
    let pairs: &[[u8; 2]] = match protocol {
        ICMP => &[[8, 0], [10, 9], [13, 14], [15, 16], [17, 18]],
        ICMPV6 => &[[128, 129], [130, 131], [133, 134], [135, 136], [139, 140], [144, 145]],
        _ => &[],
    };
    pairs.iter().find(|pair| pair.contains(&kind)).map(|[one, other]| one ^ other ^ kind)
}
