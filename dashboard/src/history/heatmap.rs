//! Alerts by host and time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Serialize;

use super::alert_log::{AlertLog, Entry};
use super::timeline::{Series, width_for};
use crate::alert::Severity;

const MAX_ROWS: usize = 12;
const MAX_CELLS: u64 = 96;

#[derive(Serialize)]
pub(super) struct Heatmap {
    /// Of a cell, in seconds.
    width: u64,
    /// The worst host first.
    rows: Vec<Row>,
    hosts_left_out: usize,
}

#[derive(Serialize)]
struct Row {
    host: IpAddr,
    /// By their first second.
    cells: BTreeMap<u64, Cell>,
}

#[derive(Serialize)]
struct Cell {
    alerts: u64,
    severity: Severity,
}

impl Heatmap {
    pub fn of(log: &AlertLog, &Series { start, end, .. }: &Series) -> Self {
        let width = width_for(end - start, MAX_CELLS);
        let mut by_host = BTreeMap::<_, BTreeMap<_, _>>::new();
        for &Entry { time, host, severity } in &log.entries {
            if (start..end).contains(&time) {
                let cell = by_host.entry(host).or_default().entry(time - time % width);
                let cell = cell.or_insert(Cell { alerts: 0, severity });
                *cell = Cell { alerts: cell.alerts + 1, severity: cell.severity.max(severity) };
            }
        }
        let mut rows = Vec::from_iter(by_host.into_iter().map(|(host, cells)| Row { host, cells }));
        rows.sort_by_cached_key(|Row { cells, .. }| {
            let worst = cells.values().map(|cell| cell.severity).max();
            Reverse((worst, cells.values().map(|cell| cell.alerts).sum::<u64>()))
        });
        let hosts_left_out = rows.len().saturating_sub(MAX_ROWS);
        rows.truncate(MAX_ROWS);
        Self { width, rows, hosts_left_out }
    }
}
