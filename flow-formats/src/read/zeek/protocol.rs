//! The `dns`, `ssl`, `x509`, `http` and `files` logs. A row becomes a flow with few columns filled.

use std::net::Ipv4Addr;

use flowmeter::features::{distinguished_name_hash, dns_name_entropy, dns_name_length};
use flowmeter::protocol::{TCP, UDP};
use flowmeter::{Column, Columns, Flow, Value};

use super::service::NETBIOS_NAME_PORT;
use super::{CERTIFICATE_COLUMNS, Ends, Id, Log, id, members};
use crate::error::Cause;
use crate::read::record::{Field, Record};
use crate::read::rows::{Row, Rows, position};
use crate::read::table::Layout;
use crate::read::transport::protocol_named;

const LATE_FINGERPRINTS: &str =
    "rows have a JA3 or JA4 that the first row lacks; they are left out";

pub(super) struct ProtocolLog {
    log: Log,
    columns: Columns,
    time: Field,
    /// `x509` has none, nor had `files` before Zeek 5.1.
    ends: Option<Ends>,
    uid: Field,
    certificate: Field,
    details: Details,
}

enum Details {
    Dns { protocol: Field, id: Field, kind: Field, query: Field, answers: Field, ttls: Field },
    Ssl { version: Field, server_name: Field, ja3: Field, ja4: Field, names: Names },
    X509(Names),
    Http { host: Field },
    Files { mime_type: Field, is_orig: Field },
}

/// A certificate's two names.
struct Names {
    subject: Field,
    issuer: Field,
}

impl ProtocolLog {
    pub fn new(log: Log, rows: &mut Rows) -> Result<Self, Cause> {
        let names = rows.names().to_vec();
        let has = |name| position(&names, name).is_some();
        let either = |new, old| if has(old) { old } else { new };
        let ends = has("id.orig_h").then(|| Ends::new(rows)).transpose()?;
        let time = Field::required(rows, "ts")?;
        let mut field = |name| Field::optional(rows, name);
        let (details, certificate) = match log {
            Log::Dns => {
                let (protocol, id, kind) = (field("proto")?, field("trans_id")?, field("qtype")?);
                let (query, answers, ttls) = (field("query")?, field("answers")?, field("TTLs")?);
                (Details::Dns { protocol, id, kind, query, answers, ttls }, Field::ABSENT)
            }
            Log::Ssl => {
                let names = Names { subject: field("subject")?, issuer: field("issuer")? };
                let (version, server_name) = (field("version")?, field("server_name")?);
                let (ja3, ja4) = (field("ja3")?, field("ja4")?);
                let chain = field("cert_chain_fps")?.or(field("cert_chain_fuids")?);
                (Details::Ssl { version, server_name, ja3, ja4, names }, chain)
            }
            Log::X509 => {
                let (subject, issuer) =
                    (field("certificate.subject")?, field("certificate.issuer")?);
                (Details::X509(Names { subject, issuer }), field(either("fingerprint", "id"))?)
            }
            Log::Files => {
                let details =
                    Details::Files { mime_type: field("mime_type")?, is_orig: field("is_orig")? };
                (details, field(if has("uid") { "sha256" } else { "fuid" })?)
            }
            Log::Http | Log::Conn => (Details::Http { host: field("host")? }, Field::ABSENT),
        };
        let columns = match &details {
            Details::Ssl { names, .. } => {
                let fingerprints = [("ja3", Column::Ja3), ("ja4", Column::Ja4)];
                let known = fingerprints.into_iter().filter(|(name, _)| has(name));
                let own =
                    known.map(|(_, column)| column).collect::<Columns>().with(Column::ServerName);
                if names.subject.is_present() { own.union(CERTIFICATE_COLUMNS) } else { own }
            }
            Details::Files { .. } => Columns::NONE,
            _ => log.adds(),
        };
        let uid = field("uid")?.or(field("conn_uids")?);
        Ok(Self { log, columns, time, ends, uid, certificate, details })
    }
}

impl Layout for ProtocolLog {
    fn columns(&self) -> Columns {
        self.columns
    }

    fn log(&self) -> Option<Log> {
        Some(self.log)
    }

    fn ids(&self, row: &Row) -> [Id; 2] {
        let is_of_server = match self.details {
            Details::Files { mime_type, is_orig } => {
                mime_type.text(row) == b"application/x-x509-user-cert"
                    && !matches!(is_orig.text(row), [b'T' | b't', ..])
            }
            _ => true,
        };
        [
            id(self.uid.text(row)),
            if is_of_server { id(self.certificate.text(row)) } else { Id::new() },
        ]
    }

    fn fill(&mut self, flow: &mut Flow, record: &mut Record<'_>) -> Result<bool, Cause> {
        record.store_times(flow, self.time, Field::ABSENT)?;
        if let Some(ends) = &self.ends {
            ends.fill(flow, record)?;
            flow.protocol = TCP;
        }
        match &self.details {
            // Zeek logs these as DNS, and the meter does not.
            Details::Dns { .. } if flow.dst_port == NETBIOS_NAME_PORT => flow.protocol = UDP,
            &Details::Dns { protocol, id, kind, query, answers, ttls } => {
                flow.protocol = protocol_named(record.text(protocol)).unwrap_or(UDP);
                record.store(flow, Column::DnsQueryId, id)?;
                record.store(flow, Column::DnsQueryType, kind)?;
                let name = unescaped(record.text(query));
                (flow.dns_name_length, flow.dns_name_entropy) =
                    (dns_name_length(&name), dns_name_entropy(&name));
                fill_ttls(flow, record, answers, ttls)?;
            }
            Details::Ssl { version, server_name, ja3, ja4, names } => {
                if record.text(*version).starts_with(b"DTLS") {
                    flow.protocol = UDP;
                }
                record.store(flow, Column::ServerName, *server_name)?;
                for (field, column) in [(*ja3, Column::Ja3), (*ja4, Column::Ja4)] {
                    if self.columns.contains(column) {
                        record.store(flow, column, field)?;
                    } else if !record.text(field).is_empty() {
                        record.cells.count(LATE_FINGERPRINTS);
                    }
                }
                names.fill(flow, record);
            }
            Details::X509(names) => names.fill(flow, record),
            Details::Http { host } => {
                let host = record.text(*host);
                let port = host.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
                let name = host[..host.len() - port].strip_suffix(b":").unwrap_or(host);
                record.cells.store_text(flow, Column::ServerName, name)?;
            }
            Details::Files { .. } => {}
        }
        Ok(true)
    }
}

impl Names {
    fn fill(&self, flow: &mut Flow, record: &Record<'_>) {
        let hash =
            |name| distinguished_name_hash(&String::from_utf8_lossy(&unescaped(record.text(name))));
        (flow.subject_hash, flow.issuer_hash) = (hash(self.subject), hash(self.issuer));
        flow.self_signed =
            (flow.subject_hash.is_some() && flow.subject_hash == flow.issuer_hash).into();
    }
}

fn fill_ttls(
    flow: &mut Flow,
    record: &mut Record<'_>,
    answers: Field,
    ttls: Field,
) -> Result<(), Cause> {
    let is_address =
        |answer| str::from_utf8(answer).is_ok_and(|text| text.parse::<Ipv4Addr>().is_ok());
    let first_address = members(record.text(answers)).position(is_address);
    let mut lowest = None::<f64>;
    for (index, ttl) in members(record.text(ttls)).enumerate() {
        let Some(ttl) = record.cells.number(ttl).map_err(|problem| record.wrong(ttls, problem))?
        else {
            continue;
        };
        lowest = Some(lowest.map_or(ttl, |lowest| lowest.min(ttl)));
        if Some(index) == first_address {
            record.cells.store(flow, Column::DnsTtlAnswer, Value::Real(ttl))?;
        }
    }
    record.cells.store(flow, Column::DnsMinTtl, Value::Real(lowest.unwrap_or(0.0)))
}

/// Zeek writes a byte that it cannot print as `\xNN`, and a backslash twice.
fn unescaped(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let digit = |digit: &u8| char::from(*digit).to_digit(16).map(|digit| digit as u8);
    loop {
        let byte;
        (byte, text) = match text {
            [] => return bytes,
            [b'\\', b'x', high, low, rest @ ..]
                if let Some((high, low)) = digit(high).zip(digit(low)) =>
            {
                (high << 4 | low, rest)
            }
            [b'\\', byte @ b'\\', rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}
