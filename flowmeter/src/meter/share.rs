//! Splits traffic among several meters by the innermost pair of addresses, so that both directions
//! of a connection reach the same one whatever port, VLAN or tunnel they came by.

use crate::decode::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub index: u32,
    pub count: u32,
}

impl Share {
    pub const ALL: Self = Self { index: 0, count: 1 };

    /// A pcap filter that spares this meter most of the others' packets. It passes whatever is not
    /// plain TCP, since only the meter can look inside.
    pub fn filter(self) -> Option<String> {
        let Self { index, count } = self;
        (count > 1).then(|| {
            format!(
                "not (ip proto 6 and (ip[14:2] + ip[18:2]) % {count} != {index}) and \
                 not (ip6 and ip6[6] = 6 and (ip6[22:2] + ip6[38:2]) % {count} != {index})"
            )
        })
    }

    #[inline]
    pub(super) fn has(self, key: &Key) -> bool {
        let [src, dst] = key.addresses.map(|address| u32::from(address as u16));
        self.count == 1 || (src + dst) % self.count == self.index
    }

    /// Frames without addresses are the first meter's to count.
    pub(super) fn has_the_rest(self) -> bool {
        self.index == 0
    }
}
