//! The rolling graph against a recount from scratch.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use fastrand::Rng;
use flowmeter::{Column, Flow, Opening, Tick};
use hostgraph::{Activity, Features, FlowInput, Horizons, HostGraph, Inputs, regularity};

const HORIZONS: Horizons = Horizons { window: 30, memory: 100 };

fn host(number: u32) -> IpAddr {
    Ipv4Addr::from_bits(0x0a00_0000 + number).into()
}

fn call(second: u64, src: u32, dst: u32, dst_port: u16, answered: bool) -> Opening {
    Opening {
        start_ms: second * 1000,
        src: host(src),
        dst: host(dst),
        protocol: 6,
        dst_port,
        answered,
        is_flood: false,
    }
}

fn record(opening: &Opening) -> Flow {
    let Opening { start_ms, src, dst, protocol, dst_port, answered, .. } = *opening;
    Flow {
        start_ms,
        src,
        dst,
        protocol,
        dst_port,
        in_bytes: 100,
        out_pkts: answered.into(),
        ..Flow::default()
    }
}

fn distinct<'a, T: Ord>(
    openings: impl Iterator<Item = &'a Opening>,
    key: impl Fn(&Opening) -> T,
) -> u32 {
    BTreeSet::from_iter(openings.map(key)).len() as u32
}

/// All but the counts that depend on what an edge did before the long memory.
fn recount(
    all: &[Opening],
    now: u64,
    belongs: impl Fn(&Opening) -> bool,
    peer: fn(&Opening) -> IpAddr,
) -> [u32; 6] {
    let within = |age: u32| {
        Vec::from_iter(
            all.iter().filter(|one| belongs(one) && one.start_ms / 1000 + u64::from(age) > now),
        )
    };
    let (recent, remembered) = (within(HORIZONS.window), within(HORIZONS.memory));
    let unanswered = || recent.iter().copied().filter(|one| !one.answered);
    [
        recent.len() as u32,
        unanswered().count() as u32,
        distinct(recent.iter().copied(), peer),
        distinct(unanswered(), peer),
        distinct(recent.iter().copied(), |one| one.dst_port),
        distinct(remembered.into_iter(), |one| (peer(one), one.dst_port)),
    ]
}

fn counts(activity: Activity) -> [u32; 6] {
    let Activity { flows, unanswered, peers, unanswered_peers, services, targets, .. } = activity;
    [flows, unanswered, peers, unanswered_peers, services, targets]
}

#[test]
fn every_count_equals_a_recount() {
    let (mut rng, mut graph, mut all, mut now) =
        (Rng::with_seed(1), HostGraph::new(HORIZONS), Vec::new(), 1000);
    for _ in 0..1500 {
        now += if rng.u8(..200) == 0 { 80 } else { rng.u64(..2) };
        graph.advance(now);
        let new = call(now, rng.u32(..4), rng.u32(..6), rng.u16(..3), rng.bool());
        all.push(new);
        graph.open(&new);
        let context = graph.context(&new);
        assert_eq!(
            counts(context.source),
            recount(&all, now, |one| one.src == new.src, |one| one.dst)
        );
        assert_eq!(
            counts(context.destination),
            recount(&all, now, |one| one.dst == new.dst, |one| one.src)
        );
        let on_service = recount(
            &all,
            now,
            |one| (one.src, one.dst_port) == (new.src, new.dst_port),
            |one| one.dst,
        );
        assert_eq!(counts(context.source_on_service)[..4], on_service[..4]);
        assert_eq!(
            context.service_users,
            recount(&all, now, |one| one.dst_port == new.dst_port, |one| one.src)[2]
        );
    }
}

#[test]
fn a_slow_scan_outlives_the_window_in_the_long_memory() {
    let mut graph = HostGraph::new(HORIZONS);
    let probes = [0, 40, 80, 120].map(|second| call(second, 1, 100 + second as u32, 22, false));
    for probe in &probes {
        graph.advance(probe.start_ms / 1000);
        graph.open(probe);
    }
    let source = graph.context(&probes[3]).source;
    assert_eq!((source.unanswered_peers, source.silent_targets), (1, 3));
    graph.open(&Opening { answered: true, ..probes[3] });
    assert_eq!(graph.context(&probes[3]).source.silent_targets, 2);
}

#[test]
fn one_host_with_very_many_peers_is_counted_and_pushes_nobody_out() {
    let (mut graph, bystander) = (HostGraph::new(HORIZONS), call(0, 1, 2, 80, true));
    graph.open(&bystander);
    for peer in 0..300_000 {
        graph.open(&call(0, 3, 10 + peer, 22, false));
    }
    assert_eq!(graph.context(&call(0, 3, 300_009, 22, false)).source.unanswered_peers, 300_000);
    assert_eq!((graph.context(&bystander).source.flows, graph.forgotten_early()), (1, 0));
}

#[test]
fn forged_sources_fill_the_graph_only_to_its_cap_and_the_loss_is_counted() {
    let mut graph = HostGraph::new(HORIZONS);
    for source in 0..270_000 {
        graph.open(&call(0, 10 + source, 1, 80, false));
    }
    assert_eq!(graph.context(&call(0, 270_009, 1, 80, false)).destination.peers, 1 << 18);
    assert!(graph.forgotten_early() >= 270_000 - (1 << 18));
}

#[test]
fn a_jittered_beacon_is_regular_and_chance_calls_and_retries_are_not() {
    let regularity_of = |answered, gap: &mut dyn FnMut() -> f64| {
        let (mut graph, mut second) = (HostGraph::new(Horizons { window: 300, memory: 3600 }), 0);
        let mut next = || {
            second += gap() as u64;
            graph.advance(second);
            let opening = call(second, 1, 2, 443, answered);
            graph.open(&opening);
            regularity(&record(&opening), &graph.close(&record(&opening)))
        };
        (0..40).map(|_| next()).last().unwrap()
    };
    let mut rng = Rng::with_seed(1);
    assert!(regularity_of(true, &mut || 48.0 + 24.0 * rng.f64()) > 2.5);
    assert_eq!(regularity_of(true, &mut || -60.0 * rng.f64().ln()), 0.0);
    assert_eq!(regularity_of(false, &mut || 60.0), 0.0);
}

#[test]
fn a_hosts_mean_is_of_its_incoming_flows_and_keeps_no_trace_of_old_ones() {
    let flow = vec![FlowInput::Scaled { column: Column::InBytes, low: 0.0, span: 1000.0 }];
    let inputs = Inputs {
        horizons: HORIZONS,
        flow,
        neighbourhoods: true,
        time: false,
        views: vec![],
        baseline: Default::default(),
    };
    let (mut features, mut rng) = (Features::new(Arc::new(inputs)), Rng::with_seed(1));
    let mut row_of = |steady, src, dst, in_bytes| {
        let mut row = [0.0; 3];
        features.tick(Tick { steady, unix: steady });
        features.close(
            &Flow { src: host(src), dst: host(dst), in_bytes, ..Flow::default() },
            None,
            &mut row,
        );
        row
    };
    for second in 0..100_000 {
        row_of(second, 1, 2, rng.u64(..1_000_000));
    }
    row_of(100_020, 1, 2, 250);
    assert_eq!(row_of(100_040, 1, 2, 750), [0.75, 0.0, 0.5]);
    assert_eq!(row_of(100_040, 2, 3, u64::MAX), [10.0, 0.5, 10.0]);
}

#[test]
fn a_recalled_graph_has_the_silent_targets_and_the_rhythms_and_forgets_them_on_time() {
    let (mut before, mut after) = (HostGraph::new(HORIZONS), HostGraph::new(HORIZONS));
    let beacon = |second| call(second, 1, 2, 443, true);
    for second in (1000..1080).step_by(10) {
        before.advance(second);
        before.open(&beacon(second));
        before.open(&call(second, 1, second as u32, 22, false));
    }
    after.recall(before.remembered(Tick { steady: 1075, unix: 1075 }, 100), 1078);
    let [before, recalled] = [&mut before, &mut after].map(|graph| {
        graph.advance(1080);
        graph.open(&beacon(1080));
        let context = graph.context(&beacon(1080));
        (context.source.silent_targets, context.edge.gap)
    });
    assert_eq!((recalled.0, recalled), (8, before));
    after.advance(1180);
    assert_eq!(after.edges(), 0);
}

#[test]
fn a_record_whose_opening_was_lost_still_has_a_context() {
    let context = HostGraph::new(HORIZONS).close(&record(&call(0, 1, 2, 80, true)));
    assert_eq!((context.source.flows, context.destination.peers), (1, 1));
}
