//! Our logs against Zeek's own, on the columns that do not rest on its scripts or settings.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use flow_formats::write::ZeekWriter;
use flow_formats::{Cause, Error};
use flowmeter::Settings;
use itertools::Itertools;

use crate::{Case, cases, report};

/// For each log, how the names of its comparable columns begin.
const COMPARABLE: [(&str, &str); 6] = [
    ("conn", "id. proto ip_proto duration orig_ resp_ conn_state history missed_bytes"),
    ("dns", "id. proto trans_id rtt query qclass qtype rcode opcode AA TC RD RA Z TTLs answers"),
    (
        "ssl",
        "id. version cipher curve server_name next_protocol last_alert resumed established cert_chain client_cert_chain",
    ),
    ("x509", "fingerprint certificate. san. basic_constraints. host_cert client_cert"),
    (
        "http",
        "id. trans_depth method host uri referrer version user_agent origin request_body response_body status_ info_ username orig_filenames resp_filenames",
    ),
    ("files", "id. source filename is_orig seen_bytes total_bytes missing_bytes md5 sha1 sha256"),
];
const AYIYA_PORT: &str = "5072";

type Row = BTreeMap<String, String>;

fn rows(path: &Path) -> Option<Vec<Row>> {
    let log = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
    let names = log.lines().find_map(|line| line.strip_prefix("#fields\t"))?;
    let row = |line: &str| {
        names.split('\t').map(String::from).zip(line.split('\t').map(String::from)).collect()
    };
    Some(log.lines().filter(|line| !line.starts_with('#')).map(row).collect())
}

/// False if the capture's link type is refused.
fn write_logs(case: &Case, folder: &Path) -> bool {
    let mut source = match case.source() {
        Err(Error { cause: Cause::LinkType(_), .. }) => return false,
        other => other.unwrap(),
    };
    let mut writer = ZeekWriter::create(folder, &[], Settings::OFFLINE.max_flows).unwrap();
    source.read_frames(|frame| Ok::<_, Box<dyn std::error::Error>>(writer.write(frame)?)).unwrap();
    writer.finish().is_ok()
}

/// Not compared are masked times, columns that only an extra script adds, and the text of DNSSEC
/// records, to which scripts add too.
fn differences(comparable: &str, theirs: &Row, ours: &Row) -> Vec<String> {
    let is_comparable = |name: &str| comparable.split(' ').any(|start| name.starts_with(start));
    let difference = |(name, value): (&String, &String)| {
        let found = ours.get(name).filter(|found| *found != value)?;
        let is_dnssec =
            name == "answers" && (value.contains("RRSIG ") || value.contains("DNSKEY "));
        (is_comparable(name) && !value.starts_with("XXXXXXXXXX.") && !is_dnssec)
            .then(|| format!("{name} is {found:.99}, not {value:.99}"))
    };
    theirs.iter().filter_map(difference).collect()
}

/// How many of Zeek's rows have an equal among ours, and how many more rows we have.
fn compare(label: &str, comparable: &str, mut theirs: Vec<Row>, mut ours: Vec<Row>) -> [usize; 2] {
    let (all, extra) = (theirs.len(), ours.len().saturating_sub(theirs.len()));
    theirs.retain(|row| {
        let equal = ours.iter().position(|our| differences(comparable, row, our).is_empty());
        equal.map(|at| ours.remove(at)).is_none()
    });
    for row in &theirs {
        let nearest = ours.iter().map(|our| differences(comparable, row, our)).min_by_key(Vec::len);
        println!(
            "{label}: {}",
            nearest.map_or("a row is missing".into(), |all| all.iter().join("; "))
        );
    }
    if extra > 0 {
        println!("{label}: {extra} extra rows");
    }
    [all - theirs.len(), extra]
}

#[test]
fn nineteen_in_twenty_rows_agree_with_zeeks() {
    let Some(cases) = cases("zeek") else { return };
    let mut totals = BTreeMap::<&str, [usize; 3]>::new();
    for case in cases {
        let folder = tempfile::tempdir().unwrap();
        let written = |log: &str| rows(&folder.path().join(format!("{log}.log"))).unwrap();
        let is_ayiya = |row: &Row| row["id.resp_p"] == AYIYA_PORT;
        if !write_logs(&case, folder.path()) || written("conn").iter().any(is_ayiya) {
            println!("{}: left out", case.name);
            continue;
        }
        for (log, comparable) in COMPARABLE {
            let Some(theirs) = rows(&case.folder.join(format!("{log}.log"))) else { continue };
            let (total, all) = (totals.entry(log).or_default(), theirs.len());
            let [same, extra] =
                compare(&format!("{} {log}", case.name), comparable, theirs, written(log));
            *total = [total[0] + same, total[1] + all, total[2] + extra];
        }
    }
    for (log, [same, all, extra]) in &totals {
        report(&format!("zeek {log}: {same} of {all} rows agree, and {extra} are extra"));
    }
    let [same, all, extra] =
        [0, 1, 2].map(|at| totals.values().map(|total| total[at]).sum::<usize>());
    assert!(all > 0 && same * 20 >= (all + extra) * 19, "{same} of {all}, and {extra} extra");
}
