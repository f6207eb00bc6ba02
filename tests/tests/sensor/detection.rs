use end_to_end::Site;
use traffic::Attack;

const TOLD: [(Attack, &str); 7] = [
    (Attack::Scan, "did not answer"),
    (Attack::SlowScan, "never answered in 60 min"),
    (Attack::Beacon, "calls every"),
    (Attack::DnsTunnel, "characters in a DNS name"),
    (Attack::Upload, "MB sent in one flow"),
    (Attack::SshGuessing, "flows to one peer on tcp/22"),
    (Attack::NewPeer, "10.1.0.100 is a new server for tcp/445"),
];

#[test]
fn each_attack_is_reported_on_its_host_with_its_reason_and_clean_traffic_is_quiet() {
    let site = Site::trained(8.0);
    site.record("attacks.pcap", 2.0, 2, &TOLD.map(|(attack, _)| attack));
    let alerts = site.alerts("attacks.pcap");
    for (attack, reason) in TOLD {
        let own = Vec::from_iter(
            alerts.iter().filter(|alert| alert["host"] == attack.host().to_string()),
        );
        assert!(
            own.iter().any(|alert| alert["activities"].to_string().contains(reason)),
            "{attack:?}: {own:#?}"
        );
        assert!(own.len() <= 4, "{attack:?}: {own:#?}");
    }
    let scan =
        alerts.iter().find(|alert| alert["host"] == Attack::Scan.host().to_string()).unwrap();
    assert!(
        scan["timestamp"].as_str().unwrap() < "2024-01-01T09:30:10Z",
        "the scan began at 09:30: {scan}"
    );

    for seed in [2, 3] {
        site.record("hour.pcap", 1.0, seed, &[]);
        assert!(site.alerts("hour.pcap").len() <= 1);
    }
    site.record("day.pcap", 24.0, 4, &[]);
    assert!(site.alerts("day.pcap").len() <= 2 * 5);
}

#[test]
fn a_short_baseline_replayed_gives_at_most_one_alert() {
    for hours in [0.12, 1.0] {
        assert!(Site::trained(hours).alerts("baseline.pcap").len() <= 1);
    }
}

#[test]
fn a_capture_and_its_flow_file_give_the_same_incidents_every_time() {
    let site = Site::trained(2.0);
    site.record("attacks.pcap", 0.5, 2, &[Attack::Scan, Attack::Upload, Attack::SshGuessing]);
    site.run("tapwatch flows attacks.pcap -o attacks.parquet").succeeds();
    let told = |input| {
        Vec::from_iter(site.alerts(input).iter().map(|alert| {
            [&alert["id"], &alert["event"], &alert["flagged_flows"]].map(Clone::clone)
        }))
    };
    assert!(told("attacks.pcap").len() >= 3);
    assert_eq!(told("attacks.pcap"), told("attacks.parquet"));
    assert_eq!(site.alerts("attacks.pcap"), site.alerts("attacks.pcap"));
}
