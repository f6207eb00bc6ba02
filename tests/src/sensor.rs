//! A live sensor, with its state, its log and its alerts in a site's folder.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use crate::rsyslog::Background;
use crate::wire::Wire;
use crate::{Site, parse_lines, wait_for};

pub struct Sensor<'a> {
    site: &'a Site,
    process: Background,
}

impl<'a> Sensor<'a> {
    /// Watches `wire`, and prints its alerts, unless the settings say otherwise.
    pub fn configure(site: &Site, settings: &str) {
        let defaults = [("interfaces", "'wire'"), ("state_dir", "'state'"), ("alerts.to", "'-'")];
        let missing = defaults.into_iter().filter(|(key, _)| !settings.contains(key));
        let lines = missing.map(|(key, value)| format!("{key} = {value}\n"));
        site.write("sensor.toml", String::from_iter(lines) + settings);
    }

    pub fn command(site: &Site, wire: &Wire<'_>) -> Command {
        site.command(&format!("ip netns exec {} tapwatch run -c sensor.toml", wire.server))
    }

    pub fn start(site: &'a Site, wire: &Wire<'_>, settings: &str) -> Self {
        Self::configure(site, settings);
        let sensor = Self::spawn(site, &mut Self::command(site, wire));
        sensor.wait_for_log("watching");
        sensor
    }

    pub fn spawn(site: &'a Site, command: &mut Command) -> Self {
        let [out, log] = ["sensor.out", "sensor.log"]
            .map(|name| File::create(site.path(name)).expect("a writable folder"));
        let process = command.stdout(out).stderr(log).spawn().expect("the sensor starts");
        Self { site, process: Background(process) }
    }

    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    pub fn signal(&self, name: &str) {
        self.site.shell(&format!("kill -{name} {}", self.id())).succeeds();
    }

    /// Gives its log.
    #[track_caller]
    pub fn stop(&mut self) -> String {
        self.signal("TERM");
        assert!(self.process.0.wait().expect("it was started").success(), "{}", self.log());
        self.log()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.site.read("sensor.log")).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_for(&format!("{words:?} in the log"), || self.log().contains(words).then_some(()));
    }

    /// Alerts and notices.
    pub fn messages(&self) -> Vec<Value> {
        let text = String::from_utf8_lossy(&self.site.read("sensor.out")).into_owned();
        parse_lines(text.rsplit_once('\n').map_or("", |(whole, _)| whole))
    }

    #[track_caller]
    pub fn wait_for_message(&self, event: &str) -> Value {
        wait_for(event, || self.messages().into_iter().find(|message| message["event"] == event))
    }

    pub fn status(&self) -> Value {
        let printed = self.site.run("tapwatch status --state-dir state --json").succeeds().stdout;
        serde_json::from_str(&printed).expect("the status is JSON")
    }

    /// Until the count at a JSON pointer is at least `least`.
    #[track_caller]
    pub fn wait_for_count(&self, pointer: &str, least: u64) -> Value {
        wait_for(pointer, || Some(self.status()).filter(|status| count(status, pointer) >= least))
    }

    /// A size from /proc, such as `VmHWM`.
    pub fn kilobytes(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).expect("it runs");
        let line = status.lines().find_map(|line| line.strip_prefix(name));
        line.and_then(|rest| rest.split_whitespace().nth(1)?.parse().ok()).expect("a size")
    }

    pub fn cpu_seconds(&self) -> f64 {
        let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(self.id() as i32));
        std::time::Duration::from(clock.and_then(|clock| clock.now()).expect("it runs"))
            .as_secs_f64()
    }
}

impl Drop for Sensor<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the sensor's log:\n{}", self.log());
        }
    }
}

pub fn count(status: &Value, pointer: &str) -> u64 {
    status.pointer(pointer).and_then(Value::as_u64).unwrap_or(0)
}
