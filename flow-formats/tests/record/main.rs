//! The sensor's record, through the crate's public interface.

mod caps;
mod failures;
mod reading;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use flow_formats::record::{Caps, Recorder, Status};
use flow_formats::{Error, Source};
use flowmeter::{Flow, Settings, Tick};
use tempfile::TempDir;
use walkdir::WalkDir;

/// 2024-01-01T09:00:00Z
const START: u64 = 1_704_099_600;
const DAY: u64 = 86_400;
const AMPLE: Caps = Caps { max_bytes: u64::MAX, max_age: Duration::MAX };

/// A recorder, with a clock and flows that are numbered in `in_pkts`.
struct Sensor {
    recorder: Recorder,
    now: Tick,
    given: u64,
    score: Option<f32>,
    errors: Vec<String>,
}

impl Sensor {
    fn start(folder: &Path, caps: Caps, unix: u64) -> Self {
        let (recorder, now) = (Recorder::open(folder, caps).unwrap(), Tick { steady: unix, unix });
        let mut sensor = Self { recorder, now, given: 0, score: None, errors: Vec::new() };
        sensor.wait(0);
        sensor
    }

    fn give(&mut self, flows: u64) {
        for _ in 0..flows {
            let outcome = self.recorder.write(&flow(self.given, self.now.unix), self.score);
            self.given += 1;
            self.check(outcome);
        }
    }

    fn wait(&mut self, seconds: u64) {
        self.now = Tick { steady: self.now.steady + seconds, unix: self.now.unix + seconds };
        let outcome = self.recorder.tick(self.now);
        self.check(outcome);
    }

    fn run(&mut self, minutes: u64, flows_a_minute: u64) -> Status {
        for _ in 0..minutes {
            self.give(flows_a_minute);
            (0..60).for_each(|_| self.wait(1));
        }
        self.recorder.status()
    }

    fn check(&mut self, outcome: Result<(), Error>) {
        self.errors.extend(outcome.err().map(|error| error.to_string()));
        let Status { written_flows, pending_flows, lost_flows, .. } = self.recorder.status();
        assert_eq!(written_flows + pending_flows + lost_flows, self.given);
    }
}

fn flow(number: u64, second: u64) -> Flow {
    Flow {
        start_ms: second * 1000 - 5500,
        end_ms: second * 1000 - 500,
        src: [10, 0, 0, number as u8].into(),
        dst: [192, 0, 2, 1].into(),
        in_pkts: number,
        in_bytes: fastrand::Rng::with_seed(number).u64(..1 << 62),
        out_bytes: fastrand::Rng::with_seed(!number).u64(..1 << 62),
        ..Flow::default()
    }
}

#[track_caller]
fn flows_of(source: Source) -> Vec<Flow> {
    let mut flows = Vec::new();
    let report = source.read_flows(Settings::OFFLINE, |flow| {
        flows.push(flow);
        Ok::<_, Error>(())
    });
    assert_eq!(report.unwrap().warnings, [""; 0]);
    flows
}

#[track_caller]
fn read(folder: &Path) -> Vec<Flow> {
    flows_of(Source::open(&[folder.to_owned()]).unwrap())
}

fn numbers(folder: &Path) -> Vec<u64> {
    let mut numbers = Vec::from_iter(read(folder).iter().map(|flow| flow.in_pkts));
    numbers.sort_unstable();
    numbers
}

/// Hidden ones too.
fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}

fn bytes(folder: &Path) -> u64 {
    files(folder).iter().map(|file| file.metadata().unwrap().len()).sum()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_restart_knows_what_is_stored_and_leaves_out_the_gap() {
    let folder = TempDir::new().unwrap();
    let first = Sensor::start(folder.path(), AMPLE, START).run(3, 10);
    let stored_bytes = bytes(folder.path());
    let stored =
        Status { stored_flows: 30, stored_bytes, stored_seconds: 180, ..Status::default() };
    assert_eq!(first, Status { written_flows: 30, ..stored });

    let mut sensor = Sensor::start(folder.path(), AMPLE, START + DAY);
    assert_eq!(sensor.recorder.status(), stored);
    sensor.give(5);
    sensor.wait(20);
    sensor.recorder.finish().unwrap();
    let Status { written_flows, stored_flows, stored_seconds, .. } = sensor.recorder.status();
    assert_eq!((written_flows, stored_flows, stored_seconds), (5, 35, 200));
    assert_eq!((files(folder.path()).len(), read(folder.path()).len()), (4, 35));
}

#[test]
fn a_second_recorder_is_refused() {
    let folder = TempDir::new().unwrap();
    let _first = Sensor::start(folder.path(), AMPLE, START);
    let refusal = Recorder::open(folder.path(), AMPLE).err().unwrap().to_string();
    assert!(refusal.ends_with("by another tapwatch"), "{refusal}");
}

#[test]
fn an_existing_folder_is_closed_unless_others_use_it() {
    for (is_shared, expected) in [(false, 0o700), (true, 0o755)] {
        let folder = TempDir::new().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        if is_shared {
            fs::write(folder.path().join("notes"), "").unwrap();
        }
        Sensor::start(folder.path(), AMPLE, START).run(1, 1);
        assert_eq!(
            (mode(folder.path()), mode(&folder.path().join("2024-01-01"))),
            (expected, 0o700)
        );
    }
}

#[test]
fn memory_is_bounded_whatever_the_rate_and_the_text() {
    let folder = TempDir::new().unwrap();
    let name = Some("x".repeat(255).into());
    let used = allocation_counter::measure(|| {
        let mut recorder = Recorder::open(folder.path(), AMPLE).unwrap();
        for number in 0..220_000 {
            let server_name = name.clone().filter(|_| number < 20_000);
            recorder.write(&Flow { server_name, ..flow(number, START) }, Some(1.0)).unwrap();
        }
        assert!(recorder.status().written_flows > 0, "a file ends without a tick");
    });
    assert!(used.bytes_max < 10 << 20, "{used:?}");
}
