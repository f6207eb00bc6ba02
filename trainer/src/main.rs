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

/// Each training step frees and takes the same megabytes. By default glibc would hand them back to
/// the kernel in between, which costs a quarter of the time.
fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code)]
    // SAFETY: these only set limits of the allocator, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }
}

fn main() -> ExitCode {
    keep_freed_memory();
    program::run("tapwatch-train", || match Command::parse() {
        Command::Fit(options) => fit::run(&options),
        Command::Manuals(manuals) => Ok(manuals.write::<Command>()?),
    })
}
