//! CPU time, which a busy machine disturbs less than it does the wall clock.

use std::error::Error;

/// Of this thread so far, user and system.
pub fn seconds() -> Result<f64, Box<dyn Error>> {
    let fields = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(fields.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}
