//! What a flow asks for: a protocol and a destination port.

use std::fmt;

use flowmeter::{Flow, Opening, protocol};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Service(u8, u16);

impl Service {
    pub fn protocol(self) -> u8 {
        self.0
    }

    pub fn port(self) -> u16 {
        self.1
    }
}

impl From<&Opening> for Service {
    fn from(opening: &Opening) -> Self {
        Self(opening.protocol, opening.dst_port)
    }
}

impl From<&Flow> for Service {
    fn from(flow: &Flow) -> Self {
        Self(flow.protocol, flow.dst_port)
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(protocol::TCP, port) => write!(f, "tcp/{port}"),
            Self(protocol::UDP, port) => write!(f, "udp/{port}"),
            Self(protocol::ICMP, _) => f.write_str("icmp"),
            Self(protocol::ICMPV6, _) => f.write_str("icmpv6"),
            Self(other, _) => write!(f, "ip/{other}"),
        }
    }
}
