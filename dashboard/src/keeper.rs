//! The thread that owns the history, and publishes snapshots of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use arc_swap::ArcSwap;
use serde::Serialize;

use crate::alert::Alert;
use crate::history::{History, View};
use crate::{Digest, Outcome};

/// A file that is read at full speed gives hours of digests in a second.
const QUEUED_DIGESTS: usize = 1 << 15;
const QUEUED_ALERTS: usize = 1 << 12;
/// The queues are polled, so that feeding them never has a thread to wake.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const PUBLISH_INTERVAL: Duration = Duration::from_millis(500);
const RATE_SAMPLES: usize = 20;

#[derive(Clone)]
pub(crate) struct Inbox {
    pub digests: SyncSender<Box<Digest>>,
    pub alerts: SyncSender<Box<Alert>>,
    pub questions: Sender<Sender<Outcome>>,
}

#[derive(Default)]
pub(crate) struct Board {
    /// A [`Snapshot`] as JSON.
    pub snapshot: ArcSwap<String>,
    pub refused: Refused,
}

/// Digests and alerts that never reached the history.
#[derive(Default, Serialize)]
pub(crate) struct Refused {
    pub dropped: AtomicU64,
    pub malformed: AtomicU64,
}

#[derive(Serialize)]
struct Snapshot<'a> {
    /// By the wall clock.
    flows_per_second: f64,
    #[serde(flatten)]
    refused: &'a Refused,
    #[serde(flatten)]
    history: View<'a>,
}

struct Keeper {
    digests: Receiver<Box<Digest>>,
    alerts: Receiver<Box<Alert>>,
    board: Arc<Board>,
    history: History,
    /// The count of flows at each of the last snapshots.
    published: VecDeque<(Instant, u64)>,
}

/// The thread ends with the last inbox.
pub(crate) fn start() -> io::Result<(Inbox, Arc<Board>)> {
    let (to_digests, digests) = mpsc::sync_channel(QUEUED_DIGESTS);
    let (to_alerts, alerts) = mpsc::sync_channel(QUEUED_ALERTS);
    let (to_questions, questions) = mpsc::channel();
    let (board, history, published) = <(Arc<Board>, _, _)>::default();
    let mut keeper = Keeper { digests, alerts, board: board.clone(), history, published };
    keeper.publish();
    thread::Builder::new().name("dashboard".into()).spawn(move || keeper.run(&questions))?;
    Ok((Inbox { digests: to_digests, alerts: to_alerts, questions: to_questions }, board))
}

impl Keeper {
    fn run(&mut self, questions: &Receiver<Sender<Outcome>>) {
        loop {
            let question = questions.recv_timeout(POLL_INTERVAL);
            self.drain();
            let is_due =
                self.published.back().is_none_or(|(time, _)| time.elapsed() >= PUBLISH_INTERVAL);
            match question {
                Ok(reply) => {
                    self.publish();
                    // Only a caller that has gone misses the reply.
                    let _ = reply.send(self.history.outcome());
                }
                Err(RecvTimeoutError::Timeout) if is_due => self.publish(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.publish(),
            }
        }
    }

    /// Takes no more than a queue holds, so that a flood cannot hold up the snapshots.
    fn drain(&mut self) {
        let Self { digests, alerts, history, .. } = self;
        digests.try_iter().take(QUEUED_DIGESTS).for_each(|digest| history.add_digest(&digest));
        alerts.try_iter().take(QUEUED_ALERTS).for_each(|alert| history.add_alert(*alert));
    }

    fn publish(&mut self) {
        let (now, flows) = (Instant::now(), self.history.flows());
        if self.published.len() == RATE_SAMPLES {
            self.published.pop_front();
        }
        self.published.push_back((now, flows));
        let (then, earlier_flows) = self.published[0];
        let seconds = (now - then).max(PUBLISH_INTERVAL).as_secs_f64();
        let snapshot = Snapshot {
            flows_per_second: (flows - earlier_flows) as f64 / seconds,
            refused: &self.board.refused,
            history: self.history.view(),
        };
        let json = serde_json::to_string(&snapshot).expect("every key in a snapshot is text");
        self.board.snapshot.store(Arc::new(json));
    }
}
