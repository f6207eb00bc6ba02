//! CPU time, which a busy machine disturbs less than it does the wall clock.

use std::error::Error;
use std::path::Path;

/// Of this thread so far, user and system.
pub fn seconds() -> Result<f64, Box<dyn Error>> {
    seconds_of(Path::new("/proc/thread-self"))
}

pub fn seconds_of(thread: &Path) -> Result<f64, Box<dyn Error>> {
    let fields = std::fs::read_to_string(thread.join("schedstat"))?;
    Ok(fields.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}
