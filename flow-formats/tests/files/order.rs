use flow_formats::write::Format;
use flow_formats::{Error, NOMINAL_FLOWS_PER_SECOND};
use flowmeter::{Column, Columns, Event, Flow, Schema, Settings};
use traffic::pcap;

use crate::samples::{self, packets};
use crate::{Folder, read, written};

fn events(bytes: &[u8]) -> Vec<Event> {
    let (folder, mut events) = (Folder::with(&[("input", bytes)]), Vec::new());
    let report = folder.source().read_records_as_events(Settings::OFFLINE, |event| {
        events.push(match event {
            Event::Closed(flow) => Event::Closed(Flow { row: 0, ..flow }),
            other => other,
        });
        Ok::<_, Error>(())
    });
    report.map(|_| events).unwrap()
}

#[test]
fn a_capture_and_its_flows_in_any_order_give_the_same_events() {
    let capture = pcap(&packets(200));
    let mut flows = read(&capture).flows;
    fastrand::Rng::with_seed(1).shuffle(&mut flows);
    for &format in Format::ALL {
        assert_eq!(
            events(&written(format, &flows, Schema::FULL.columns(), None)),
            events(&capture)
        );
    }
}

#[test]
fn more_flows_than_memory_holds_are_sorted_through_a_file() {
    const FLOWS: u64 = 1000;
    let label = |index: u64| index.to_string().repeat(20_000);
    let flow = |index| Flow {
        start_ms: index * 100,
        attack: Some(label(index).into()),
        ..Flow::default()
    };
    let shuffled = Vec::from_iter((0..FLOWS).map(|index| flow(index * 387 % FLOWS)));
    let columns = Columns::FIVE_TUPLE.with(Column::Start).with(Column::Attack);
    let folder = Folder::with(&[("flows", written(Format::Parquet, &shuffled, columns, None))]);
    let text_bytes: usize = shuffled.iter().map(|flow| flow.attack.as_ref().unwrap().len()).sum();
    assert!(text_bytes > 3 << 24, "several times what the sorter keeps in memory");
    let mut closed = 0;
    let report = folder.source().read_records_as_events(Settings::OFFLINE, |event| {
        if let Event::Closed(flow) = event {
            assert_eq!((flow.start_ms, flow.row * 387 % FLOWS), (closed * 100, closed));
            assert!(flow.attack.as_deref() == Some(&label(closed)));
            closed += 1;
        }
        Ok::<_, Error>(())
    });
    assert_eq!((report.unwrap().flows, closed), (FLOWS, FLOWS));
}

#[test]
fn every_value_comes_through_the_sorter() {
    let mut flows =
        Vec::from_iter(samples::flows(300).into_iter().map(|flow| Flow { row: 0, ..flow }));
    let events = events(&written(Format::Parquet, &flows, samples::all_columns(), None));
    flows.sort_by_key(|flow| flow.start_ms);
    let closed = events.into_iter().filter(|event| matches!(event, Event::Closed(_)));
    assert!(closed.eq(flows.into_iter().map(Event::Closed)));
}

#[test]
fn the_latest_start_may_have_a_duration() {
    let text = "FLOW_START_MILLISECONDS,FLOW_DURATION_MILLISECONDS,PROTOCOL\n253400000000000,9,6\n";
    assert!(
        matches!(events(text.as_bytes()).last(), Some(Event::Closed(flow)) if flow.duration_ms == 9)
    );
}

#[test]
fn missing_times_follow_from_the_others_or_from_the_row() {
    let times = |text: &str| read(text).each(|flow| (flow.start_ms, flow.end_ms));
    let with = |time| format!("{time},FLOW_DURATION_MILLISECONDS,PROTOCOL\n900,50,6\n700,0,6\n");
    assert_eq!(times(&with("FLOW_START_MILLISECONDS")), [(900, 950), (700, 700)]);
    assert_eq!(times(&with("FLOW_END_MILLISECONDS")), [(850, 900), (700, 700)]);
    let step_ms = 1000 / NOMINAL_FLOWS_PER_SECOND;
    assert_eq!(times(&with("IN_BYTES")), [(0, 50), (step_ms, step_ms)]);
}
