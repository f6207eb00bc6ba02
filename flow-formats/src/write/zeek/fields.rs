//! The fields of each log, in Zeek's order. Those that rest on a site's settings or on Zeek's
//! scripts are there, and unset.

use flowmeter::transcript::{
    Certificate, Connection, Dns, DnsAnswer, File, Http, Tls, Transaction,
};
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::log::{Cell, Field};
use super::names;

pub(super) fn time<T>() -> &'static [Field<T>] {
    &[("ts", "time", |t, _| Cell::seconds(t.time_us))]
}

pub(super) fn connection<T>() -> &'static [Field<T>] {
    &[
        ("uid", "string", |t, _| id('C', t.connection.uid.into())),
        ("id.orig_h", "addr", |t, _| Cell::plain(t.connection.src.ip())),
        ("id.orig_p", "port", |t, _| Cell::plain(t.connection.src.port())),
        ("id.resp_h", "addr", |t, _| Cell::plain(t.connection.dst.ip())),
        ("id.resp_p", "port", |t, _| Cell::plain(t.connection.dst.port())),
    ]
}

#[rustfmt::skip]
pub(super) const CONN: &[Field<Connection>] = &[
    ("proto", "enum", |t, _| Cell::plain(names::transport(t.connection.protocol))),
    ("service", "string", |_, c| plain(names::service(c))),
    ("duration", "interval", |_, c| if_lasting(c, Cell::seconds(c.duration_us))),
    ("orig_bytes", "count", |_, c| if_lasting(c, Cell::plain(c.endpoints[0].payload_bytes))),
    ("resp_bytes", "count", |_, c| if_lasting(c, Cell::plain(c.endpoints[1].payload_bytes))),
    ("conn_state", "string", |_, c| Cell::plain(c.state.name())),
    ("local_orig", "bool", |_, _| Cell::Unset),
    ("local_resp", "bool", |_, _| Cell::Unset),
    ("missed_bytes", "count", |_, c| Cell::plain(c.missed_bytes)),
    ("history", "string", |_, c| plain(Some(&c.history).filter(|history| !history.is_empty()))),
    ("orig_pkts", "count", |_, c| Cell::plain(c.endpoints[0].packets)),
    ("orig_ip_bytes", "count", |_, c| Cell::plain(c.endpoints[0].ip_bytes)),
    ("resp_pkts", "count", |_, c| Cell::plain(c.endpoints[1].packets)),
    ("resp_ip_bytes", "count", |_, c| Cell::plain(c.endpoints[1].ip_bytes)),
    ("tunnel_parents", "set[string]", |_, c| c.parent.map(|uid| id('C', uid.into())).into()),
    ("ip_proto", "count", |t, _| Cell::plain(t.connection.protocol)),
];

#[rustfmt::skip]
pub(super) const DNS: &[Field<Dns>] = &[
    ("proto", "enum", |t, _| Cell::plain(names::transport(t.connection.protocol))),
    ("trans_id", "count", |_, d| Cell::plain(d.id)),
    ("rtt", "interval", |_, d| d.answers.as_ref().and(d.round_trip_us).map(Cell::seconds).into()),
    ("query", "string", |_, d| text(&d.name)),
    ("qclass", "count", |_, d| plain(d.question.map(|(class, _)| class))),
    ("qclass_name", "string", |_, d| plain(d.question.map(|(class, _)| names::dns_class(class)))),
    ("qtype", "count", |_, d| plain(d.question.map(|(_, kind)| kind))),
    ("qtype_name", "string", |_, d| plain(d.question.map(|(_, kind)| names::dns_type(kind, d.is_netbios)))),
    ("rcode", "count", |_, d| plain(d.response_flags.map(|flags| flags & 15))),
    ("rcode_name", "string", |_, d| plain(d.response_flags.map(|flags| names::dns_outcome(flags & 15)))),
    // Zeek takes these two from a response only if it has answers.
    ("AA", "bool", |_, d| bit(d.answers.as_ref().and(d.response_flags), 10)),
    ("TC", "bool", |_, d| bit(d.query_flags, 9)),
    ("RD", "bool", |_, d| bit(d.query_flags, 8)),
    ("RA", "bool", |_, d| bit(d.answers.as_ref().and(d.response_flags), 7)),
    ("Z", "count", |_, d| Cell::plain(d.query_flags.unwrap_or(0) >> 4 & 7)),
    ("answers", "vector[string]", |_, d| answers(d, |answer| Cell::text(&answer.text))),
    ("TTLs", "vector[interval]", |_, d| answers(d, |answer| Cell::seconds(u64::from(answer.ttl) * 1_000_000))),
    ("rejected", "bool", |_, d| Cell::flag(d.is_rejected)),
    ("opcode", "count", |_, d| Cell::plain(opcode(d))),
    ("opcode_name", "string", |_, d| Cell::plain(names::dns_operation(opcode(d), d.is_netbios))),
];

#[rustfmt::skip]
pub(super) const SSL: &[Field<Tls>] = &[
    ("version", "string", |_, s| plain(s.version.map(names::tls_version))),
    ("cipher", "string", |_, s| plain(s.cipher.as_ref())),
    ("curve", "string", |_, s| plain(s.group.map(names::tls_group))),
    ("server_name", "string", |_, s| text(&s.server_name)),
    ("resumed", "bool", |_, s| Cell::flag(s.is_resumed)),
    ("last_alert", "string", |_, s| plain(s.last_alert.map(names::tls_alert))),
    ("next_protocol", "string", |_, s| text(&s.next_protocol)),
    ("established", "bool", |_, s| Cell::flag(s.is_established)),
    ("ssl_history", "string", |_, s| Cell::plain(&s.history)),
    ("cert_chain_fps", "vector[string]", |_, s| chain(s, 1)),
    ("client_cert_chain_fps", "vector[string]", |_, s| chain(s, 0)),
    ("sni_matches_cert", "bool", |_, _| Cell::Unset),
];

#[rustfmt::skip]
pub(super) const X509: &[Field<Certificate>] = &[
    ("fingerprint", "string", |_, c| Cell::hex(c.fingerprint)),
    ("certificate.version", "count", |_, c| Cell::plain(c.version)),
    ("certificate.serial", "string", |_, c| Cell::Plain(c.serial.iter().map(|byte| format!("{byte:02X}")).collect())),
    ("certificate.subject", "string", |_, c| Cell::text(&c.subject)),
    ("certificate.issuer", "string", |_, c| Cell::text(&c.issuer)),
    ("certificate.not_valid_before", "time", |_, c| moment(&c.validity[0]).into()),
    ("certificate.not_valid_after", "time", |_, c| moment(&c.validity[1]).into()),
    ("certificate.key_alg", "string", |_, c| Cell::text(&c.key_algorithm)),
    ("certificate.sig_alg", "string", |_, c| Cell::text(&c.signature_algorithm)),
    ("certificate.key_type", "string", |_, c| plain(c.key_type)),
    ("certificate.key_length", "count", |_, c| plain(c.key_bits)),
    ("certificate.exponent", "string", |_, c| plain(c.exponent)),
    ("certificate.curve", "string", |_, c| text(&c.curve)),
    ("san.dns", "vector[string]", |_, c| Cell::list(c.dns_names.iter().map(Cell::text))),
    ("san.uri", "vector[string]", |_, c| Cell::list(c.uris.iter().map(Cell::text))),
    ("san.email", "vector[string]", |_, c| Cell::list(c.emails.iter().map(Cell::text))),
    ("san.ip", "vector[addr]", |_, c| Cell::list(c.addresses.iter().map(Cell::plain))),
    ("basic_constraints.ca", "bool", |_, c| c.is_authority.map(Cell::flag).into()),
    ("basic_constraints.path_len", "count", |_, c| plain(c.path_length)),
    ("host_cert", "bool", |_, c| Cell::flag(c.is_leaf)),
    ("client_cert", "bool", |_, c| Cell::flag(c.is_clients)),
];

#[rustfmt::skip]
pub(super) const HTTP: &[Field<Http>] = &[
    ("trans_depth", "count", |_, h| Cell::plain(h.depth)),
    ("method", "string", |_, h| text(&h.method)),
    ("host", "string", |_, h| text(&h.host)),
    ("uri", "string", |_, h| text(&h.uri)),
    ("referrer", "string", |_, h| text(&h.referrer)),
    ("version", "string", |_, h| text(&h.version)),
    ("user_agent", "string", |_, h| text(&h.user_agent)),
    ("origin", "string", |_, h| text(&h.origin)),
    ("request_body_len", "count", |_, h| Cell::plain(h.bodies[0].length)),
    ("response_body_len", "count", |_, h| Cell::plain(h.bodies[1].length)),
    ("status_code", "count", |_, h| plain(h.status.as_ref().map(|status| status.0))),
    ("status_msg", "string", |_, h| reason(&h.status)),
    ("info_code", "count", |_, h| plain(h.interim_status.as_ref().map(|status| status.0))),
    ("info_msg", "string", |_, h| reason(&h.interim_status)),
    ("tags", "set[enum]", |_, _| Cell::List(Vec::new())),
    ("username", "string", |_, h| text(&h.username)),
    ("password", "string", |_, _| Cell::Unset),
    ("proxied", "set[string]", |_, _| Cell::Unset),
    ("orig_fuids", "vector[string]", |t, h| files(h, 0, |file| Some(file_id(t, file)))),
    ("orig_filenames", "vector[string]", |_, h| files(h, 0, |file| file.name.as_ref().map(Cell::text))),
    ("orig_mime_types", "vector[string]", |_, h| files(h, 0, |file| file.mime_type.map(Cell::plain))),
    ("resp_fuids", "vector[string]", |t, h| files(h, 1, |file| Some(file_id(t, file)))),
    ("resp_filenames", "vector[string]", |_, h| files(h, 1, |file| file.name.as_ref().map(Cell::text))),
    ("resp_mime_types", "vector[string]", |_, h| files(h, 1, |file| file.mime_type.map(Cell::plain))),
];

pub(super) const FILE_ID: &[Field<File>] = &[("fuid", "string", file_id)];

#[rustfmt::skip]
pub(super) const FILES: &[Field<File>] = &[
    ("source", "string", |_, _| Cell::plain("HTTP")),
    ("depth", "count", |_, _| Cell::plain(0)),
    ("analyzers", "set[string]", |_, f| Cell::plain(if f.hashes.is_some() { "MD5,SHA1,SHA256" } else { "" })),
    ("mime_type", "string", |_, f| plain(f.mime_type)),
    ("filename", "string", |_, f| text(&f.name)),
    ("duration", "interval", |_, f| Cell::seconds(f.duration_us)),
    ("local_orig", "bool", |_, _| Cell::Unset),
    ("is_orig", "bool", |_, f| Cell::flag(f.is_clients)),
    ("seen_bytes", "count", |_, f| Cell::plain(f.seen_bytes)),
    ("total_bytes", "count", |_, f| plain(f.total_bytes)),
    ("missing_bytes", "count", |_, f| Cell::plain(f.missing_bytes)),
    ("overflow_bytes", "count", |_, _| Cell::plain(0)),
    ("timedout", "bool", |_, _| Cell::flag(false)),
    ("parent_fuid", "string", |_, _| Cell::Unset),
    ("md5", "string", |_, f| f.hashes.as_ref().map(|hashes| Cell::hex(hashes.md5)).into()),
    ("sha1", "string", |_, f| f.hashes.as_ref().map(|hashes| Cell::hex(hashes.sha1)).into()),
    ("sha256", "string", |_, f| f.hashes.as_ref().map(|hashes| Cell::hex(hashes.sha256)).into()),
];

fn plain(value: Option<impl std::fmt::Display>) -> Cell {
    value.map(Cell::plain).into()
}

fn text(value: &Option<impl AsRef<[u8]>>) -> Cell {
    value.as_ref().map(Cell::text).into()
}

/// A letter, then the number in base 62.
fn id(letter: char, number: u128) -> Cell {
    const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let rests =
        std::iter::successors(Some(number), |rest| Some(rest / 62).filter(|&rest| rest > 0));
    let digits = rests.map(|rest| char::from(DIGITS[(rest % 62) as usize]));
    Cell::Plain(std::iter::once(letter).chain(digits).collect())
}

fn file_id(transaction: &Transaction, file: &File) -> Cell {
    id('F', u128::from(file.number) << 64 | u128::from(transaction.connection.uid))
}

fn if_lasting(connection: &Connection, cell: Cell) -> Cell {
    (connection.duration_us > 0).then_some(cell).into()
}

fn bit(flags: Option<u16>, place: u32) -> Cell {
    Cell::flag(flags.unwrap_or(0) >> place & 1 == 1)
}

fn opcode(dns: &Dns) -> u16 {
    dns.query_flags.or(dns.response_flags).unwrap_or(0) >> 11 & 15
}

fn answers(dns: &Dns, cell: fn(&DnsAnswer) -> Cell) -> Cell {
    Cell::list(dns.answers.iter().flatten().map(cell))
}

/// Both chains are unset without the server's.
fn chain(tls: &Tls, side: usize) -> Cell {
    let fingerprints = tls.chains[side].iter().map(Cell::hex).collect();
    (!tls.chains[1].is_empty()).then_some(Cell::List(fingerprints)).into()
}

fn moment(digits: &Option<String>) -> Option<Cell> {
    let time = DateTime::strptime("%Y%m%d%H%M%S", digits.as_ref()?).ok()?;
    // The usual "no expiry" is later than a timestamp can be.
    let epoch = Offset::UTC.to_datetime(jiff::Timestamp::UNIX_EPOCH);
    Some(Cell::Plain(format!("{}.000000", time.duration_since(epoch).as_secs())))
}

fn reason(status: &Option<(u16, Vec<u8>)>) -> Cell {
    let words = |(_, reason): &(u16, Vec<u8>)| {
        Cell::text(if reason.is_empty() { b"<empty>" } else { &reason[..] })
    };
    status.as_ref().map(words).into()
}

fn files(http: &Http, side: usize, cell: impl Fn(&File) -> Option<Cell>) -> Cell {
    Cell::list(http.bodies[side].files.iter().filter_map(cell))
}
