use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::{AMPLE, START, Sensor, bytes, files, mode, numbers};

const CHILD_FOLDER: &str = "RECORD_UNTIL_KILLED";

/// Runs itself as the child that is killed, under a umask that closes nothing.
#[test]
fn a_killed_run_loses_only_its_open_file_and_all_is_private() {
    if let Some(folder) = env::var_os(CHILD_FOLDER) {
        let mut sensor = Sensor::start(Path::new(&folder), AMPLE, START);
        sensor.run(3, 100);
        sensor.give(10_000);
        io::stderr().write_all(b"writing\n").unwrap();
        return sensor.give(10_000_000);
    }
    let scratch = TempDir::new().unwrap();
    let folder = scratch.path().join("state/flows");
    let mut child = Command::new("sh")
        .args(["-c", "umask 0; exec \"$0\" a_killed_run"])
        .arg(env::current_exe().unwrap())
        .env(CHILD_FOLDER, &folder)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let said = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(said.unwrap().unwrap(), "writing");

    assert_eq!(numbers(&folder), Vec::from_iter(0..300));
    assert_eq!(Vec::from_iter(files(&folder).iter().map(|file| mode(file))), [0o600; 4]);
    assert_eq!([mode(&folder), mode(&folder.join("2024-01-01"))], [0o700; 2]);
    let status = Sensor::start(&folder, AMPLE, START + 200).run(0, 0);
    assert_eq!((files(&folder).len(), status.stored_flows), (3, 300));
}

struct SmallDisk(TempDir);

impl SmallDisk {
    const BYTES: u64 = 1 << 21;

    fn mount() -> Option<Self> {
        let folder = TempDir::new().unwrap();
        let options = ["-t", "tmpfs", "-o", &format!("size={}", Self::BYTES), "tmpfs"];
        let mounted = Command::new("mount").args(options).arg(folder.path()).output();
        if !mounted.is_ok_and(|mounted| mounted.status.success()) {
            io::stderr()
                .write_all(b"SKIPPED: a test of a full disk needs root to mount one\n")
                .unwrap();
            return None;
        }
        Some(Self(folder))
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        Command::new("umount").arg("--lazy").arg(self.0.path()).status().unwrap();
    }
}

#[test]
fn the_record_gives_way_before_its_disk_is_full() {
    let Some(disk) = SmallDisk::mount() else { return };
    let status = Sensor::start(disk.0.path(), AMPLE, START).run(70, 2000);
    assert!(status.deleted_files > 0 && status.lost_flows == 0, "{status:?}");
    assert!((80..98).contains(&(100 * bytes(disk.0.path()) / SmallDisk::BYTES)));
    assert!(numbers(disk.0.path()).into_iter().eq(140_000 - status.stored_flows..140_000));
}

#[test]
fn a_disk_that_others_fill_loses_flows_until_there_is_room_again() {
    let Some(disk) = SmallDisk::mount() else { return };
    let (folder, filler) = (disk.0.path().join("flows"), disk.0.path().join("filler"));
    let mut sensor = Sensor::start(&folder, AMPLE, START);
    sensor.run(2, 5);

    // More than the reserve is free, and less than the file needs.
    fs::write(&filler, vec![0; SmallDisk::BYTES as usize - 140_000]).unwrap();
    assert_eq!(sensor.run(1, 8192).lost_flows, 8192);
    assert!(sensor.errors[0].contains("flows: No space left"), "{:?}", sensor.errors);
    fs::write(&filler, vec![0; SmallDisk::BYTES as usize]).unwrap_err();
    assert_eq!(sensor.run(2, 10).lost_flows, 8212);
    assert!(sensor.errors[2].contains("bytes free"), "{:?}", sensor.errors);
    assert_eq!(files(&folder).len(), 1);

    fs::remove_file(filler).unwrap();
    sensor.run(1, 10);
    assert_eq!(numbers(&folder), Vec::from_iter((5..10).chain(8222..8232)));
}

#[test]
fn recording_goes_on_after_the_folder_is_removed() {
    let scratch = TempDir::new().unwrap();
    let folder = scratch.path().join("flows");
    let mut sensor = Sensor::start(&folder, AMPLE, START);
    sensor.run(1, 1);
    fs::remove_dir_all(&folder).unwrap();
    sensor.run(1, 1);
    assert_eq!((numbers(&folder), mode(&folder)), (vec![1], 0o700));
}
