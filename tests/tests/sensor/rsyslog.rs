use std::net::TcpListener;
use std::process::Child;

use end_to_end::{Site, available, parse_lines, wait_for};
use serde_json::Value;
use traffic::Attack;

/// Is killed when dropped, so that a failed test leaves nothing running.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A real rsyslog that listens on `log.socket` and on a loopback port, and keeps what it
/// understands to be from tapwatch.
pub struct Rsyslog<'a> {
    site: &'a Site,
    port: u16,
    _process: Background,
}

impl<'a> Rsyslog<'a> {
    pub fn start(site: &'a Site) -> Option<Self> {
        available(site.shell("command -v rsyslogd").is_success, "rsyslog").then_some(())?;
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let [socket, log, config, pid] =
            ["log.socket", "alerts.log", "rsyslog.conf", "rsyslog.pid"]
                .map(|name| site.path(name).display().to_string());
        let rules = format!(
            r#"module(load="imuxsock" SysSock.Use="off") input(type="imuxsock" Socket="{socket}")
            module(load="imudp") input(type="imudp" address="127.0.0.1" port="{port}")
            module(load="imtcp") input(type="imtcp" address="127.0.0.1" port="{port}")
            template(name="message" type="string" string="%msg%\n")
            if $programname == "tapwatch" and $syslogfacility-text == "daemon" then
                action(type="omfile" file="{log}" template="message")"#
        );
        site.write("rsyslog.conf", rules);
        let process =
            Background(site.command(&format!("rsyslogd -n -f {config} -i {pid}")).spawn().unwrap());
        let is_listening = || {
            site.path("log.socket").exists()
                && std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        };
        wait_for("rsyslog to listen", || is_listening().then_some(()));
        Some(Self { site, port, _process: process })
    }

    pub fn wait_for_alerts(&self, count: usize) -> Vec<Value> {
        let is_complete = |log: &String| log.ends_with('\n') && log.lines().count() >= count;
        parse_lines(&wait_for("alerts in rsyslog's file", || {
            std::fs::read_to_string(self.site.path("alerts.log")).ok().filter(is_complete)
        }))
    }
}

#[test]
fn rsyslog_gets_the_same_alerts_over_each_transport() {
    let site = Site::trained(1.0);
    let Some(rsyslog) = Rsyslog::start(&site) else { return };
    site.record("attacks.pcap", 0.2, 2, &[Attack::Scan]);
    let printed = site.alerts("attacks.pcap");
    assert!(!printed.is_empty());
    let port = rsyslog.port;
    for (round, receiver) in
        ["unix:log.socket".into(), format!("tcp:127.0.0.1:{port}"), format!("udp:127.0.0.1:{port}")]
            .iter()
            .enumerate()
    {
        site.run(&format!("tapwatch run -r attacks.pcap --model model.onnx --alerts {receiver}"))
            .succeeds();
        for (received, printed) in rsyslog.wait_for_alerts((round + 1) * printed.len())
            [round * printed.len()..]
            .iter()
            .zip(&printed)
        {
            // A datagram has room for fewer activities, and is still whole JSON.
            assert_eq!(
                (&received["summary"], &received["activities"][0]),
                (&printed["summary"], &printed["activities"][0])
            );
            assert!(if receiver.starts_with("udp") {
                received.to_string().len() <= 1300
            } else {
                received == printed
            });
        }
    }
}

#[test]
fn a_receiver_that_is_not_there_is_an_error_at_the_start() {
    Site::trained(0.2)
        .run("tapwatch run -r baseline.pcap --model model.onnx --alerts unix:none")
        .is_refused("cannot reach syslog at unix:none");
}
