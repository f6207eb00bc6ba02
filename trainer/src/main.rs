//! `tapwatch-train`, which learns a model from a site's own traffic.

#[cfg(test)]
mod agreement;
mod corpus;
mod design;
mod detector;
mod fit;
mod learn;
mod metrics;
mod network;
mod sample;
mod statistics;
mod tensor;

use std::process::ExitCode;

use clap::Parser;

/// Learns a tapwatch model from unlabelled traffic.
#[derive(Parser)]
#[command(version)]
enum Command {
    Fit(Box<fit::Options>),
    #[command(hide = true)]
    Manuals(program::Manuals),
}

fn main() -> ExitCode {
    program::run("tapwatch-train", || match Command::parse() {
        Command::Fit(options) => fit::run(&options),
        Command::Manuals(manuals) => Ok(manuals.write::<Command>()?),
    })
}
