//! PR-AUC with and without the protocol features, on traffic that has payloads: synthetic TLS
//! and DNS attacks, and the Westermo capture if the public data is there.

use std::collections::HashMap;

use anyhow::{Context, Result};
use end_to_end::Site;
use traffic::Attack;

const SEEDS: u32 = 5;
/// As the data set describes itself: its attacker, and how far its event log's clock is ahead.
const WESTERMO_ATTACKER: &str = "198.18.134.99";
const WESTERMO_CLOCK_AHEAD_S: f64 = 3600.0;

type Row = HashMap<String, String>;

fn main() -> Result<()> {
    let site = Site::default();
    println!("{:<16}{:>8}{:>18}{:>18}", "set", "chance", "with", "without");
    site.record("baseline.pcap", 8.0, 1, &[]);
    let baseline = flows(&site, "baseline.pcap");
    for (name, attack, column) in [
        ("DNS tunnel", Attack::DnsTunnel, "DNS_QUERY_TYPE"),
        ("odd TLS client", Attack::OddTlsClient, "JA4"),
    ] {
        site.record("later.pcap", 4.0, 2, &[attack]);
        // The generator's attack flows are those of its host with a value that the office lacks.
        let is_attack = |row: &Row| {
            row["IPV4_SRC_ADDR"] == attack.host().to_string()
                && baseline.iter().all(|(_, usual)| usual[column] != row[column])
        };
        compare(&site, name, &baseline, &flows(&site, "later.pcap"), is_attack)?;
    }
    if site.borrow("westermo.gz", "pcap-westermo/right.pcap.gz")
        && site.borrow("events.gz", "pcap-westermo/events.txt.gz")
    {
        westermo(&site)?;
    }
    Ok(())
}

/// Learns from the first half without its attacks. An attack is a flow of the attacker's that
/// starts during a bad event.
fn westermo(site: &Site) -> Result<()> {
    let events = site.shell("zcat events.gz | grep -F '[BAD-'").succeeds().stdout;
    let times: Vec<f64> = events
        .lines()
        .map(|line| line[1..].split(' ').next().unwrap_or_default().parse())
        .collect::<Result<_, _>>()?;
    let start = |row: &Row| {
        row["FLOW_START_MILLISECONDS"].parse::<f64>().unwrap_or(0.0) / 1000.0
            + WESTERMO_CLOCK_AHEAD_S
    };
    let is_attack = |row: &Row| {
        let is_during = |event: &[f64]| (event[0]..=event[1]).contains(&start(row));
        row["IPV4_SRC_ADDR"] == WESTERMO_ATTACKER && times.chunks_exact(2).any(is_during)
    };
    let middle = times[0].midpoint(*times.last().context("no events")?);
    let (mut first, second): (Vec<_>, Vec<_>) =
        flows(site, "westermo.gz").into_iter().partition(|(_, row)| start(row) < middle);
    first.retain(|(_, row)| !is_attack(row));
    // That leaves about fifty flows, which is too few for fit, so they are laid end to end.
    let lap_ms = ((middle - times[0]) * 1000.0) as u64;
    let shifted = |lap: u64, (line, row): &(String, Row)| -> Result<_> {
        let mut flow: serde_json::Value = serde_json::from_str(line)?;
        for column in ["FLOW_START_MILLISECONDS", "FLOW_END_MILLISECONDS"] {
            flow[column] = (row[column].parse::<u64>()? - lap * lap_ms).into();
        }
        Ok((format!("{flow}\n"), row.clone()))
    };
    let laps = (0..5).flat_map(|lap| first.iter().map(move |flow| shifted(lap, flow)));
    compare(site, "Westermo", &laps.collect::<Result<Vec<_>>>()?, &second, is_attack)
}

/// Each flow as a JSON line, and as text by column.
fn flows(site: &Site, capture: &str) -> Vec<(String, Row)> {
    let lines = site.run(&format!("tapwatch flows {capture} --format jsonl")).succeeds().stdout;
    let as_text = |(name, value): (&String, &serde_json::Value)| {
        (name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    let rows = end_to_end::parse_lines(&lines)
        .into_iter()
        .map(|flow| flow.as_object().into_iter().flatten().map(as_text).collect());
    lines.lines().map(|line| format!("{line}\n")).zip(rows).collect()
}

fn compare(
    site: &Site,
    name: &str,
    baseline: &[(String, Row)],
    later: &[(String, Row)],
    is_attack: impl Fn(&Row) -> bool,
) -> Result<()> {
    let labels = Vec::from_iter(later.iter().map(|(_, row)| is_attack(row)));
    let labelled = later.iter().zip(&labels).map(|((line, _), &label)| {
        line.replacen('{', &format!("{{\"Label\":{},", u8::from(label)), 1)
    });
    site.write("baseline.jsonl", String::from_iter(baseline.iter().map(|(line, _)| line.as_str())));
    site.write("later.jsonl", String::from_iter(labelled));
    print!(
        "{name:<16}{:>8.4}",
        labels.iter().filter(|&&label| label).count() as f64 / labels.len() as f64
    );
    for switch in ["--with", "--without"] {
        // With the default preset, validation moves only the threshold, and fit reports its PR-AUC.
        let area = |seed| -> Result<f64> {
            let command = format!(
                "tapwatch-train fit baseline.jsonl -o model.onnx --validation later.jsonl --seed {seed} {switch} protocol"
            );
            let report = site.run(&command).succeeds().stderr;
            Ok(report
                .split_once("PR-AUC ")
                .and_then(|(_, rest)| rest.split(' ').next())
                .context("no PR-AUC")?
                .parse()?)
        };
        let areas: Vec<_> = (0..SEEDS).map(area).collect::<Result<_>>()?;
        let mean = areas.iter().sum::<f64>() / f64::from(SEEDS);
        let deviation = (areas.iter().map(|area| (area - mean).powi(2)).sum::<f64>()
            / f64::from(SEEDS - 1))
        .sqrt();
        print!("{:>18}", format!("{mean:.4} ± {deviation:.4}"));
    }
    println!();
    Ok(())
}
