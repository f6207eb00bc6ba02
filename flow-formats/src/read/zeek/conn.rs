//! The `conn` log: one row a connection.

use flowmeter::protocol::{ICMP, ICMPV6, TCP, UDP};
use flowmeter::tcp_flags::{ACK, FIN, PSH, RST, SYN};
use flowmeter::{AppProtocol, Column, Columns, Flow, Origin};

use crate::error::Cause;
use crate::read::label::Labels;
use crate::read::record::{Field, Record};
use crate::read::rows::{Rows, position};
use crate::read::table::Layout;
use crate::read::transport::{
    FLAG_COLUMNS, ICMP_COLUMNS, UNKNOWN_PROTOCOL, UNKNOWN_PROTOCOLS, protocol_named, set_flags,
    set_icmp,
};

const COUNTS: [(&str, Column); 4] = [
    ("orig_pkts", Column::InPkts),
    ("orig_ip_bytes", Column::InBytes),
    ("resp_pkts", Column::OutPkts),
    ("resp_ip_bytes", Column::OutBytes),
];

pub(in crate::read) struct Conn {
    start: Field,
    duration: Field,
    src: Field,
    src_port: Field,
    dst: Field,
    dst_port: Field,
    transport: Field,
    protocol: Field,
    service: Field,
    history: Field,
    counts: Vec<(Field, Column)>,
    labels: Option<Labels>,
}

impl Conn {
    pub fn new(rows: &mut Rows) -> Result<Self, Cause> {
        let marks = ["conn_state", "history", "orig_pkts"];
        if !marks.iter().any(|name| position(rows.names(), name).is_some()) {
            return Err(Cause::UnknownFormat);
        }
        let count = |&(name, column)| Ok((Field::optional(rows, name)?, column));
        Ok(Self {
            counts: COUNTS.iter().map(count).collect::<Result<_, Cause>>()?,
            start: Field::required(rows, "ts")?,
            duration: Field::optional(rows, "duration")?,
            src: Field::required(rows, "id.orig_h")?,
            src_port: Field::required(rows, "id.orig_p")?,
            dst: Field::required(rows, "id.resp_h")?,
            dst_port: Field::required(rows, "id.resp_p")?,
            transport: Field::required(rows, "proto")?,
            protocol: Field::optional(rows, "ip_proto")?,
            service: Field::optional(rows, "service")?,
            history: Field::optional(rows, "history")?,
            labels: Labels::of(rows)?,
        })
    }

    fn protocol(&self, flow: &Flow, record: &mut Record<'_>) -> u8 {
        let named = protocol_named(record.text(self.transport));
        match named.or_else(|| protocol_named(record.text(self.protocol))) {
            Some(ICMP) if flow.src.is_ipv6() => ICMPV6,
            Some(protocol) => protocol,
            None => {
                record.cells.count(UNKNOWN_PROTOCOLS);
                UNKNOWN_PROTOCOL
            }
        }
    }
}

impl Layout for Conn {
    fn columns(&self) -> Columns {
        let counts = self.counts.iter().map(|&(field, column)| field.fills(&[column]));
        counts
            .fold(Columns::FIVE_TUPLE.with(Column::Start), Columns::union)
            .union(Columns::of(ICMP_COLUMNS))
            .union(self.duration.fills(&[Column::Duration, Column::End]))
            .union(self.service.fills(&[Column::App]))
            .union(self.history.fills(FLAG_COLUMNS))
            .union(Labels::columns(self.labels.as_ref()))
    }

    fn origin(&self) -> Option<Origin> {
        Some(Origin::Zeek)
    }

    fn fill(&mut self, flow: &mut Flow, record: &mut Record<'_>) -> Result<bool, Cause> {
        record.store_times(flow, self.start, self.duration)?;
        record.store(flow, Column::Src, self.src)?;
        record.store(flow, Column::Dst, self.dst)?;
        flow.protocol = self.protocol(flow, record);
        let ports = (record.port(self.src_port)?, record.port(self.dst_port)?);
        match flow.protocol {
            TCP | UDP => (flow.src_port, flow.dst_port) = ports,
            ICMP | ICMPV6 => {
                let (kind, code) = (ports.0 as u8, ports.1 as u8);
                set_icmp(flow, kind, if has_counterpart(flow.protocol, kind) { 0 } else { code });
            }
            _ => {}
        }
        if flow.protocol == TCP {
            let history = record.text(self.history);
            set_flags(
                flow,
                flags(history, u8::is_ascii_uppercase),
                flags(history, u8::is_ascii_lowercase),
            );
        }
        flow.app = AppProtocol { master: app(flow, record.text(self.service)), service: 0 };
        self.counts.iter().try_for_each(|&(field, column)| record.store(flow, column, field))?;
        self.labels.iter().for_each(|labels| labels.fill(flow, record));
        Ok(true)
    }
}

/// For requests and replies, Zeek logs the type of the other in place of the code.
fn has_counterpart(protocol: u8, kind: u8) -> bool {
    match protocol {
        ICMP => matches!(kind, 0 | 8..=10 | 13..=18),
        _ => matches!(kind, 128..=131 | 133..=136 | 139 | 140 | 144 | 145),
    }
}

/// Capitals are the originator's packets. The history does not record PSH, which data nearly
/// always has.
fn flags(history: &[u8], is_of_side: impl Fn(&u8) -> bool) -> u8 {
    let flags = |letter: &u8| match letter.to_ascii_lowercase() {
        b's' | b'q' => SYN,
        b'h' => SYN | ACK,
        b'a' => ACK,
        b'd' => PSH | ACK,
        b'f' => FIN,
        b'r' => RST,
        b'i' => FIN | RST,
        _ => 0,
    };
    history.iter().filter(|letter| is_of_side(letter)).map(flags).fold(0, |all, flags| all | flags)
}

/// nDPI's number for the first service that it has one for.
fn app(flow: &Flow, services: &[u8]) -> u16 {
    let number = |service: &[u8]| {
        Some(match (service, flow.dst_port) {
            (b"dns", 137) => 10,
            (b"dns", 5353) => 8,
            (b"dns", 5355) => 154,
            (b"dns", _) => 5,
            (b"ssl", _) if flow.protocol == TCP => 91,
            (b"http", _) => 7,
            (b"quic", _) => 188,
            (b"ftp", _) => 1,
            (b"pop3", _) => 2,
            (b"smtp", _) => 3,
            (b"imap", _) => 4,
            (b"ntp", _) => 9,
            (b"snmp", _) => 14,
            (b"syslog", _) => 17,
            (b"dhcp", _) => 18,
            (b"postgresql", _) => 19,
            (b"mysql", _) => 20,
            (b"dtls", _) => 30,
            (b"smb", _) => 41,
            (b"modbus", _) => 44,
            (b"irc", _) => 65,
            (b"rdp" | b"rdpeudp", _) => 88,
            (b"rfb", _) => 89,
            (b"ssh", _) => 92,
            (b"sip", _) => 100,
            (b"krb" | b"krb_tcp", _) => 111,
            (b"ldap_tcp" | b"ldap_udp", _) => 112,
            (b"dce_rpc", _) => 127,
            (b"ftp-data", _) => 175,
            (b"mqtt", _) => 222,
            _ => return None,
        })
    };
    match flow.protocol {
        ICMP => 81,
        ICMPV6 => 102,
        _ => services.split(|&byte| byte == b',').find_map(number).unwrap_or(0),
    }
}
