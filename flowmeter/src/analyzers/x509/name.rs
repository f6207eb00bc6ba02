//! Distinguished names as text (RFC 2253), escaped as OpenSSL does.

use std::borrow::Cow;

use super::der::{Der, OID, SET};
use super::oids;
use crate::features::hex_digits;

const UTF8_STRING: u8 = 0x0c;
const BMP_STRING: u8 = 0x1e;

pub(super) fn text(mut name: Der<'_>) -> Option<String> {
    // Each with whether it is the first of its set.
    let mut attributes = Vec::with_capacity(8);
    while let Some(set) = name.tagged(SET) {
        let members = Der::new(set).enumerate();
        attributes.extend(members.map(|(at, (_, attribute))| (Der::new(attribute), at == 0)));
    }
    let mut text = String::with_capacity(256);
    for (mut attribute, is_first) in attributes.into_iter().rev() {
        let kind = oids::name(attribute.tagged(OID)?);
        text.extend([&kind, "="]);
        if let Cow::Owned(_) = kind {
            text.push('#');
            attribute.unread().iter().for_each(|&byte| push_hex(&mut text, byte));
        } else {
            push_escaped(&mut text, &utf8(attribute.next()?));
        }
        text.push(if is_first { ',' } else { '+' });
    }
    text.pop();
    Some(text)
}

fn utf8((tag, value): (u8, &[u8])) -> Cow<'_, [u8]> {
    let text: String = match tag {
        BMP_STRING => {
            let units = Vec::from_iter(value.as_chunks().0.iter().copied().map(u16::from_be_bytes));
            String::from_utf16_lossy(&units)
        }
        _ if tag == UTF8_STRING || value.is_ascii() => return value.into(),
        _ => value.iter().copied().map(char::from).collect(),
    };
    text.into_bytes().into()
}

fn push_escaped(text: &mut String, value: &[u8]) {
    for (at, &byte) in value.iter().enumerate() {
        let is_special = match byte {
            b',' | b'+' | b'"' | b'\\' | b'<' | b'>' | b';' => true,
            b'#' => at == 0,
            b' ' => at == 0 || at + 1 == value.len(),
            b'!'..=b'~' => false,
            _ => {
                text.push('\\');
                push_hex(text, byte);
                continue;
            }
        };
        if is_special {
            text.push('\\');
        }
        text.push(byte.into());
    }
}

fn push_hex(text: &mut String, byte: u8) {
    text.extend(hex_digits(byte).map(|digit| char::from(digit.to_ascii_uppercase())));
}
