//! `tapwatch run`

use std::path::PathBuf;

use anyhow::{Context, Result};
use flow_formats::Source;
use flowmeter::Settings;

use super::{Overrides, summarise};
use crate::config::{Config, Room};
use crate::model::{Loaded, Supply};
use crate::pipeline::{self, Pace, Sending, Stages};
use crate::service;
use crate::status::Board;

/// Watch interfaces or read a file, and send alerts.
///
/// SIGHUP reloads the configuration and the model. SIGINT and SIGTERM end every flow and incident,
/// and then the program.
#[derive(clap::Args)]
pub struct Options {
    /// Read captures or flow files, as fast as possible, and exit. Nothing is recorded.
    #[arg(short, long, value_name = "INPUT", num_args = 1.., conflicts_with_all = ["interface", "state_dir"])]
    read: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(options: &Options) -> Result<()> {
    if !options.read.is_empty() {
        return read(
            &options.read,
            &options.overrides.apply(Config::named(options.overrides.file())?),
        );
    }
    let status = service::run(&|| options.overrides.for_live())?;
    let (flows, packets) = (status.capture.meter.flows, status.capture.packets_seen());
    program::say(format_args!("{flows} flows from {packets} packets"));
    program::say(status.summary());
    Ok(())
}

fn read(inputs: &[PathBuf], config: &Config) -> Result<()> {
    let source = Source::open(inputs)?;
    let file = config.present_model_file();
    let supply = Supply { columns: source.columns(), origin: source.origin() };
    let model = Loaded::for_sensor(&file.context("name a model with --model")?, supply, config)?;
    let mut sending = Sending::new(config)?;
    sending
        .outbox
        .connect()
        .map_err(|error| anyhow::anyhow!("{error:#} (--alerts - prints alerts instead)"))?;
    program::say(model.describe());

    let (board, pace) = (Board::default(), Pace::default());
    pace.stop_shedding();
    let stages = Stages { model: Some(model), sending, store: None };
    let settings = Settings {
        max_flows: Room::of(config).flows * config.workers as usize,
        ..Settings::OFFLINE
    };
    let report = pipeline::run(stages, config, &board, &pace, |ports| {
        let mut feed = ports.feed();
        let report = source.read_events(settings, |event| {
            feed.push(event);
            feed.check()
        })?;
        feed.flush().map(|()| report)
    })?;
    summarise(&report);
    program::say(board.status().summary());
    Ok(())
}
