//! An answer's data as text, in the words of Zeek's log.

use std::net::IpAddr;

use super::message::{Message, Record};
use crate::cursor::Cursor;
use crate::features::hex;

/// `None` for a record that is damaged, or whose type has no text.
pub(super) fn text<'a>(message: &Message<'a>, record: &Record<'a>) -> Option<Vec<u8>> {
    let mut data = Cursor(record.data);
    let name = |data: &mut Cursor<'a>| Some(message.name(data)?.to_ascii_lowercase());
    let name_after = |offset| name(&mut Cursor(record.data.get(offset..)?));
    let words = |words: &[&[u8]]| Some(words.join(&b' '));
    let number = |number: u16| number.to_string().into_bytes();
    match record.about.kind {
        1 => Some(IpAddr::from(<[u8; 4]>::try_from(record.data).ok()?).to_string().into()),
        28 => Some(IpAddr::from(<[u8; 16]>::try_from(record.data).ok()?).to_string().into()),
        // NS, CNAME, SOA and PTR, then MX, then SRV.
        2 | 5 | 6 | 12 => name_after(0),
        15 => name_after(2),
        33 => name_after(6),
        16 => Some(strings("TXT", data)),
        99 => Some(strings("SPF", data)),
        35 => {
            let (order, preference) = (number(data.u16()?), number(data.u16()?));
            let (flags, service, pattern) = (data.counted(1)?, data.counted(1)?, data.counted(1)?);
            let replacement = name(&mut data)?;
            let all = [b"NAPTR", &order[..], &preference, flags, service, pattern, &replacement];
            words(&Vec::from_iter(all.into_iter().filter(|word| !word.is_empty())))
        }
        43 => words(&[
            b"DS",
            &number((*record.data.get(2)?).into()),
            &number((*record.data.get(3)?).into()),
        ]),
        44 => words(&[b"SSHFP:", hex::<128>(record.data.get(2..)?).as_bytes()]),
        46 => {
            let signer = name_after(18)?;
            words(&[
                b"RRSIG",
                &number(data.u16()?),
                if signer.is_empty() { b"<Root>" } else { &signer },
            ])
        }
        47 => words(&[b"NSEC", &name(&mut { record.about.name })?, &name_after(0)?]),
        48 => words(&[b"DNSKEY", &number((*record.data.get(3)?).into())]),
        50 => words(&[b"NSEC3"]),
        51 => words(&[b"NSEC3PARAM"]),
        65534 => words(&[b"BIND9 signing signal"]),
        _ => None,
    }
}

fn strings(kind: &str, mut data: Cursor<'_>) -> Vec<u8> {
    let labelled =
        |string: &[u8]| [format!("{kind} {} ", string.len()).as_bytes(), string].concat();
    Vec::from_iter(std::iter::from_fn(|| data.counted(1)).map(labelled)).join(&b' ')
}
