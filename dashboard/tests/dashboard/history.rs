//! Alerts against labels, and the bounds on what is remembered.

use dashboard::{Dashboard, Outcome};
use serde_json::json;

use crate::fixture::*;

fn send(dashboard: &Dashboard, stage: &str, host: u32, second: u64) {
    dashboard.alert(&alert(stage, host, START + second).to_string());
}

#[test]
fn an_alert_turns_out_true_once_its_attack_flows_close() {
    let dashboard = start();
    for (stage, host, second) in
        [("opened", 1, 5), ("worsened", 1, 13), ("opened", 2, 11), ("closed", 2, 50)]
    {
        send(&dashboard, stage, host, second);
    }
    let unjudged = Outcome { alerts: 3, false_alerts: 3, ..Outcome::default() };
    assert_eq!(dashboard.outcome(), unjudged);

    dashboard.digest(digest("tap", START + 70, [(attack(1, START + 20), 50.0)]));
    dashboard.digest(digest("tap", START + 90, [(attack(1, START + 10), 50.0)]));
    let (onset, first_true_alert) = (Some(START + 10), Some(START + 13));
    assert_eq!(
        dashboard.outcome(),
        Outcome { flows: 2, onset, first_true_alert, false_alerts: 2, alerts: 3 }
    );
}

#[test]
fn notices_are_ignored_and_repeats_and_malformed_lines_are_counted() {
    let dashboard = start();
    for (stage, second) in [("closed", 9), ("opened", 1), ("opened", 1)] {
        send(&dashboard, stage, 1, second);
    }
    dashboard.alert(&documented("heartbeat").to_string());
    let with = |key: &str, value: &str| {
        let mut alert = alert("opened", 2, START);
        alert[key] = json!(value);
        alert.to_string()
    };
    let (early, long) = (with("since", "1969-01-01T00:00:00Z"), with("id", &"a".repeat(99_999)));
    let malformed = ["", "{}", &"[".repeat(9999), &with("host", "nobody"), &early, &long];
    malformed.iter().for_each(|line| dashboard.alert(line));

    let state = state(&dashboard);
    let counts = [&state["outcome"]["alerts"], &state["repeated"], &state["malformed"]];
    assert_eq!(counts, [1, 1, malformed.len()]);
    let events = list(&state["incidents"]).iter().map(|incident| &incident["event"]);
    assert_eq!(Vec::from_iter(events), ["incident_closed"], "a late alert reopens nothing");
}

#[test]
fn a_long_run_coarsens_and_forgets() {
    let dashboard = start();
    for step in 0..5000 {
        let second = u64::from(step) * 600;
        dashboard.digest(digest(&step.to_string(), START + second, [(benign(step), 99.0)]));
        send(&dashboard, "opened", step, second);
        if step % 1000 == 0 {
            dashboard.outcome();
        }
    }
    let outcome = Outcome { flows: 5000, alerts: 5000, false_alerts: 5000, ..Outcome::default() };
    assert_eq!(dashboard.outcome(), outcome);
    let state = state(&dashboard);
    let length = |path| list(state.pointer(path).unwrap()).len();
    let lists = ["/sources", "/incidents", "/scores/leaders/hosts", "/whole/heatmap/rows"];
    assert_eq!(lists.map(length), [64, 100, 256, 12]);
    assert_eq!((&state["whole"]["width"], length("/whole/columns")), (&json!(3600), 169));
    assert_eq!(state["whole"]["columns"][9]["flows_per_second"], 0.001_666_666_7);
}

#[test]
fn a_timestamp_far_off_flushes_nothing() {
    let dashboard = start();
    for second in [START, u64::MAX, 0, START + 1] {
        dashboard.digest(digest("tap", second, [(benign(1), 1.0)]));
        assert_eq!(list(&state(&dashboard)["recent"]["columns"])[0]["flows_per_second"], 1.0);
    }
    let whole = &state(&dashboard)["whole"];
    assert_eq!([&whole["start"], &whole["end"]], [START, START + 2]);
}

#[test]
fn a_flood_is_shed_and_counted() {
    let (dashboard, digest) = (start(), digest("tap", START, [(benign(1), 1.0)]));
    let mut sent = 0;
    end_to_end::wait_for("a full queue", || {
        let flood = vec![digest.clone(); 100_000];
        sent += flood.len() as u64;
        flood.into_iter().for_each(|digest| dashboard.digest(digest));
        let state = state(&dashboard);
        let [dropped, repeated] = ["dropped", "repeated"].map(|key| state[key].as_u64().unwrap());
        assert_eq!(1 + repeated + dropped, sent);
        (dropped > 0).then_some(())
    });
}
