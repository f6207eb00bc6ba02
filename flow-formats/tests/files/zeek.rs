use flowmeter::features::{distinguished_name_hash, dns_name_entropy};
use flowmeter::tcp_flags::{ACK, FIN, PSH, SYN};
use flowmeter::{AppProtocol, Column, Columns, ConnState, Flow, Origin, shortened};

use crate::samples::{CONN, DNS, FILES, HTTP, SSL, X509, ZEEK_SYNTAXES, zeek_json, zeek_tsv};
use crate::{Folder, Reading, gzip, read, refusal};

pub fn logs(tables: &[&str], syntax: fn(&str) -> String) -> Folder {
    let folder = Folder::new();
    for (index, table) in tables.iter().enumerate() {
        folder.add(&format!("{index}.log"), syntax(table));
    }
    folder
}

pub fn unmatched(reading: &Reading) -> Vec<(&str, u64)> {
    reading.report.joined.iter().map(|joined| (joined.log, joined.unmatched)).collect()
}

#[test]
fn a_conn_row_becomes_a_flow_in_every_syntax() {
    let expected = Flow {
        start_ms: 1_704_099_600_600,
        end_ms: 1_704_099_602_100,
        duration_ms: 1500,
        src: [10, 0, 0, 1].into(),
        src_port: 40000,
        dst: [192, 0, 2, 1].into(),
        dst_port: 443,
        protocol: 6,
        app: AppProtocol::TLS,
        in_bytes: 900,
        in_pkts: 7,
        out_bytes: 4000,
        out_pkts: 6,
        tcp_flags: FIN | SYN | PSH | ACK,
        client_tcp_flags: FIN | SYN | PSH | ACK,
        server_tcp_flags: FIN | SYN | PSH | ACK,
        conn_state: Some(ConnState::Sf),
        history: shortened("ShADadFf"),
        ..Flow::default()
    };
    for syntax in ZEEK_SYNTAXES {
        let reading = read(syntax(CONN));
        assert_eq!((&reading.flows[0], reading.origin), (&expected, Some(Origin::Zeek)));
        assert_eq!((reading.columns.len(), &reading.report.warnings), (20, &Vec::new()));
        assert_eq!(reading.flows, read(zeek_tsv(CONN)).flows);
    }
}

#[test]
fn services_refusals_and_icmp_are_understood() {
    let reading = read(zeek_tsv(CONN));
    assert_eq!(reading.each(|flow| flow.app.master), [91, 5, 7, 0, 102, 81]);
    assert_eq!(reading.each(Flow::is_answered), [true, true, true, false, false, false]);
    assert_eq!(reading.flows[1].tcp_flags, 0);
    let icmp =
        reading.each(|flow| (flow.protocol, flow.src_port, flow.dst_port, flow.icmp_type_and_code));
    assert_eq!(icmp[4..], [(58, 0, 0, 128 << 8), (1, 0, 0, 0x030d)]);
}

#[test]
fn other_ip_protocols_have_their_number_if_the_log_does() {
    let unknown = CONN.replace("tcp|-", "unknown_transport|47");
    assert_eq!(read(zeek_tsv(&unknown.replace("service", "ip_proto"))).flows[3].protocol, 47);
    read(zeek_tsv(&unknown)).assert_warns("1 rows have no known IP protocol");
}

#[test]
fn labels_are_read_after_tabs_or_after_spaces() {
    let (header, rows) = CONN.split_once('\n').unwrap();
    let row = rows.lines().next().unwrap();
    for gap in ["|", "   "] {
        let labels = ["label~detailed-label", "benign~-", "Malicious~C&C", "Malicious~-"];
        let lines = [header, row, row, row].into_iter().zip(labels);
        let table: String = lines.map(|(line, label)| format!("{line}~{label}\n")).collect();
        let reading = read(zeek_tsv(&table.replace('~', gap)));
        assert_eq!(reading.each(|flow| flow.label), [0, 1, 1]);
        assert_eq!(
            reading.each(|flow| flow.attack.clone().unwrap().into_string()),
            ["Benign", "C&C", "Malicious"]
        );
        assert_eq!(reading.columns.intersection(Columns::LABELS), Columns::LABELS);
    }
}

#[test]
fn json_may_have_iso_times_and_underscores() {
    let text = zeek_json(CONN).replace("1704099600.600000", "\"2024-01-01T09:00:00.600000Z\"");
    assert_eq!(read(text.replace("\"id.", "\"id_")).flows, read(zeek_tsv(CONN)).flows);
}

#[test]
fn logs_joined_with_cat_must_have_the_same_fields() {
    assert_eq!(read(zeek_tsv(CONN).repeat(2)).flows.len(), 12);
    assert!(
        refusal(zeek_tsv(CONN) + &zeek_tsv(DNS))
            .starts_with("line 13: begins a log with other fields")
    );
}

#[test]
fn protocol_logs_join_their_connections_in_every_syntax() {
    for syntax in ZEEK_SYNTAXES {
        let reading = logs(&[HTTP, X509, CONN, SSL, DNS], syntax).read();
        let [tls, dns, web, refused, ..] = &reading.flows[..] else { panic!() };
        assert_eq!(tls.server_name.as_deref(), Some("www.example.com"));
        assert_eq!(tls.ja3.as_deref(), Some("0123456789abcdef0123456789abcdef"));
        assert_eq!(
            tls.subject_hash,
            distinguished_name_hash(r"CN=www.example.com,O=Example\, Inc.")
        );
        assert_eq!((&tls.issuer_hash, tls.self_signed), (&distinguished_name_hash("CN=Root"), 0));
        assert_eq!((dns.dns_query_id, dns.dns_query_type, dns.dns_name_length), (8, 1, 15));
        assert_eq!((dns.dns_ttl_answer, dns.dns_min_ttl), (42, 15));
        assert_eq!(dns.dns_name_entropy, dns_name_entropy(b"w\x01w.example.com"));
        assert_eq!(web.server_name.as_deref(), Some("first.example"));
        assert_eq!(refused, &read(zeek_tsv(CONN)).flows[3]);
        assert!(reading.columns.contains(Column::Ja3) && !reading.columns.contains(Column::Ja4));
        assert_eq!(
            unmatched(&reading),
            [("dns", 1), ("ssl", 0), ("x509", 1), ("http", 0), ("conn", 0)]
        );
        assert_eq!(reading.report.to_string(), "6 flows (3 enriched from Zeek's logs)");
        reading.assert_warns("1 of the 3 rows of Zeek's dns log match no flow");
    }
}

#[test]
fn older_layouts_find_the_certificate_too() {
    let ssl = SSL.replace("cert_chain_fps", "cert_chain_fuids").replace("aa11,", "");
    let x509 = X509.replace("fingerprint", "id");
    let named = SSL.replace("cert_chain_fps|ja3", "subject|issuer").replace("aa11,bb22", "CN=Root");
    let named = named.replace(&"0123456789abcdef".repeat(2), "CN=Root");
    for syntax in ZEEK_SYNTAXES {
        for tables in [&[CONN, &ssl, &x509][..], &[CONN, &named], &[CONN, FILES, &x509]] {
            let reading = logs(tables, syntax).read();
            assert_eq!(reading.each(|flow| flow.self_signed), [1, 0, 0, 0, 0, 0]);
            assert!(reading.columns.contains(Column::SelfSigned));
        }
    }
}

#[test]
fn netbios_names_are_not_dns() {
    let reading =
        logs(&[&CONN.replace("|53|", "|137|"), &DNS.replace("|53|", "|137|")], zeek_tsv).read();
    assert_eq!((reading.flows[1].app, reading.flows[1].dns_name_length), (AppProtocol::NETBIOS, 0));
}

#[test]
fn a_missing_certificate_is_reported() {
    let reading = logs(&[CONN, SSL, &X509.replace("aa11", "cc33")], zeek_tsv).read();
    assert_eq!(reading.flows[0].subject_hash, None);
    reading.assert_warns("1 rows name a certificate that no x509 log holds");
}

#[test]
fn rows_without_a_uid_join_nothing() {
    let reading = logs(&[&CONN.replace("Cdns", "-"), &DNS.replace("Cdns", "-")], zeek_tsv).read();
    assert_eq!((reading.flows.len(), reading.flows[1].dns_query_id), (6, 0));
    assert_eq!(unmatched(&reading), [("dns", 3), ("conn", 0)]);
}

#[test]
fn a_folder_of_rotated_logs_reads_as_one() {
    let rows: Vec<_> = CONN.split_inclusive('\n').collect();
    let weird = "ts|uid|id.orig_h|id.orig_p|id.resp_h|id.resp_p|name\n";
    let folder = Folder::with(&[
        ("2024-01-01/conn.09:00:00-10:00:00.log.gz", gzip(zeek_tsv(&rows[..2].concat()))),
        ("2024-01-01/dns.09:00:00-10:00:00.log.gz", gzip(zeek_tsv(DNS))),
        ("current/conn.log", zeek_json(&CONN.replace(rows[1], "")).into()),
        ("current/weird.log", zeek_tsv(weird).into()),
    ]);
    assert_eq!(folder.read().flows, logs(&[CONN, DNS], zeek_tsv).read().flows);
    folder.read().assert_warns("weird.log: is a Zeek log other than conn");
}

#[test]
fn a_protocol_log_alone_is_refused() {
    assert!(refusal(zeek_tsv(DNS)).starts_with("only adds to flows"));
}
