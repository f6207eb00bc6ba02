//! The system's date, for a live sensor. Files bring their own.

use std::time::{Duration, UNIX_EPOCH};

pub fn since_1970() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
