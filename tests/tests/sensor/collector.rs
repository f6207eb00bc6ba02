//! Debian's softflowd exports to the live collector, on loopback.

use std::net::UdpSocket;

use end_to_end::sensor::{Sensor, count};
use end_to_end::{Site, available, parse_lines};

/// Exports a few minutes of the office, and waits until it is all in.
pub fn export(site: &Site, sensor: &Sensor<'_>, port: u16, version: u8) {
    site.record("office.pcap", 0.05, 1, &[]);
    site.run(&format!(
        "softflowd -r office.pcap -d -c none -p pid -v {version} -n 127.0.0.1:{port}"
    ))
    .succeeds();
    sensor.wait_for_count("/capture/export/records", 1);
}

fn packets(site: &Site, input: &str) -> u64 {
    let flows = parse_lines(
        &site
            .run(&format!("tapwatch flows {input} --format jsonl --keep-duplicates"))
            .succeeds()
            .stdout,
    );
    flows.iter().map(|flow| count(flow, "/IN_PKTS") + count(flow, "/OUT_PKTS")).sum()
}

#[test]
fn each_version_gives_the_meters_packet_totals_and_other_senders_are_counted() {
    for version in [5, 9, 10] {
        let site = Site::default();
        if !available(site.shell("command -v softflowd").is_success, "softflowd") {
            return;
        }
        let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        site.write("sensor.toml", "monitor.metrics = 'off'\ncollector.exporters = '127.0.0.1'");
        let line = format!(
            "tapwatch run -c sensor.toml --collect 127.0.0.1:{port} --state-dir state --alerts -"
        );
        let mut sensor = Sensor::spawn(&site, &mut site.command(&line));
        sensor.wait_for_log("watching");
        export(&site, &sensor, port, version);
        for (sender, datagram) in [("127.0.0.1:0", &[0, 9, 0, 1][..]), ("127.0.0.2:0", &[0; 24])] {
            UdpSocket::bind(sender).unwrap().send_to(datagram, ("127.0.0.1", port)).unwrap();
        }
        sensor.wait_for_count("/capture/export/unlisted_datagrams", 1);
        assert!(sensor.stop().contains(", 1 malformed"), "{}", sensor.log());
        assert_eq!(
            packets(&site, "state/flows"),
            packets(&site, "office.pcap"),
            "version {version}"
        );
    }
}
