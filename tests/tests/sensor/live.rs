//! Capture on veth pairs.

use end_to_end::Site;
use end_to_end::rsyslog::Rsyslog;
use end_to_end::sensor::{Sensor, count};
use end_to_end::wire::Wire;
use traffic::{ACK, Packet, SYN, flood};

#[test]
fn a_scan_over_a_veth_pair_reaches_rsyslog_with_each_preset() {
    let site = Site::trained(1.0);
    let (Some(wire), Some(rsyslog)) = (Wire::new(&site), Rsyslog::start(&site)) else { return };
    for preset in ["default", "paper", "extended"] {
        site.run(&format!(
            "tapwatch-train fit baseline.pcap -o model.onnx --preset {preset} --epochs 1"
        ))
        .succeeds();
        let line = format!(
            "ip netns exec {} tapwatch run -i wire --model model.onnx --alerts unix:log.socket",
            wire.server
        );
        let mut sensor = Sensor::spawn(&site, &mut site.command(&line));
        sensor.wait_for_log("watching wire");
        wire.scan(200);
        if preset == "default" {
            // While the link is silent again, and long before any flow has timed out.
            let alert = rsyslog.wait_for_alerts(1).remove(0);
            assert_eq!([&alert["event"], &alert["host"]], ["incident_opened", "10.1.0.104"]);
        }
        let log = sensor.stop();
        assert!(log.contains(": 200 flows from"), "{log}");
        if preset == "default" {
            let is_closing = |alert: &serde_json::Value| {
                alert["event"] == "incident_closed" && alert["flagged_flows"] == 200
            };
            end_to_end::wait_for("the closing alert", || {
                rsyslog.wait_for_alerts(2).into_iter().find(is_closing)
            });
        }
    }
}

#[test]
fn a_capture_that_cannot_open_says_why() {
    let site = Site::trained(0.2);
    let Some(wire) = Wire::new(&site) else { return };
    let run = |prefix: &str, options: &str| {
        site.run(&format!("ip netns exec {} {prefix}tapwatch run {options}", wire.server))
    };
    run("", "-i none --model model.onnx").is_refused("cannot capture on none");
    run("setpriv --bounding-set -net_raw --inh-caps -net_raw ", "-i wire --model model.onnx")
        .is_refused("CAP_NET_RAW");
    Sensor::configure(&site, "filter = 'prot 80'");
    run("", "-c sensor.toml").is_refused("the filter cannot be used");
}

/// The replies come on the other port, with two VLAN tags or through a tunnel.
#[test]
fn a_taps_two_directions_join_on_any_number_of_workers_and_the_filter_applies() {
    let site = Site::default();
    let Some(wire) = Wire::new(&site) else { return };
    let exchange = |number: u16| {
        let (client, server) = match number % 2 {
            0 => (format!("10.2.0.{}:{}", number / 7, 1000 + number), "10.3.0.1:80"),
            _ => (format!("[2001:db8::{:x}]:{}", number / 7, 1000 + number), "[2001:db8:1::1]:80"),
        };
        let reply = Packet::tcp(server, &client, SYN | ACK);
        let reply = match number % 3 {
            0 => reply.to_ethernet(),
            1 => {
                let tags = [[0, 5], [0x81, 0], [0, 6], reply.ether_type().to_be_bytes()].concat();
                traffic::ethernet(0x88a8, &[tags, reply.to_ip()].concat())
            }
            _ => {
                let vxlan = [&[8, 0, 0, 0, 0, 0, 1, 0][..], &reply.to_ethernet()].concat();
                Packet::udp("10.9.0.1:5000", "10.9.0.2:4789").payload(vxlan).to_ethernet()
            }
        };
        let unwanted = Packet::udp("10.2.0.1:1", "10.3.0.1:3260").id(number).to_ethernet();
        [(0, Packet::tcp(&client, server, SYN).to_ethernet()), (1, reply), (0, unwanted)]
    };
    for workers in [1, 3] {
        let settings = format!(
            "interfaces = ['wire', 'spare']\nworkers = {workers}\nfilter = 'not port 3260'"
        );
        let mut sensor = Sensor::start(&site, &wire, &settings);
        wire.send_frames((0..300).flat_map(exchange));
        assert!(sensor.stop().contains("300 flows from 600 packets"), "{}", sensor.log());
        let flows = end_to_end::parse_lines(
            &site.run("tapwatch flows state/flows --format jsonl").succeeds().stdout,
        );
        assert!(flows.iter().all(|flow| flow["L4_DST_PORT"] == 80
            && flow["IN_PKTS"] == 1
            && flow["OUT_PKTS"] == 1));
        site.shell("rm -r state").succeeds();
    }
}

#[test]
fn an_interface_that_goes_away_is_opened_again_when_it_returns() {
    let site = Site::default();
    let Some(wire) = Wire::new(&site) else { return };
    let mut sensor = Sensor::start(&site, &wire, "");
    wire.send((0..10).map(flood::sweep));
    sensor.wait_for_count("/capture/meter/metered", 10);
    wire.unplug("wire");
    sensor.wait_for_log("capture on wire stopped");
    assert!(
        site.run("tapwatch status -c sensor.toml").stdout.contains("capture on wire is closed")
    );
    wire.plug("wire");
    sensor.wait_for_count("/capture/links/0/reopenings", 1);
    wire.send((10..30).map(flood::sweep));
    assert_eq!(
        count(&sensor.wait_for_count("/capture/meter/metered", 30), "/capture/open_flows"),
        30
    );
    assert!(sensor.stop().contains("30 flows from 30 packets"));
}

#[test]
fn check_names_each_fault_of_a_tap() {
    let site = Site::trained(0.2);
    let Some(wire) = Wire::new(&site) else { return };
    let (client, server) = ("10.2.0.1:1000", "10.3.0.1:80");
    let up =
        |number: u32| Packet::tcp(client, server, ACK).seq(number).payload([1; 200]).to_ethernet();
    let down = |number: u32| Packet::tcp(server, client, ACK).ack(number).to_ethernet();
    type Round<'a> = &'a (dyn Fn(u32) -> Vec<Vec<u8>> + Sync);
    let cases: [(_, Round<'_>); 6] = [
        ("no fault seen", &|n| vec![up(n), down(n)]),
        ("wire is silent", &|_| vec![]),
        ("only broadcasts", &|n| {
            vec![Packet::udp(client, "255.255.255.255:67").id(n as u16).to_ethernet()]
        }),
        ("one direction only", &|n| vec![up(n)]),
        ("are duplicates", &|n| vec![up(n), up(n), down(n)]),
        ("are cut short", &|n| vec![up(n)[..128].to_vec(), down(n)]),
    ];
    Sensor::configure(&site, "model = 'model.onnx'");
    for (verdict, frames) in cases {
        let line =
            format!("ip netns exec {} tapwatch check -c sensor.toml --seconds 1", wire.server);
        let report = std::thread::scope(|threads| {
            let check = threads.spawn(|| site.run(&line).succeeds().stdout);
            let rounds = (0..)
                .take_while(|_| !check.is_finished())
                .inspect(|_| std::thread::sleep(std::time::Duration::from_millis(5)));
            wire.send_frames(rounds.flat_map(frames).map(|frame| (0, frame)));
            check.join().unwrap()
        });
        let tap = Vec::from_iter(report.lines().filter(|line| line.contains(" tap  ")));
        assert!(
            matches!(tap[..], [line] if line.contains(verdict)) && report.contains("runs on"),
            "{verdict}: {report}"
        );
    }
    assert!(!site.path("state").exists());
}

#[test]
fn check_sends_a_test_alert_and_fails_on_what_would_stop_the_sensor() {
    let site = Site::default();
    let (Some(wire), Some(rsyslog)) = (Wire::new(&site), Rsyslog::start(&site)) else { return };
    let check = || {
        site.run(&format!(
            "ip netns exec {} tapwatch check -c sensor.toml --seconds 1 --send-test-alert",
            wire.server
        ))
    };
    Sensor::configure(&site, "alerts.to = 'unix:log.socket'");
    check().succeeds();
    assert_eq!(rsyslog.wait_for_alerts(1)[0]["event"], "test");

    Sensor::configure(&site, "interfaces = 'none'\nmodel = 'none.onnx'\nalerts.to = 'unix:none'");
    assert!(!check().says("3 of the checks failed").is_success);
    Sensor::configure(&site, "wrkers = 2");
    check().is_refused(r#"sensor.toml: line 4: unknown key "wrkers"; the nearest is "workers""#);
    assert_eq!(
        site.command("tapwatch run -c sensor.toml").output().unwrap().status.code(),
        Some(78)
    );
}
