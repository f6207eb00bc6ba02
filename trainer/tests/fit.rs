//! `tapwatch-train fit` as a program.

use end_to_end::Site;
use traffic::Attack;

const HEADER: &str = "IPV4_SRC_ADDR,IPV4_DST_ADDR,L4_DST_PORT,PROTOCOL,IN_BYTES,OUT_BYTES,Label\n";

/// Rows without times. Attacks are large uploads.
fn rows(benign: usize, attacks: usize) -> String {
    let row = |n: usize| {
        let (bytes, label) = if n < benign { (500 + n * 37 % 400, 0) } else { (9_000_000 + n, 1) };
        format!("10.0.0.{},10.0.1.1,443,6,{bytes},3000,{label}\n", n % 7)
    };
    HEADER.to_owned() + &String::from_iter((0..benign + attacks).map(row))
}

#[test]
fn the_same_input_and_seed_give_the_same_file_and_another_seed_another() {
    let site = Site::trained(0.5);
    site.shell("cat baseline.pcap | tapwatch-train fit - -o again.onnx").succeeds();
    site.run("tapwatch-train fit baseline.pcap -o other.onnx --seed 1").succeeds();
    assert!(site.read("model.onnx") == site.read("again.onnx"));
    assert!(site.read("model.onnx") != site.read("other.onnx"));
}

#[test]
fn too_little_is_refused_with_how_much_is_needed_and_a_little_is_warned_of() {
    let site = Site::default();
    for (benign, attacks, cause) in
        [(50, 0, "50 benign flows; at least 200"), (0, 900, "leaving out 900 labelled as attacks")]
    {
        site.write("few.csv", rows(benign, attacks));
        site.run("tapwatch-train fit few.csv -o model.onnx").is_refused(cause);
        assert!(!site.path("model.onnx").exists());
    }
    site.write("few.csv", rows(300, 0));
    site.run("tapwatch-train fit few.csv -o model.onnx")
        .succeeds()
        .says("that is little")
        .says("in file order at 10 a second");
}

#[test]
fn rows_labelled_as_attacks_change_nothing_in_the_model() {
    let site = Site::default();
    for (name, attacks) in [("clean", 0), ("mixed", 200)] {
        site.write("flows.csv", rows(600, attacks));
        site.run(&format!("tapwatch-train fit flows.csv -o {name}.onnx")).succeeds();
    }
    assert!(site.read("clean.onnx") == site.read("mixed.onnx"));
}

#[test]
fn validation_labels_set_the_threshold_and_must_have_both_classes() {
    let site = Site::default();
    site.write("benign.csv", rows(600, 0));
    site.write("labelled.csv", rows(300, 30));
    site.run("tapwatch-train fit benign.csv -o model.onnx --validation labelled.csv")
        .succeeds()
        .says("macro-F1 1.0000");
    site.run("tapwatch score labelled.csv --model model.onnx").succeeds().says(" 30 flows flagged");
    site.run("tapwatch-train fit benign.csv -o model.onnx --validation labelled.csv --preset paper --epochs 2").succeeds().says("kept the weights of epoch").says("PR-AUC");
    assert!(
        !site
            .run("tapwatch-train fit benign.csv -o model.onnx --validation benign.csv")
            .says("needs flows labelled as attacks")
            .is_success
    );
}

#[test]
fn absurd_values_and_constant_columns_never_give_a_score_that_is_not_a_number() {
    let site = Site::default();
    let absurd = ["NaN", "inf", "-inf", "1e300", "-5", ""]
        .map(|value| format!("10.9.9.9,10.0.1.1,9,99,{value},{value},0\n"))
        .concat();
    site.write("plain.csv", rows(300, 0));
    site.write("absurd.csv", rows(300, 0) + &absurd);
    for (training, preset) in
        [("plain", "default"), ("absurd", "default"), ("plain", "extended"), ("absurd", "paper")]
    {
        site.run(&format!(
            "tapwatch-train fit {training}.csv -o model.onnx --preset {preset} --epochs 1"
        ))
        .succeeds();
        let scores = site.scores("absurd.csv");
        assert!(
            scores.len() == 306 && scores.iter().all(|score| score.is_finite()),
            "{preset} on {training}"
        );
    }
}

#[test]
fn a_scanner_in_the_baseline_is_listed_and_still_reported() {
    let site = Site::default();
    site.record("dirty.pcap", 4.0, 1, &[Attack::Scan]);
    site.record("later.pcap", 0.5, 2, &[Attack::Scan]);
    let scanner = Attack::Scan.host().to_string();
    site.run("tapwatch-train fit dirty.pcap -o model.onnx")
        .succeeds()
        .says(&format!("{scanner} stands out on tcp/445"));
    assert!(site.alerts("later.pcap").iter().any(|alert| alert["host"] == scanner));
    let trusting = site
        .run(&format!("tapwatch-train fit dirty.pcap -o model.onnx --trust {scanner}"))
        .succeeds();
    assert!(!trusting.stderr.contains("stands out"));
}
