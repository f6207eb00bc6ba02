//! Reads big-endian fields from hostile bytes.

/// A datagram contradicts its own lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Malformed;

#[derive(Clone, Copy)]
pub(super) struct Wire<'a>(pub &'a [u8]);

impl<'a> Wire<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N)?.try_into().map_err(|_| Malformed)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_be_bytes)
    }

    /// An IPv6 address, or an IPv4 address in the low bits.
    #[inline]
    pub fn address(&mut self, is_ipv6: bool) -> Result<u128, Malformed> {
        if is_ipv6 { self.array().map(u128::from_be_bytes) } else { self.u32().map(u128::from) }
    }

    /// Whether all that is left is padding.
    pub fn is_spent(&self) -> bool {
        self.0.len() < 4 || self.0.iter().all(|&byte| byte == 0)
    }
}
