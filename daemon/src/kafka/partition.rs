//! One partition's graph and incidents. Nothing is shared between partitions, so scores do not
//! depend on which consumer has which.

use anyhow::Result;
use dashboard::Digest;
use flowmeter::Event;
use hostgraph::Scored;
use incidents::Alert;
use stream::{Checkpoint, Clock, Content, Message, Trail};

use crate::model::Loaded;
use crate::pipeline::{Detector, Results};

pub struct Partition {
    pub detector: Detector,
    clock: Clock,
    trail: Trail,
    /// While reading again what another consumer had dealt with: where it stopped, and what it left.
    rebuilding: Option<(i64, Checkpoint)>,
    next_offset: i64,
}

/// For results that have been given out before.
struct Muted;

impl Results for Muted {
    fn scored(&mut self, _: &Scored, _: bool) {}
    fn alert(&mut self, _: Alert, _: &str) {}
    fn digest(&mut self, _: Digest) {}
}

impl Partition {
    pub fn new(detector: Detector, rebuilding: Option<(i64, Checkpoint)>) -> Self {
        Self { detector, clock: Clock::default(), trail: Trail::default(), rebuilding, next_offset: 0 }
    }

    /// Says whether the whole message was sound.
    pub fn handle(&mut self, message: Message<'_>, offset: i64, results: &mut impl Results) -> Result<bool> {
        if let Some((_, left)) = self.rebuilding.take_if(|(until, _)| offset >= *until) {
            self.detector.catch_up(&mut Muted)?;
            self.detector.tracker_mut().take_over(&left.told, &left.spent);
        }
        match self.rebuilding {
            Some(_) => self.follow(message, offset, &mut Muted),
            None => self.follow(message, offset, results),
        }
    }

    #[inline]
    fn follow(&mut self, message: Message<'_>, offset: i64, results: &mut impl Results) -> Result<bool> {
        if let Some(tick) = self.clock.advance(&message.header) {
            self.trail.mark(tick.steady, offset, self.detector.model().manifest.inputs.horizons);
            self.detector.handle(Event::Tick(tick), None, results)?;
        }
        for content in message {
            match content {
                Ok(Content::Event(event, beyond)) => self.detector.handle(event, Some(&beyond), results)?,
                Ok(Content::End) => self.detector.drain(results)?,
                Err(_) => return Ok(false),
            }
        }
        Ok(true)
    }

    pub fn change_model(&mut self, loaded: Loaded, results: &mut impl Results) -> Result<()> {
        match self.rebuilding {
            Some(_) => self.detector.change_model(loaded, &mut Muted),
            None => self.detector.change_model(loaded, results),
        }
    }

    /// Every message counts, skipped ones too.
    pub fn pass(&mut self, offset: i64) {
        self.next_offset = offset + 1;
    }

    /// Scores what waits for a full batch.
    pub fn flush(&mut self, results: &mut impl Results) -> Result<()> {
        if self.rebuilding.is_some() { Ok(()) } else { self.detector.flush(results) }
    }

    /// The offset to commit once all alerts so far have been delivered, and what goes with it.
    pub fn checkpoint(&mut self) -> Option<(i64, Checkpoint)> {
        let tracker = self.detector.tracker_mut();
        let checkpoint = self.trail.checkpoint(tracker.told(), tracker.spent())?;
        self.rebuilding.is_none().then_some((self.next_offset, checkpoint))
    }
}
