//! Sends the same datagrams over loopback to nfcapd and to `tapwatch run --collect`, and prints
//! nanoseconds of CPU time a record, user and system, as the median of runs that take turns.

use std::fs;
use std::net::{SocketAddr, UdpSocket};
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use end_to_end::sensor::{Sensor, count};
use end_to_end::{Site, softflowd};
use flow_formats::export::{Collector, Settings};

const RUNS: usize = 3;
const DATAGRAMS: usize = 20_000;
/// So many fit in a socket's default buffer.
const BURST: usize = 64;

fn main() -> Result<()> {
    let site = Site::default();
    site.record("office.pcap", 12.0, 1, &[]);
    println!(
        "{:<10}{:>10}{:>12}{:>12}{:>14}",
        "version", "nfcapd", "core alone", "tapwatch", "with record"
    );
    for version in [5, 9, 10] {
        let exported = softflowd::export(&site.path("office.pcap"), &format!("-v {version}"))?;
        ensure!(!exported.is_empty(), "softflowd exported nothing");
        let datagrams = Vec::from_iter(exported.iter().cycle().take(DATAGRAMS).map(Vec::as_slice));
        let mut runs = Vec::new();
        for _ in 0..RUNS {
            let ((alone, records), (recording, _)) =
                (tapwatch(&datagrams, 0)?, tapwatch(&datagrams, 1)?);
            runs.push(
                [nfcapd(&datagrams)?, core(&datagrams)?, alone, recording]
                    .map(|seconds| 1e9 * seconds / records),
            );
        }
        let [nfcapd, core, alone, recording] = [0, 1, 2, 3].map(|column| {
            runs.sort_by(|one, other| one[column].total_cmp(&other[column]));
            runs[RUNS / 2][column]
        });
        println!("{version:<10}{nfcapd:>10.0}{core:>12.0}{alone:>12.0}{recording:>14.0}");
    }
    Ok(())
}

fn free_address() -> Result<SocketAddr> {
    Ok(UdpSocket::bind("127.0.0.1:0")?.local_addr()?)
}

/// Decoding and pairing, from memory, with the flows thrown away.
fn core(datagrams: &[&[u8]]) -> Result<f64> {
    let (exporter, now_us) = (free_address()?, UNIX_EPOCH.elapsed()?.as_micros() as u64);
    let (mut collector, began) = (Collector::new(Settings::default()), Instant::now());
    let mut discard = |flow| drop(std::hint::black_box(flow));
    datagrams
        .iter()
        .for_each(|bytes| collector.handle_datagram(exporter, bytes, now_us, &mut discard));
    collector.finish(&mut discard);
    Ok(began.elapsed().as_secs_f64())
}

/// The seconds, and the records.
fn tapwatch(datagrams: &[&[u8]], record_gb: u32) -> Result<(f64, f64)> {
    let (site, address) = (Site::default(), free_address()?);
    site.write("sensor.toml", format!("monitor.metrics = 'off'\nrecord.max_gb = {record_gb}"));
    let line =
        format!("tapwatch run -c sensor.toml --collect {address} --state-dir state --alerts -");
    let sensor = Sensor::spawn(&site, &mut site.command(&line));
    sensor.wait_for_log("watching");
    let seconds = time(&sensor, datagrams, address)?;
    let status = sensor.wait_for_count("/capture/export/datagrams", datagrams.len() as u64);
    Ok((seconds, count(&status, "/capture/export/records") as f64))
}

/// It writes uncompressed files to memory, which is the least that it can be made to do.
fn nfcapd(datagrams: &[&[u8]]) -> Result<f64> {
    let (site, address, folder) =
        (Site::default(), free_address()?, tempfile::tempdir_in("/dev/shm")?);
    let line =
        format!("nfcapd -b 127.0.0.1 -t 3600 -p {} -w {}", address.port(), folder.path().display());
    let peer = Sensor::spawn(&site, &mut site.command(&line));
    sleep(Duration::from_secs(1));
    time(&peer, datagrams, address)
}

/// Each burst waits until the last has been read, so that nothing is dropped.
fn time(receiver: &Sensor<'_>, datagrams: &[&[u8]], to: SocketAddr) -> Result<f64> {
    let (socket, port) = (UdpSocket::bind("127.0.0.1:0")?, format!("0100007F:{:04X} ", to.port()));
    let is_read = || -> Result<bool> {
        let table = fs::read_to_string("/proc/net/udp")?;
        let line = table.lines().find(|line| line.contains(&port)).context("nobody listens")?;
        Ok(line.contains(" 00000000:00000000 "))
    };
    let before = receiver.cpu_seconds();
    for burst in datagrams.chunks(BURST) {
        burst.iter().try_for_each(|bytes| socket.send_to(bytes, to).map(drop))?;
        while !is_read()? {
            sleep(Duration::from_micros(50));
        }
    }
    sleep(Duration::from_millis(500));
    Ok(receiver.cpu_seconds() - before)
}
