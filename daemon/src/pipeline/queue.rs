//! The sending ends of the bounded queues between threads.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use crossbeam_channel::{Sender, TrySendError};

const BATCH_ITEMS: usize = 256;

/// What a stage does when the next one is behind. Packets do not wait, so a live sensor drops and
/// counts. A file can wait, and so can a sensor that has stopped capturing.
#[derive(Default)]
pub struct Pace(AtomicBool);

impl Pace {
    pub fn stop_shedding(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn waits(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub struct Outlet<'a, T> {
    queue: Sender<T>,
    pace: &'a Pace,
    is_cut_off: bool,
}

impl<'a, T> Outlet<'a, T> {
    pub fn new(queue: Sender<T>, pace: &'a Pace) -> Self {
        Self { queue, pace, is_cut_off: false }
    }

    /// Gives the item back if it was shed.
    pub fn send(&mut self, item: T) -> Option<T> {
        let sent = match self.pace.waits() {
            true => self.queue.send(item).map_err(TrySendError::from),
            false => self.queue.try_send(item),
        };
        self.is_cut_off |= sent.as_ref().is_err_and(TrySendError::is_disconnected);
        sent.err().map(TrySendError::into_inner)
    }

    /// Fails once the next stage has. That stage's own error is the one to report.
    #[inline]
    pub fn check(&self) -> Result<()> {
        ensure!(!self.is_cut_off, "a later stage has stopped");
        Ok(())
    }
}

/// Items that cross a queue together, so that one hand-over serves many flows.
pub struct Batch<T> {
    pub items: Vec<T>,
    /// The sender has nothing more for now.
    pub is_last: bool,
}

pub trait Item {
    fn is_flow(&self) -> bool;
}

pub struct Feed<'a, T> {
    outlet: Outlet<'a, Batch<T>>,
    items: Vec<T>,
    pub shed_flows: u64,
}

impl<'a, T: Item> Feed<'a, T> {
    pub fn new(queue: Sender<Batch<T>>, pace: &'a Pace) -> Self {
        Self { outlet: Outlet::new(queue, pace), items: Vec::new(), shed_flows: 0 }
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.items.len() == BATCH_ITEMS {
            self.hand_over(false);
        }
        self.items.push(item);
    }

    /// Hands over what there is, without waiting for a full batch.
    pub fn flush(&mut self) -> Result<()> {
        if !self.items.is_empty() {
            self.hand_over(true);
        }
        self.check()
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.outlet.check()
    }

    fn hand_over(&mut self, is_last: bool) {
        let next = Vec::with_capacity(if is_last { 0 } else { BATCH_ITEMS });
        let batch = Batch { items: std::mem::replace(&mut self.items, next), is_last };
        if let Some(shed) = self.outlet.send(batch) {
            self.shed_flows += shed.items.iter().filter(|item| item.is_flow()).count() as u64;
        }
    }
}
