//! Which end began a flow. One-way records and sampled packets do not say.

use flowmeter::protocol::{ICMP, ICMPV6, TCP};
use flowmeter::tcp_flags::{ACK, SYN};

use crate::export::Record;

const FIRST_USER_PORT: u16 = 1024;
const ECHO_REQUESTS: [(u8, u16); 2] = [(ICMP, 8 << 8), (ICMPV6, 128 << 8)];

/// Of two records in opposite directions, whether `one` is the client's.
#[inline]
pub(super) fn began(one: &Record, other: &Record) -> bool {
    let has_syn = |record: &Record| record.tcp_flags[0] & SYN != 0;
    // The order of packets in the middle of a connection, or of sampled ones, is chance.
    let saw_start =
        one.sampling_rate == 1 && (one.protocol != TCP || has_syn(one) || has_syn(other));
    let claim = |record: &Record| {
        let earliness = if saw_start { !record.start_ms } else { 0 };
        (is_opening(record), earliness, record.ports[0])
    };
    claim(one) >= claim(other)
}

/// Whether a sampled flow whose other direction was never seen is a server's answer. Left as it
/// is, it would look like a call to an unusual port.
#[inline]
pub(super) fn is_lone_answer(record: &Record) -> bool {
    record.sampling_rate > 1
        && record.packets[1] == 0
        && record.ports[0] < FIRST_USER_PORT
        && record.ports[1] >= FIRST_USER_PORT
        && !is_opening(record)
}

#[inline]
fn is_opening(record: &Record) -> bool {
    record.tcp_flags[0] & (SYN | ACK) == SYN
        || ECHO_REQUESTS.contains(&(record.protocol, record.icmp_type_and_code))
}
