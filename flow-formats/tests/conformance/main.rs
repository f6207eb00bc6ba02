//! Public captures with known answers. They belong to others, so they lie outside the project, in
//! `../shared/data/conformance`. Without that folder these tests say so and pass.

mod apps;
mod export;
mod ja4;
mod layers;
mod zeek;

use std::io::Write;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use flow_formats::{Error, Source};
use flowmeter::{Flow, Settings};
use itertools::Itertools;
use serde_json::Value;

struct Case {
    name: String,
    folder: PathBuf,
}

/// Each case of a set, or `None` without the data.
fn cases(set: &str) -> Option<Vec<Case>> {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/conformance").join(set);
    let Ok(entries) = fs::read_dir(&folder) else {
        report(&format!("skipped: {} is missing", folder.display()));
        return None;
    };
    let case =
        |folder: PathBuf| Case { name: folder.file_name().unwrap().display().to_string(), folder };
    Some(entries.map(|entry| entry.unwrap().path()).sorted().map(case).collect())
}

/// Shows even when the test passes.
fn report(line: &str) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

impl Case {
    fn source(&self) -> Result<Source, Error> {
        Source::open(&[self.folder.join("trace.pcap")])
    }

    fn flows(&self, settings: Settings) -> Vec<Flow> {
        let mut flows = Vec::new();
        let keep = |flow| {
            flows.push(flow);
            Ok::<_, Error>(())
        };
        self.source().unwrap().read_flows(settings, keep).unwrap();
        flows
    }

    fn expected(&self) -> Vec<Value> {
        serde_json::from_slice(&fs::read(self.folder.join("expected.json")).unwrap()).unwrap()
    }
}

type Ends = [(IpAddr, u16); 2];

fn ends_of_entry(entry: &Value) -> Ends {
    [("src", "sport"), ("dst", "dport")].map(|(address, port)| {
        (
            entry[address].as_str().unwrap().parse().unwrap(),
            entry[port].as_u64().unwrap_or(0) as u16,
        )
    })
}

fn ends_of_flow(flow: &Flow) -> Ends {
    [(flow.src, flow.src_port), (flow.dst, flow.dst_port)]
}

/// The flows between an entry's two ends, in either direction.
fn flows_of<'a>(entry: &Value, flows: &'a [Flow]) -> impl Iterator<Item = &'a Flow> {
    let [src, dst] = ends_of_entry(entry);
    flows.iter().filter(move |flow| [[src, dst], [dst, src]].contains(&ends_of_flow(flow)))
}
