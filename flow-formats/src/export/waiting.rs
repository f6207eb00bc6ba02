//! Sets of records that came before their template, as they do whenever a collector starts.

use std::collections::VecDeque;

use super::session::SessionId;
use super::time::Clocks;

const WAIT_SECONDS: u64 = 300;
const MAX_SETS: usize = 1 << 13;
const MAX_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Waiting {
    /// Oldest first.
    sets: VecDeque<Set>,
    bytes: usize,
    pub dropped: u64,
}

pub(super) struct Set {
    pub session: SessionId,
    pub template: u16,
    pub clocks: Clocks,
    pub since: u64,
    pub body: Box<[u8]>,
}

impl Waiting {
    pub fn push(&mut self, set: Set) {
        self.drop_oldest_while(|waiting, _| {
            waiting.sets.len() >= MAX_SETS || waiting.bytes + set.body.len() > MAX_BYTES
        });
        self.bytes += set.body.len();
        self.sets.push_back(set);
    }

    /// In their order of arrival.
    pub fn take(&mut self, is_ready: impl Fn(&Set) -> bool) -> VecDeque<Set> {
        if !self.sets.iter().any(&is_ready) {
            return VecDeque::new();
        }
        let ready: VecDeque<_>;
        (ready, self.sets) = self.sets.drain(..).partition(is_ready);
        self.bytes -= ready.iter().map(|set| set.body.len()).sum::<usize>();
        ready
    }

    pub fn expire(&mut self, second: u64) {
        self.drop_oldest_while(|_, oldest| oldest.since + WAIT_SECONDS < second);
    }

    fn drop_oldest_while(&mut self, must_go: impl Fn(&Self, &Set) -> bool) {
        while let Some(oldest) = self.sets.front().filter(|oldest| must_go(self, oldest)) {
            self.bytes -= oldest.body.len();
            self.sets.pop_front();
            self.dropped += 1;
        }
    }
}
