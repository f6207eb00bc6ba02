//! Files as people, spreadsheets and other systems save them.

use crate::samples::{BINETFLOW, CONN, CSV, zeek_csv, zeek_json, zeek_tsv};
use crate::{read, refusal};

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[track_caller]
fn assert_same(saved: impl AsRef<[u8]>, clean: &str) {
    let (saved, clean) = (read(saved), read(clean));
    assert_eq!((saved.flows, saved.columns), (clean.flows, clean.columns));
}

#[test]
fn the_clean_file_has_these_values() {
    let reading = read(CSV);
    let values = reading.each(|flow| (flow.app.to_string(), flow.in_bytes, flow.in_byte_rate));
    assert_eq!(values, [("91.126".into(), 52_000, 12.5), ("5".into(), 70, 70.0)]);
    assert_eq!(reading.flows[1].attack.as_deref(), Some("Déni de service"));
}

#[test]
fn line_ends_marks_and_blank_lines_change_nothing() {
    for clean in [CSV, BINETFLOW, &zeek_tsv(CONN), &zeek_csv(CONN), &zeek_json(CONN)] {
        let marked = format!("\u{feff}{clean}");
        assert_same(Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes)), clean);
        assert_same(marked.repeat(2), &clean.repeat(2));
        assert_same(clean.trim_end(), clean);
        for ending in ["\r\n", "\r", "\n\n", " \n"] {
            assert_same(format!("{ending}{}", clean.replace('\n', ending)), clean);
        }
    }
}

#[test]
fn what_spreadsheets_do_to_a_table_changes_nothing() {
    for clean in [CSV, BINETFLOW] {
        for delimiter in [";", "\t", "|", " , "] {
            assert_same(clean.replace(',', delimiter), clean);
        }
        assert_same(format!("sep=,\nFlows of Monday,,\n,,\n{clean},,,\n"), clean);
        assert_same(each_line(clean, |line| format!("\"{}\"", line.replace(',', "\",\""))), clean);
        assert_same(each_line(clean, |line| format!(",{line},,")), clean);
        assert_same(each_line(clean, |line| Vec::from_iter(line.rsplit(',')).join(",")), clean);
        let (header, rows) = clean.split_once('\n').unwrap();
        assert_same(format!("{}\n{rows}", header.to_lowercase().replace('_', " ")), clean);
    }
}

#[test]
fn decimal_commas_are_read_where_commas_do_not_separate() {
    assert_same(CSV.replace(',', ";").replace("12.5", "12,5").replace("91.126", "91,126"), CSV);
    assert_same(BINETFLOW.replace(',', ";").replace("1.750000", "1,75"), BINETFLOW);
}

#[test]
fn whole_numbers_may_have_been_through_a_float() {
    assert_same(CSV.replace(",443,6,", ",443.0,6.0,").replace("52000", "5.2E+04"), CSV);
    assert_same(CSV.replace(",17,5,", ",17,5E+00,"), CSV);
    assert_eq!(
        read(BINETFLOW.replace("2024/01/01 09:00:00.250000", "2.25E+01")).flows[0].start_ms,
        22_500
    );
    assert_same(BINETFLOW.replace(",80,", ",80.0,"), BINETFLOW);
}

#[test]
fn an_ambiguous_or_rounded_number_is_refused() {
    assert!(refusal(CSV.replace("52000", "52.000")).contains("without a thousands separator"));
    assert!(refusal(CSV.replace("1704099601000", "1.7041E+12")).contains("has lost digits"));
}

#[test]
fn names_may_be_written_as_words() {
    assert_same(BINETFLOW.replace("StartTime", "Start time").replace("Addr", "_addr"), BINETFLOW);
}

#[test]
fn blank_cells_are_counted() {
    read(CSV.replace("91.126", "NaN").replace(",0,", ",n/a,")).assert_warns("2 ports, labels or");
    read(BINETFLOW.replace("1.750000", "").replace(",600,", ",,")).assert_warns("2 amounts were");
}

#[test]
fn text_in_a_legacy_encoding_is_counted() {
    let latin_1 = Vec::from_iter(CSV.chars().map(|character| character as u8));
    read(latin_1).assert_warns("1 cells are not UTF-8");
}

#[test]
fn a_spoilt_zeek_row_is_refused() {
    let spoilt = |right, wrong| refusal(zeek_tsv(&CONN.replace(right, wrong)));
    assert!(
        spoilt("1704099600.600000", "#DIV/0!").starts_with("line 4: ts \"#DIV/0!\" is not a time")
    );
    assert!(spoilt("udp", "udp.").starts_with("line 5: proto \"udp.\" is not tcp"));
}

#[test]
fn unknown_columns_are_named() {
    read(CSV.replace("Label", "Comment")).assert_warns("unknown columns left out: [\"Comment\"]");
}

#[test]
fn json_may_have_spaces_quoted_numbers_nulls_and_keys_in_any_order() {
    let reading = read(
        r#"{"PROTOCOL": 6, "IN_BYTES": 60, "Attack": "a\u00e9", "note": {"a": [1]}}
        { "Attack" : null, "in_bytes" : "70", "PROTOCOL" : 17.0 }
        {"PROTOCOL":1,"Attack":"null"}"#,
    );
    let values = reading.each(|flow| (flow.protocol, flow.in_bytes, flow.attack.clone()));
    assert_eq!(values, [(6, 60, Some("aé".into())), (17, 70, None), (1, 0, Some("null".into()))]);
    reading.assert_warns("1 amounts were blank");
}
