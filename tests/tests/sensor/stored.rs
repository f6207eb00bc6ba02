//! What users stored with a release must open whole in every later one. The samples are of the
//! synthetic office, and are never written again.

use end_to_end::sensor::{Sensor, count};
use end_to_end::{Site, read_scores};

fn site_with_samples() -> Site {
    let site = Site::default();
    site.shell(&format!("cp '{}'/stored/* .", env!("CARGO_MANIFEST_DIR"))).succeeds();
    site
}

#[test]
fn a_model_and_flows_of_version_1_give_the_scores_that_they_gave() {
    let site = site_with_samples();
    site.shell("mv model-1.onnx model.onnx").succeeds();
    let (now, then) = (
        site.scores("flows-1.parquet"),
        read_scores(&[String::from_utf8(site.read("scores-1.csv")).unwrap()]),
    );
    assert_eq!(now.len(), then.len());
    assert!(now.iter().zip(then).all(|(now, then)| (now / then - 1.0).abs() < 1e-3));
}

#[test]
fn saved_state_of_version_1_is_taken_up_whole() {
    let site = site_with_samples();
    // Its edges lie in the future, so that they never expire.
    site.shell("mkdir state && mv memory-1.json state/memory.json").succeeds();
    let line = "tapwatch run --collect 127.0.0.1:0 --model model-1.onnx --allow-other-origin --state-dir state --alerts -";
    let mut sensor = Sensor::spawn(&site, &mut site.command(line));
    sensor.wait_for_log("watching");
    let edges = "/detection/detecting/edges";
    assert_eq!(count(&sensor.wait_for_count(edges, 1), edges), 2);
    sensor.stop();
    let saved: serde_json::Value = serde_json::from_slice(&site.read("state/memory.json")).unwrap();
    assert!(
        saved["edges"][1]["gap"]["mean"] == 4.125 && saved["spent"][0]["margin"] == 12.5,
        "{saved}"
    );
}
