use end_to_end::Site;

const BOT: &str = "147.32.84.165";

/// Writes `dirty` and `clean`, which are 45 minutes with and without the bot, and `later`. Gives
/// the labels of `later`, which the files lack.
pub fn split_campus(site: &Site) -> Option<Vec<bool>> {
    site.borrow("all.gz", "ctu13-scenario6/capture20110816.binetflow.gz").then_some(())?;
    // The times sort as text.
    let split = format!(
        "zcat all.gz | grep -vE ',(arp|ipx/spx),' > all && \
         awk 'NR == 1 || $2 < \"10:46:46\"' all | cut -d, -f1-14 > dirty && grep -vF {BOT}, dirty > clean && \
         awk 'NR == 1 || $2 >= \"10:41:46\"' all > labelled && cut -d, -f1-14 labelled > later && cut -d, -f15 labelled"
    );
    Some(
        site.shell(&split)
            .succeeds()
            .stdout
            .lines()
            .skip(1)
            .map(|label| label.contains("Botnet"))
            .collect(),
    )
}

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
    let site = Site::default();
    if split_campus(&site).is_none() {
        return;
    }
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
