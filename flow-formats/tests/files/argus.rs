use flowmeter::tcp_flags::{ACK, FIN, PSH, RST, SYN};
use flowmeter::{Column, Columns, Flow, Origin};

use crate::samples::BINETFLOW;
use crate::{read, refusal};

#[test]
fn a_row_becomes_a_flow() {
    let reading = read(BINETFLOW);
    let expected = Flow {
        start_ms: 1_704_099_600_250,
        end_ms: 1_704_099_602_000,
        duration_ms: 1750,
        src: [10, 0, 0, 1].into(),
        src_port: 40000,
        dst: [192, 0, 2, 1].into(),
        dst_port: 80,
        protocol: 6,
        in_bytes: 600,
        in_pkts: 5,
        out_bytes: 400,
        out_pkts: 4,
        tcp_flags: FIN | SYN | PSH | ACK,
        client_tcp_flags: FIN | SYN | PSH | ACK,
        server_tcp_flags: FIN | SYN | ACK,
        attack: Some("Benign".into()),
        ..Flow::default()
    };
    assert_eq!((&reading.flows[0], reading.origin), (&expected, Some(Origin::Argus)));
    assert_eq!(reading.columns.len(), 19);
}

#[test]
fn rows_that_are_not_ip_are_counted_and_skipped() {
    let reading = read(BINETFLOW);
    assert_eq!(reading.each(|flow| flow.protocol), [6, 6, 17, 1, 58, 50]);
    reading.assert_warns("2 rows are not IP");
    read(BINETFLOW.replace("esp", "unas")).assert_warns("1 rows have no known IP protocol");
}

#[test]
fn ports_may_be_hex_empty_or_icmp_types() {
    let ports =
        read(BINETFLOW).each(|flow| (flow.src_port, flow.dst_port, flow.icmp_type_and_code));
    assert_eq!(ports[2..], [(40002, 53, 0), (0, 0, 0x0301), (0, 0, 135 << 8), (0, 0, 0)]);
}

#[test]
fn silence_and_a_reset_are_no_answer() {
    let reading = read(BINETFLOW);
    assert_eq!(reading.each(Flow::is_answered), [true, false, false, false, false, true]);
    assert_eq!(reading.flows[1].server_tcp_flags, RST | ACK);
    read(BINETFLOW.replace("S_RA", "RST")).assert_warns("1 TCP rows have no flags");
}

#[test]
fn packets_are_split_by_who_sent_bytes_unless_the_file_says() {
    let packets = |text: &str| read(text).each(|flow| (flow.in_pkts, flow.out_pkts));
    assert_eq!(packets(BINETFLOW), [(5, 4), (1, 1), (3, 0), (1, 0), (1, 0), (0, 4)]);
    assert_eq!(
        packets(&BINETFLOW.replace("dTos", "SrcPkts").replace("A,0,0,9", "A,0,7,9"))[0],
        (7, 2)
    );
}

#[test]
fn botnet_labels_are_attacks_and_labels_are_optional() {
    let reading = read(BINETFLOW);
    assert_eq!(reading.each(|flow| flow.label), [0, 1, 0, 0, 0, 0]);
    assert_eq!(reading.flows[1].attack.as_deref(), Some("From-Botnet-V1-TCP-Attempt"));
    reading.assert_warns("4 rows are labelled neither benign nor as an attack");
    let rows = BINETFLOW.lines().map(|row| format!("{}\n", row.rsplit_once(',').unwrap().0));
    assert_eq!(read(String::from_iter(rows)).columns, reading.columns.without(Columns::LABELS));
    assert!(!read(BINETFLOW.replace("State", "Other")).columns.contains(Column::TcpFlags));
}

#[test]
fn a_time_may_be_in_seconds_or_have_a_zone() {
    for time in [
        "1704099600.25",
        "1704099600250",
        "2024-01-01T10:00:00.25+01:00",
        "2024-01-01 09:00:00.25Z",
    ] {
        let reading = read(BINETFLOW.replace("2024/01/01 09:00:00.250000", time));
        assert_eq!(reading.flows[0].start_ms, 1_704_099_600_250, "{time}");
    }
}

#[test]
fn a_wrong_field_is_named_as_argus_names_it() {
    for (right, wrong, message) in [
        (
            "2024/01/01 09:00:01.000000",
            "01/02/2024 09:00",
            "line 3: StartTime \"01/02/2024 09:00\" is not a time",
        ),
        (
            "2024/01/01 09:00:01.000000",
            "1.7041E+09",
            "line 3: StartTime \"1.7041E+09\" has lost digits",
        ),
        (",80,", ",http,", "line 2: Dport \"http\" is not a number"),
        ("1000,600", "500,600", "line 2: SrcBytes \"600\" is more than TotBytes"),
        ("TotPkts", "Packets", "line 1: lacks the field TotPkts"),
    ] {
        let refusal = refusal(BINETFLOW.replace(right, wrong));
        assert!(refusal.starts_with(message), "{refusal}");
    }
}
