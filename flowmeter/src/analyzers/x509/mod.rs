//! X.509 certificates (RFC 5280). Nothing is verified.

mod der;
mod name;
mod oids;

use std::net::IpAddr;

use self::der::{BIT_STRING, BOOLEAN, Der, OCTET_STRING, OID};
use crate::transcript::Certificate;

const VERSION: u8 = 0xa0;
const EXTENSIONS: u8 = 0xa3;
const UTC_TIME: u8 = 0x17;
const ALTERNATIVE_NAMES: &[u8] = &[0x55, 29, 17];
const BASIC_CONSTRAINTS: &[u8] = &[0x55, 29, 19];

/// The fields up to the subject.
struct Head<'a> {
    version: u64,
    serial: &'a [u8],
    signature: Der<'a>,
    issuer: Der<'a>,
    validity: Der<'a>,
    subject: Der<'a>,
}

impl<'a> Head<'a> {
    fn read(der: &mut Der<'a>) -> Option<Self> {
        // Into the certificate, and into the part of it that is signed.
        der.enter().and(der.enter())?;
        Some(Self {
            version: der
                .tagged(VERSION)
                .map_or(Some(0), |inner| Der::new(inner).small_integer())?,
            serial: der.integer()?,
            signature: der.sequence()?,
            issuer: der.sequence()?,
            validity: der.sequence()?,
            subject: der.sequence()?,
        })
    }

    fn names(&self) -> Option<[String; 2]> {
        Some([name::text(self.issuer)?, name::text(self.subject)?])
    }
}

/// Needs only the beginning of a certificate.
pub(super) fn issuer_and_subject(bytes: &[u8]) -> Option<[String; 2]> {
    Head::read(&mut Der::new(bytes))?.names()
}

pub(super) fn describe(bytes: &[u8]) -> Option<Certificate> {
    let mut der = Der::new(bytes);
    let mut head = Head::read(&mut der)?;
    let [issuer, subject] = head.names()?;
    let mut certificate = Certificate {
        version: u8::try_from(head.version).ok()?.checked_add(1)?,
        serial: head.serial.into(),
        issuer,
        subject,
        validity: [(); 2].map(|()| time(head.validity.next()?)),
        signature_algorithm: oids::name(head.signature.tagged(OID)?).into(),
        ..Certificate::default()
    };
    // A key or an extension that cannot be read leaves only its own fields empty.
    describe_key(der.sequence()?, &mut certificate);
    let extensions =
        der.find(|&(tag, _)| tag == EXTENSIONS).and_then(|(_, inner)| Der::new(inner).sequence());
    for (_, extension) in extensions.into_iter().flatten() {
        describe_extension(Der::new(extension), &mut certificate);
    }
    Some(certificate)
}

fn time((tag, text): (u8, &[u8])) -> Option<String> {
    let century = match (tag, text.first()?) {
        (UTC_TIME, b'0'..b'5') => "20",
        (UTC_TIME, _) => "19",
        _ => "",
    };
    let digits = text.iter().copied().take_while(u8::is_ascii_digit).map(char::from);
    // Old certificates leave out the seconds.
    Some(century.chars().chain(digits).chain(['0'; 2]).take(14).collect())
}

fn describe_key(mut info: Der<'_>, certificate: &mut Certificate) -> Option<()> {
    let mut algorithm = info.sequence()?;
    certificate.key_algorithm = oids::name(algorithm.tagged(OID)?).into();
    let key = info.tagged(BIT_STRING)?.get(1..)?;
    let bits =
        |number: &[u8]| Some(number.len() as u64 * 8 - u64::from(number.first()?.leading_zeros()));
    match certificate.key_algorithm.as_str() {
        "rsaEncryption" => {
            let mut numbers = Der::new(key).sequence()?;
            (certificate.key_type, certificate.key_bits) = (Some("rsa"), bits(numbers.integer()?));
            certificate.exponent = numbers.small_integer();
        }
        "dsaEncryption" => {
            (certificate.key_type, certificate.key_bits) =
                (Some("dsa"), bits(algorithm.sequence()?.integer()?));
        }
        "id-ecPublicKey" => {
            certificate.key_type = Some("ecdsa");
            let curve = oids::name(algorithm.tagged(OID)?);
            // A curve's name has its size in it.
            let size = curve.trim_start_matches(char::is_alphabetic).get(..3);
            certificate.key_bits = size.and_then(|size| size.parse().ok());
            certificate.curve = Some(curve.into());
        }
        _ => {}
    }
    Some(())
}

fn describe_extension(mut extension: Der<'_>, certificate: &mut Certificate) -> Option<()> {
    let (kind, _is_critical) = (extension.tagged(OID)?, extension.tagged(BOOLEAN));
    let mut value = Der::new(extension.tagged(OCTET_STRING)?).sequence()?;
    if kind == BASIC_CONSTRAINTS {
        certificate.is_authority = Some(value.tagged(BOOLEAN).is_some_and(|flag| flag != [0]));
        certificate.path_length = value.small_integer();
    } else if kind == ALTERNATIVE_NAMES {
        for (tag, name) in value {
            match tag {
                0x81 => certificate.emails.push(name.into()),
                0x82 => certificate.dns_names.push(name.into()),
                0x86 => certificate.uris.push(name.into()),
                0x87 => certificate.addresses.extend(address(name)),
                _ => {}
            }
        }
    }
    Some(())
}

fn address(bytes: &[u8]) -> Option<IpAddr> {
    let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()
}
