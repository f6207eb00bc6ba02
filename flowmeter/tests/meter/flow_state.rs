use flowmeter::{Event, Settings};
use traffic::{ACK, FIN, Packet, RST, SYN};

use crate::{Bench, SERVER, down, flows, only, shapes, up};

/// A connection that is busy until just before the active timeout.
fn long_connection(then: Packet) -> [Packet; 5] {
    [up(SYN), down(SYN | ACK).at(0.1), up(ACK).at(55.0), up(ACK).at(110.0), then]
}

#[test]
fn the_next_record_keeps_the_direction_when_the_server_sends_first() {
    // Before the first record is out, and after.
    for seconds in [120.5, 150.0] {
        assert_eq!(
            shapes(&flows(&long_connection(down(ACK).at(seconds)))),
            [(40000, 3, 1), (40000, 0, 1)]
        );
    }
}

#[test]
fn a_packet_just_past_the_active_timeout_opens_the_next_record() {
    let records = flows(&long_connection(up(ACK).at(120.001)));
    assert_eq!(shapes(&records), [(40000, 3, 1), (40000, 1, 0)]);
    assert_eq!(
        (records[0].duration_ms, records[1].start_ms - records[0].start_ms),
        (110_000, 120_001)
    );
    assert_eq!(only(flows(&long_connection(up(ACK).at(119.999)))).in_pkts, 4);
}

#[test]
fn a_packet_just_past_the_idle_timeout_opens_another_flow() {
    assert_eq!(shapes(&flows(&[up(ACK), down(ACK).at(60.001)])), [(40000, 1, 0), (8000, 1, 0)]);
    assert_eq!(shapes(&flows(&[up(ACK), down(ACK).at(59.999)])), [(40000, 1, 1)]);
}

#[test]
fn a_syn_ack_first_is_turned_round_by_an_ack_or_data() {
    let flow = only(flows(&[down(SYN | ACK).ttl(50).window(7), up(ACK).carrying(100).at(0.1)]));
    assert_eq!((flow.src_port, flow.in_bytes, flow.out_bytes), (40000, 140, 40));
    assert_eq!((flow.min_ttl, flow.tcp_win_max_out, flow.server_tcp_flags), (64, 7, SYN | ACK));
    assert_eq!(shapes(&flows(&[down(SYN | ACK), down(ACK).seq(1).carrying(100)])), [(40000, 0, 2)]);
}

#[test]
fn a_syn_ack_first_stays_the_source_after_a_reset_or_nothing() {
    assert_eq!(shapes(&flows(&[down(SYN | ACK)])), [(8000, 1, 0)]);
    assert_eq!(shapes(&flows(&[down(SYN | ACK), up(RST)])), [(8000, 1, 1)]);
    assert_eq!(shapes(&flows(&[down(SYN | ACK), up(RST | ACK)])), [(8000, 1, 1)]);
}

#[test]
fn a_broadcast_address_is_not_made_the_source() {
    let flow = only(flows(&[Packet::udp("10.0.0.2:53", "255.255.255.255:40000")]));
    assert_eq!((flow.src.to_string().as_str(), flow.src_port), ("10.0.0.2", 53));
}

#[test]
fn a_late_ack_and_a_resent_fin_belong_to_the_closed_flow() {
    let flow = only(flows(&[
        up(FIN | ACK),
        down(FIN | ACK).at(0.1),
        down(FIN | ACK).at(9.0),
        up(ACK).seq(1).at(30.0),
    ]));
    assert_eq!((flow.in_pkts, flow.out_pkts, flow.resent_out_pkts), (2, 2, 1));
}

#[test]
fn a_syn_after_a_reset_or_a_close_is_another_flow() {
    for ending in [RST | ACK, FIN | ACK] {
        let packets = [up(SYN), down(ending).at(0.1), up(SYN).seq(999).at(0.2)];
        assert_eq!(shapes(&flows(&packets)), [(40000, 1, 1), (40000, 1, 0)]);
    }
}

#[test]
fn a_lone_reset_claims_no_syn_and_no_answer() {
    let flow = only(flows(&[up(RST)]));
    assert_eq!((flow.tcp_flags, flow.is_answered()), (RST, false));
}

#[test]
fn a_refusal_is_not_an_answer() {
    assert!(!only(flows(&[up(SYN), down(RST | ACK)])).is_answered());
    assert!(only(flows(&[up(SYN), down(SYN | ACK), down(RST)])).is_answered());
}

#[test]
fn a_second_syn_ack_with_a_distant_sequence_number_adds_only_its_own_bytes() {
    for distant in [2_000_000_000, 3_000_000_000] {
        let flow = only(flows(&[up(SYN), down(SYN | ACK).seq(5), down(SYN | ACK).seq(distant)]));
        assert_eq!((flow.out_bytes, flow.resent_out_pkts), (80, 0));
    }
}

#[test]
fn one_ping_opens_and_expires_on_time_on_a_silent_link() {
    let mut bench = Bench::new();
    bench.packets([&Packet::icmp("10.0.0.1", "10.0.0.2", 8, 0)]).silence_until(3);
    assert!(matches!(bench.events.last(), Some(Event::Opened(opening)) if !opening.answered));
    assert_eq!(bench.silence_until(60).flows().len(), 0);
    assert_eq!(bench.silence_until(61).flows().len(), 1);
}

#[test]
fn a_scan_that_fills_the_table_evicts_its_own_flows_and_loses_none() {
    let mut bench = Bench::with(Settings { max_flows: 100, ..Settings::OFFLINE });
    let probe = |port: u16| {
        Packet::tcp("10.0.0.66:1", format!("10.0.0.2:{port}"), SYN)
            .at(4.0 + f64::from(port) / 500.0)
    };
    let scan: Vec<_> = (1..=5000).map(probe).collect();
    bench.packets(&[up(SYN), down(SYN | ACK)]).packets(&scan).packets([&up(ACK).at(15.0)]);
    let counters = bench.finish();
    assert_eq!((counters.flows, counters.evicted_flows), (5001, 4901));
    let survivors = bench
        .flows()
        .into_iter()
        .filter(|flow| format!("{}:{}", flow.dst, flow.dst_port) == SERVER);
    assert_eq!(only(survivors.collect()).in_pkts, 2);
}
