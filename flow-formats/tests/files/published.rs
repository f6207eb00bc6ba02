//! Other people's files, as they were published. They are not part of the project.

use std::io::Write;
use std::path::Path;

use flowmeter::{AppProtocol, Columns, Flow, Schema};

use crate::Reading;
use crate::zeek::unmatched;

fn published(name: &str) -> Option<Reading> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/labelled").join(name);
    if !path.exists() {
        // The test harness would hide what `eprintln!` writes.
        let _ = writeln!(std::io::stderr(), "skipped: ../shared/data/labelled/{name} is absent");
        return None;
    }
    Some(Reading::of_path(&path).unwrap())
}

fn count(reading: &Reading, is_counted: impl Fn(&Flow) -> bool) -> usize {
    reading.flows.iter().filter(|flow| is_counted(flow)).count()
}

#[test]
fn rows_and_attacks_are_as_many_as_their_authors_say() {
    for (name, rows, attacks) in [
        ("nf-v2/ton-iot-a.csv.gz", 10_000, 6357),
        ("nf-v2/ton-iot-b.csv.gz", 10_000, 6445),
        ("nf-v2-no-ip/NF-UNSW-NB15-V2_test.parquet", 71_709, 2852),
        ("nf-v3-partial/cse-cic-ids2018.csv.gz", 13_830, 697),
        ("iot23/CTU-Honeypot-Capture-4-1-labeled.csv.gz", 452, 0),
        ("iot23/CTU-Malware-Capture-34-1-labeled.csv.gz", 23_145, 21_222),
        ("stratosphere-zeek", 5663, 4201),
    ] {
        let Some(reading) = published(name) else { continue };
        assert_eq!(
            (reading.flows.len(), count(&reading, |flow| flow.label == 1)),
            (rows, attacks),
            "{name}"
        );
    }
}

#[test]
fn ctu_13_loses_only_its_rows_that_are_not_ip() {
    let Some(reading) = published("ctu13-scenario6") else { return };
    assert_eq!(
        (reading.flows.len(), count(&reading, |flow| flow.label == 1)),
        (558_919 - 200, 4630)
    );
    reading.assert_warns("200 rows are not IP");
}

#[test]
fn nf_files_have_their_columns_and_values() {
    let Some(ton) = published("nf-v2/ton-iot-a.csv.gz") else { return };
    assert_eq!(ton.columns, Schema::NfV2.columns().union(Columns::LABELS));
    assert_eq!(count(&ton, |flow| flow.attack.as_deref() == Some("scanning")), 2221);
    assert_eq!(ton.flows.iter().map(|flow| flow.in_bytes).sum::<u64>(), 15_168_303);
    assert_eq!(count(&ton, |flow| flow.app == AppProtocol::HTTP), 2343);

    let Some(unsw) = published("nf-v2-no-ip/NF-UNSW-NB15-V2_test.parquet") else { return };
    assert_eq!(unsw.columns.len(), 41 + 2);
    assert_eq!(unsw.flows.iter().map(|flow| flow.out_pkts).sum::<u64>(), 3_843_541);

    let Some(cic) = published("nf-v3-partial/cse-cic-ids2018.csv.gz") else { return };
    assert_eq!(count(&cic, |flow| flow.src.is_unspecified()), 65);
    assert_eq!(cic.flows[0].start_ms, 1_518_611_292_443);
}

#[test]
fn zeek_folders_join() {
    let Some(json) = published("zeek-logs/json") else { return };
    let rows = Vec::from_iter(json.report.joined.iter().map(|joined| joined.rows));
    assert_eq!(rows, [239, 205, 154, 516, 936, 576]);
    assert_eq!(unmatched(&json)[..2], [("dns", 0), ("ssl", 0)]);

    let Some(tsv) = published("zeek-logs/tsv") else { return };
    assert_eq!((tsv.flows.len(), count(&tsv, |flow| flow.subject_hash.is_some())), (141, 2));
}
