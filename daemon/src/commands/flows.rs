//! `tapwatch flows`

use std::path::PathBuf;

use anyhow::Result;
use flow_formats::write::Format;
use flow_formats::{Output, Source};
use flowmeter::{Columns, Schema, Settings};

use super::{one_of, summarise};

/// Convert captures or flow files to flows.
#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input; gzipped or not.
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The columns to write, as far as the input has them.
    #[arg(long, default_value = Schema::FULL.name(), value_parser = one_of(Schema::ALL, Schema::name))]
    schema: Schema,
    /// [default: that of the output's extension, else csv]
    #[arg(long, value_parser = one_of(Format::ALL, Format::name))]
    format: Option<Format>,
    /// Count every copy of a packet that a mirror port repeats.
    #[arg(long)]
    keep_duplicates: bool,
    /// With this many flows open at once, each new one closes another early.
    #[arg(long, value_name = "N", default_value_t = Settings::OFFLINE.max_flows)]
    max_flows: usize,
    /// [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    let Options { inputs, schema, format, keep_duplicates, max_flows, output } = options;
    let source = Source::open(&inputs)?;
    let columns = source.columns().intersection(schema.columns().union(Columns::LABELS));
    let format = format.or_else(|| Format::of_path(output.as_ref()?)).unwrap_or(Format::Csv);
    let output = Output::create(output.as_deref(), source.paths())?;
    let mut writer = format.writer(output, columns, source.origin())?;
    let settings = Settings { max_flows, keep_duplicates, schema };
    let report = source.read_flows(settings, |flow| anyhow::Ok(writer.write(&flow)?))?;
    writer.finish()?;
    summarise(&report);
    Ok(())
}
