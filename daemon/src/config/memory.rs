//! Divides `memory_mb` among the tables and queues.

use super::Config;

/// The program, an engine, the model and the record's buffers.
const FIXED_MB: usize = 64;

/// The shares are such that all of them full at once, with the costliest flows, still fit.
#[derive(Clone, Copy)]
pub struct Room {
    /// For each worker.
    pub flows: usize,
    /// For each worker on each interface.
    pub ring_bytes: i32,
    pub edges: usize,
    /// In each queue of flows.
    pub batches: usize,
}

impl Room {
    pub fn of(config: &Config) -> Self {
        let (megabytes, workers) = (config.memory_mb as usize - FIXED_MB, config.workers as usize);
        // A producer has a second graph, and a buffer for the broker.
        let megabytes = if config.kafka.produce { megabytes / 2 } else { megabytes };
        let rings = workers * config.interfaces.len().max(1);
        Self {
            flows: megabytes * 400 / workers,
            ring_bytes: ((megabytes << 20) / 8 / rings).clamp(2 << 20, 1 << 30) as i32,
            edges: megabytes * 512,
            batches: megabytes / 2,
        }
    }
}
