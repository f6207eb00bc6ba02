//! `tapwatch run`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use flow_formats::{Report, Source};
use flowmeter::{Columns, Meter, Origin, Schema, Settings};
use incidents::{Home, Tracker};
use ipnet::IpNet;
use model_onnx::Scorer;

use super::summarise;
use crate::alert_line::Identity;
use crate::engine::ModelOptions;
use crate::live::{Interface, StopSignals};
use crate::pipeline::{self, Feed, Pace, Totals};
use crate::sink::{Destination, Sink};

/// Watch an interface or read a file, and send alerts.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct Options {
    /// Capture here until SIGINT or SIGTERM.
    #[arg(short, long, group = "source")]
    interface: Option<String>,
    /// Read captures or flow files, as fast as possible, and exit.
    #[arg(short, long, value_name = "INPUT", num_args = 1.., group = "source")]
    read: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// Syslog at unix:PATH, udp:HOST:PORT or tcp:HOST:PORT, or - for JSON lines on standard output.
    #[arg(long, value_name = "WHERE", default_value = "unix:/dev/log")]
    alerts: Destination,
    /// The site's own networks [default: those in the model]
    #[arg(long, value_delimiter = ',', value_name = "NETWORK")]
    home: Vec<IpNet>,
    /// Use a model that learned from another program's flows, though its scores will be off.
    #[arg(long)]
    allow_other_origin: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let (report, totals) = match &options.interface {
        Some(name) => watch(name, options),
        None => read(options),
    }?;
    summarise(&report);
    program::say(describe(&totals));
    Ok(())
}

fn read(options: &Options) -> Result<(Report, Totals)> {
    let source = Source::open(&options.read)?;
    sense(options, source.columns(), source.origin(), Pace::File, |feed| {
        source.read_events(Settings::SENSOR, |event| {
            feed.push(event);
            feed.check()
        })
    })
}

fn watch(name: &str, options: &Options) -> Result<(Report, Totals)> {
    let stop = StopSignals::catch()?;
    let (mut interface, mut meter) = (Interface::open(name)?, Meter::new(Settings::SENSOR));
    sense(options, Schema::FULL.columns(), Some(Origin::Tapwatch), Pace::Live, |feed| {
        program::say(format_args!("watching {name}"));
        let ended = interface.meter(&mut meter, &stop, feed);
        feed.stop_shedding();
        let counters = meter.finish(&mut |event| feed.push(event));
        feed.flush()?;
        ended?;
        let dropped = interface.dropped()?;
        let warnings =
            Vec::from_iter((dropped > 0).then(|| format!("the kernel dropped {dropped} packets")));
        Ok(Report { flows: counters.flows, meter: Some(counters), warnings, ..Report::default() })
    })
}

fn sense(
    options: &Options,
    columns: Columns,
    origin: Option<Origin>,
    pace: Pace,
    source: impl FnOnce(&mut Feed) -> Result<Report>,
) -> Result<(Report, Totals)> {
    let model = options.model.read(columns)?;
    if !options.allow_other_origin {
        model
            .check_origin(origin)
            .map_err(|error| anyhow!("{error} (--allow-other-origin runs it anyway)"))?;
    }
    let sensor = nix::unistd::gethostname()?.to_string_lossy().into_owned();
    let sink = Sink::open(&options.alerts, Identity { sensor, model: model.hash.clone() })?;
    let home =
        Home(if options.home.is_empty() { &model.manifest.home } else { &options.home }.clone());
    let tracker = Tracker::new(model.manifest.levels, home, model.manifest.inputs.clone());
    let engine = options.model.start(&model)?;
    pipeline::run(Scorer::new(model, engine), tracker, sink, pace, source)
}

fn describe(totals: &Totals) -> String {
    let Totals { shed_flows, forgotten_early, incidents, sent_alerts, lost_alerts } = totals;
    let losses = [
        (shed_flows, "flows shed unscored"),
        (forgotten_early, "edges forgotten early by a full graph"),
        (&incidents.forgotten_hosts, "lesser suspects forgotten"),
        (lost_alerts, "alerts lost"),
    ];
    let losses = losses
        .into_iter()
        .filter(|&(&count, _)| count > 0)
        .map(|(count, what)| format!(", {count} {what}"));
    let (flagged, incidents) = (incidents.flagged_flows, incidents.incidents);
    format!(
        "{flagged} flows flagged, {incidents} incidents, {sent_alerts} alerts sent{}",
        String::from_iter(losses)
    )
}
