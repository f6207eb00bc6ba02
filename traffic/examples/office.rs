//! The generator as a command. It is an example so that `cargo install` leaves it out.

use clap::Parser;
use traffic::Scenario;

fn main() -> std::io::Result<()> {
    Scenario::parse().write(std::io::stdout().lock())
}
