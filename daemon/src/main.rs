//! `tapwatch`, the sensor and its tools.

mod commands;

use std::process::ExitCode;

use clap::Parser;

/// A network sensor that learns what is normal at its site.
#[derive(Parser)]
#[command(version)]
enum Command {
    Flows(commands::flows::Options),
}

fn main() -> ExitCode {
    program::run("tapwatch", || match Command::parse() {
        Command::Flows(options) => commands::flows::run(options),
    })
}
