use end_to_end::Site;

#[test]
fn a_model_of_smart_home_devices_alerts_on_each_malicious_capture() {
    let site = Site::default();
    if !site.borrow("benign", "pcap-iot-sentinel-benign/iot-sentinel-merged.pcap.gz") {
        return;
    }
    site.run("tapwatch-train fit benign -o model.onnx").succeeds();
    let captures = [
        ("test7-malicious", "192.168.2.16"),
        ("test12-icmp-portscan", "192.168.1.109"),
        ("test19-malicious-ssh-bruteforce", "147.32.80.40"),
    ];
    for (name, attacker) in captures {
        assert!(site.borrow(name, &format!("pcap-slips/{name}.pcap.gz")));
        assert!(site.alerts(name).iter().any(|alert| alert["host"] == attacker), "{name}");
    }
}

#[test]
fn a_campus_bot_is_reported_with_its_scan_and_its_control_channel_even_if_it_was_in_the_baseline() {
    const BOT: &str = "147.32.84.165";
    let site = Site::default();
    if !site.borrow("all.gz", "ctu13-scenario6/capture20110816.binetflow.gz") {
        return;
    }
    // The labels are cut off, and the times sort as text.
    let split = format!(
        "zcat all.gz | cut -d, -f1-14 > all && awk 'NR == 1 || $2 < \"10:46:46\"' all > dirty && \
         grep -vF {BOT}, dirty > clean && awk 'NR == 1 || $2 >= \"10:41:46\"' all > later"
    );
    site.shell(&split).succeeds();
    for baseline in ["clean", "dirty"] {
        site.run(&format!("tapwatch-train fit {baseline} -o model.onnx")).succeeds();
        let alerts = site.alerts("later");
        let told = String::from_iter(
            alerts.iter().filter(|alert| alert["host"] == BOT).map(ToString::to_string),
        );
        assert!(
            told.contains("tcp/25") && told.contains("tcp/5678") && alerts.len() <= 20,
            "{baseline}: {alerts:#?}"
        );
    }
}
