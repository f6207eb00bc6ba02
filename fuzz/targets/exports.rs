//! NetFlow, IPFIX and sFlow datagrams, through templates and pairing.

#![no_main]

use flow_formats::export::{Collector, Settings};
use tapwatch_fuzz::steps;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut collector = Collector::new(Settings { max_flows: 8, ..Settings::default() });
    let mut flows = 0;
    for (control, datagram) in steps(input) {
        let exporter = ([192, 0, 2, control & 1], 2055).into();
        let time_us = traffic::START_US + u64::from(control >> 4) * 20_000_000;
        collector.handle_datagram(exporter, datagram, time_us, &mut |_| flows += 1);
    }
    let counters = collector.finish(&mut |_| flows += 1);
    assert_eq!((counters.flows, counters.datagrams), (flows, steps(input).count() as u64));
});
