//! From scores to alerts. The threshold is 10, and a lone flow needs 13 to open an incident.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use fastrand::Rng;
use flowmeter::{Flow, Tick};
use hostgraph::{Baseline, Context, Horizons, Inputs, Levels, Norms, Outcome, Scored};
use incidents::{
    Alert, Calibrator, Counters, Direction, Home, IncidentReport, Reason, Severity, Stage,
    Suppression, Tracker,
};

const LEVELS: Levels = Levels { threshold: 10.0, notable: 5.0, scale: 1.0 };
const OUTSIDE: IpAddr = IpAddr::V4(Ipv4Addr::new(203, 0, 113, 9));

fn host(number: u32) -> IpAddr {
    Ipv4Addr::from_bits(0x0a00_0000 + number).into()
}

fn home() -> Home {
    Home(vec!["10.0.0.0/8".parse().unwrap()])
}

/// An unanswered flow from a home host that has too many peers.
fn scored(number: u32, dst_port: u16, score: f32) -> Scored {
    let flow = Flow { src: host(number), dst: OUTSIDE, protocol: 6, dst_port, ..Flow::default() };
    let mut context = Context::default();
    context.source.peers = 147;
    Scored { flow, context, score, is_early: false }
}

fn outcomes(flows: impl IntoIterator<Item = (u64, Scored)>) -> impl Iterator<Item = Outcome> {
    flows.into_iter().flat_map(|(second, scored)| {
        [Outcome::Tick(Tick { steady: second, unix: second }), Outcome::Scored(scored)]
    })
}

fn inputs() -> Arc<Inputs> {
    let sources = Norms {
        known: [(host(1), [50, 3, 200, 200].into())].into_iter().collect(),
        otherwise: [50, 3, 200, 200].into(),
    };
    let (horizons, baseline) =
        (Horizons { window: 300, memory: 3600 }, Baseline { sources, ..Baseline::default() });
    Arc::new(Inputs {
        horizons,
        flow: vec![],
        neighbourhoods: false,
        time: false,
        views: vec![],
        baseline,
    })
}

fn track_at(
    levels: Levels,
    flows: impl IntoIterator<Item = (u64, Scored)>,
) -> (Vec<Alert>, Counters) {
    let (mut tracker, mut alerts) = (Tracker::new(levels, home(), inputs()), Vec::new());
    outcomes(flows).for_each(|outcome| tracker.handle(&outcome, &mut |alert| alerts.push(alert)));
    let counters = tracker.finish(&mut |alert| alerts.push(alert));
    (alerts, counters)
}

fn reports(alerts: Vec<Alert>) -> Vec<IncidentReport> {
    alerts
        .into_iter()
        .filter_map(|alert| if let Alert::Incident(report) = alert { Some(report) } else { None })
        .collect()
}

fn track(flows: impl IntoIterator<Item = (u64, Scored)>) -> Vec<IncidentReport> {
    reports(track_at(LEVELS, flows).0)
}

fn stages(reports: &[IncidentReport]) -> Vec<Stage> {
    reports.iter().map(|report| report.stage).collect()
}

#[test]
fn evidence_adds_up_by_host() {
    let barely =
        |flows, hosts| (0..flows).map(move |n: u32| (n.into(), scored(n % hosts, 80, 10.01)));
    assert_eq!(stages(&track(barely(19, 1))), []);
    assert_eq!(stages(&track(barely(20, 1))), [Stage::Opened]);
    assert_eq!(stages(&track(barely(38, 2))), []);
    assert_eq!(stages(&track([(0, scored(1, 80, 13.1))])), [Stage::Opened]);
}

#[test]
fn flows_for_which_no_reason_can_be_named_must_be_three_however_high_they_score() {
    let odd = |flows| {
        (0..flows).map(|n| (n, Scored { context: Context::default(), ..scored(1, 80, 90.0) }))
    };
    assert_eq!([track(odd(2)).len(), track(odd(3)).len()], [0, 1]);
}

#[test]
fn a_refused_connection_every_second_is_one_incident_with_a_count() {
    let repeats = (0..7200).map(|second| (second, scored(1, 80, 15.0)));
    let reports = track(repeats.chain([(9100, scored(2, 80, 0.0))]));
    assert_eq!(stages(&reports), [Stage::Opened, Stage::Closed]);
    assert_eq!((reports[1].flagged_flows, &reports[1].id), (7200, &reports[0].id));
}

#[test]
fn an_incident_speaks_again_only_when_it_is_clearly_worse() {
    let reports = track((0..).zip([14.0, 20.0, 27.0, 40.0].map(|score| scored(1, 80, score))));
    let told = Vec::from_iter(reports.iter().map(|report| (report.stage, report.severity)));
    assert_eq!(told, [(Stage::Opened, Severity::Low), (Stage::Worsened, Severity::High)]);
}

#[test]
fn a_scan_leaves_counts_and_a_few_samples_and_does_not_hide_the_channel_that_works() {
    let mut control = scored(1, 5678, 6.0);
    control.flow.out_pkts = 5;
    let scan =
        (0..2500).map(|port| (u64::from(port), scored(1, port, 30.0 + f32::from(port) / 1000.0)));
    let closing =
        track(scan.clone().take(5).chain([(5, control)]).chain(scan.skip(5))).pop().unwrap();
    let services =
        Vec::from_iter(closing.activities.iter().map(|activity| activity.service.to_string()));
    assert_eq!(services, ["tcp/2499", "tcp/2498", "tcp/2497", "tcp/5678"]);
    assert_eq!(closing.flagged_flows, 2500);
}

#[test]
fn a_reason_has_the_value_and_the_usual_one() {
    assert_eq!(
        track([(0, scored(1, 25, 20.0))])[0].activities[0].reasons,
        ["147 peers in 5 min; usual for 10.0.0.1: 3"]
    );
}

#[test]
fn noise_is_summarised_and_cannot_hide_a_worse_incident() {
    let noise = (0..5000).map(|number| (u64::from(number) / 10, scored(100 + number, 80, 14.0)));
    let (alerts, counters) = track_at(LEVELS, noise.chain([(600, scored(1, 80, 16.0))]));
    assert!(
        matches!(alerts.last(), Some(Alert::HeldBack { incidents: 4990, worst_hosts, .. }) if worst_hosts.len() == 5)
    );
    let reports = reports(alerts);
    assert_eq!((reports.len(), reports[10].host), (11, host(1)));
    assert!(counters.forgotten_hosts >= 5001 - 2048);
}

#[test]
fn a_flow_from_outside_belongs_to_the_home_host_if_answered_and_else_to_a_daily_summary() {
    let inbound = |out_pkts| {
        let mut scored = scored(0, 22, 20.0);
        scored.flow = Flow { src: OUTSIDE, dst: host(7), out_pkts, ..scored.flow };
        scored
    };
    let report = track([(0, inbound(3))]).remove(0);
    assert_eq!(
        (report.host, report.activities[0].direction, report.activities[0].peer),
        (host(7), Direction::Inbound, OUTSIDE)
    );

    let (alerts, _) = track_at(LEVELS, (0..48).map(|hour| (hour * 3600, inbound(0))));
    assert!(
        matches!(alerts[..], [Alert::Probes { flows: 24, .. }, Alert::Probes { flows: 24, .. }]),
        "{alerts:?}"
    );
}

#[test]
fn a_calibrated_threshold_gives_about_the_alerts_asked_for_on_new_days() {
    let days = |seed, days: u64| {
        let mut rng = Rng::with_seed(seed);
        (0..days * 86_400)
            .step_by(10)
            .map(move |second| (second, scored(rng.u32(..20), 80, -3.0 * (1.0 - rng.f32()).ln())))
    };
    let mut calibrator = Calibrator::new(home());
    outcomes(days(1, 2)).for_each(|outcome| calibrator.handle(&outcome));
    for asked in [1.0, 5.0] {
        let threshold = calibrator.threshold(asked, 2.0, 1.0).unwrap();
        let per_day = track_at(Levels { threshold, ..LEVELS }, days(2, 40)).0.len() as f64 / 40.0;
        assert!((asked / 2.0..asked * 2.0).contains(&per_day), "{per_day} a day for {asked}");
    }
}

fn tracker() -> Tracker {
    Tracker::new(LEVELS, home(), inputs())
}

fn feed(
    tracker: &mut Tracker,
    flows: impl IntoIterator<Item = (u64, Scored)>,
) -> Vec<IncidentReport> {
    let mut alerts = Vec::new();
    outcomes(flows).for_each(|outcome| tracker.handle(&outcome, &mut |alert| alerts.push(alert)));
    tracker.decide(&mut |alert| alerts.push(alert));
    reports(alerts)
}

#[test]
fn a_suppression_covers_only_what_matches_all_of_it_until_it_expires() {
    let rule = Suppression {
        sources: vec!["10.0.0.0/30".parse().unwrap()],
        hosts: vec![OUTSIDE.into()],
        ports: vec![25],
        protocols: vec![6],
        reasons: vec![Reason::ManyTargets],
        expires: Some(100),
        ..Suppression::default()
    };
    let alerts = |second, change: fn(&mut Scored)| {
        let (mut tracker, mut flow) = (tracker(), scored(1, 25, 20.0));
        change(&mut flow);
        tracker.configure(home(), vec![rule.clone()]);
        feed(&mut tracker, [(second, flow)]).len()
    };
    assert_eq!([alerts(99, |_| {}), alerts(100, |_| {})], [0, 1]);
    let others: [fn(&mut Scored); 5] = [
        |other| other.flow.src = host(4),
        |other| other.flow.dst = host(9),
        |other| other.flow.dst_port = 26,
        |other| other.flow.protocol = 17,
        |other| other.context.source.flows = 1_000_000,
    ];
    assert_eq!(others.map(|change| alerts(0, change)), [1; 5]);
}

#[test]
fn a_new_suppression_takes_its_part_out_of_open_incidents_and_leaves_the_rest() {
    let mut tracker = tracker();
    feed(
        &mut tracker,
        [(0, scored(1, 25, 90.0)), (0, scored(2, 25, 90.0)), (0, scored(2, 22, 14.0))],
    );
    tracker.configure(home(), vec![Suppression { ports: vec![25], ..Suppression::default() }]);
    let (count, open) = tracker.open_incidents(10);
    assert_eq!(
        (count, open[0].host, open[0].score, open[0].activities.len()),
        (1, host(2), 14.0, 1)
    );
    // What was suppressed no longer sets the bar for growing worse.
    assert_eq!(stages(&feed(&mut tracker, [(1, scored(2, 22, 40.0))])), [Stage::Worsened]);
}

#[test]
fn a_restart_does_not_renew_the_budget() {
    let (mut before, mut after) = (tracker(), tracker());
    assert_eq!(feed(&mut before, (0..20).map(|number| (5, scored(number, 80, 14.0)))).len(), 10);
    after.recall(&before.spent(), Tick { steady: 60, unix: 60 });
    assert_eq!(feed(&mut after, [(60, scored(30, 80, 14.0)), (61, scored(31, 80, 16.0))]).len(), 1);
}

#[test]
fn high_scores_are_drift_only_when_most_hours_have_them() {
    let drift = |odd_hours: u64| {
        let (mut tracker, second) = (tracker(), |step: u64| step * 30);
        let is_odd = |step: u64| second(step) / 3600 < odd_hours || step.is_multiple_of(20);
        feed(
            &mut tracker,
            (0..24 * 120)
                .map(|step| (second(step), scored(1, 80, if is_odd(step) { 6.0 } else { 1.0 }))),
        );
        tracker.drift()
    };
    assert_eq!([drift(0), drift(8), drift(16)], [None, None, Some(1.0)]);
}

#[test]
fn a_tracker_that_takes_over_keeps_the_ids_and_tells_only_what_was_not_told() {
    let (mut first, mut second) = (tracker(), tracker());
    let mut old = scored(1, 80, 14.0);
    old.flow.start_ms = 5000;
    let opened = feed(&mut first, [(10, old)]);
    feed(&mut second, [(900, scored(1, 80, 14.0)), (900, scored(2, 80, 14.0))]);
    second.take_over(&first.told(), &first.spent());
    let later = feed(&mut second, [(901, scored(3, 80, 0.0)), (3000, scored(3, 80, 0.0))]);
    let told = Vec::from_iter(later.iter().map(|report| (report.host, report.stage)));
    assert_eq!(
        told,
        [(host(2), Stage::Opened), (host(1), Stage::Closed), (host(2), Stage::Closed)]
    );
    assert_eq!(later[1].id, opened[0].id);
}
