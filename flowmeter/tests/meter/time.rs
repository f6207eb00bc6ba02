use flowmeter::Event;
use traffic::{ACK, SYN};

use crate::{Bench, down, flows, only, shapes, up};

const YEAR: f64 = 365.0 * 86_400.0;

#[test]
fn one_wild_timestamp_neither_flushes_nor_freezes_the_table() {
    for wild in [YEAR, -YEAR] {
        let mut bench = Bench::new();
        bench.packets(&[up(SYN), down(SYN | ACK).at(wild), up(ACK).at(0.2)]).silence_until(62);
        let flow = only(bench.flows());
        assert_eq!((flow.in_pkts, flow.out_pkts, flow.duration_ms), (2, 1, 200));
        assert_eq!(bench.finish().wrong_timestamps, 1);
    }
}

#[test]
fn real_silences_end_flows_and_keep_their_times() {
    let records = flows(&[up(SYN), up(SYN).at(YEAR), up(SYN).at(2.0 * YEAR)]);
    let days: Vec<_> =
        records.iter().map(|flow| (flow.start_ms - records[0].start_ms) / 86_400_000).collect();
    assert_eq!(days, [0, 365, 730]);
}

#[test]
fn a_clock_that_is_set_back_keeps_flows_whole_and_expiring() {
    let mut bench = Bench::new();
    bench.packets(&[up(SYN).at(3600.0), down(SYN | ACK), up(ACK).at(0.5)]).silence_until(62);
    assert_eq!(shapes(&bench.flows()), [(40000, 2, 1)]);
    let mut ticks = bench
        .events
        .iter()
        .filter_map(|event| if let Event::Tick(tick) = event { Some(tick) } else { None });
    assert!(ticks.clone().is_sorted_by_key(|tick| tick.steady));
    assert_eq!(ticks.next_back().unwrap().unix, traffic::START_US / 1_000_000 + 62);
}

#[test]
fn slightly_reordered_packets_give_no_negative_time() {
    let flow = only(flows(&[up(ACK).at(1.0), up(ACK).seq(1).at(0.9), down(ACK).at(1.5)]));
    assert_eq!((flow.duration_ms, flow.duration_in_ms, flow.in_gap_max), (500, 0, 0));
}

#[test]
fn exported_flows_close_by_the_collectors_clock_whatever_their_own_times() {
    let (mut timeline, mut closed) = (flowmeter::LiveTimeline::new(10_000, 100), Vec::new());
    for (row, second) in (0..).zip([5, 9_970, 1 << 36]) {
        let flow = flowmeter::Flow {
            row,
            start_ms: second * 1000,
            end_ms: second * 1000,
            ..Default::default()
        };
        timeline.push(flow, &mut |_| panic!("nothing is due yet"));
    }
    for elapsed in 1..200 {
        timeline.advance(elapsed, 10_000 + elapsed, &mut |event| {
            if let flowmeter::Event::Closed(flow) = event {
                closed.push((flow.row, elapsed));
            }
        });
    }
    assert_eq!(closed, [(0, 1), (1, 31), (2, 125)]);
}
