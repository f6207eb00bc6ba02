use std::time::Duration;
use std::{fs, thread};

use flow_formats::record::Caps;
use flow_formats::write::Format;
use flow_formats::{Output, Selection, Source, parse_network, parse_time};
use flowmeter::{Column, Flow, Origin, Schema};
use jiff::{Timestamp, Zoned};
use tempfile::TempDir;

use crate::{AMPLE, START, Sensor, files, flow, flows_of, numbers, read};

fn at(second: u64) -> Option<Timestamp> {
    Timestamp::from_second(second.cast_signed()).ok()
}

#[test]
fn flows_come_back_with_their_scores_or_without() {
    let (folder, scores) = (TempDir::new().unwrap(), [None, Some(0.0), None, Some(3.1)]);
    let older = Output::create(Some(&folder.path().join("0.parquet")), [].into_iter()).unwrap();
    let (columns, origin) = (Schema::FULL.columns(), Some(Origin::Tapwatch));
    Format::Parquet.writer(older, columns, origin).unwrap().finish().unwrap();
    let mut sensor = Sensor::start(folder.path(), AMPLE, START);
    for score in scores {
        sensor.score = score;
        sensor.give(1);
    }
    sensor.run(1, 0);
    let source = Source::open(&[folder.path().to_owned()]).unwrap();
    assert_eq!((source.columns(), source.origin()), (columns.with(Column::Score), origin));
    let expected = (0..).zip(scores).map(|(row, score)| Flow { row, score, ..flow(row, START) });
    assert_eq!(flows_of(source), Vec::from_iter(expected));
}

#[test]
fn files_that_expire_during_a_reading_are_left_out_quietly() {
    let (folder, max_age) = (TempDir::new().unwrap(), Duration::from_secs(270));
    let mut sensor = Sensor::start(folder.path(), Caps { max_age, ..AMPLE }, START);
    sensor.run(5, 1);
    let source = Source::open(&[folder.path().to_owned()]).unwrap();
    sensor.run(2, 1);
    assert_eq!(Vec::from_iter(flows_of(source).iter().map(|flow| flow.in_pkts)), [2, 3, 4]);
}

#[test]
fn the_record_can_be_read_while_files_and_days_come_and_go() {
    let (folder, max_age) = (TempDir::new().unwrap(), Duration::from_secs(86_400));
    let mut sensor = Sensor::start(folder.path(), Caps { max_age, ..AMPLE }, START);
    let mut record = |files| {
        for _ in 0..files {
            sensor.give(1);
            sensor.wait(7200);
        }
    };
    record(12);
    thread::scope(|scope| {
        let writer = scope.spawn(|| record(100));
        while !writer.is_finished() {
            let numbers = numbers(folder.path());
            assert!(numbers.is_sorted_by(|one, next| one < next), "{numbers:?}");
        }
    });
    assert_eq!((read(folder.path()).len(), sensor.errors), (13, vec![]));
}

#[test]
fn an_interval_opens_only_the_files_that_overlap_it() {
    let folder = TempDir::new().unwrap();
    Sensor::start(folder.path(), AMPLE, START).run(6, 1);
    let select = |since, until| {
        let selection = Selection { since: at(since), until: at(until), hosts: Vec::new() };
        let source = Source::open_for(&[folder.path().to_owned()], &selection).unwrap();
        let selected = flows_of(source).into_iter().filter(|flow| selection.includes(flow));
        Vec::from_iter(selected.map(|flow| flow.in_pkts))
    };
    for unwanted in [0, 4] {
        fs::write(&files(folder.path())[unwanted], "PAR1, and damaged").unwrap();
    }
    // Flow N lasts from 5.5 s to 0.5 s before minute N.
    assert_eq!(select(START + 59, START + 174), [1, 2, 3]);
    assert_eq!(select(START + 60, START + 173), [2]);
    assert_eq!(select(START + 60, START + 70), [0; 0]);
}

#[test]
fn a_host_is_either_end() {
    for (host, is_included) in
        [("10.0.0.7", true), ("192.0.2.0/24", true), ("10.0.0.8", false), ("::/0", false)]
    {
        let selection =
            Selection { hosts: vec![parse_network(host).unwrap()], ..Selection::default() };
        assert_eq!(selection.includes(&flow(7, START)), is_included, "{host}");
    }
}

#[test]
fn a_time_is_absolute_local_or_ago() {
    let now: Zoned = "2024-01-01T12:00+01:00[+01:00]".parse().unwrap();
    for text in [
        "2024-01-01T09:00:00Z",
        "2024-01-01T04:00-05:00",
        "2024-01-01 10:00",
        "2h",
        "120 minutes ago",
    ] {
        assert_eq!(parse_time(text, &now).ok(), at(START), "{text}");
    }
    assert_eq!(parse_time("2024-01-01", &now), parse_time("12h", &now));
    assert!(parse_time("noon", &now).is_err() && parse_time("19000y", &now).is_err());
}
