//! What a record's fields mean.

use std::net::IpAddr;

use traffic::Packet;

use crate::datagrams::*;
use crate::{Bench, collect, only, packets};

fn times(datagram: Vec<u8>) -> [u64; 2] {
    let flow = only(datagram);
    [NOW_MS - flow.start_ms, NOW_MS - flow.end_ms]
}

#[test]
fn every_way_to_give_a_time_gives_the_same() {
    let ntp = |ms: u64| ((ms / 1000 + 2_208_988_800) << 32) + ((ms % 1000) << 32) / 1000;
    let (start, end, boot) = (NOW_MS - 9000, NOW_MS - 4999, NOW_MS - UPTIME_MS);
    let uptimes = [(22, 4, start - boot), (21, 4, end - boot)];
    let ways: [&[Field]; 6] = [
        &[(152, 8, start), (153, 8, end), (150, 4, 1), (151, 4, 1)],
        &[(154, 8, ntp(start)), (157, 8, ntp(end))],
        &[(158, 4, 9_000_000), (159, 4, 4_999_000)],
        &[(150, 4, start / 1000), (161, 4, 4001)],
        &[(152, 8, start), (323, 8, end)],
        &[uptimes[0], uptimes[1], (160, 8, boot)],
    ];
    for way in ways {
        assert_eq!(
            times(ipfix(0, 0, &[described(2, 256, &CALL.fields(way))])),
            [9000, 4999],
            "{way:?}"
        );
    }
    let (fields, options) =
        (CALL.fields(&uptimes), described(3, 257, &[(143, 4, 1), (160, 8, boot)]));
    assert_eq!(times(netflow9(0, 0, &[described(0, 256, &fields)])), [9000, 4999]);
    assert_eq!(times(ipfix(0, 0, &[options, described(2, 256, &fields)])), [9000, 4999]);
    assert_eq!(times(ipfix(0, 0, &[described(2, 256, &fields)])), [4001, 0], "no boot time");
}

#[test]
fn an_uptime_may_wrap_inside_a_flow() {
    let fields = CALL.fields(&[(22, 4, (1 << 32) - 1000), (21, 4, 2000)]);
    assert_eq!(
        times(netflow9(0, 0, &[described(0, 256, &fields)])),
        [UPTIME_MS + 1000, UPTIME_MS - 2000]
    );
}

#[test]
fn a_wrong_clock_is_corrected_and_counted() {
    let mut bench = Bench::new();
    bench.time_us += 7_200_000_000;
    bench.send(&netflow5(0, 0, &[CALL]));
    let far_ahead = CALL.fields(&[(152, 8, 2 * NOW_MS), (153, 8, 2 * NOW_MS + 7)]);
    bench.send(&ipfix(0, 0, &[described(2, 256, &far_ahead)]));
    let (flows, counters) = bench.finish();
    let ago =
        |flow: &flowmeter::Flow| [flow.start_ms, flow.end_ms].map(|time| NOW_MS + 7_200_000 - time);
    assert_eq!(
        (ago(&flows[0]), ago(&flows[1]), counters.wrong_timestamps),
        ([9000, 5000], [7, 0], 2)
    );
}

#[test]
fn every_way_to_give_a_sampling_rate_multiplies_the_counts() {
    let flow = |set_id, more: &[Field]| described(set_id, 256, &CALL.fields(more));
    let sampler = |id, rate| described(1, 257, &[(1, 4, 9), (48, 1, id), (50, 4, rate)]);
    let interface = |id, rate| described(1, 257, &[(2, 4, id), (34, 4, rate)]);
    let selector = |rest: [Field; 2]| described(3, 257, &[(302, 4, 1), rest[0], rest[1]]);
    let ways = [
        netflow5(0, 0x4000 | 100, &[CALL]),
        netflow9(0, 0, &[flow(0, &[(34, 4, 100)])]),
        netflow9(0, 0, &[described(1, 257, &[(1, 4, 9), (34, 4, 100)]), flow(0, &[(34, 4, 0)])]),
        netflow9(0, 0, &[sampler(1, 100), sampler(2, 7), flow(0, &[(48, 2, 1)])]),
        netflow9(0, 0, &[interface(3, 7), interface(4, 100), flow(0, &[(10, 2, 4)])]),
        netflow9(
            0,
            0,
            &[data(256, &CALL.fields(&[])), template(0, 256, &CALL.fields(&[])), sampler(1, 100)],
        ),
        ipfix(0, 0, &[selector([(305, 4, 2), (306, 4, 198)]), flow(2, &[(302, 4, 1)])]),
        ipfix(0, 0, &[selector([(309, 4, 2), (310, 4, 200)]), flow(2, &[])]),
    ];
    for (index, datagram) in ways.into_iter().enumerate() {
        let flow = only(datagram);
        assert_eq!((flow.in_pkts, flow.in_bytes), (300, 30_000), "way {index}");
    }
    assert_eq!(only(netflow9(0, 0, &[sampler(1, 100), flow(0, &[(48, 2, 2)])])).in_pkts, 3);
}

#[test]
fn variable_fields_are_stepped_over_and_padding_is_no_record() {
    let fields = |length| CALL.fields(&[(96, VARIABLE, length), (99, 0, 0), (94, VARIABLE, 2)]);
    let body = [record(&fields(0)), record(&fields(300)), vec![0; 3]].concat();
    let (flows, counters) =
        collect(&[ipfix(0, 0, &[template(2, 256, &fields(0)), set(256, &body)])]);
    assert_eq!((packets(&flows), counters.exceptions().next()), (vec![[3, 0]; 2], None));
}

#[test]
fn a_template_for_both_versions_of_ip_takes_the_addresses_that_are_set() {
    let fields = [(8, 4, 0), (12, 4, 0), (27, 16, 1), (28, 16, 2)];
    let flow = only(ipfix(0, 0, &[described(2, 256, &fields)]));
    assert_eq!([flow.src, flow.dst], ["::1", "::2"].map(|text| text.parse::<IpAddr>().unwrap()));
    assert_eq!(flow.in_pkts, 0, "a record without counters is still a flow");
}

#[test]
fn a_record_without_addresses_is_counted_and_skipped() {
    let (flows, counters) = collect(&[ipfix(0, 0, &[described(2, 256, &[(1, 4, 60), (8, 4, 1)])])]);
    assert_eq!((flows.len(), counters.records_without_addresses), (0, 1));
}

#[test]
fn icmp_has_a_type_and_no_ports() {
    let icmp = Half { protocol: 1, ports: [0, 0x0301], ..CALL };
    let with = |more: &[Field]| {
        ipfix(0, 0, &[described(2, 256, &Half { ports: [7, 7], ..icmp }.fields(more))])
    };
    let sampled = sflow(0, 1, &[Packet::icmp("10.0.0.1", "10.0.0.2", 3, 1)]);
    for datagram in [
        netflow5(0, 0, &[icmp]),
        with(&[(32, 2, 0x0301)]),
        with(&[(176, 1, 3), (177, 1, 1)]),
        sampled,
    ] {
        let flow = only(datagram);
        assert_eq!((flow.icmp_type, flow.icmp_type_and_code), (3, 0x0301));
        assert_eq!((flow.src_port, flow.dst_port, flow.tcp_flags), (0, 0, 0));
    }
}
