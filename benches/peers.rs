//! Times tapwatch beside softflowd on the captures given, or on two synthetic ones.
//!
//! Each figure is user plus system time, as the median of runs that take turns. Machines are
//! noisy, so only ratios from one run mean anything.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::PathBuf;

use anyhow::{Context, Result};
use end_to_end::Site;
use traffic::{ETHERNET, Packet, PcapWriter, SYN};

const RUNS: usize = 5;
/// The peer first.
const COMMANDS: [(&str, &str); 4] = [
    ("softflowd", "softflowd -r input -d -m 2000000 -6 -c none -p pid"),
    ("flows nf-v3", "tapwatch flows input --schema nf-v3 -o /dev/null"),
    ("flows enriched", "tapwatch flows input --schema enriched -o /dev/null"),
    ("run", "tapwatch run -r input --model model.onnx --alerts -"),
];

fn main() -> Result<()> {
    let site = Site::trained(8.0);
    let given: Vec<_> =
        std::env::args_os().skip(1).map(fs::canonicalize).collect::<Result<_, _>>()?;
    println!(
        "{:<16}{:<16}{:>10}{:>18}{:>10}{:>14}",
        "capture", "command", "CPU s", "Mpackets/CPU s", "peak MB", "× softflowd"
    );
    for capture in if given.is_empty() { synthesise(&site)? } else { given } {
        std::os::unix::fs::symlink(&capture, site.path("input"))?;
        // This also brings the file into the page cache.
        let summary = site.run(COMMANDS[1].1).succeeds().stderr;
        let packets: f64 = summary
            .split_once(" from ")
            .and_then(|(_, rest)| rest.split(' ').next())
            .context("no packet count")?
            .parse()?;
        let mut runs = [const { Vec::new() }; COMMANDS.len()];
        for _ in 0..RUNS {
            for (runs, (_, command)) in runs.iter_mut().zip(COMMANDS) {
                runs.push(site.usage(command));
            }
        }
        let medians = runs.map(|mut runs: Vec<(f64, f64)>| {
            *runs.select_nth_unstable_by(RUNS / 2, |one, other| one.0.total_cmp(&other.0)).1
        });
        let name = capture.file_name().unwrap_or_default().display().to_string();
        for ((command, _), (seconds, megabytes)) in COMMANDS.into_iter().zip(medians) {
            let (rate, ratio) = (packets / seconds / 1e6, medians[0].0 / seconds);
            println!(
                "{name:<16}{command:<16}{seconds:>10.2}{rate:>18.2}{megabytes:>10.0}{ratio:>14.2}"
            );
        }
        fs::remove_file(site.path("input"))?;
    }
    Ok(())
}

/// Two days of the office, and a million SYNs in ten seconds.
fn synthesise(site: &Site) -> Result<Vec<PathBuf>> {
    site.record("office.pcap", 48.0, 2, &[]);
    let mut scan =
        PcapWriter::new(BufWriter::new(File::create(site.path("syn-scan.pcap"))?), ETHERNET)?;
    for number in 0..1_000_000_u32 {
        let [low, middle, high, _] = number.to_le_bytes();
        let probe = Packet::tcp("192.0.2.1:40000", format!("198.18.{low}.{middle}:{high}"), SYN);
        scan.write_without_filler(&probe.at(f64::from(number) / 1e5))?;
    }
    scan.finish()?;
    Ok(vec![site.path("office.pcap"), site.path("syn-scan.pcap")])
}
