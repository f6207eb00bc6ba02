//! `tapwatch score`

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use flow_formats::write::CsvWriter;
use flow_formats::{Output, Source};
use flowmeter::{Column, Columns, Settings, Value};
use hostgraph::{Levels, Outcome};
use model_onnx::Scorer;

use super::summarise;
use crate::model::{self, Loaded, ModelOptions};

/// Score each flow, and write one CSV row for it.
#[derive(clap::Args)]
pub struct Options {
    /// Captures or flow files: files, folders, or - for standard input.
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let source = Source::open(&options.inputs)?;
    let model = model::read(&options.model.model, source.columns())?;
    model.check_origin(source.origin()).unwrap_or_else(program::warn);
    let output = Output::create(
        options.output.as_deref(),
        source.paths().chain([options.model.model.as_path()]),
    )?;
    let mut table = Table::new(output, source.columns(), model.manifest.levels);
    let loaded = Loaded::start(model, options.model.engine)?;
    program::say(loaded.describe());
    let mut scorer = Scorer::new(loaded.model, loaded.engine);
    let report = source.read_records_as_events(Settings::OFFLINE, |event| {
        scorer.handle(event, &mut |outcome| table.write(outcome))?;
        anyhow::Ok(table.check()?)
    })?;
    scorer.finish(&mut |outcome| table.write(outcome))?;
    table.check()?;
    table.writer.finish()?;
    summarise(&report);
    program::say(format_args!("{} flows flagged", table.flagged));
    Ok(())
}

struct Table {
    writer: CsvWriter,
    columns: Columns,
    levels: Levels,
    flagged: u64,
    error: Option<io::Error>,
}

impl Table {
    fn new(output: Output, given: Columns, levels: Levels) -> Self {
        let columns =
            Columns::FIVE_TUPLE.union(given.intersection(Columns::LABELS.with(Column::Start)));
        let names =
            ["ROW"].into_iter().chain(columns.iter().map(Column::name)).chain(["SCORE", "FLAGGED"]);
        Self { writer: CsvWriter::new(output, names), columns, levels, flagged: 0, error: None }
    }

    fn write(&mut self, outcome: &Outcome) {
        let Outcome::Scored(scored) = outcome else { return };
        if scored.is_early || self.error.is_some() {
            return;
        }
        let is_flagged = self.levels.flags(scored.score);
        self.flagged += u64::from(is_flagged);
        self.writer.value(Value::Integer(scored.flow.row));
        scored.flow.for_each(self.columns, |_, value| self.writer.value(value));
        // With the digits of an f32, not those of the f64 that it widens to.
        self.writer.value(Value::Text(zmij::Buffer::new().format(scored.score)));
        self.writer.value(Value::Integer(is_flagged.into()));
        self.error = self.writer.end_row().err();
    }

    fn check(&mut self) -> io::Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }
}
