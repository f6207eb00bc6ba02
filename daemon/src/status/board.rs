//! Where the threads publish their counts.

use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use super::{Capture, Delivery, Detection, Recording, Service, Status, Streaming};

/// The latest report of one thread, and when it was made.
pub struct Slot<T>(ArcSwap<(Instant, T)>);

impl<T: Default> Default for Slot<T> {
    fn default() -> Self {
        Self(ArcSwap::from_pointee((Instant::now(), T::default())))
    }
}

impl<T: Clone> Slot<T> {
    pub fn publish(&self, report: T) {
        self.0.store((Instant::now(), report).into());
    }

    pub fn read(&self) -> T {
        self.0.load().1.clone()
    }

    fn age(&self) -> Duration {
        self.0.load().0.elapsed()
    }
}

#[derive(Default)]
pub struct Board {
    pub service: Slot<Service>,
    /// One for each live source.
    pub sources: Vec<Slot<Capture>>,
    pub detection: Slot<Detection>,
    pub recording: Slot<Recording>,
    pub delivery: Slot<Delivery>,
 pub streaming: Slot<Streaming>,
}

impl Board {
    pub fn with_sources(count: usize) -> Self {
        Self { sources: (0..count).map(|_| Slot::default()).collect(), ..Self::default() }
    }

    
    pub fn status(&self) -> Status {
        Status {
            service: self.service.read(),
            capture: self.sources.iter().map(Slot::read).fold(Capture::default(), Capture::join),
            detection: self.detection.read(),
            recording: self.recording.read(),
            delivery: self.delivery.read(),
streaming: self.streaming.read(),
        }
    }

    /// How long the slowest thread between packet and alert has not finished a turn. The disk and
    /// the receiver are left out: a restart would not mend them, and their losses are counted.
    pub fn stall(&self) -> Duration {
        self.sources.iter().map(Slot::age).fold(self.detection.age(), Duration::max)
    }
}
