//! Zeek's logs. Each is known by its fields, since JSON and CSV do not say which log they are.

mod conn;
mod protocol;
mod service;

use flowmeter::{Column, Columns, Flow, ShortText, shortened};
use serde::{Deserialize, Serialize};

use self::conn::Conn;
use self::protocol::ProtocolLog;
use super::record::{Field, Record};
use super::rows::{Rows, position};
use super::table::Layout;
use crate::error::Cause;

pub(crate) const CERTIFICATE_COLUMNS: Columns =
    Columns::of(&[Column::SelfSigned, Column::IssuerHash, Column::SubjectHash]);

/// What one log calls a row of another: a uid, a file's id or a SHA-256 in hex. Empty if unset.
pub(crate) type Id = ShortText<64>;

/// Where two logs fill one column, the earlier counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Log {
    Dns,
    Ssl,
    X509,
    Http,
    Files,
    #[default]
    Conn,
}

impl Log {
    pub const ALL: [Self; 6] =
        [Self::Dns, Self::Ssl, Self::X509, Self::Http, Self::Files, Self::Conn];

    pub const fn name(self) -> &'static str {
        ["dns", "ssl", "x509", "http", "files", "conn"][self as usize]
    }

    /// The most that a row can add to a flow.
    pub const fn adds(self) -> Columns {
        use Column::*;
        match self {
            Self::Dns => Columns::of(&[
                DnsQueryId,
                DnsQueryType,
                DnsTtlAnswer,
                DnsNameLength,
                DnsNameEntropy,
                DnsMinTtl,
            ]),
            Self::Ssl => Columns::of(&[ServerName, Ja3, Ja4]).union(CERTIFICATE_COLUMNS),
            Self::X509 | Self::Files => CERTIFICATE_COLUMNS,
            Self::Http => Columns::of(&[ServerName]),
            Self::Conn => Columns::of(&[App, ConnState, History]),
        }
    }

    /// Goes by fields that are set in every row, since a JSON file shows no others.
    fn of(names: &[String]) -> Option<Self> {
        let any = |marks: &[&str]| marks.iter().any(|mark| position(names, mark).is_some());
        if any(&["certificate.subject", "certificate.serial"]) {
            Some(Self::X509)
        } else if any(&["fuid"]) && any(&["seen_bytes"]) {
            Some(Self::Files)
        } else if !any(&["id.orig_h"]) {
            None
        } else if any(&["conn_state", "orig_pkts"]) || (any(&["history"]) && any(&["proto"])) {
            Some(Self::Conn)
        } else if any(&["trans_id"]) && any(&["rejected", "query"]) {
            Some(Self::Dns)
        } else if any(&["established", "resumed"]) {
            Some(Self::Ssl)
        } else if any(&["request_body_len", "method"])
            && any(&["trans_depth"])
            && !any(&["call_id", "request_path"])
        {
            Some(Self::Http)
        } else {
            None
        }
    }
}

pub(super) fn is_log(names: &[String]) -> bool {
    position(names, "id.orig_h").is_some() || Log::of(names).is_some()
}

pub(super) fn layout(rows: &mut Rows) -> Result<Box<dyn Layout>, Cause> {
    Ok(match Log::of(rows.names()).ok_or(Cause::OtherZeekLog)? {
        Log::Conn => Box::new(Conn::new(rows)?),
        log => Box::new(ProtocolLog::new(log, rows)?),
    })
}

/// The two ends of a connection, which most logs begin with.
struct Ends {
    src: Field,
    src_port: Field,
    dst: Field,
    dst_port: Field,
}

impl Ends {
    fn new(rows: &mut Rows) -> Result<Self, Cause> {
        Ok(Self {
            src: Field::required(rows, "id.orig_h")?,
            src_port: Field::required(rows, "id.orig_p")?,
            dst: Field::required(rows, "id.resp_h")?,
            dst_port: Field::required(rows, "id.resp_p")?,
        })
    }

    fn fill(&self, flow: &mut Flow, record: &mut Record<'_>) -> Result<(), Cause> {
        record.store(flow, Column::Src, self.src)?;
        record.store(flow, Column::Dst, self.dst)?;
        (flow.src_port, flow.dst_port) = (record.port(self.src_port)?, record.port(self.dst_port)?);
        Ok(())
    }
}

fn members(set: &[u8]) -> impl Iterator<Item = &[u8]> {
    set.split(|&byte| byte == b',')
}

/// The first, if the field is a set.
fn id(field: &[u8]) -> Id {
    shortened(&String::from_utf8_lossy(members(field).next().unwrap_or_default()))
}
