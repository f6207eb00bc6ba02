//! The live sensor: opens everything, starts the threads, and leaves the main one to supervise.

mod model_watch;
mod signals;
mod supervisor;
mod vigil;

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, ScopedJoinHandle};

use anyhow::{Context, Result, anyhow};

use self::model_watch::ModelWatch;
use self::signals::Signals;
use self::supervisor::Supervisor;
pub use self::vigil::notice;
use crate::capture::Worker;
use crate::config::Config;
use crate::memory::Memory;
use crate::model::Supply;
use crate::pipeline::{self, Change, Feed, Pace, Sending, Stages, Store};
use crate::status::{Board, Capture, Slot, Status, serve};

/// Runs until SIGINT or SIGTERM. `configure` is called again at each SIGHUP.
pub fn run(configure: &dyn Fn() -> Result<Config>) -> Result<Status> {
    let (signals, config) = (Signals::catch()?, configure()?);
    let (sending, workers) = (Sending::new(&config)?, Worker::open_all(&config)?);
    let _lock = config.state_dir.as_deref().map(claim).transpose()?;
    let (board, pace) = (Arc::new(Board::with_sources(workers.len())), Pace::default());
    let (models, first) = ModelWatch::start(&config, Supply::of_meter());
    let (model, model_error) = match first.transpose() {
        // The record goes on until a good model takes the place of a damaged one.
        Err(error) if config.model.is_none() => (None, Some(error)),
        loaded => (loaded?, None),
    };
    let stages = Stages { store: Store::open(&config)?, sending, model };
    config.monitor.metrics.map(|address| serve::metrics(address, board.clone())).transpose()?;
    config.status_socket().map(|socket| serve::status(&socket, board.clone())).transpose()?;
    announce(&config, &stages);
    let memory = config.memory_file().and_then(|file| {
        let warn =
            |error: &_| program::warn(format_args!("{error:#}; starting with an empty graph"));
        Memory::read(&file).inspect_err(warn).ok().flatten()
    });

    pipeline::run(stages, &config, &board, &pace, |ports| {
        memory.into_iter().for_each(|memory| ports.change(Change::Memory(memory)));
        thread::scope(|threads| {
            let start = |(worker, slot)| {
                let (feed, pace) = (ports.feed(), &pace);
                pipeline::spawn(threads, "capture", move || capture(worker, feed, pace, slot))
            };
            let sources = Vec::from_iter(workers.into_iter().zip(&board.sources).map(start));
            let mut supervisor = Supervisor::new(config.clone(), configure, models, ports, &board);
            model_error.into_iter().for_each(|error| supervisor.refuse_model(&error));
            supervisor.run(&signals, || sources.iter().any(ScopedJoinHandle::is_finished));
            pace.stop_shedding();
            Vec::from_iter(sources.into_iter().map(pipeline::join)).into_iter().collect()
        })
    })
    .map(|()| board.status())
}

/// Two sensors with one state folder would delete each other's files.
fn claim(folder: &Path) -> Result<File> {
    let claim = || {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let lock = File::open(folder)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(anyhow!("another sensor is using it")),
            locked => Ok(locked.map(|()| lock)?),
        }
    };
    claim().with_context(|| {
        format!("cannot keep state in {} (--state-dir names another folder)", folder.display())
    })
}

fn announce(config: &Config, stages: &Stages) {
    match (&stages.model, config.model_file()) {
        (Some(loaded), _) => program::say(loaded.describe()),
        (None, file) => program::say(format_args!(
            "no model yet, so flows are only recorded; one at {} will load by itself",
            file.unwrap_or_default().display()
        )),
    }
    if config.state_dir.is_none() {
        program::say("nothing is recorded; --state-dir or a configuration file turns that on");
    }
}

fn capture(
    mut worker: Worker,
    mut feed: Feed<'_>,
    pace: &Pace,
    slot: &Slot<Capture>,
) -> Result<()> {
    while !pace.waits() {
        let report = worker.turn(&mut |event| feed.push(event));
        feed.flush()?;
        report
            .into_iter()
            .for_each(|report| slot.publish(Capture { shed_flows: feed.shed_flows, ..report }));
        worker.wait()?;
    }
    let report = worker.finish(&mut |event| feed.push(event));
    feed.flush()?;
    slot.publish(Capture { shed_flows: feed.shed_flows, ..report });
    Ok(())
}
