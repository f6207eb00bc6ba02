//! Seeded damage ends in flows or in a count: no panic, hang or huge allocation.

use flow_formats::export::COLUMNS;
use flowmeter::{Flow, Stored};
use traffic::{Packet, SYN};

use crate::datagrams::*;
use crate::{Bench, collect, packets};

const SEEDS: u64 = 20_000;
const MAX_BYTES: u64 = 32 << 20;
const SPLICES: [&[u8]; 5] = [&[0, 0], &[0, 1], &[0, 8], &[255; 2], &[255; 8]];

fn samples() -> [Vec<u8>; 4] {
    let packet = Packet::tcp("10.0.0.1:40000", "10.0.0.2:443", SYN);
    let uptimes = CALL.fields(&[(22, 4, 1), (21, 4, 2), (48, 8, 1)]);
    let rich = ANSWER.fields(&[
        (96, VARIABLE, 3),
        (152, 8, NOW_MS),
        (155, 8, 1),
        (27, 16, 1),
        (REVERSE + 1, 8, 1),
    ]);
    let frame = set(258, &[vec![54], packet.to_ethernet()].concat());
    let options = described(3, 257, &[(149, 4, 0), (305, 8, 1), (306, 8, 9), (160, 8, 1)]);
    [
        netflow5(0, 0, &[CALL, ANSWER]),
        netflow9(
            0,
            0,
            &[described(1, 257, &[(1, 4, 0), (48, 1, 1), (50, 8, 9)]), described(0, 256, &uptimes)],
        ),
        ipfix(
            0,
            0,
            &[options, frame, template(2, 258, &[(315, VARIABLE, 0)]), described(2, 256, &rich)],
        ),
        sflow(0, 10, &[packet, Packet::udp("[::1]:53", "[::2]:53")]),
    ]
}

#[test]
fn damaged_datagrams_give_only_flows_that_a_file_can_hold() {
    for whole in samples() {
        let mut bench = Bench::new();
        let used = allocation_counter::measure(|| {
            for seed in 0..SEEDS {
                let (mut bytes, mut random) = (whole.clone(), fastrand::Rng::with_seed(seed));
                for _ in 0..random.usize(1..4) {
                    let (at, splice) =
                        (random.usize(..bytes.len()), SPLICES[random.usize(..SPLICES.len())]);
                    match random.u8(..10) {
                        0 => bytes.truncate(at + 1),
                        1..5 => {
                            bytes[at..].iter_mut().zip(splice).for_each(|(byte, new)| *byte = *new)
                        }
                        _ => bytes[at] = random.u8(..),
                    }
                }
                bench.time_us =
                    if seed % 100 == 0 { random.u64(..) } else { (NOW_MS + seed) * 1000 };
                bench.send(&bytes);
                for flow in bench.flows.drain(..) {
                    flow.for_each(COLUMNS, |column, value| {
                        assert_eq!(
                            Flow::default().set(column, value),
                            Ok(Stored::AsGiven),
                            "seed {seed}"
                        )
                    });
                }
            }
        });
        let counters = bench.collector.counters();
        assert!(counters.malformed_datagrams > 1000 && counters.flows > 1000, "{counters:?}");
        assert!(used.bytes_max < MAX_BYTES, "{used:?}");
    }
}

#[test]
fn a_datagram_that_is_cut_gives_nothing_and_spoils_nothing() {
    for whole in samples() {
        let (flows, counters) = collect(&[whole[..whole.len() - 5].to_vec(), whole.clone()]);
        assert_eq!((flows, counters.malformed_datagrams), (collect(&[whole]).0, 1));
    }
}

#[test]
fn impossible_templates_and_other_protocols_are_counted() {
    let templates = [
        template(2, 256, &[(1, 0, 0)]),
        template(2, 255, &[(1, 4, 0)]),
        template(2, 256, &[(1, 4, 0); 513]),
    ];
    let mut datagrams =
        Vec::from(templates.map(|template| ipfix(0, 0, &[template, set(256, &[1; 8])])));
    datagrams.extend([
        Vec::new(),
        b"GET / HTTP/1.1".to_vec(),
        vec![0, 0, 0, 4],
        netflow5(0, 0, &[CALL]),
    ]);
    let (flows, counters) = collect(&datagrams);
    assert_eq!(
        (packets(&flows), counters.malformed_datagrams, counters.foreign_datagrams),
        (vec![[3, 0]], 3, 3)
    );
}
