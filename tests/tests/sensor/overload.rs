//! More than the sensor can take. It must go on, in bounded memory, and count what it loses.

use std::fs::File;
use std::io::BufWriter;

use end_to_end::sensor::{Sensor, count};
use end_to_end::wire::Wire;
use end_to_end::{Site, available, parse_lines, wait_for};
use traffic::{ACK, ETHERNET, Packet, PcapWriter, SYN, flood};

/// Gives the alerts, the summary and the peak memory in MB.
fn run_on(
    site: &Site,
    packets: impl Iterator<Item = Packet>,
    per_second: f64,
) -> (Vec<serde_json::Value>, String, u64) {
    let file = BufWriter::new(File::create(site.path("flood.pcap")).unwrap());
    let mut writer = PcapWriter::new(file, ETHERNET).unwrap();
    for (number, packet) in (0..).zip(packets) {
        writer.write_without_filler(&packet.at(f64::from(number) / per_second)).unwrap();
    }
    writer.finish().unwrap();
    let run = site
        .run("time -o peak -f %M tapwatch run -r flood.pcap --model model.onnx --alerts -")
        .succeeds();
    let kilobytes: u64 = String::from_utf8(site.read("peak")).unwrap().trim().parse().unwrap();
    (parse_lines(&run.stdout), run.stderr, kilobytes / 1024)
}

#[test]
fn a_million_flows_in_a_second_fit_the_memory_and_the_overflow_is_counted() {
    let site = Site::trained(0.2);
    let (_, summary, megabytes) = run_on(&site, (0..1_000_000).map(flood::forged_syn), 1e6);
    for words in [
        "1000000 flows from 1000000 packets",
        "closed early by a full table",
        "forgotten early by a full graph",
    ] {
        assert!(summary.contains(words) && megabytes < 256, "{megabytes} MB: {summary}");
    }
}

#[test]
fn each_kind_of_flood_is_reported_on_the_home_host_within_ten_seconds_of_traffic() {
    let site = Site::trained(2.0);
    let one_socket = |source: &'static str, target: &'static str| {
        move |number: u32| Packet::udp(source, target).id(number as u16).payload([0; 64])
    };
    let answered = |number: u32| match flood::forged_syn(number / 2) {
        syn if number.is_multiple_of(2) => syn,
        syn => Packet::tcp(syn.dst, syn.src, SYN | ACK),
    };
    let floods: [(&str, &dyn Fn(u32) -> Packet); 6] = [
        ("10.1.0.104", &flood::sweep),
        ("10.1.0.3", &flood::forged_syn),
        ("10.1.0.3", &answered),
        ("10.1.0.104", &one_socket("10.1.0.104:5000", "198.18.0.1:80")),
        ("10.1.0.3", &one_socket("198.18.0.1:5000", "10.1.0.3:80")),
        ("10.1.0.104", &|number| Packet::icmp("10.1.0.104", "10.1.0.3", 8, 0).id(number as u16)),
    ];
    for (kind, (host, packet)) in floods.into_iter().enumerate() {
        let (alerts, ..) = run_on(&site, (0..100_000).map(packet), 8000.0);
        let first = alerts.iter().find(|alert| alert["host"] == host);
        assert!(
            first.is_some_and(|alert| alert["timestamp"].as_str() < Some("2024-01-01T09:00:10Z")),
            "flood {kind}: {alerts:#?}"
        );
    }
}

#[test]
fn the_books_balance_when_the_ring_the_table_and_the_queue_overflow() {
    const SENT: u32 = 300_000;
    let site = Site::trained(0.2);
    let Some(wire) = Wire::new(&site) else { return };
    // The slowest model on the slowest engine.
    site.run("tapwatch-train fit baseline.pcap -o model.onnx --preset paper --epochs 1").succeeds();
    let mut sensor =
        Sensor::start(&site, &wire, "model = 'model.onnx'\nengine = 'tract'\nmemory_mb = 128");
    sensor.signal("STOP");
    wire.send((0..SENT / 2).map(flood::sweep));
    sensor.signal("CONT");
    wire.send((SENT / 2..SENT).map(flood::sweep));
    wire.send_frames(
        [traffic::ethernet(0x0806, &[0; 46]), traffic::ethernet(0x0800, &[0; 46])]
            .map(|frame| (0, frame))
            .into_iter(),
    );
    wait_for("the books to balance", || {
        let status = sensor.status();
        let sum =
            |pointers: &[&str]| pointers.iter().map(|pointer| count(&status, pointer)).sum::<u64>();
        let packets = sum(&[
            "/capture/meter/metered",
            "/capture/meter/not_ip",
            "/capture/meter/malformed",
            "/capture/links/0/kernel_drops",
        ]);
        (packets == u64::from(SENT) + 2 && sum(&["/capture/shed_flows"]) > 0).then_some(())
    });

    let log = sensor.stop();
    let before = |words: &str| {
        let number = |(start, _): (&str, _)| start.rsplit(' ').next()?.parse::<u64>().ok();
        log.split_once(&format!(" {words}")).and_then(number).unwrap_or(0)
    };
    let (flows, dropped, shed) = (
        before("flows from"),
        before("packets dropped by the kernel"),
        before("flows shed unscored"),
    );
    assert!(dropped > 0 && shed > 0 && before("flows closed early") > 0, "{log}");
    assert_eq!(
        flows + dropped + before("not IP") + before("malformed"),
        u64::from(SENT) + 2,
        "{log}"
    );
    let recorded = flows - shed - before("flows shed unrecorded");
    site.run("tapwatch flows state/flows -o /dev/null")
        .succeeds()
        .says(&format!(" {recorded} flows"));
    assert_eq!(sensor.messages().len() as u64, before("alerts sent"));
}

#[test]
fn a_full_disk_costs_counted_flows_and_no_alert_and_the_record_resumes() {
    struct Mounted<'a>(&'a Site);
    impl Drop for Mounted<'_> {
        fn drop(&mut self) {
            self.0.shell("umount --lazy state");
        }
    }

    let site = Site::trained(1.0);
    let Some(wire) = Wire::new(&site) else { return };
    if !available(
        site.shell("mkdir state && mount -t tmpfs -o size=64m tmpfs state").is_success,
        "a tmpfs",
    ) {
        return;
    }
    let _mounted = Mounted(&site);
    let mut sensor = Sensor::start(&site, &wire, "model = 'model.onnx'\nmemory_mb = 128");
    site.shell("cat /dev/zero > state/junk");
    wire.send((0..80_000).map(flood::sweep));
    let status = sensor.wait_for_count("/recording/status/lost_flows", 1);
    assert!(status["recording"]["problem"].is_string(), "{status}");
    sensor.wait_for_message("incident_opened");

    site.shell("rm state/junk").succeeds();
    assert!(sensor.stop().contains("flows that could not be written"));
    site.run("tapwatch flows state/flows -o /dev/null").succeeds();
}
