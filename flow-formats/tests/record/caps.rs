use std::fs;
use std::time::Duration;

use flow_formats::record::Caps;
use tempfile::TempDir;

use crate::{AMPLE, DAY, START, Sensor, bytes, files, numbers};

const HALF_AN_HOUR: Caps = Caps { max_age: Duration::from_secs(1800), ..AMPLE };

#[test]
fn the_size_cap_keeps_the_newest_flows_even_in_a_flood() {
    let (folder, max_bytes) = (TempDir::new().unwrap(), 500_000);
    let mut sensor = Sensor::start(folder.path(), Caps { max_bytes, ..AMPLE }, START);
    for _ in 0..12 {
        sensor.give(5000);
        assert!(bytes(folder.path()) <= max_bytes);
    }
    let status = sensor.run(1, 0);
    assert!(status.deleted_files > 0 && status.stored_bytes > max_bytes / 2);
    assert_eq!(status.stored_bytes, bytes(folder.path()));
    assert!(numbers(folder.path()).into_iter().eq(60_000 - status.stored_flows..60_000));
}

#[test]
fn the_age_cap_holds_across_a_restart_and_can_be_lowered() {
    let (folder, before_midnight) = (TempDir::new().unwrap(), START + 15 * 3600 - 600);
    Sensor::start(folder.path(), HALF_AN_HOUR, before_midnight).run(30, 1);
    let mut sensor = Sensor::start(folder.path(), HALF_AN_HOUR, before_midnight + 1800 + 120);
    assert_eq!(numbers(folder.path()), Vec::from_iter(1..30));
    sensor.run(10, 0);
    assert_eq!(numbers(folder.path()), Vec::from_iter(11..30));
    assert!(!folder.path().join("2024-01-01").exists());
    sensor.recorder.set_caps(Caps { max_age: Duration::from_secs(13 * 60), ..AMPLE });
    sensor.wait(0);
    assert_eq!(numbers(folder.path()), [28, 29]);
}

#[test]
fn a_clock_set_years_forward_keeps_the_baseline() {
    let (folder, years) = (TempDir::new().unwrap(), 3650 * DAY);
    let mut sensor = Sensor::start(folder.path(), HALF_AN_HOUR, START);
    sensor.run(10, 1);
    sensor.wait(years);
    assert_eq!(sensor.run(1, 1).stored_seconds, 11 * 60);
    drop(sensor);
    let mut sensor = Sensor::start(folder.path(), HALF_AN_HOUR, START + 2 * years);
    assert_eq!(numbers(folder.path()), Vec::from_iter(0..11));
    assert_eq!(sensor.run(31, 0).stored_flows, 0, "the cap still applies");
}

#[test]
fn a_clock_set_back_overwrites_nothing_and_the_first_written_goes_first() {
    let folder = TempDir::new().unwrap();
    Sensor::start(folder.path(), AMPLE, START).run(2, 1);
    let mut sensor = Sensor::start(folder.path(), AMPLE, START);
    sensor.run(2, 1);
    for unix in [START, START - DAY] {
        sensor.now.unix = unix;
        sensor.run(2, 1);
    }
    assert_eq!((numbers(folder.path()), &sensor.errors), (vec![0, 0, 1, 1, 2, 3, 4, 5], &vec![]));
    let max_bytes = bytes(folder.path()) * 5 / 16;
    drop(sensor);
    Sensor::start(folder.path(), Caps { max_bytes, ..AMPLE }, START - DAY + 120);
    assert_eq!(numbers(folder.path()), [4, 5]);
}

#[test]
fn only_its_own_files_are_deleted() {
    let folder = TempDir::new().unwrap();
    Sensor::start(folder.path(), AMPLE, START).run(2, 1);
    let own = files(folder.path()).remove(0);
    let name = own.file_name().unwrap().to_str().unwrap();
    for other in [
        ".hidden",
        "2024-01-01/a.parquet",
        &format!("2024-01-01/{name}.bak"),
        &format!("2023-05-05/{name}"),
        &format!("kept/{name}"),
        name,
    ] {
        let other = folder.path().join(other);
        fs::create_dir_all(other.parent().unwrap()).unwrap();
        fs::copy(&own, other).unwrap();
    }
    let status = Sensor::start(folder.path(), Caps { max_bytes: 0, ..AMPLE }, START).run(0, 0);
    assert_eq!((status.deleted_files, files(folder.path()).len()), (2, 6));
    assert!(!own.exists());
}
