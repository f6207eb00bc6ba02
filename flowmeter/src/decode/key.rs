//! The five-tuple, in a form that is quick to hash and compare.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// VLANs and interfaces are left out: a mirror may tag one direction only, and a tap delivers the
/// two directions on two ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub addresses: [u128; 2],
    pub ports: [u16; 2],
    pub protocol: u8,
    pub is_ipv6: bool,
}

impl Key {
    #[inline]
    pub fn reversed(self) -> Self {
        let ([src, dst], [src_port, dst_port]) = (self.addresses, self.ports);
        Self { addresses: [dst, src], ports: [dst_port, src_port], ..self }
    }

    /// The same for both directions.
    #[inline]
    pub fn symmetric_hash(&self, hasher: &ahash::RandomState) -> u64 {
        let (one, other) = (self.end(0), self.end(1));
        let (low, high) = if one <= other { (one, other) } else { (other, one) };
        let rest = u64::from(low.1) << 24 | u64::from(high.1) << 8 | u64::from(self.protocol);
        hasher.hash_one((low.0, high.0, rest))
    }

    #[inline]
    pub fn end(&self, side: usize) -> (u128, u16) {
        (self.addresses[side], self.ports[side])
    }

    #[inline]
    pub fn address(&self, side: usize) -> IpAddr {
        if self.is_ipv6 {
            Ipv6Addr::from_bits(self.addresses[side]).into()
        } else {
            Ipv4Addr::from_bits(self.addresses[side] as u32).into()
        }
    }
}
