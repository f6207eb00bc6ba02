use end_to_end::{Site, has_onnx_runtime};
use traffic::Attack;

fn for_each_preset(check: impl Fn(&Site)) {
    let site = Site::default();
    site.record("baseline.pcap", 0.4, 1, &[]);
    site.record("later.pcap", 0.4, 2, &[Attack::Scan, Attack::DnsTunnel, Attack::OddTlsClient]);
    for preset in ["default", "paper", "extended"] {
        site.run(&format!(
            "tapwatch-train fit baseline.pcap -o model.onnx --preset {preset} --epochs 1"
        ))
        .succeeds();
        check(&site);
    }
}

#[test]
fn a_capture_scores_as_its_flow_files_do_in_any_order_of_rows() {
    for_each_preset(|site| {
        site.shell("tapwatch flows later.pcap -o a.parquet && tapwatch flows later.pcap -o a.csv")
            .succeeds();
        site.shell("(head -n 1 a.csv && tail -n +2 a.csv | tac) > reversed.csv").succeeds();
        let mut scores = site.scores("later.pcap");
        assert!(scores.len() > 1000 && scores == site.scores("a.parquet"));
        scores.reverse();
        assert!(scores == site.scores("reversed.csv"));
    });
}

#[test]
fn tract_and_onnx_runtime_agree() {
    if has_onnx_runtime() {
        for_each_preset(|site| assert_agree(site, "ort"));
    }
}

#[test]
#[ignore = "needs a GPU; make test-cuda runs it"]
fn tract_and_cuda_agree() {
    for_each_preset(|site| assert_agree(site, "cuda"));
}

fn assert_agree(site: &Site, engine: &str) {
    let [built_in, other] =
        ["tract", engine].map(|engine| site.scores(&format!("later.pcap --engine {engine}")));
    let worst = built_in
        .iter()
        .zip(&other)
        .map(|(one, other)| (one / other - 1.0).abs())
        .fold(0.0, f64::max);
    assert!(built_in.len() == other.len() && worst <= 1e-4, "they differ by {worst:e}");
}

#[test]
fn bench_times_every_stage() {
    let table =
        Site::trained(0.4).run("tapwatch bench baseline.pcap --model model.onnx").succeeds().stdout;
    for stage in ["read and meter", "graph and features", "model on tract", "incidents"] {
        let time =
            table.lines().find_map(|line| line.strip_prefix(stage)?.trim().parse::<f64>().ok());
        assert!(time.is_some_and(|time| time > 0.0), "{table}");
    }
}
