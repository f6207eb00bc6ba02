//! What is kept for each exporter: templates, sequence numbers and their limits.

use flow_formats::export::Settings;

use crate::datagrams::*;
use crate::{Bench, ROUTER, collect, packets};

#[test]
fn templates_are_kept_by_exporter_and_domain_and_can_be_replaced() {
    let senders =
        [(ROUTER, 1), (ROUTER, 2), ("192.0.2.1:50001", 1), ("192.0.2.2:50000", 1), (ROUTER, 1)];
    let fields = |index: usize| CALL.fields(&[(210, index as u16 + 1, 0)]);
    let mut bench = Bench::new();
    for (index, (exporter, domain)) in senders.into_iter().enumerate() {
        bench.send_from(exporter, &netflow9(0, domain, &[template(0, 256, &fields(index))]));
    }
    for (index, (exporter, domain)) in senders.into_iter().enumerate().skip(1) {
        bench.send_from(exporter, &netflow9(1, domain, &[data(256, &fields(index))]));
    }
    assert_eq!(packets(&bench.finish().0), [[3, 0]; 4]);
}

#[test]
fn data_waits_five_minutes_for_its_template_and_keeps_its_time() {
    for (seconds, ends, dropped) in [(300, vec![NOW_MS], 1), (301, vec![], 2)] {
        let (mut bench, fields) = (Bench::new(), CALL.fields(&[]));
        bench.send(&netflow9(0, 0, &[data(256, &fields), data(257, &fields)]));
        bench.wait(seconds);
        bench.send(&netflow9(1, 0, &[template(0, 256, &fields)]));
        let (flows, counters) = bench.finish();
        assert_eq!(Vec::from_iter(flows.iter().map(|flow| flow.end_ms)), ends);
        assert_eq!(
            (counters.sets_without_template, counters.delayed_records),
            (dropped, 2 - dropped)
        );
    }
}

#[test]
fn gaps_are_counted_in_each_protocols_own_unit() {
    let gaps = |datagram: &dyn Fn(u64) -> Vec<u8>, numbers: &[u64]| {
        let counters = collect(&Vec::from_iter(numbers.iter().map(|&number| datagram(number)))).1;
        [counters.sequence_gaps, counters.missed_datagrams, counters.missed_records]
    };
    let fields = CALL.fields(&[]);
    let two_records = [described(2, 256, &fields), described(3, 257, &[(149, 4, 0)])];
    assert_eq!(gaps(&|number| netflow5(number, 0, &[CALL, ANSWER]), &[0, 2, 10, 12]), [1, 0, 6]);
    assert_eq!(gaps(&|number| ipfix(number, 0, &two_records), &[0, 2, 10, 12]), [1, 0, 6]);
    assert_eq!(gaps(&|number| ipfix(number, 0, &[data(256, &fields)]), &[0, 1, 2]), [0; 3]);
    assert_eq!(gaps(&|number| sflow(number, 1, &[]), &[1, 2, 5, 7]), [2, 3, 0]);
    let netflow = |number| netflow9(number, 0, &[]);
    assert_eq!(gaps(&netflow, &[u32::MAX.into(), 0, 2]), [1, 1, 0], "wrapped");
    assert_eq!(gaps(&netflow, &[1, 3, 2, 4, 5]), [1, 1, 0], "overtaken");
    assert_eq!(gaps(&netflow, &[500, 0, 1, 3]), [1, 1, 0], "restarted");
}

#[test]
fn only_listed_exporters_are_heard() {
    let exporters = vec!["192.0.2.0/30".parse().unwrap()];
    let mut bench = Bench::with(Settings { exporters, ..Settings::default() });
    for exporter in [ROUTER, "[::ffff:192.0.2.2]:1", "192.0.2.4:50000"] {
        bench.send_from(exporter, &netflow5(0, 0, &[CALL]));
    }
    let (flows, counters) = bench.finish();
    assert_eq!((flows.len(), counters.unlisted_datagrams), (2, 1));
}

#[test]
fn a_flood_of_senders_displaces_nobody_and_is_forgotten_in_an_hour() {
    let (mut bench, fields) = (Bench::new(), CALL.fields(&[]));
    bench.send(&netflow9(0, 0, &[template(0, 256, &fields)]));
    (1..5000).for_each(|domain| bench.send(&netflow9(0, domain, &[])));
    for sequence in 1..3 {
        bench.wait(1900);
        bench.send(&netflow9(sequence, 0, &[data(256, &fields)]));
    }
    bench.send(&netflow5(0, 0, &[CALL]));
    let (flows, counters) = bench.finish();
    assert_eq!((flows.len(), counters.refused_datagrams), (3, 5000 - 4096));
}

#[test]
fn templates_sampling_rates_and_waiting_data_are_capped() {
    let templates = Vec::from_iter((256..856).map(|id| template(0, id, &[(8, 4, 0)])));
    let refused = |datagrams: &[Vec<u8>]| collect(datagrams).1.refused_definitions;
    assert_eq!(refused(&[netflow9(0, 0, &templates)]), 600 - 512);
    let in_domains = Vec::from_iter((0..40).map(|domain| netflow9(0, domain, &templates[..500])));
    assert_eq!(refused(&in_domains), 20_000 - 16_384);
    let samplers =
        Vec::from_iter((0..300).map(|id| described(3, 256, &[(302, 4, id), (34, 4, 10)])));
    assert_eq!(refused(&[ipfix(0, 0, &samplers)]), 300 - 256);

    for (bytes, kept) in [(1, 8192), (32_768, 256)] {
        let (mut bench, datagram) = (Bench::new(), netflow9(0, 0, &[set(256, &vec![1; bytes])]));
        (0..kept + 5).for_each(|_| bench.send(&datagram));
        assert_eq!(bench.collector.counters().sets_without_template, 5);
    }
}
