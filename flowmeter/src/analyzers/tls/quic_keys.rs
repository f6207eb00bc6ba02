//! The protection of QUIC's Initial packets, whose keys anyone can derive (RFC 9001 and 9369).

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipher};
use hkdf::Hkdf;
use sha2::Sha256;

use crate::inspect::Role;

const TAG_BYTES: usize = 16;

pub(super) struct Version {
    salt: [u8; 20],
    label: &'static str,
    /// The type bits of an Initial packet and of a Retry.
    pub initial: u8,
    pub retry: u8,
}

const V1: Version = Version {
    salt: *b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a",
    label: "quic ",
    initial: 0,
    retry: 3,
};
const V2: Version = Version {
    salt: *b"\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9",
    label: "quicv2 ",
    initial: 1,
    retry: 0,
};
const DRAFT_29: Version = Version {
    salt: *b"\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99",
    ..V1
};

impl Version {
    pub fn numbered(number: u32) -> Option<&'static Self> {
        match number {
            1 | 0xff00_0021 | 0xff00_0022 => Some(&V1),
            0x6b33_43cf => Some(&V2),
            0xff00_001d..=0xff00_0020 => Some(&DRAFT_29),
            _ => None,
        }
    }

    /// The frames of a packet, from its first byte and all that follows its length. Like a
    /// checksum, its tag is not verified: anyone can forge it.
    pub fn decrypt(
        &self,
        connection_id: &[u8],
        from: Role,
        first: u8,
        protected: &[u8],
    ) -> Option<Vec<u8>> {
        let initial = Hkdf::<Sha256>::new(Some(&self.salt), connection_id);
        let sender = if from == Role::Client { "client" } else { "server" };
        let secret = Hkdf::from_prk(&expand::<32>(&initial, sender, " in")?).ok()?;

        let mut mask = (*protected.get(4..)?.first_chunk::<16>()?).into();
        Aes128::new(&expand::<16>(&secret, self.label, "hp")?.into()).encrypt_block(&mut mask);
        let (number, sealed) = protected.split_at(usize::from((first ^ mask[0]) & 3) + 1);

        // AES-GCM is counter mode from block 2, under a nonce that has the packet number in it.
        let mut counter = [0; 16];
        counter[..12].copy_from_slice(&expand::<12>(&secret, self.label, "iv")?);
        counter[15] = 2;
        for (at, byte) in number.iter().enumerate() {
            counter[12 - number.len() + at] ^= byte ^ mask[1 + at];
        }
        let mut frames = sealed[..sealed.len() - TAG_BYTES].to_vec();
        let key = expand::<16>(&secret, self.label, "key")?;
        ctr::Ctr32BE::<Aes128>::new(&key.into(), &counter.into()).apply_keystream(&mut frames);
        Some(frames)
    }
}

/// TLS 1.3's HKDF-Expand-Label, for a label in two parts.
fn expand<const N: usize>(secret: &Hkdf<Sha256>, head: &str, tail: &str) -> Option<[u8; N]> {
    let (mut key, prefix) = ([0; N], b"tls13 ");
    let lengths = [0, N as u8, (prefix.len() + head.len() + tail.len()) as u8];
    secret
        .expand_multi_info(&[&lengths, prefix, head.as_bytes(), tail.as_bytes(), &[0]], &mut key)
        .ok()?;
    Some(key)
}
