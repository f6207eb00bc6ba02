//! Object identifiers, by the names that OpenSSL gives them and so Zeek logs.

use std::borrow::Cow;

/// Those under 2.5.4, which nearly every name consists of.
const ATTRIBUTES: &[(u8, &str)] = &[
    (3, "CN"),
    (4, "SN"),
    (5, "serialNumber"),
    (6, "C"),
    (7, "L"),
    (8, "ST"),
    (9, "street"),
    (10, "O"),
    (11, "OU"),
    (12, "title"),
    (13, "description"),
    (15, "businessCategory"),
    (17, "postalCode"),
    (18, "postOfficeBox"),
    (41, "name"),
    (42, "GN"),
    (43, "initials"),
    (46, "dnQualifier"),
    (97, "organizationIdentifier"),
];

const OTHERS: &[(&str, &str)] = &[
    ("1.2.840.113549.1.9.1", "emailAddress"),
    ("1.2.840.113549.1.9.2", "unstructuredName"),
    ("0.9.2342.19200300.100.1.1", "UID"),
    ("0.9.2342.19200300.100.1.25", "DC"),
    ("1.3.6.1.4.1.311.60.2.1.1", "jurisdictionL"),
    ("1.3.6.1.4.1.311.60.2.1.2", "jurisdictionST"),
    ("1.3.6.1.4.1.311.60.2.1.3", "jurisdictionC"),
    ("1.2.840.113549.1.1.1", "rsaEncryption"),
    ("1.2.840.113549.1.1.2", "md2WithRSAEncryption"),
    ("1.2.840.113549.1.1.4", "md5WithRSAEncryption"),
    ("1.2.840.113549.1.1.5", "sha1WithRSAEncryption"),
    ("1.2.840.113549.1.1.10", "rsassaPss"),
    ("1.2.840.113549.1.1.11", "sha256WithRSAEncryption"),
    ("1.2.840.113549.1.1.12", "sha384WithRSAEncryption"),
    ("1.2.840.113549.1.1.13", "sha512WithRSAEncryption"),
    ("1.2.840.113549.1.1.14", "sha224WithRSAEncryption"),
    ("1.3.14.3.2.29", "sha1WithRSA"),
    ("1.2.840.10040.4.1", "dsaEncryption"),
    ("1.2.840.10040.4.3", "dsaWithSHA1"),
    ("2.16.840.1.101.3.4.3.2", "dsa_with_SHA256"),
    ("1.2.840.10045.2.1", "id-ecPublicKey"),
    ("1.2.840.10045.4.1", "ecdsa-with-SHA1"),
    ("1.2.840.10045.4.3.1", "ecdsa-with-SHA224"),
    ("1.2.840.10045.4.3.2", "ecdsa-with-SHA256"),
    ("1.2.840.10045.4.3.3", "ecdsa-with-SHA384"),
    ("1.2.840.10045.4.3.4", "ecdsa-with-SHA512"),
    ("1.3.101.112", "ED25519"),
    ("1.3.101.113", "ED448"),
    ("1.2.840.10045.3.1.1", "prime192v1"),
    ("1.2.840.10045.3.1.7", "prime256v1"),
    ("1.3.132.0.10", "secp256k1"),
    ("1.3.132.0.33", "secp224r1"),
    ("1.3.132.0.34", "secp384r1"),
    ("1.3.132.0.35", "secp521r1"),
];

/// Borrowed if it is a name, and owned if it is only dotted numbers.
pub(super) fn name(oid: &[u8]) -> Cow<'static, str> {
    if let Some((_, name)) = ATTRIBUTES.iter().find(|(last, _)| oid == [0x55, 4, *last]) {
        return Cow::Borrowed(name);
    }
    let dotted = dotted(oid);
    OTHERS
        .iter()
        .find(|(known, _)| *known == dotted)
        .map_or(dotted.into(), |(_, name)| (*name).into())
}

fn dotted(oid: &[u8]) -> String {
    let number =
        |digits: &[u8]| digits.iter().fold(0_u64, |sum, digit| sum << 7 | u64::from(digit & 0x7f));
    let mut numbers = oid.split_inclusive(|digit| digit & 0x80 == 0).map(number);
    // The first two share a number.
    let first = numbers.next().unwrap_or(0);
    let root = (first / 40).min(2);
    Vec::from_iter([root, first - root * 40].into_iter().chain(numbers).map(|n| n.to_string()))
        .join(".")
}
