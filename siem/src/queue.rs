//! What waits for the receiver, and what became of every alert.

use std::collections::VecDeque;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Message;

/// In messages.
pub const QUEUE_CAPACITY: usize = 4096;

/// Of alerts only. Each one that was pushed is in exactly one of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    pub sent: u64,
    pub queued: u64,
    pub lost: u64,
}

#[derive(Default)]
pub(crate) struct Queue {
    messages: VecDeque<Message>,
    counters: Counters,
}

impl Queue {
    pub fn counters(&self) -> Counters {
        self.counters
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn oldest(&self, most: usize) -> impl Iterator<Item = &Message> {
        self.messages.iter().take(most)
    }

    pub fn push(&mut self, message: Message) {
        if message.is_heartbeat() {
            self.messages.retain(|older| !older.is_heartbeat());
        }
        self.counters.queued += u64::from(message.is_alert());
        self.messages.push_back(message);
        if self.messages.len() > QUEUE_CAPACITY {
            self.drop_least_urgent();
        }
    }

    fn drop_least_urgent(&mut self) {
        let urgency = |message: &&Message| (message.is_alert(), message.level());
        let place = self.messages.iter().position_min_by_key(urgency);
        if place.and_then(|place| self.messages.remove(place)).is_some_and(|gone| gone.is_alert()) {
            self.counters.queued -= 1;
            self.counters.lost += 1;
        }
    }

    pub fn mark_sent(&mut self, oldest: usize) {
        let alerts = self.messages.drain(..oldest).filter(Message::is_alert).count() as u64;
        self.counters.queued -= alerts;
        self.counters.sent += alerts;
    }

    /// Gives the alerts that are now lost.
    pub fn abandon(&mut self) -> impl Iterator<Item = Message> {
        self.counters.lost += std::mem::take(&mut self.counters.queued);
        self.messages.drain(..).filter(Message::is_alert)
    }

    pub fn append(&mut self, newer: Self) {
        self.counters.sent += newer.counters.sent;
        self.counters.lost += newer.counters.lost;
        newer.messages.into_iter().for_each(|message| self.push(message));
    }
}
