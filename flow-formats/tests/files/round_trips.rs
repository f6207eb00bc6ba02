use flow_formats::write::Format;
use flowmeter::{Column, Columns, Origin};

use crate::samples::{CSV, all_columns, flows};
use crate::{Folder, gzip, read, written};

#[test]
fn every_format_gives_back_every_value_gzipped_or_not() {
    let flows = flows(1500);
    for &format in Format::ALL {
        let bytes = written(format, &flows, all_columns(), None);
        for reading in [read(gzip(&bytes)), read(bytes)] {
            assert_eq!(reading.columns, all_columns());
            assert_eq!(reading.flows.len(), flows.len());
            reading
                .flows
                .iter()
                .zip(&flows)
                .for_each(|(read, flow)| assert_eq!(read, flow, "{format:?}"));
            assert_eq!(reading.report.warnings, [""; 0]);
        }
    }
}

#[test]
fn a_table_without_rows_keeps_its_columns() {
    for format in [Format::Csv, Format::Parquet] {
        let reading = read(written(format, &[], Columns::FIVE_TUPLE, None));
        assert_eq!((reading.columns, reading.flows.len()), (Columns::FIVE_TUPLE, 0));
    }
}

#[test]
fn parquet_keeps_the_origin() {
    for origin in [None, Some(Origin::Tapwatch), Some(Origin::Zeek), Some(Origin::Argus)] {
        assert_eq!(read(written(Format::Parquet, &flows(1), all_columns(), origin)).origin, origin);
    }
}

#[test]
fn gzip_members_follow_each_other() {
    let (first, second) = CSV.split_at(150);
    assert_eq!(read([gzip(first), gzip(second)].concat()).flows, read(CSV).flows);
}

#[test]
fn several_inputs_have_the_columns_that_all_of_them_fill() {
    let narrow = written(Format::Jsonl, &flows(3), Columns::FIVE_TUPLE, None);
    let reading = Folder::with(&[("a.csv", CSV.as_bytes()), ("b.jsonl", &narrow)]).read();
    assert_eq!(reading.columns, Columns::FIVE_TUPLE.union(Columns::LABELS));
    assert_eq!(reading.each(|flow| flow.row), [0, 1, 2, 3, 4]);
    reading.assert_warns(&format!("left out: {}, {}", Column::Start, Column::App));
}
