use std::fs::File;

use end_to_end::{Site, available, wait_for};

use crate::rsyslog::{Background, Rsyslog};

/// Two network namespaces joined by a veth pair, with no route to anywhere else.
struct Link<'a> {
    site: &'a Site,
    desk: String,
    server: String,
}

impl<'a> Link<'a> {
    fn new(site: &'a Site, name: &str) -> Option<Self> {
        let [desk, server] =
            ["desk", "server"].map(|end| format!("tapwatch-{}-{name}-{end}", std::process::id()));
        available(
            site.shell(&format!("ip netns add {desk}")).is_success,
            "root, to make network namespaces",
        )
        .then_some(())?;
        let script = format!(
            "ip netns add {server} && ip -n {desk} link add wire type veth peer name wire netns {server} && \
             ip -n {desk} address add 10.1.0.104/24 dev wire && ip -n {desk} link set wire up && \
             ip -n {server} address add 10.1.0.3/24 dev wire && ip -n {server} link set wire up"
        );
        let link = Self { site, desk, server };
        site.shell(&script).succeeds();
        Some(link)
    }

    fn sensor(&self, prefix: &str, arguments: &str) -> String {
        format!("ip netns exec {} {prefix}tapwatch run --model model.onnx {arguments}", self.server)
    }

    fn scan(&self, ports: u16) {
        let script = format!(
            "for port in $(seq {ports}); do (: </dev/tcp/10.1.0.3/$port) 2>/dev/null; done; true"
        );
        self.site.shell(&format!("ip netns exec {} bash -c '{script}'", self.desk)).succeeds();
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        self.site.shell(&format!("ip netns delete {}; ip netns delete {}", self.desk, self.server));
    }
}

#[test]
fn a_scan_over_a_veth_pair_reaches_rsyslog_with_each_preset() {
    let site = Site::trained(1.0);
    let (Some(link), Some(rsyslog)) = (Link::new(&site, "scan"), Rsyslog::start(&site)) else {
        return;
    };
    let log = || String::from_utf8(site.read("sensor.log")).unwrap();
    for preset in ["default", "paper", "extended"] {
        site.run(&format!(
            "tapwatch-train fit baseline.pcap -o model.onnx --preset {preset} --epochs 1"
        ))
        .succeeds();
        let mut command = site.command(&link.sensor("", "-i wire --alerts unix:log.socket"));
        let mut sensor = Background(
            command.stderr(File::create(site.path("sensor.log")).unwrap()).spawn().unwrap(),
        );
        wait_for("the sensor to start", || log().contains("watching wire").then_some(()));
        link.scan(200);
        if preset == "default" {
            // While the link is silent again, and long before any flow has timed out.
            let alert = rsyslog.wait_for_alerts(1).remove(0);
            assert_eq!([&alert["event"], &alert["host"]], ["incident_opened", "10.1.0.104"]);
        }
        site.shell(&format!("kill -TERM {}", sensor.0.id())).succeeds();
        assert!(sensor.0.wait().unwrap().success(), "{}", log());
        let flows = log().lines().find_map(|line| {
            line.strip_prefix("tapwatch: ")?.split_once(" flows from")?.0.parse::<u32>().ok()
        });
        assert!(flows.is_some_and(|flows| (200..220).contains(&flows)), "{}", log());
        if preset == "default" {
            assert!(rsyslog.wait_for_alerts(2).iter().any(|alert| alert["host"] == "10.1.0.104"
                && alert["flagged_flows"].as_u64() >= Some(200)));
        }
    }
}

#[test]
fn a_capture_that_cannot_open_says_why() {
    let site = Site::trained(0.2);
    let Some(link) = Link::new(&site, "refusals") else { return };
    site.run(&link.sensor("", "-i none --alerts -")).is_refused("cannot capture on none");
    site.run(
        &link.sensor("setpriv --bounding-set -net_raw --inh-caps -net_raw ", "-i wire --alerts -"),
    )
    .is_refused("CAP_NET_RAW");
}
