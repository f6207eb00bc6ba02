//! Real exporters' datagrams against tshark's reading of them.

use std::net::IpAddr;

use flow_formats::export::{Decoder, Record};
use flow_formats::{Error, Source};
use flowmeter::packets::Datagrams;
use serde_json::Value;

use crate::{cases, ends_of_entry, report};

/// The ends, the protocol, the packets, the bytes and, for sFlow, the sampling rate.
type Compared = ([(IpAddr, u16); 2], u64, u64, u64, Option<u64>);

/// A sampled frame counts with its IP length, as the meter's packets do.
fn of_entry(entry: &Value) -> Compared {
    let number = |key: &str| entry[key].as_u64();
    let [protocol, packets, bytes] =
        [number("proto"), number("packets"), number("ip_bytes").or(number("bytes"))]
            .map(Option::unwrap_or_default);
    (ends_of_entry(entry), protocol, packets, bytes, number("sampling_rate"))
}

fn of_record(record: &Record, is_sflow: bool) -> Compared {
    let ends = [0, 1].map(|side| (record.address(side), record.ports[side]));
    let rate = is_sflow.then_some(record.sampling_rate.into());
    (ends, record.protocol.into(), record.packets[0], record.bytes[0], rate)
}

#[test]
fn every_case_decodes_to_its_expected_records() {
    let Some(cases) = cases("export") else { return };
    let (mut wrong, mut all, mut delayed) = (Vec::new(), 0, 0);
    for case in &cases {
        let (mut datagrams, mut decoder, mut found) =
            (Datagrams::default(), Decoder::default(), Vec::new());
        let mut keep = |record: &Record| found.push(of_record(record, case.name.contains("sflow")));
        let mut source = Source::open(&[case.folder.join("export.pcap")]).unwrap();
        let read = source.read_frames(|frame| {
            datagrams.handle_frame(frame, |sender, payload| {
                decoder.handle_datagram(sender, payload, frame.time_us, &mut keep)
            });
            Ok::<_, Error>(())
        });
        read.unwrap();
        let (entries, counters) = (case.expected(), decoder.counters());
        // tshark drops data that comes before its template. Here it waits, and so comes last.
        found.truncate(found.len() - counters.delayed_records as usize);
        delayed += counters.delayed_records;
        let expected =
            Vec::from_iter(entries.iter().filter(|entry| !entry["src"].is_null()).map(of_entry));
        let skipped = (entries.len() - expected.len()) as u64;
        all += entries.len();
        if found != expected
            || (counters.records_without_addresses, counters.malformed_datagrams) != (skipped, 0)
        {
            let difference =
                found.iter().zip(&expected).find(|(found, expected)| found != expected);
            wrong.push(format!(
                "{}: {} of {} records, {difference:?}, {counters:?}",
                case.name,
                found.len(),
                expected.len()
            ));
        }
    }
    assert!(all > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
    report(&format!(
        "export: all {all} records of {} cases agree, and {delayed} more waited for their template",
        cases.len()
    ));
}
