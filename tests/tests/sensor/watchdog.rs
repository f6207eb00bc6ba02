//! What systemd hears. `scripts/test-appliance` tries the same with systemd itself.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use end_to_end::Site;
use end_to_end::sensor::Sensor;
use end_to_end::wire::Wire;
use nix::sys::ptrace;
use nix::unistd::Pid;

/// Longer than a stage may stall, plus one turn of the supervisor.
const SILENCE: Duration = Duration::from_secs(4);

fn start<'a>(site: &'a Site, wire: &Wire<'_>) -> (Sensor<'a>, impl Fn(Duration) -> Option<String>) {
    let socket = UnixDatagram::bind(site.path("notify")).unwrap();
    Sensor::configure(site, "model = 'model.onnx'");
    let sensor =
        Sensor::spawn(site, Sensor::command(site, wire).env("NOTIFY_SOCKET", site.path("notify")));
    let hear = move |patience| {
        let mut bytes = [0; 100];
        socket.set_read_timeout(Some(patience)).unwrap();
        let length = socket.recv(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes[..length]).trim().to_owned())
    };
    (sensor, hear)
}

#[test]
fn nothing_is_said_while_the_model_hangs_in_loading() {
    let site = Site::trained(0.2);
    let Some(wire) = Wire::new(&site) else { return };
    site.shell("mv model.onnx whole.onnx && mkfifo model.onnx").succeeds();
    let (_sensor, hear) = start(&site, &wire);
    assert_eq!(hear(SILENCE / 2), None);
    site.shell("cat whole.onnx > model.onnx").succeeds();
    assert_eq!(hear(10 * SILENCE).unwrap(), "READY=1");
}

#[test]
fn the_watchdog_is_fed_on_a_silent_link_but_not_while_one_thread_is_stuck() {
    let site = Site::trained(0.2);
    let Some(wire) = Wire::new(&site) else { return };
    let (sensor, hear) = start(&site, &wire);
    assert_eq!(hear(10 * SILENCE).unwrap(), "READY=1");
    for name in ["capture", "detect"] {
        assert_eq!(hear(10 * SILENCE).unwrap(), "WATCHDOG=1");
        let found =
            site.shell(&format!("grep -lx {name} /proc/{}/task/*/comm | cut -d/ -f5", sensor.id()));
        let thread = Pid::from_raw(found.stdout.trim().parse().unwrap());
        ptrace::seize(thread, ptrace::Options::empty())
            .and_then(|()| ptrace::interrupt(thread))
            .unwrap();
        let fed = std::iter::from_fn(|| hear(SILENCE / 2)).take(20).count();
        ptrace::detach(thread, None).unwrap();
        assert!(fed < 20, "it was fed while {name} was stuck");
    }
    assert_eq!(hear(10 * SILENCE).unwrap(), "WATCHDOG=1");
}
