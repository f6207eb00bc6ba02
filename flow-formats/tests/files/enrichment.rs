use std::time::Duration;

use flow_formats::{Cause, Source};
use flowmeter::{Column, ConnState, Origin};
use traffic::pcap;

use crate::samples::{CONN, DNS, SSL, packets, zeek_tsv};
use crate::zeek::{logs, unmatched};
use crate::{Folder, Reading};

/// The sample logs' TLS connection starts at ...600600, and its `ssl` row at ...600700.
const FLOWS: &str = "\
FLOW_START_MILLISECONDS,IPV4_SRC_ADDR,L4_SRC_PORT,IPV4_DST_ADDR,L4_DST_PORT,PROTOCOL,DNS_QUERY_ID
1704099660000,10.0.0.1,40000,192.0.2.1,443,6,0
1704099600000,10.0.0.1,40000,192.0.2.1,443,6,0
1704099601000,192.0.2.1,443,10.0.0.1,40000,6,0
1704099600600,10.0.0.1,40000,192.0.2.1,443,17,0
1704099600100,10.0.0.1,40001,192.0.2.2,53,17,77
";

fn beside(flows: impl AsRef<[u8]>, tables: &[&str]) -> Folder {
    let folder = logs(tables, zeek_tsv);
    folder.add("flows", flows);
    folder
}

fn named(reading: &Reading) -> Vec<bool> {
    reading.each(|flow| flow.server_name.is_some())
}

#[test]
fn flows_match_either_way_round_by_five_tuple_and_start() {
    let reading = beside(FLOWS, &[SSL, DNS]).read();
    assert_eq!(named(&reading), [false, true, true, false, false]);
    assert_eq!(reading.each(|flow| flow.row), [0, 1, 2, 3, 4]);
    assert_eq!(reading.report.enriched_flows, Some(3));
    assert_eq!(unmatched(&reading), [("dns", 1), ("ssl", 0)]);
    assert!(reading.columns.contains(Column::ServerName));
}

#[test]
fn a_flow_keeps_the_values_that_it_has() {
    let dns = &beside(FLOWS, &[DNS]).read().flows[4];
    assert_eq!((dns.dns_query_id, dns.dns_min_ttl), (77, 15));
}

#[test]
fn the_tolerance_is_inclusive() {
    let folder = beside(FLOWS, &[SSL]);
    let within =
        |ms| Reading::of(folder.source().with_join_tolerance(Duration::from_millis(ms))).unwrap();
    assert_eq!(named(&within(300))[..3], [false, false, true]);
    assert_eq!(unmatched(&within(299)), [("ssl", 1)]);
}

#[test]
fn the_nearest_of_two_connections_counts() {
    let later = SSL.replace("600.7", "601.2").replace("Ctls", "Cnext").replace("www.", "next.");
    let names = beside(FLOWS, &[SSL, &later]).read().each(|flow| flow.server_name.clone());
    assert_eq!(names[1..3], [Some("www.example.com".into()), Some("next.example.com".into())]);
}

#[test]
fn a_conn_log_beside_other_flows_gives_starts_and_states_but_no_flows() {
    let reading = beside(FLOWS, &[CONN, &SSL.replace("600.7", "630.7")]).read();
    assert_eq!(named(&reading), [false, true, true, false, false]);
    assert_eq!(reading.each(|flow| flow.conn_state)[1..3], [Some(ConnState::Sf), None]);
    assert_eq!(unmatched(&reading), [("ssl", 0), ("conn", 4)]);
    reading.assert_warns("the conn log only enriches");
}

#[test]
fn a_capture_is_enriched_and_keeps_its_origin() {
    let reading = beside(pcap(&packets(2)), &[SSL]).read();
    assert_eq!((named(&reading), reading.origin), (vec![true, false], Some(Origin::Tapwatch)));
}

#[test]
fn flows_without_times_cannot_be_matched() {
    let folder = beside(FLOWS.replace("FLOW_START_MILLISECONDS", "IN_BYTES"), &[SSL]);
    let error = Source::open(&[folder.path("")]).err().unwrap();
    assert!(matches!(error.cause, Cause::CannotEnrich(Column::Start)));
}
