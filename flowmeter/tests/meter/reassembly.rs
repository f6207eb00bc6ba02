//! However a stream is cut it means the same, and when it is damaged only its analyzer ends.

use fastrand::Rng;
use flowmeter::transcript::Detail;
use flowmeter::{Column, Counters, Flow, Frame, Schema, Unit};
use traffic::Packet;

use crate::wire::{
    DOWN, Tcp, Turn, UP, counted, datagrams, dns, ftp_turns, http_turns, record, tls_turns,
};
use crate::{Bench, flows, frame, meter_frames, only, transactions};

fn conversations() -> Vec<(u16, Vec<Turn>)> {
    let queries = [dns(1, &[]), dns(2, &[])].map(|query| counted(2, &query)).concat();
    let lookups = vec![(UP, queries), (DOWN, counted(2, &dns(2, &[(1, 60, &[192, 0, 2, 1])])))];
    let proxy =
        [(UP, b"CONNECT a:443 HTTP/1.1\r\n\r\n".into()), (DOWN, b"HTTP/1.1 200 OK\r\n\r\n".into())];
    vec![
        (443, tls_turns("a", "b")),
        (3128, [proxy.into(), tls_turns("a", "a")].concat()),
        (80, http_turns()),
        (21, ftp_turns()),
        (53, lookups),
        (2222, vec![(DOWN, b"SSH-2.0-a\r\n".into()), (UP, b"SSH-2.0-b\r\n".into())]),
    ]
}

/// Pieces of any size that cover `length` bytes, some of them twice, in any order.
fn scramble(rng: &mut Rng, length: usize) -> Vec<(usize, usize)> {
    let (mut pieces, mut from, longest) = (Vec::new(), 0, 1 << rng.u8(..8));
    while from < length {
        let to = length.min(from + rng.usize(1..=longest));
        pieces.push((if rng.u8(..5) == 0 { rng.usize(..=from) } else { from }, to));
        from = to;
    }
    if rng.u8(..4) > 0 {
        rng.shuffle(&mut pieces);
    }
    pieces
}

/// What does not count or time packets.
fn is_about_content(column: &Column) -> bool {
    matches!(column.unit(), Unit::Code | Unit::Category | Unit::Bits | Unit::Seconds)
        || [Column::ServerName, Column::DnsNameLength].contains(column)
}

#[test]
fn cutting_repeating_and_reordering_segments_never_changes_a_record_or_a_transaction() {
    let details = |packets: &[Packet]| {
        let all = transactions(packets).0.into_iter().map(|transaction| transaction.detail);
        Vec::from_iter(all.filter(|detail| !matches!(detail, Detail::Connection(_))))
    };
    for (port, turns) in conversations() {
        let whole = Tcp(port).talk(&turns);
        let (record, expected) = (only(flows(&whole)), details(&whole));
        assert_ne!(record.app.master, 0);
        for seed in 0..100 {
            let mut rng = Rng::with_seed(seed);
            let packets = Tcp(port).talk_in_pieces(&turns, |length| scramble(&mut rng, length));
            let found = only(flows(&packets));
            for column in Schema::FULL.columns().iter().filter(is_about_content) {
                assert_eq!(
                    found.get(column),
                    record.get(column),
                    "{column}, port {port}, seed {seed}"
                );
            }
            assert_eq!(details(&packets), expected, "port {port}, seed {seed}");
        }
    }
}

/// The only flow, which must have counted every packet, and each kind of fault.
fn outcome(packets: &[Packet]) -> (Flow, [u64; 4]) {
    let mut bench = Bench::new();
    let (counters, flow) = (bench.packets(packets).finish(), only(bench.flows()));
    assert_eq!(flow.in_pkts + flow.out_pkts, packets.len() as u64);
    (flow, faults(counters))
}

fn faults(counters: Counters) -> [u64; 4] {
    let Counters { payload_gaps, payload_overlaps, payload_malformed, payload_overflows, .. } =
        counters;
    [payload_gaps, payload_overlaps, payload_malformed, payload_overflows]
}

#[test]
fn a_gap_ends_the_analyzer() {
    let packets =
        Tcp(443).talk_in_pieces(&tls_turns("a", "b")[..1], |length| vec![(0, 20), (30, length)]);
    let (flow, faults) = outcome(&packets);
    assert_eq!((flow.app.master, flow.ja3, faults), (91, None, [1, 0, 0, 0]));
}

#[test]
fn a_gap_in_a_direction_that_nothing_reads_is_no_fault() {
    let mut packets =
        Tcp(21).talk(&[vec![(UP, vec![b'a'; 200]), (UP, vec![b'b'])], ftp_turns()].concat());
    packets.remove(3);
    let (flow, faults) = outcome(&packets);
    assert_eq!((flow.ftp_reply_code, faults), (230, [0; 4]));
}

#[test]
fn a_cut_packet_ends_the_analyzer() {
    let [hello, query] = [
        Tcp(443).talk(&tls_turns("a", "b")).remove(2),
        datagrams(53, &[(UP, dns(1, &[]))]).remove(0),
    ];
    for (whole, snap_length) in [(hello.to_ethernet(), 96), (query.to_ethernet(), 60)] {
        let (flows, counters) =
            meter_frames([Frame { bytes: &whole[..snap_length], ..frame(&whole) }]);
        assert_eq!(
            (only(flows).in_bytes, faults(counters)),
            (whole.len() as u64 - 14, [1, 0, 0, 0])
        );
    }
}

#[test]
fn an_overlap_that_differs_ends_the_analyzer() {
    let mut packets = Tcp(443)
        .talk_in_pieces(&tls_turns("a", "b")[..1], |length| vec![(0, 20), (30, length), (20, 30)]);
    packets.insert(4, Tcp(443).segment(UP, 40, 0, b"other"));
    let (flow, faults) = outcome(&packets);
    assert_eq!((flow.ja3, faults), (None, [0, 1, 0, 0]));
}

#[test]
fn an_overlap_that_differs_is_counted_before_the_protocol_is_known() {
    let versions = [b"one", b"two"].map(|bytes| Tcp(80).segment(UP, 1, 0, bytes));
    assert_eq!(outcome(&[Tcp(80).handshake(), versions.into()].concat()).1, [0, 1, 0, 0]);
}

#[test]
fn a_dns_pointer_loop_ends_the_analyzer() {
    let looping = [&dns(2, &[])[..12], &[1, b'a', 0xc0, 12, 0, 1, 0, 1]].concat();
    let (flow, faults) = outcome(&datagrams(53, &[(UP, dns(1, &[])), (UP, looping)]));
    assert_eq!((flow.dns_query_id, faults), (1, [0, 0, 1, 0]));
}

#[test]
fn an_endless_hello_or_hole_meets_the_cap() {
    let mut turns = vec![(UP, record(22, &[1, 0xff, 0xff, 0xff]))];
    turns.resize(100, (UP, record(22, &[0; 10_000])));
    let mut packets = Tcp(443).talk(&turns);
    assert_eq!(outcome(&packets).1, [0, 0, 0, 1]);
    packets.remove(3);
    assert_eq!(outcome(&packets).1, [0, 0, 0, 1]);
}
