//! A real exporter and our meter count the same packets.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::net::IpAddr;
use std::path::Path;

use end_to_end::softflowd;
use flow_formats::{Error, Source};
use flowmeter::{Flow, Settings};
use tempfile::NamedTempFile;
use traffic::Scenario;

use crate::Bench;

/// Packets and bytes each way, by source, destination and service. Timeouts do not change these.
fn totals(flows: &[Flow]) -> BTreeMap<(IpAddr, IpAddr, u8, u16), [u64; 4]> {
    let mut totals = BTreeMap::<_, [u64; 4]>::new();
    for flow in flows {
        let sums = totals.entry((flow.src, flow.dst, flow.protocol, flow.dst_port)).or_default();
        let counts = [flow.in_pkts, flow.out_pkts, flow.in_bytes, flow.out_bytes];
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }
    totals
}

#[test]
fn softflowds_exports_hold_the_packets_that_the_meter_counts() {
    if !Path::new(softflowd::PROGRAM).exists() {
        return io::stderr()
            .write_all(b"SKIPPED: a test of the collector needs softflowd\n")
            .unwrap();
    }
    // Short enough that all of an export fits in the socket's buffer.
    let (capture, mut metered) = (NamedTempFile::new().unwrap(), Vec::new());
    Scenario { hours: 0.15, seed: 1, attacks: Vec::new() }.write(&capture).unwrap();
    let read =
        Source::open(&[capture.path().to_owned()]).unwrap().read_flows(Settings::OFFLINE, |flow| {
            metered.push(flow);
            Ok::<_, Error>(())
        });
    assert!(read.unwrap().flows > 200);
    for options in ["-v 5", "-v 9", "-v 10", "-v 10 -A micro"] {
        let mut bench = Bench::new();
        softflowd::export(capture.path(), options)
            .unwrap()
            .iter()
            .for_each(|datagram| bench.send(datagram));
        let (flows, counters) = bench.finish();
        assert_eq!(totals(&flows), totals(&metered), "{options}: {counters:?}");
        let longest = |flows: &[Flow]| flows.iter().map(|flow| flow.duration_ms).max().unwrap();
        assert!(longest(&flows).abs_diff(longest(&metered)) <= 1, "{options}");
    }
}
