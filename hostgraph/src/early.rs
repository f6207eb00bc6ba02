//! Picks openings to score at once, since a scan's or a flood's records come a minute late.

use flowmeter::tcp_flags::{ACK, SYN};
use flowmeter::{Flow, Opening, protocol};

use crate::graph::Load;
use crate::{Baseline, Context, Measure, Scene};

/// A count is first looked at when it reaches this, then each time that it doubles.
const MANY_UNANSWERED: u32 = 16;
const MANY_FLOWS: u32 = 256;
/// Eight times the usual level. A busy server is always past [`MANY_FLOWS`].
const SURGE: f32 = 2.08;
/// The IP length of a typical SYN.
const PROBE_BYTES: u64 = 52;
/// A minute of the slowest flood.
const FLOOD_PACKETS: u64 = 60 * Opening::FLOOD_PACKETS_PER_SECOND;

/// The least that the flow's record will hold, if it is worth a look now.
#[inline]
pub(crate) fn guess(
    opening: &Opening,
    load: Load,
    context: impl Fn() -> Context,
    baseline: &Baseline,
) -> Option<Flow> {
    let has_doubled = |count: u32, least| count >= least && count.is_power_of_two();
    if opening.is_flood || !opening.answered && has_doubled(load.unanswered, MANY_UNANSWERED) {
        return Some(least_record(opening));
    }
    let counts = [(load.sent, Measure::SourceFlows), (load.received, Measure::DestinationFlows)];
    counts.into_iter().filter(|&(count, _)| has_doubled(count, MANY_FLOWS)).find_map(
        |(_, measure)| {
            let (flow, context) = (least_record(opening), context());
            (Scene::new(&flow, &context, baseline).excess(measure) >= SURGE).then_some(flow)
        },
    )
}

fn least_record(opening: &Opening) -> Flow {
    let Opening { start_ms, src, dst, protocol, dst_port, answered, is_flood } = *opening;
    let (in_pkts, out_pkts) = (if is_flood { FLOOD_PACKETS } else { 1 }, u64::from(answered));
    let flags = |flags, packets| if protocol == protocol::TCP && packets > 0 { flags } else { 0 };
    let (client_tcp_flags, server_tcp_flags) = (flags(SYN, in_pkts), flags(SYN | ACK, out_pkts));
    Flow {
        start_ms,
        end_ms: start_ms,
        src,
        dst,
        protocol,
        dst_port,
        in_pkts,
        in_bytes: in_pkts * PROBE_BYTES,
        out_pkts,
        out_bytes: out_pkts * PROBE_BYTES,
        tcp_flags: client_tcp_flags | server_tcp_flags,
        client_tcp_flags,
        server_tcp_flags,
        ..Flow::default()
    }
}
