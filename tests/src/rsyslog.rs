//! A real rsyslog, with the rules that the project ships.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use serde_json::Value;

use crate::{Site, available, parse_lines, wait_for};

const SHIPPED_RULES: &str = include_str!("../../config/rsyslog.conf");

/// Is killed when dropped, so that a failed test leaves nothing running.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Listens on `log.socket`, and on a loopback port for UDP and TCP. It fills `alerts.log` and
/// `notices.log`, and `headers.log` with how it understood each message's header.
pub struct Rsyslog<'a> {
    site: &'a Site,
    pub port: u16,
    process: Option<Background>,
}

impl<'a> Rsyslog<'a> {
    pub fn start(site: &'a Site) -> Option<Self> {
        Self::start_with(site, "")
    }

    /// With more parameters for its TCP input, such as those of TLS.
    pub fn start_with(site: &'a Site, tcp_parameters: &str) -> Option<Self> {
        available(site.shell("command -v rsyslogd").is_success, "rsyslog").then_some(())?;
        let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
        let (port, folder) = (free.expect("a free port").port(), site.path(""));
        let folder = folder.display().to_string();
        let inputs = format!(
            r#"module(load="imuxsock" SysSock.Use="off") module(load="imudp") module(load="imtcp")
            input(type="imuxsock" Socket="{folder}log.socket")
            input(type="imudp" address="127.0.0.1" port="{port}")
            input(type="imtcp" address="127.0.0.1" port="{port}" {tcp_parameters})
            template(name="header" type="string" string="%pri-text% %protocol-version% %hostname%\n")
            if $programname == "tapwatch" then
                action(type="omfile" file="{folder}headers.log" template="header")
            "#
        );
        site.write("rsyslog.conf", inputs + &SHIPPED_RULES.replace("/var/log/tapwatch/", &folder));
        let mut rsyslog = Self { site, port, process: None };
        rsyslog.resume();
        Some(rsyslog)
    }

    /// As a crash would.
    pub fn stop(&mut self) {
        self.process = None;
        fs::remove_file(self.site.path("log.socket")).expect("it was running");
    }

    /// On the same port and socket as before.
    pub fn resume(&mut self) {
        let mut command = self.site.command("rsyslogd -n -i NONE -f");
        let process = command.arg(self.site.path("rsyslog.conf")).spawn();
        self.process = Some(Background(process.expect("rsyslog is installed")));
        let is_listening = || {
            self.site.path("log.socket").exists()
                && TcpStream::connect(("127.0.0.1", self.port)).is_ok()
        };
        wait_for("rsyslog to listen", || is_listening().then_some(()));
    }

    pub fn wait_for_alerts(&self, count: usize) -> Vec<Value> {
        parse_lines(&self.wait_for_lines("alerts.log", count))
    }

    pub fn wait_for_notices(&self, count: usize) -> Vec<Value> {
        parse_lines(&self.wait_for_lines("notices.log", count))
    }

    /// The whole file, once it has at least that many.
    pub fn wait_for_lines(&self, file: &str, count: usize) -> String {
        let is_complete = |log: &String| log.ends_with('\n') && log.lines().count() >= count;
        wait_for(&format!("{count} lines in rsyslog's {file}"), || {
            fs::read_to_string(self.site.path(file)).ok().filter(is_complete)
        })
    }
}
