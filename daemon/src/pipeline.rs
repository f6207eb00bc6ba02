//! The sensor's threads. The caller feeds events, one thread scores them and tracks incidents,
//! and one sends alerts. Bounded queues join them, and nothing else is shared.

use std::thread;

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use flowmeter::Event;
use hostgraph::Outcome;
use incidents::{Alert, Tracker};
use model_onnx::Scorer;

use crate::sink::Sink;

const BATCH_EVENTS: usize = 256;
/// A scan ends a second's worth of flows at once, and a live queue must take them: about 30 MB.
const LIVE_BATCHES: usize = 256;
/// Few enough to stay in cache.
const FILE_BATCHES: usize = 8;
const QUEUED_ALERTS: usize = 1024;

/// What a stage does when the next one is behind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Drops and counts, since packets do not wait.
    Live,
    /// Waits.
    File,
}

#[derive(Debug, Default)]
pub struct Totals {
    pub shed_flows: u64,
    pub forgotten_early: u64,
    pub incidents: incidents::Counters,
    pub sent_alerts: u64,
    pub lost_alerts: u64,
}

/// Where a source puts its events.
pub struct Feed {
    pace: Pace,
    batch: Vec<Event>,
    queue: Sender<Vec<Event>>,
    shed_flows: u64,
    is_cut_off: bool,
}

impl Feed {
    #[inline]
    pub fn push(&mut self, event: Event) {
        self.batch.push(event);
        if self.batch.len() == BATCH_EVENTS {
            self.hand_over();
        }
    }

    /// Hands over what there is, without waiting for a full batch.
    pub fn flush(&mut self) -> Result<()> {
        if !self.batch.is_empty() {
            self.hand_over();
        }
        self.check()
    }

    /// Fails once a later stage has. [`run`] then returns that stage's error.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_cut_off { bail!("the scoring thread has stopped") } else { Ok(()) }
    }

    /// With capture over, there is no more reason to drop anything.
    pub fn stop_shedding(&mut self) {
        self.pace = Pace::File;
    }

    fn hand_over(&mut self) {
        let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(BATCH_EVENTS));
        match send(&self.queue, batch, self.pace) {
            Ok(()) => {}
            Err(TrySendError::Full(batch)) => {
                self.shed_flows +=
                    batch.iter().filter(|event| matches!(event, Event::Closed(_))).count() as u64;
            }
            Err(TrySendError::Disconnected(_)) => self.is_cut_off = true,
        }
    }
}

/// Runs `source` on this thread, and returns once all that it fed has been dealt with.
pub fn run<T>(
    scorer: Scorer,
    tracker: Tracker,
    sink: Sink,
    pace: Pace,
    source: impl FnOnce(&mut Feed) -> Result<T>,
) -> Result<(T, Totals)> {
    let (queue, batches) = bounded(if pace == Pace::Live { LIVE_BATCHES } else { FILE_BATCHES });
    let (alert_queue, alerts) = bounded(QUEUED_ALERTS);
    thread::scope(|threads| {
        let detecting =
            threads.spawn(move || detect(scorer, tracker, &batches, &alert_queue, pace));
        let sending = threads.spawn(move || sink.send_all(&alerts));
        let mut feed = Feed { pace, batch: Vec::new(), queue, shed_flows: 0, is_cut_off: false };
        let fed = source(&mut feed).and_then(|result| feed.flush().map(|()| result));
        let shed_flows = feed.shed_flows;
        drop(feed);
        let (detected, sent) = (join(detecting), join(sending));
        // A stage fails when the next one has, so the last error is the cause.
        let (delivery, totals, result) = (sent?, detected?, fed?);
        let lost_alerts = totals.lost_alerts + delivery.lost;
        Ok((result, Totals { shed_flows, sent_alerts: delivery.sent, lost_alerts, ..totals }))
    })
}

fn detect(
    mut scorer: Scorer,
    mut tracker: Tracker,
    batches: &Receiver<Vec<Event>>,
    alerts: &Sender<Alert>,
    pace: Pace,
) -> Result<Totals> {
    let (mut totals, mut due) = (Totals::default(), Vec::new());
    let mut pass_on = |due: &mut Vec<Alert>| {
        for alert in due.drain(..) {
            match send(alerts, alert, pace) {
                Ok(()) => {}
                Err(TrySendError::Full(_)) => totals.lost_alerts += 1,
                Err(TrySendError::Disconnected(_)) => bail!("the alert thread has stopped"),
            }
        }
        Ok(())
    };
    for batch in batches {
        let mut track = |outcome: &Outcome| tracker.handle(outcome, &mut |alert| due.push(alert));
        batch.into_iter().try_for_each(|event| scorer.handle(event, &mut track))?;
        if pace == Pace::Live && batches.is_empty() {
            scorer.flush(&mut track)?;
        }
        pass_on(&mut due)?;
    }
    scorer.finish(&mut |outcome| tracker.handle(outcome, &mut |alert| due.push(alert)))?;
    let incidents = tracker.finish(&mut |alert| due.push(alert));
    pass_on(&mut due)?;
    Ok(Totals { incidents, forgotten_early: scorer.features().forgotten_early(), ..totals })
}

fn send<T>(queue: &Sender<T>, item: T, pace: Pace) -> Result<(), TrySendError<T>> {
    match pace {
        Pace::Live => queue.try_send(item),
        Pace::File => Ok(queue.send(item)?),
    }
}

fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
