use std::io::ErrorKind;

use flow_formats::write::Format;
use flow_formats::{Cause, Source};

use crate::samples::{CSV, all_columns, flows};
use crate::{Folder, gzip, read, refusal, written};

const JSON: &str = "{\"PROTOCOL\":6,\"IN_BYTES\":60,\"IN_PKTS\":1}\n";

#[test]
fn a_missing_file_is_named() {
    let path = Folder::new().path("absent.pcap");
    let error = Source::open(std::slice::from_ref(&path)).err().unwrap();
    assert!(matches!(&error.cause, Cause::Io(error) if error.kind() == ErrorKind::NotFound));
    assert_eq!(error.file, path);
}

#[test]
fn an_empty_file_is_refused() {
    for bytes in [Vec::new(), b" \r\n\n".to_vec(), "\u{feff}".into(), gzip("")] {
        assert_eq!(refusal(bytes), "is empty");
    }
}

#[test]
fn a_file_about_something_else_is_refused() {
    for bytes in [
        &b"name,age\nAda,36\n"[..],
        b"{\"name\":\"Ada\"}\n",
        b"\x89PNG\r\n\x1a\n",
        &vec![0; 3 << 20],
    ] {
        assert!(refusal(bytes).starts_with("is not a capture"));
    }
    for text in [format!("[{JSON}]"), format!("[\n{JSON}]"), JSON.replace(',', ",\n")] {
        assert!(refusal(text).starts_with("is not JSON lines"));
    }
}

#[test]
fn a_folder_may_hold_other_files_but_not_those_alone() {
    let folder = Folder::with(&[
        ("notes.txt", "Flows of Monday\n"),
        ("case.json", "{\n}"),
        (".hidden", CSV),
    ]);
    assert!(matches!(
        Source::open(&[folder.path("")]).err().unwrap().cause,
        Cause::NothingInFolder
    ));
    folder.add("flows.csv", CSV);
    assert_eq!(folder.read().flows.len(), 2);
    folder.read().assert_warns("notes.txt: is not a capture");
}

#[test]
fn a_wrong_value_is_named_with_its_line_and_column() {
    for (right, wrong, message) in [
        ("40001", "70000", "line 3: L4_SRC_PORT \"70000\" is not between 0 and 65535"),
        ("52000", "many", "line 2: IN_BYTES \"many\" is not a number"),
        ("10.0.0.1", "10.0.0.256", "line 2: IPV4_SRC_ADDR \"10.0.0.256\" is not an IP address"),
        ("10.0.0.1", "10.0.010.1", "line 2: IPV4_SRC_ADDR \"10.0.010.1\" is not an IP address"),
        ("10.0.0.1", "", "line 2: IPV4_SRC_ADDR is blank"),
        (",0,Benign", "", "line 2: has 9 fields where the header has 11"),
        ("52000", "52,000", "line 2: has 12 fields where the header has 11"),
        ("Benign", "\"Benign", "line 2: has a quotation mark that is never closed"),
        ("Label", "in_bytes", "line 1: has the column IN_BYTES twice"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(refusal(CSV.replace(right, wrong).replace('\n', ending)), message);
        }
    }
}

#[test]
fn a_wrong_json_line_is_named() {
    for (right, wrong, message) in [
        ("}", "", "is damaged: it is not one JSON object"),
        ("}", "}}", "is damaged: it is not one JSON object"),
        ("IN_PKTS", "IN_BYTES", "is damaged: it has the key \"IN_BYTES\" twice"),
        ("IN_PKTS", "OUT_PKTS", "has the column OUT_PKTS, which the first line lacks"),
        ("60", "true", "IN_BYTES \"true\" is not a number"),
    ] {
        let refusal = refusal(format!("{JSON}\n{}", JSON.replace(right, wrong)));
        assert!(refusal.starts_with(&format!("line 3: {message}")), "{refusal}");
    }
}

#[test]
fn impossible_amounts_are_repaired_and_counted() {
    let reading =
        read("PROTOCOL,IN_BYTES,MIN_TTL,SRC_TO_DST_SECOND_BYTES\n6,-5,300,inf\n6,,NaN,1e9\n");
    let amounts = reading.each(|flow| (flow.in_bytes, flow.min_ttl, flow.in_byte_rate));
    assert_eq!(amounts, [(0, 255, 0.0), (0, 0, 1e9)]);
    reading.assert_warns("5 amounts were blank, negative");
}

#[test]
fn rows_and_keys_have_limits() {
    let long = "x".repeat(1 << 20);
    let message = "line 4: is longer than the limit of 1048576 bytes";
    assert_eq!(refusal(format!("{CSV}{long}x")), message);
    assert_eq!(refusal(format!("{CSV}\"{}", long.replace("xx", "x\n"))), message);
    let keys: String = (0..2000).map(|key| JSON.replace('}', &format!(",\"{key}\":0}}"))).collect();
    assert!(refusal(keys).starts_with("line 1022: is damaged: it has over 1024 keys"));
}

#[test]
fn a_cut_flow_file_is_refused() {
    for &format in Format::ALL {
        let bytes = written(format, &flows(50), all_columns(), None);
        for whole in [gzip(&bytes), bytes] {
            assert!(!refusal(&whole[..whole.len() - 300]).is_empty());
        }
    }
}

#[test]
fn parquet_from_a_later_release_is_refused() {
    let mut bytes = written(Format::Parquet, &flows(1), all_columns(), None);
    let key = b"tapwatch.schema_version";
    let value = memchr::memmem::find(&bytes, key).unwrap() + key.len() + 2;
    bytes[value] = b'9';
    assert!(refusal(bytes).starts_with("has schema version 9,"));
}
