//! One module for each command.

pub mod bench;
pub mod check;
pub mod dashboard;
pub mod flows;
mod overrides;
pub mod replay;
pub mod run;
pub mod score;
pub mod status;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flow_formats::Report;

use self::overrides::Overrides;

/// Parses one of a library's enums by its own names.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice))).try_map(move |given| {
        all.iter().copied().find(|&choice| name(choice) == given).ok_or("no such choice")
    })
}

fn summarise(report: &Report) {
    report.warnings.iter().for_each(program::warn);
    program::say(report);
}
