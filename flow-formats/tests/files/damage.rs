//! Seeded damage ends in flows or in one line of error: no panic, hang or huge allocation.

use flow_formats::write::Format;
use flow_formats::{Error, Source};
use flowmeter::{Column, Columns, Settings};
use traffic::pcap;

use crate::captures::Order;
use crate::samples::{
    self, BINETFLOW, CONN, CSV, DNS, SSL, X509, ZEEK_SYNTAXES, packets, zeek_tsv,
};
use crate::{Folder, gzip, written};

const SEEDS: u64 = 400;
const MAX_BYTES: u64 = 64 << 20;
const SPLICES: [&[u8]; 10] = [
    b"\"",
    b"\n",
    b",",
    b"\t",
    b"\\",
    b"-",
    b"1e999",
    b"99999999999999999999",
    b"\xff\xff\xff\x7f",
    b"\0\0\0\0",
];

fn damaged(whole: &[u8], seed: u64) -> Vec<u8> {
    let (mut bytes, mut random) = (whole.to_vec(), fastrand::Rng::with_seed(seed));
    for _ in 0..random.usize(1..4) {
        let (at, splice) = (random.usize(..bytes.len()), SPLICES[random.usize(..SPLICES.len())]);
        match random.u8(..10) {
            0 => bytes.truncate(at + 1),
            1 => drop(bytes.splice(at..at, splice.iter().copied())),
            2..5 => bytes[at..].iter_mut().zip(splice).for_each(|(byte, new)| *byte = *new),
            _ => bytes[at] = random.u8(..),
        }
    }
    bytes
}

fn survives(whole: impl AsRef<[u8]>, others: &[&str]) {
    let folder = Folder::new();
    let mut paths = Vec::from_iter(
        (0..).zip(others).map(|(n, log)| folder.add(&format!("{n}"), zeek_tsv(log))),
    );
    paths.push(folder.path("damaged"));
    let mut refused = 0;
    for seed in 0..SEEDS {
        folder.add("damaged", damaged(whole.as_ref(), seed));
        let allocated = allocation_counter::measure(|| {
            let settings = Settings { max_flows: 100, ..Settings::OFFLINE };
            let read =
                |source: Source| source.read_records_as_events(settings, |_| Ok::<_, Error>(()));
            if let Err(error) = Source::open(&paths).and_then(read) {
                assert!(!error.to_string().contains('\n'), "seed {seed}: {error}");
                refused += 1;
            }
        });
        assert!(allocated.bytes_max < MAX_BYTES, "seed {seed}: {allocated:?}");
    }
    assert_ne!(refused, 0);
}

#[test]
fn captures() {
    survives(pcap(&packets(2)), &[]);
    survives(gzip(pcap(&packets(2))), &[]);
    survives(Order { is_big_endian: true }.section(&[(1, 6), (101, 9)], &packets(2)), &[]);
}

#[test]
fn flow_files() {
    let columns = Columns::FIVE_TUPLE.with(Column::Start).with(Column::InByteRate);
    for &format in Format::ALL {
        survives(written(format, &samples::flows(5), columns, None), &[]);
    }
    survives(CSV, &[]);
    survives(BINETFLOW, &[]);
}

#[test]
fn zeek_logs() {
    for syntax in ZEEK_SYNTAXES {
        survives(syntax(CONN), &[DNS]);
        survives(syntax(DNS), &[CONN]);
        survives(syntax(SSL), &[CONN, X509]);
    }
}
