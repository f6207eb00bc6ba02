//! What a digester makes of flows, and what the dashboard accepts as a digest.

use dashboard::{Digest, Digester};
use serde_json::{Value, json};

use crate::fixture::*;

fn as_json(digest: Option<Digest>) -> Value {
    serde_json::to_value(digest).unwrap()
}

#[test]
fn an_edge_lies_exactly_at_a_threshold_of_any_size() {
    for threshold in [0.001_f32, 14.284, 5000.0, 0.0, -3.0] {
        let mut digester = Digester::new("tap".into(), 1.0);
        digester.set_threshold(threshold);
        for score in [f32::NAN, f32::NEG_INFINITY, threshold, threshold.next_up(), f32::INFINITY] {
            digester.add(&benign(1), score);
        }
        let digest = as_json(digester.finish());
        assert_eq!(digest["benign"], json!([[0, 2], [63, 1], [64, 1], [127, 1]]), "{threshold}");
        assert_eq!(digest["threshold"], json!(threshold));
    }
}

#[test]
fn only_a_second_with_flows_gives_a_digest() {
    let mut digester = Digester::new("tap".into(), THRESHOLD);
    assert_eq!([digester.tick(START), digester.tick(START + 1)], [None, None]);
    digester.add(&benign(1), 1.0);
    assert_eq!(digester.tick(START + 1), None);
    assert_eq!(as_json(digester.tick(START + 900))["second"], START + 1);
    assert_eq!(digester.finish(), None);
}

#[test]
fn a_clock_that_goes_back_loses_no_flows() {
    let (dashboard, mut digester) = (start(), Digester::new("tap".into(), THRESHOLD));
    for second in [0, 1, 2, 1, 2, 3] {
        digester.tick(START + second).into_iter().for_each(|digest| dashboard.digest(digest));
        digester.add(&benign(1), 1.0);
    }
    dashboard.digest(digester.finish().unwrap());
    assert_eq!(dashboard.outcome().flows, 6);
}

#[test]
fn a_crowded_second_stays_small_and_keeps_the_worst_and_the_earliest() {
    let flow =
        |number| (attack(number, START - u64::from(number)), 1.1_f32.powi(number as i32 % 50));
    let sent = digest("tap", START, (0..50).chain([10; 9999]).map(flow));
    let line = serde_json::to_string(&sent).unwrap();
    assert!(line.len() < 2000, "{line}");
    assert_eq!(serde_json::from_str::<Digest>(&line).unwrap(), sent);

    let dashboard = start();
    dashboard.digest(sent);
    let state = state(&dashboard);
    let leaders = &state["scores"]["leaders"];
    let mut hosts = Vec::from_iter(list(&leaders["hosts"]).iter().map(|it| it[0].to_string()));
    hosts.sort();
    assert_eq!(hosts, Vec::from_iter((42..50).map(|number| format!("\"{}\"", host(number)))));
    // 1.1 to the power of 41 is 13.1 eighths of a doubling above the threshold.
    assert_eq!(leaders["floor"], 63 + 14);
    assert_eq!(state["outcome"]["onset"], START - 49);
    assert_ne!(state["unattributed"], 0);
}

#[test]
fn sources_add_up_and_repeats_do_not() {
    let dashboard = start();
    for (source, second) in [("a", 1), ("b", 1), ("a", 0), ("a", 1)] {
        dashboard.digest(digest(source, START + second, [(benign(1), 1.0)]));
    }
    let state = state(&dashboard);
    let rates = list(&state["whole"]["columns"]).iter().map(|column| &column["flows_per_second"]);
    assert_eq!(Vec::from_iter(rates), [1.0, 2.0]);
    assert_eq!(state["repeated"], 1);
}

#[test]
fn an_unsound_digest_is_counted_and_a_huge_count_overflows_nothing() {
    let dashboard = start();
    let feed_with = |key: &str, value: Value| {
        let mut digest = as_json(Some(digest(key, START, [(benign(1), 1.0)])));
        digest[key] = value;
        dashboard.digest(serde_json::from_value(digest).unwrap());
    };
    let faults = [
        ("source", json!("a".repeat(999))),
        ("second", json!(u64::MAX)),
        ("threshold", json!(1e300)),
        ("benign", json!([[128, 1]])),
        ("attack", json!(vec![[1, 1]; 999])),
        ("leaders", json!({"hosts": [[host(1), 200]], "floor": 0})),
        ("leaders", json!({"hosts": vec![(host(1), 1); 999], "floor": 0})),
        ("attackers", json!([[host(1), u64::MAX]])),
        ("attackers", json!(vec![(host(1), 1); 999])),
    ];
    faults.iter().for_each(|(key, value)| feed_with(key, value.clone()));
    assert_eq!(state(&dashboard)["malformed"], faults.len());
    assert_eq!(dashboard.outcome().flows, 0);

    for key in ["benign", "attack"] {
        feed_with(key, json!([[5, u64::MAX], [5, u64::MAX]]));
    }
    assert_eq!(dashboard.outcome().flows, u64::MAX);
}
