//! The trainer's inputs, read once and kept in a temporary file, so that they can be replayed
//! whatever their size and even if they came down a pipe.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use flow_formats::write::Format;
use flow_formats::{Output, Source};
use flowmeter::{Column, Columns, Event, Flow, Origin, Settings};
use tempfile::TempDir;

/// A longer silence is a pause in the recording, and not a quiet network.
const LONGEST_SILENCE_MINUTES: u64 = 10;

/// What becomes of rows that are labelled as attacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attacks {
    /// They are counted, and no label gets any further.
    LeaveOut,
    Keep,
}

pub struct Corpus {
    pub columns: Columns,
    pub origin: Option<Origin>,
    pub flows: u64,
    pub attacks: u64,
    minutes: BTreeSet<u64>,
    folder: TempDir,
}

impl Corpus {
    /// Shows `survey` each flow that is kept.
    pub fn read(source: Source, attacks: Attacks, mut survey: impl FnMut(&Flow)) -> Result<Self> {
        let (columns, origin, folder) = (source.columns(), source.origin(), TempDir::new()?);
        let mut corpus =
            Self { columns, origin, flows: 0, attacks: 0, minutes: BTreeSet::new(), folder };
        let is_needed = |column: &Column| match column.unit() {
            flowmeter::Unit::Label => attacks == Attacks::Keep,
            unit => unit != flowmeter::Unit::Name,
        };
        let stored =
            columns.with(Column::Start).with(Column::End).iter().filter(is_needed).collect();
        let output = Output::create(Some(&corpus.file()), std::iter::empty())?;
        let mut writer = Format::Parquet.writer(output, stored, origin)?;
        let report = source.read_flows(Settings::OFFLINE, |flow| {
            corpus.attacks += u64::from(is_attack(&flow));
            if attacks == Attacks::Keep || !is_attack(&flow) {
                corpus.flows += 1;
                corpus.minutes.insert(flow.start_ms / 60_000);
                survey(&flow);
                writer.write(&flow)?;
            }
            anyhow::Ok(())
        })?;
        writer.finish()?;
        report.warnings.iter().for_each(program::warn);
        Ok(corpus)
    }

    /// The events, in the order that the sensor would see them.
    pub fn replay(&self, visit: impl FnMut(Event) -> Result<()>) -> Result<()> {
        Source::open(&[self.file()])?.read_records_as_events(Settings::OFFLINE, visit).map(drop)
    }

    /// How long the recording ran, without its pauses.
    pub fn seconds(&self) -> u64 {
        let gaps = self
            .minutes
            .iter()
            .zip(self.minutes.iter().skip(1))
            .map(|(earlier, later)| later - earlier);
        60 * (1 + gaps.map(|gap| if gap > LONGEST_SILENCE_MINUTES { 1 } else { gap }).sum::<u64>())
    }

    /// The first and the last minute in which a flow started, in milliseconds.
    pub fn span_ms(&self) -> [u64; 2] {
        [self.minutes.first(), self.minutes.last()]
            .map(|minute| minute.map_or(0, |minute| minute * 60_000))
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("flows.parquet")
    }
}

/// Some files have only the name of the attack.
pub fn is_attack(flow: &Flow) -> bool {
    let is_benign = |name: &str| {
        ["benign", "normal", "background", "0", "-"]
            .iter()
            .any(|word| name.eq_ignore_ascii_case(word))
    };
    flow.label != 0 || flow.attack.as_deref().is_some_and(|name| !is_benign(name))
}
