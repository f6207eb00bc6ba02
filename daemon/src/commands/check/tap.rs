//! Listens for a moment, and names the faults that a tap or SPAN port commonly has.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use anyhow::Result;
use flow_formats::export;
use flowmeter::tcp_flags::{ACK, RST};
use flowmeter::{Event, Flow};

use super::Finding;
use crate::config::Config;
use crate::service::open_sources;
use crate::status::Capture;

/// Of packets. Less than this happens on a sound link.
const NOTICEABLE_SHARE: f64 = 0.02;

#[derive(Default)]
struct Flows {
    unicast: u64,
    /// TCP that acknowledges something, so that there must have been another direction.
    conversations: u64,
    one_sided: u64,
}

pub fn listen(config: &Config, time: Duration) -> Result<Vec<Finding>> {
    let Some(mut source) = open_sources(&Config { workers: 1, ..config.clone() })?.pop() else { return Ok(Vec::new()) };
    let (mut flows, began) = (Flows::default(), Instant::now());
    let mut count = |event| {
        if let Event::Closed(flow) = event {
            flows.add(&flow);
        }
    };
    while began.elapsed() < time {
        source.turn(&mut count)?;
    }
    let capture = source.finish(&mut count);
    Ok(match capture.export {
        Some(counters) => exporters(counters, time),
        None => verdict(&capture, &flows, time),
    })
}

fn exporters(counters: export::Counters, time: Duration) -> Vec<Finding> {
    let totals = format!("{} datagrams and {} flows in {} s", counters.datagrams, counters.flows, time.as_secs());
    let faults = counters.exceptions().map(|(count, what)| Finding::Warning(format!("{count} {what}")));
    [if counters.flows > 0 { Finding::Good(totals) } else { Finding::Warning(totals) }].into_iter().chain(faults).collect()
}

impl Flows {
    fn add(&mut self, flow: &Flow) {
        let is_broadcast = matches!(flow.dst, IpAddr::V4(address) if address.octets()[3] == 255);
        self.unicast += u64::from(!flow.dst.is_multicast() && !is_broadcast);
        // One packet may be the last of a conversation that was over before listening began.
        if flow.tcp_flags & (ACK | RST) == ACK && flow.in_pkts + flow.out_pkts > 1 {
            self.conversations += 1;
            self.one_sided += u64::from(flow.in_pkts == 0 || flow.out_pkts == 0);
        }
    }
}

fn verdict(capture: &Capture, flows: &Flows, time: Duration) -> Vec<Finding> {
    let (meter, seen) = (capture.meter, capture.packets_seen());
    let silent = capture.links.iter().filter(|link| link.packets == 0);
    let mut faults = Vec::from_iter(silent.map(|link| {
        format!(
            "{} is silent: check the cable, and that the switch mirrors to this port",
            link.name
        )
    }));
    if seen > 0 && flows.unicast == 0 {
        faults.push("only broadcasts come, as on a port that nothing is mirrored to".into());
    }
    // A frame that is shorter than its IP header says is malformed, unless libpcap cut it. With
    // those left out, a conversation may only seem to have one side.
    let cut = meter.cut_short + meter.malformed;
    if 2 * flows.one_sided > flows.conversations && (cut as f64) < NOTICEABLE_SHARE * seen as f64 {
        faults.push(format!(
            "one direction only, in {} of {} TCP conversations: mirror both, or list both ports of the tap",
            flows.one_sided, flows.conversations
        ));
    }
    let shares = [
        (
            meter.duplicates,
            "duplicates: they count once, but use up the link; mirror each packet at one point",
        ),
(cut,
            "cut short or malformed: turn off truncation at the mirror, and raise the MTU on the way",
        ),
        (capture.dropped(), "dropped: raise `workers` or `memory_mb`, or set a `filter`"),
    ];
    for (count, what) in shares {
        let share = count as f64 / seen.max(1) as f64;
        faults.extend(
            (share >= NOTICEABLE_SHARE)
                .then(|| format!("{:.0}% of packets are {what}", 100.0 * share)),
        );
    }
    let totals = format!("{seen} packets and {} flows in {} s", meter.flows, time.as_secs());
    match faults.is_empty() {
        true => vec![Finding::Good(format!("{totals}, with no fault seen"))],
        false => faults
            .into_iter()
            .map(|fault| Finding::Warning(format!("{fault} ({totals})")))
            .collect(),
    }
}
