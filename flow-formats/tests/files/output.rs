use std::fs;
use std::io::{ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use flow_formats::write::Format;
use flow_formats::{Cause, Output};

use crate::samples::{CSV, all_columns, flows};
use crate::{Folder, Reading};

fn create(path: &Path) -> Output {
    Output::create(Some(path), [].into_iter()).unwrap()
}

#[test]
fn a_file_appears_whole_or_not_at_all() {
    let flows = flows(1000);
    for &format in Format::ALL {
        let folder = Folder::with(&[("old", "as it was")]);
        for name in ["old", "new", "new.gz"] {
            let mut writer =
                format.writer(create(&folder.path(name)), all_columns(), None).unwrap();
            flows.iter().for_each(|flow| writer.write(flow).unwrap());
        }
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(folder.path("old")).unwrap(), "as it was");
    }
}

#[test]
fn a_name_that_ends_in_gz_is_gzipped_and_a_link_is_followed() {
    let folder = Folder::with(&[("target", "")]);
    symlink("target", folder.path("link.csv.gz")).unwrap();
    let mut output = create(&folder.path("link.csv.gz"));
    output.write_all(CSV.as_bytes()).unwrap();
    output.commit().unwrap();
    assert!(fs::read(folder.path("target")).unwrap().starts_with(&[0x1f, 0x8b]));
    assert_eq!(Reading::of_path(&folder.path("target")).unwrap().flows.len(), 2);
}

#[test]
fn an_input_is_not_overwritten_under_any_name() {
    let folder = Folder::with(&[("flows.csv", CSV)]);
    fs::hard_link(folder.path("flows.csv"), folder.path(".other")).unwrap();
    let error =
        Output::create(Some(&folder.path(".other")), folder.source().paths()).err().unwrap();
    assert!(matches!(error.cause, Cause::OutputIsInput));
}

#[test]
fn a_closed_pipe_is_known_as_one_in_every_format() {
    for &format in Format::ALL {
        let (reader, pipe) = std::io::pipe().unwrap();
        let output = create(&PathBuf::from(format!("/dev/fd/{}", pipe.as_raw_fd())));
        drop(reader);
        let outcome = format.writer(output, all_columns(), None).and_then(|mut writer| {
            flows(10).iter().try_for_each(|flow| writer.write(flow))?;
            writer.finish()
        });
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::BrokenPipe, "{format:?}");
    }
}

#[test]
fn a_pipe_serves_as_an_input_in_every_format() {
    for &format in Format::ALL {
        let (reader, mut pipe) = std::io::pipe().unwrap();
        let bytes = crate::written(format, &flows(5), all_columns(), None);
        let writing = std::thread::spawn(move || pipe.write_all(&bytes));
        let reading = Reading::of_path(Path::new(&format!("/dev/fd/{}", reader.as_raw_fd())));
        assert_eq!(reading.unwrap().flows, flows(5));
        writing.join().unwrap().unwrap();
    }
}
