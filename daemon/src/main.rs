//! `tapwatch`, the sensor and its tools.

mod alert_line;
mod commands;
mod engine;
mod live;
mod pipeline;
mod sink;
mod syslog;

use std::process::ExitCode;

use clap::Parser;

/// A network sensor that learns what is normal at its site.
#[derive(Parser)]
#[command(version)]
enum Command {
    Run(commands::run::Options),
    Flows(commands::flows::Options),
    Score(commands::score::Options),
    Bench(commands::bench::Options),
}

fn main() -> ExitCode {
    program::run("tapwatch", || match Command::parse() {
        Command::Run(options) => commands::run::run(&options),
        Command::Flows(options) => commands::flows::run(options),
        Command::Score(options) => commands::score::run(&options),
        Command::Bench(options) => commands::bench::run(&options),
    })
}
