//! The flow record and its columns.

#[macro_use]
mod declare;
mod apps;
mod columns;
mod packed;
mod schema;
mod text;
mod value;

pub use columns::{Column, Flow};
pub use schema::{Columns, Origin, Schema};
pub use text::{ConnState, SharedText, ShortText, shortened};
pub use value::{AppProtocol, Kind, Stored, Unit, Value, WrongValue};

use crate::Opening;
use crate::event::{is_answered, is_flood};

impl Flow {
    /// Whether the destination replied with more than a refusal.
    pub fn is_answered(&self) -> bool {
        let replied = self.out_pkts > 0 || self.out_bytes > 0;
        is_answered(self.protocol, replied, self.client_tcp_flags, self.server_tcp_flags)
    }

    pub fn opening(&self) -> Opening {
        Opening {
            start_ms: self.start_ms,
            src: self.src,
            dst: self.dst,
            protocol: self.protocol,
            dst_port: self.dst_port,
            answered: self.is_answered(),
            is_flood: is_flood(self.protocol, self.is_answered(), self.in_pkts, self.duration_ms),
        }
    }
}

impl Column {
    /// The column with this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|column| column.name().eq_ignore_ascii_case(name))
    }
}

impl std::fmt::Display for Column {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
