//! Has softflowd export CAPTURE, and sends those datagrams over loopback to nfcapd and to the
//! collector. Prints CPU time, user and system.

mod cpu;
#[path = "../tests/export/softflowd.rs"]
mod softflowd;

use std::error::Error;
use std::hint::black_box;
use std::net::{SocketAddr, UdpSocket};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use flow_formats::export::{Collector, Settings};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 3;
const DATAGRAMS: usize = 100_000;
/// So many fit in a socket's default buffer.
const BURST: usize = 64;

fn main() -> Result<()> {
    let capture = std::env::args().nth(1).ok_or("give CAPTURE")?;
    println!("ns a record, median of {RUNS}\nversion\tnfcapd\tours\tcore\tsocket");
    for version in ["5", "9", "10"] {
        let exported = softflowd::export(Path::new(&capture), &format!("-v {version}"))?;
        let datagrams = Vec::from_iter(exported.iter().map(Vec::as_slice).cycle().take(DATAGRAMS));
        let (mut runs, mut records) = (Vec::new(), 0);
        for _ in 0..RUNS {
            let in_memory = core(&datagrams)?;
            records = in_memory.1;
            runs.push([
                nfcapd(&datagrams)?,
                ours(&datagrams, true)?,
                in_memory.0,
                ours(&datagrams, false)?,
            ]);
        }
        let [nfcapd, ours, core, socket] = [0, 1, 2, 3].map(|index| {
            runs.sort_by(|one, other| one[index].total_cmp(&other[index]));
            runs[RUNS / 2][index] * 1e9 / records as f64
        });
        println!("{version}\t{nfcapd:.0}\t{ours:.0}\t{core:.0}\t{socket:.0}");
    }
    Ok(())
}

fn now_us() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

/// The seconds and the records.
fn core(datagrams: &[&[u8]]) -> Result<(f64, u64)> {
    let (start, exporter) = (cpu::seconds()?, "127.0.0.1:1".parse()?);
    let mut collector = Collector::new(Settings::default());
    datagrams
        .iter()
        .for_each(|datagram| collector.handle_datagram(exporter, datagram, now_us(), &mut discard));
    let records = collector.finish(&mut discard).records;
    Ok((cpu::seconds()? - start, records))
}

fn discard(flow: flowmeter::Flow) {
    black_box(&flow);
}

fn ours(datagrams: &[&[u8]], is_collecting: bool) -> Result<f64> {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.set_read_timeout(Some(Duration::from_secs(10)))?;
    let address = socket.local_addr()?;
    thread::scope(|scope| {
        scope.spawn(|| send(datagrams, address).expect("loopback takes datagrams"));
        let (start, mut buffer) = (cpu::seconds()?, vec![0; 1 << 16]);
        let mut collector = Collector::new(Settings::default());
        for _ in datagrams {
            let (length, exporter) = socket.recv_from(&mut buffer)?;
            if is_collecting {
                collector.handle_datagram(exporter, &buffer[..length], now_us(), &mut discard);
            }
        }
        collector.finish(&mut discard);
        Ok(cpu::seconds()? - start)
    })
}

/// It writes uncompressed files to memory, which is the least that it can be made to do.
fn nfcapd(datagrams: &[&[u8]]) -> Result<f64> {
    let (address, folder) =
        (UdpSocket::bind("127.0.0.1:0")?.local_addr()?, tempfile::tempdir_in("/dev/shm")?);
    let mut child = Command::new("nfcapd")
        .args(["-b", "127.0.0.1", "-t", "3600", "-p", &address.port().to_string(), "-w"])
        .arg(folder.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let seconds = || -> Result<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", child.id()))?;
        threads.map(|thread| cpu::seconds_of(&thread?.path())).sum()
    };
    thread::sleep(Duration::from_secs(1));
    let taken =
        seconds().and_then(|start| send(datagrams, address).and_then(|()| Ok(seconds()? - start)));
    child.kill()?;
    child.wait()?;
    taken
}

/// Each burst waits until the last has been read, so that nothing is dropped.
fn send(datagrams: &[&[u8]], to: SocketAddr) -> Result<()> {
    let (socket, port) = (UdpSocket::bind("127.0.0.1:0")?, format!("0100007F:{:04X} ", to.port()));
    for burst in datagrams.chunks(BURST) {
        burst.iter().try_for_each(|datagram| socket.send_to(datagram, to).map(drop))?;
        let is_read = |table: String| {
            table
                .lines()
                .find(|line| line.contains(&port))
                .map(|line| line.contains(" 00000000:00000000 "))
        };
        while !is_read(fs::read_to_string("/proc/net/udp")?).ok_or("nobody listens")? {
            thread::sleep(Duration::from_micros(50));
        }
    }
    Ok(())
}
