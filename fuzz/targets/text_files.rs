//! Zeek logs, Argus files and CSV, through parsing, joining and sorting. An input is a list of
//! edits to one of the tests' samples, so the fuzzer gets past the header without a corpus.

#![no_main]

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../flow-formats/tests/files/samples.rs"]
mod samples;

use std::path::PathBuf;
use std::sync::LazyLock;

use flow_formats::{Error, Source};
use flowmeter::Settings;
use samples::{BINETFLOW, CONN, CSV, DNS, FILES, HTTP, SSL, X509, ZEEK_SYNTAXES, zeek_tsv};
use tempfile::TempDir;

/// Where, how many bytes go, and what comes in their place.
type Edit<'a> = (u16, u8, &'a [u8]);

static SAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let logs = [CONN, DNS, SSL, X509, HTTP, FILES].map(|log| ZEEK_SYNTAXES.map(|write| write(log)));
    logs.into_iter().flatten().chain([BINETFLOW.into(), CSV.into()]).collect()
});

/// The file that is edited, and then those that may be read beside it.
static PATHS: LazyLock<[PathBuf; 5]> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap().keep();
    let mut names = 0..;
    [String::new(), zeek_tsv(CONN), zeek_tsv(SSL), zeek_tsv(X509), CSV.into()].map(|text| {
        let path = folder.join(names.next().unwrap().to_string());
        std::fs::write(&path, text).unwrap();
        path
    })
});

libfuzzer_sys::fuzz_target!(|input: (u8, u8, Vec<Edit<'_>>)| {
    let (sample, others, edits) = input;
    let mut bytes = SAMPLES[usize::from(sample) % SAMPLES.len()].clone().into_bytes();
    for (start, length, replacement) in edits {
        let start = usize::from(start) % (bytes.len() + 1);
        let end = bytes.len().min(start + usize::from(length % 32));
        bytes.splice(start..end, replacement.iter().copied());
    }
    std::fs::write(&PATHS[0], bytes).unwrap();
    let outcome = Source::open(&PATHS[..=usize::from(others) % PATHS.len()]).and_then(|source| {
        source.read_records_as_events(Settings::OFFLINE, |_| Ok::<_, Error>(()))
    });
    if let Err(error) = outcome {
        assert!(PATHS.contains(&error.file) && !error.to_string().contains('\n'), "{error}");
    }
});
