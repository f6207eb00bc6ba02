use flowmeter::{AppProtocol, Column, Flow, Schema, Stored, Value, WrongValue};
use traffic::{ACK, FIN, PSH, Packet, START_US, SYN};

use crate::{CLIENT, SERVER, down, flows, only, up};

#[test]
fn the_netflow_schemas_have_their_published_sizes() {
    assert_eq!(Schema::NfV2.columns().len(), 43);
    assert_eq!(Schema::NfV3.columns().len(), 53);
}

#[test]
fn a_dialogue_fills_every_counter() {
    let flow = only(flows(&[
        up(SYN).seq(100).window(1000),
        down(SYN | ACK).seq(500).window(2000).ttl(50).at(0.010),
        up(ACK).seq(101).window(3000).ttl(63).at(0.020),
        up(PSH | ACK).seq(101).window(10).carrying(200).at(0.060),
        up(PSH | ACK).seq(101).window(10).carrying(200).at(0.300),
        down(ACK).seq(501).window(10).carrying(1460).at(0.310),
        down(FIN | ACK).seq(1961).window(10).carrying(400).at(0.499),
    ]));
    let expected = Flow {
        start_ms: START_US / 1000,
        end_ms: START_US / 1000 + 499,
        src: [10, 0, 0, 1].into(),
        src_port: 40000,
        dst: [10, 0, 0, 2].into(),
        dst_port: 8000,
        protocol: 6,
        in_bytes: 560,
        in_pkts: 4,
        out_bytes: 1980,
        out_pkts: 3,
        tcp_flags: 27,
        client_tcp_flags: 26,
        server_tcp_flags: 19,
        duration_ms: 499,
        duration_in_ms: 300,
        duration_out_ms: 489,
        min_ttl: 63,
        max_ttl: 64,
        longest_pkt: 1500,
        shortest_pkt: 40,
        min_ip_pkt_len: 40,
        max_ip_pkt_len: 1500,
        in_byte_rate: 1120.0,
        out_byte_rate: 3960.0,
        resent_in_bytes: 240,
        resent_in_pkts: 1,
        in_bit_rate: 8960,
        out_bit_rate: 31680,
        pkts_up_to_128: 3,
        pkts_up_to_256: 2,
        pkts_up_to_512: 1,
        pkts_up_to_1514: 1,
        tcp_win_max_in: 3000,
        tcp_win_max_out: 2000,
        in_gap_min: 20,
        in_gap_max: 240,
        in_gap_mean: 100,
        in_gap_deviation: 99,
        out_gap_min: 189,
        out_gap_max: 300,
        out_gap_mean: 244,
        out_gap_deviation: 55,
        ..Flow::default()
    };
    for column in Schema::NfV3.columns().iter() {
        assert_eq!(flow.get(column), expected.get(column), "{column}");
    }
}

#[test]
fn size_bins_include_their_upper_edge() {
    let lengths = [128, 129, 256, 257, 512, 513, 1024, 1025, 1514, 1515];
    let flow =
        only(flows(&lengths.map(|length| Packet::udp(CLIENT, SERVER).carrying(length - 28))));
    let bins = [
        flow.pkts_up_to_128,
        flow.pkts_up_to_256,
        flow.pkts_up_to_512,
        flow.pkts_up_to_1024,
        flow.pkts_up_to_1514,
    ];
    assert_eq!(bins, [1, 2, 2, 2, 2]);
}

#[test]
fn icmp_has_the_sources_type_and_no_ports() {
    let ping = only(flows(&[
        Packet::icmp("10.0.0.1", "10.0.0.2", 8, 0),
        Packet::icmp("10.0.0.2", "10.0.0.1", 0, 0),
    ]));
    assert_eq!(
        (ping.icmp_type_and_code, ping.icmp_type, ping.dst_port, ping.out_pkts),
        (2048, 8, 0, 1)
    );
    assert_eq!(only(flows(&[Packet::icmp("10.0.0.1", "10.0.0.2", 3, 3)])).icmp_type_and_code, 771);
}

#[test]
fn overtaken_segments_are_not_retransmissions() {
    let sent = |sequence| up(ACK).seq(sequence).carrying(100);
    let packets = [up(SYN).seq(u32::MAX), sent(200), sent(0), sent(100), sent(100).at(1.0)];
    assert_eq!(only(flows(&packets)).resent_in_pkts, 1);
}

#[test]
fn values_from_outside_are_fitted_repaired_or_refused() {
    let mut flow = Flow::default();
    assert_eq!(flow.set(Column::InBytes, Value::Real(65.0)), Ok(Stored::AsGiven));
    assert_eq!(flow.set(Column::InBytes, Value::Real(1.234)), Err(WrongValue::NotWhole));
    assert_eq!(flow.in_bytes, 65);
    assert_eq!(flow.set(Column::InByteRate, Value::Real(f64::INFINITY)), Ok(Stored::Repaired));
    assert_eq!(
        flow.set(Column::DstPort, Value::Integer(65536)),
        Err(WrongValue::OutOfRange(65535))
    );
    assert_eq!(flow.set(Column::App, Value::Text("5.2120000000000015")), Ok(Stored::AsGiven));
    assert_eq!(flow.app, AppProtocol { master: 5, service: 212 });
    flow.set(Column::App, Value::Text("91.220")).unwrap();
    assert_eq!(flow.app.to_string(), "91.220");
}
