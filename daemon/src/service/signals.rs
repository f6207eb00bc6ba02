//! SIGHUP, SIGINT and SIGTERM, as messages.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, unbounded};
use nix::sys::signal::{SigSet, Signal};

pub struct Signals {
    received: Receiver<Signal>,
    is_awaited: Arc<AtomicBool>,
}

impl Signals {
    /// Call this before any thread starts, so that all of them inherit the mask.
    pub fn catch() -> Result<Self> {
        let signals = SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM]);
        signals.thread_block()?;
        let ((sender, received), is_awaited) = (unbounded(), Arc::new(AtomicBool::new(false)));
        let is_running = is_awaited.clone();
        std::thread::spawn(move || {
            while let Ok(signal) = signals.wait() {
                // A start-up that hangs must still be stoppable, and has nothing to flush.
                if signal != Signal::SIGHUP && !is_running.load(Ordering::Relaxed) {
                    program::say(format_args!("stopped by {signal} while starting"));
                    std::process::exit(1);
                }
                let _ = sender.send(signal);
            }
        });
        Ok(Self { received, is_awaited })
    }

    pub fn start_awaiting(&self) {
        self.is_awaited.store(true, Ordering::Relaxed);
    }

    pub fn next(&self, longest: Duration) -> Option<Signal> {
        self.received.recv_timeout(longest).ok()
    }
}
