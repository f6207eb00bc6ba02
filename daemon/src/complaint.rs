//! A fault that lasts: shown in the status while it does, and logged without flooding the log.

use std::fmt::Display;
use std::time::{Duration, Instant};

const LOG_INTERVAL: Duration = Duration::from_mins(10);

#[derive(Default)]
pub struct Complaint {
    current: Option<String>,
    logged: Option<Instant>,
}

impl Complaint {
    pub fn raise(&mut self, fault: impl Display) {
        if self.logged.is_none_or(|logged| logged.elapsed() >= LOG_INTERVAL) {
            program::warn(&fault);
            self.logged = Some(Instant::now());
        }
        self.current = Some(fault.to_string());
    }

    pub fn end(&mut self) {
        self.current = None;
    }

    pub fn current(&self) -> Option<String> {
        self.current.clone()
    }
}
