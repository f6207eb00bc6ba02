//! The collector, through the crate's public interface.

mod captures;
mod damage;
mod datagrams;
mod exporters;
mod fields;
mod pairing;
mod totals;

use std::net::SocketAddr;

use flow_formats::export::{Collector, Counters, Settings};
use flowmeter::Flow;
use traffic::START_US;

const ROUTER: &str = "192.0.2.1:50000";

struct Bench {
    collector: Collector,
    time_us: u64,
    flows: Vec<Flow>,
}

impl Bench {
    fn new() -> Self {
        Self::with(Settings { max_flows: 1 << 10, ..Settings::default() })
    }

    fn with(settings: Settings) -> Self {
        Self { collector: Collector::new(settings), time_us: START_US, flows: Vec::new() }
    }

    fn send(&mut self, datagram: &[u8]) {
        self.send_from(ROUTER, datagram);
    }

    fn send_from(&mut self, exporter: &str, datagram: &[u8]) {
        let exporter: SocketAddr = exporter.parse().unwrap();
        self.collector
            .handle_datagram(exporter, datagram, self.time_us, &mut |flow| self.flows.push(flow));
    }

    fn wait(&mut self, seconds: u64) {
        for _ in 0..seconds {
            self.time_us += 1_000_000;
            self.collector.handle_silence(self.time_us, &mut |flow| self.flows.push(flow));
        }
    }

    fn finish(mut self) -> (Vec<Flow>, Counters) {
        let counters = self.collector.finish(&mut |flow| self.flows.push(flow));
        assert!(self.flows.iter().map(|flow| flow.row).eq(0..counters.flows));
        (self.flows, counters)
    }
}

fn collect(datagrams: &[Vec<u8>]) -> (Vec<Flow>, Counters) {
    let mut bench = Bench::new();
    datagrams.iter().for_each(|datagram| bench.send(datagram));
    bench.finish()
}

#[track_caller]
fn only(datagram: Vec<u8>) -> Flow {
    let (mut flows, counters) = collect(&[datagram]);
    assert_eq!((flows.len(), counters.exceptions().next()), (1, None), "{flows:?}");
    flows.remove(0)
}

/// Each flow's, from the source and to it.
fn packets(flows: &[Flow]) -> Vec<[u64; 2]> {
    flows.iter().map(|flow| [flow.in_pkts, flow.out_pkts]).collect()
}
