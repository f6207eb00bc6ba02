//! Records the flows of INPUT, over and over, to the new folder RECORD, and reads them back.
//! Prints CPU time, user and system.

mod cpu;

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use flow_formats::Source;
use flow_formats::record::{Caps, Recorder};
use flowmeter::{Settings, Tick};
use itertools::Itertools;

const CAPS: Caps = Caps { max_bytes: u64::MAX, max_age: Duration::MAX };

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = std::env::args().skip(1).collect_tuple();
    let (input, record, minutes, rate) =
        arguments.ok_or("give INPUT RECORD MINUTES FLOWS_A_MINUTE")?;
    let (record, minutes, rate) = (PathBuf::from(record), minutes.parse::<u64>()?, rate.parse()?);
    let mut flows = Vec::new();
    Source::open(&[input.into()])?.read_flows(Settings::OFFLINE, |flow| {
        flows.push(flow);
        Ok::<_, flow_formats::Error>(())
    })?;

    let (mut recorder, mut endless) = (Recorder::open(&record, CAPS)?, flows.iter().cycle());
    let writing = seconds(|| {
        for unix in (0..=minutes).map(|minute| flows[0].start_ms / 1000 + 60 * minute) {
            recorder.tick(Tick { steady: unix, unix })?;
            endless
                .by_ref()
                .take(rate)
                .try_for_each(|flow| recorder.write(flow, Some(fastrand::f32())))?;
        }
        Ok(())
    })?;
    let status = recorder.status();
    drop(recorder);
    let opening = seconds(|| Recorder::open(&record, CAPS).map(drop))?;
    let reading =
        seconds(|| Source::open(&[record])?.read_flows(Settings::OFFLINE, |_| Ok(())).map(drop))?;
    let [flows, bytes] = [status.stored_flows, status.stored_bytes].map(|count| count as f64);
    println!("{flows} flows, {:.1} MB, {:.1} bytes a flow", bytes / 1e6, bytes / flows);
    println!("writing {writing:.2} s, {:.2} µs a flow", writing * 1e6 / flows);
    println!(
        "opening {opening:.2} s\nreading {reading:.2} s, {:.2} µs a flow",
        reading * 1e6 / flows
    );
    Ok(())
}

fn seconds(work: impl FnOnce() -> Result<(), flow_formats::Error>) -> Result<f64, Box<dyn Error>> {
    let start = cpu::seconds()?;
    work()?;
    Ok(cpu::seconds()? - start)
}
