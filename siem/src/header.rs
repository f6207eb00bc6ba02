//! What syslog puts before a message.

use std::process;

use incidents::Severity;
use jiff::Zoned;

use crate::message::Level;
use crate::{Destination, Header, Settings};

const PROGRAM: &str = "tapwatch";
/// Linux's own limit. It leaves room for an alert in the smallest message.
const MAX_HOST_BYTES: usize = 64;

/// Empty for standard output.
pub(crate) fn render(settings: &Settings, sensor: &str, level: Level, now: &Zoned) -> String {
    let priority = settings.facility as u8 * 8 + severity(level);
    let (host, pid) = (host_name(sensor), process::id());
    match settings.header() {
        None => String::new(),
        Some(Header::Rfc3164) => {
            // On the local socket, a host's name would be taken for the program's.
            let host = if let Destination::Unix(_) = settings.to { "".into() } else { host + " " };
            format!("<{priority}>{} {host}{PROGRAM}[{pid}]: ", now.strftime("%b %e %H:%M:%S"))
        }
        Some(Header::Rfc5424) => {
            format!("<{priority}>1 {:.3} {host} {PROGRAM} {pid} - - ", now.timestamp())
        }
    }
}

fn severity(level: Level) -> u8 {
    let (critical, error, warning, informational) = (2, 3, 4, 6);
    match level {
        Level::Alert(Severity::High) => critical,
        Level::Alert(Severity::Medium) => error,
        Level::Alert(Severity::Low) | Level::Warning => warning,
        Level::Info => informational,
    }
}

/// Receivers end the field at any character that a host's name cannot have.
fn host_name(sensor: &str) -> String {
    let plain = |letter: char| match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '.' | '_' => letter,
        _ => '-',
    };
    if sensor.is_empty() { "-" } else { sensor }.chars().take(MAX_HOST_BYTES).map(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_header(settings: &str, level: Level, expected: &str) {
        let now = "2026-08-07T09:05:01+02:00[+02:00]".parse().unwrap();
        let header = render(&toml::from_str(settings).unwrap(), "tap 1", level, &now);
        assert_eq!(header, expected.replace("PID", &process::id().to_string()));
    }

    #[test]
    fn rfc3164_has_local_time_and_pads_the_day_with_a_space() {
        assert_header("", Level::Alert(Severity::Low), "<28>Aug  7 09:05:01 tapwatch[PID]: ");
        assert_header(
            "to = 'udp:siem'\nheader = 'rfc3164'\nfacility = 'local7'",
            Level::Info,
            "<190>Aug  7 09:05:01 tap-1 tapwatch[PID]: ",
        );
    }

    #[test]
    fn rfc5424_has_utc_and_is_the_default_on_a_network() {
        assert_header(
            "to = 'tcp:siem'",
            Level::Alert(Severity::High),
            "<26>1 2026-08-07T07:05:01.000Z tap-1 tapwatch PID - - ",
        );
    }

    #[test]
    fn standard_output_has_no_header() {
        assert_header("to = '-'\nheader = 'rfc5424'", Level::Info, "");
    }
}
