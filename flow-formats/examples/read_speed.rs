//! Prints how long each file takes to read: as flows, and as the events that scoring takes.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use flow_formats::{Error, Report, Source};
use flowmeter::Settings;

const RUNS: usize = 5;

fn main() -> Result<(), Error> {
    println!("µs a flow, best of {RUNS}\nflows\tevents\tfile");
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let open = || Source::open(std::slice::from_ref(&path));
        let flows = micros_a_flow(|| open()?.read_flows(Settings::OFFLINE, discard))?;
        let events = micros_a_flow(|| open()?.read_records_as_events(Settings::OFFLINE, discard))?;
        println!("{flows:.2}\t{events:.2}\t{}", path.display());
    }
    Ok(())
}

fn discard<T>(item: T) -> Result<(), Error> {
    black_box(&item);
    Ok(())
}

fn micros_a_flow(read: impl Fn() -> Result<Report, Error>) -> Result<f64, Error> {
    (0..RUNS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        let flows = read()?.flows;
        Ok(best.min(start.elapsed().as_secs_f64() * 1e6 / flows as f64))
    })
}
