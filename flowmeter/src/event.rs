//! What a source of flows reports, and when.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::tcp_flags::{RST, SYN};
use crate::{Flow, protocol};

/// A flow ends this long after its last packet.
pub(crate) const IDLE_TIMEOUT_MS: u64 = 60_000;
/// A flow ends this long after its first packet, and later packets start another.
pub(crate) const ACTIVE_TIMEOUT_MS: u64 = 120_000;
/// Long enough to see a reply, short enough to report a scan while it runs.
const OPENING_DELAY_MS: u64 = 2_000;
/// In the year 9999. No time is later, which keeps all sums of times in range.
pub(crate) const LATEST_MS: u64 = 253_400_000_000_000;

/// Each second has its tick, then its openings, then its closings, both in order of start.
/// Seconds in which no flow is open may be left out.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation a flow")]
pub enum Event {
    Tick(Tick),
    Opened(Opening),
    Closed(Flow),
}

/// The start of a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tick {
    /// Never runs backwards. Measure ages with it.
    pub steady: u64,
    /// Seconds since 1970 by the packets' clock, which may be set back. Show this one to people.
    pub unix: u64,
}

impl Tick {
    /// Keeps all sums of seconds in range.
    pub const LATEST: u64 = LATEST_MS / 1000;
}

/// What is known of a flow a moment after its first packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    /// On the same clock as [`Tick::steady`].
    pub start_ms: u64,
    pub src: IpAddr,
    pub dst: IpAddr,
    pub protocol: u8,
    pub dst_port: u16,
    /// False after silence, and after a refusal.
    pub answered: bool,
    /// Packets pour in that nobody asked for: unanswered, or ICMP.
    pub is_flood: bool,
}

impl Opening {
    /// Several times what a one-way video stream sends.
    pub const FLOOD_PACKETS_PER_SECOND: u64 = 5_000;
}

/// The second in which a flow's opening is reported.
pub(crate) fn opening_second(start_ms: u64) -> u64 {
    start_ms.saturating_add(OPENING_DELAY_MS) / 1000 + 1
}

/// The second in which a flow's record is reported.
pub(crate) fn closing_second(start_ms: u64, end_ms: u64) -> u64 {
    let idle = end_ms.max(start_ms).saturating_add(IDLE_TIMEOUT_MS);
    idle.min(start_ms.saturating_add(ACTIVE_TIMEOUT_MS)) / 1000 + 1
}

/// `packets` is what the source has sent in `duration_ms`. A short burst is no flood.
pub(crate) fn is_flood(protocol: u8, answered: bool, packets: u64, duration_ms: u32) -> bool {
    let duration_ms = u64::from(duration_ms).max(OPENING_DELAY_MS);
    packets >= Opening::FLOOD_PACKETS_PER_SECOND * duration_ms / 1000
        && (!answered || matches!(protocol, protocol::ICMP | protocol::ICMPV6))
}

/// Whether the destination took part. A reset in answer to a SYN is a closed port, which tells
/// the same story as silence.
pub(crate) fn is_answered(protocol: u8, replied: bool, client_flags: u8, server_flags: u8) -> bool {
    let refused =
        protocol == protocol::TCP && client_flags & SYN != 0 && server_flags & (SYN | RST) == RST;
    replied && !refused
}
