//! Starts the dashboard, and feeds it without ever waiting.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, SyncSender};

use anyhow::Result;

use crate::alert::Alert;
use crate::keeper::{self, Board, Inbox};
use crate::{Digest, Outcome, Settings, server};

#[derive(Clone)]
pub struct Dashboard {
    address: SocketAddr,
    inbox: Inbox,
    board: Arc<Board>,
}

impl Dashboard {
    /// Returns once it listens, and serves until the program ends.
    pub fn start(settings: &Settings) -> Result<Self> {
        let (inbox, board) = keeper::start()?;
        Ok(Self { address: server::start(settings, board.clone())?, inbox, board })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn digest(&self, digest: Digest) {
        if digest.is_sound() {
            self.enqueue(&self.inbox.digests, digest);
        } else {
            self.count_malformed();
        }
    }

    pub fn alert(&self, json_line: &str) {
        match Alert::parse(json_line) {
            Ok(Some(alert)) => self.enqueue(&self.inbox.alerts, alert),
            Ok(None) => {}
            Err(_) => self.count_malformed(),
        }
    }

    /// Waits until all that was fed before is counted, and on the page.
    pub fn outcome(&self) -> Outcome {
        let (reply, outcome) = mpsc::channel();
        self.inbox
            .questions
            .send(reply)
            .ok()
            .and_then(|()| outcome.recv().ok())
            .expect("the keeper runs for as long as there is a handle")
    }

    fn enqueue<T>(&self, queue: &SyncSender<Box<T>>, item: T) {
        if queue.try_send(Box::new(item)).is_err() {
            self.board.refused.dropped.fetch_add(1, Relaxed);
        }
    }

    fn count_malformed(&self) {
        self.board.refused.malformed.fetch_add(1, Relaxed);
    }
}
