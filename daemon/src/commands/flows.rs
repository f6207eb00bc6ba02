//! `tapwatch flows`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flow_formats::write::{Format, ZeekWriter};
use flow_formats::{Output, Report, Source};
use flowmeter::{Columns, Origin, Schema, Settings};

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
    /// With zeek, captures become Zeek's logs in the folder PATH
    /// [default: that of the output's extension, else csv]
    #[arg(long, value_parser = one_of(Target::ALL, Target::name))]
    format: Option<Target>,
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

#[derive(Clone, Copy)]
enum Target {
    File(Format),
    ZeekLogs,
}

impl Target {
    const ALL: &[Self] = &[
        Self::File(Format::Csv),
        Self::File(Format::Jsonl),
        Self::File(Format::Parquet),
        Self::ZeekLogs,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::File(format) => format.name(),
            Self::ZeekLogs => "zeek",
        }
    }
}

pub fn run(options: Options) -> Result<()> {
    let source = Source::open(&options.inputs)?;
    let of_path = || options.output.as_deref().and_then(Format::of_path).unwrap_or(Format::Csv);
    let report = match options.format.unwrap_or_else(|| Target::File(of_path())) {
        Target::File(format) => write_file(source, format, &options)?,
        Target::ZeekLogs => write_zeek_logs(source, &options)?,
    };
    summarise(&report);
    Ok(())
}

fn write_file(source: Source, format: Format, options: &Options) -> Result<Report> {
    let Options { schema, keep_duplicates, max_flows, .. } = *options;
    let columns = source.columns().intersection(schema.columns().union(Columns::LABELS));
    let output = Output::create(options.output.as_deref(), source.paths())?;
    let mut writer = format.writer(output, columns, source.origin())?;
    let settings = Settings { max_flows, keep_duplicates, schema };
    let report = source.read_flows(settings, |flow| anyhow::Ok(writer.write(&flow)?))?;
    writer.finish()?;
    Ok(report)
}

fn write_zeek_logs(mut source: Source, options: &Options) -> Result<Report> {
    let folder = options.output.as_deref().filter(|path| *path != Path::new("-"));
    let folder = folder.context("--format zeek writes several logs; name a folder with -o")?;
    ensure!(
        source.origin() == Some(Origin::Tapwatch),
        "--format zeek needs captures, not flow files"
    );
    let mut writer =
        ZeekWriter::create(folder, &Vec::from_iter(source.paths()), options.max_flows)?;
    source.read_frames(|frame| anyhow::Ok(writer.write(frame)?))?;
    let counters = writer.finish()?;
    Ok(Report { flows: counters.flows, meter: Some(counters), ..Report::default() })
}
