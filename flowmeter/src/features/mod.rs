//! The values of `enriched` columns that follow from a name or a five-tuple. The meter and the
//! readers of other programs' logs both compute them here, so that they agree.

mod community_id;
mod entropy;

use sha2::{Digest, Sha256};

pub use self::community_id::{CommunityId, community_id};
pub(crate) use self::entropy::of_bytes as payload_entropy;
use crate::SharedText;

/// `DNS_NAME_LENGTH` of a dotted name.
pub fn dns_name_length(name: &[u8]) -> u8 {
    u8::try_from(without_root(name).len()).unwrap_or(u8::MAX)
}

/// `DNS_NAME_ENTROPY` of a dotted name.
pub fn dns_name_entropy(name: &[u8]) -> f64 {
    entropy::of_letter_pairs(without_root(name))
}

/// `CERT_ISSUER_HASH` or `CERT_SUBJECT_HASH` of a name in the form of RFC 2253, as Zeek logs it:
/// `CN=example.com,O=Example,C=US`.
pub fn distinguished_name_hash(name: &str) -> SharedText {
    (!name.is_empty()).then(|| hex::<16>(&Sha256::digest(name)).as_str().into())
}

/// The first `N` digits of `bytes`, in lower case.
pub(crate) fn hex<const N: usize>(bytes: &[u8]) -> heapless::String<N> {
    let mut digits = heapless::Vec::<u8, N>::new();
    bytes.iter().take(N / 2).for_each(|&byte| digits.extend(hex_digits(byte)));
    heapless::String::from_utf8(digits).expect("digits are ASCII")
}

#[inline]
pub(crate) fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

fn without_root(name: &[u8]) -> &[u8] {
    name.strip_suffix(b".").unwrap_or(name)
}
