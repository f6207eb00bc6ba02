//! Turns scored flows into a digest a second.

use std::mem::take;
use std::net::IpAddr;

use flowmeter::Flow;

use super::{
    Digest, Histogram, LAST_SECOND, Leaders, MAX_ATTACKERS, MAX_HOSTS, MAX_SOURCE_BYTES, Scale,
};

/// Call [`Self::tick`] as the traffic's clock moves and [`Self::add`] for each flow that closes,
/// then [`Self::finish`].
pub struct Digester {
    source: String,
    scale: Scale,
    lap: u64,
    last_digested: Option<u64>,
    now: Option<u64>,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    has_flows: bool,
    benign: Histogram,
    attack: Histogram,
    leaders: Leaders<MAX_HOSTS>,
    attackers: Vec<(IpAddr, u64)>,
    unattributed: u64,
}

impl Digester {
    /// Sources whose flows are to add up need different names.
    pub fn new(mut source: String, threshold: f32) -> Self {
        source.truncate(source.floor_char_boundary(MAX_SOURCE_BYTES));
        let (lap, last_digested, now, tally) = Default::default();
        Self { source, scale: Scale::around(threshold), lap, last_digested, now, tally }
    }

    pub fn set_threshold(&mut self, threshold: f32) {
        self.scale = Scale::around(threshold);
    }

    #[inline]
    pub fn add(&mut self, flow: &Flow, score: f32) {
        let bin = self.scale.bin(score);
        self.now.get_or_insert_with(|| start_second(flow));
        self.tally.has_flows = true;
        self.tally.leaders.offer(&flow.src, bin);
        if flow.label == 0 {
            self.tally.benign.count(bin);
        } else {
            self.tally.attack.count(bin);
            self.tally.note_attacker(flow.src, start_second(flow));
        }
    }

    /// Ends the second that has passed, if it had flows.
    pub fn tick(&mut self, unix_second: u64) -> Option<Digest> {
        let digest = if self.now == Some(unix_second) { None } else { self.finish() };
        self.now = Some(unix_second);
        digest
    }

    /// Ends the present second, if it had flows.
    pub fn finish(&mut self) -> Option<Digest> {
        let second = self.now.filter(|_| self.tally.has_flows)?.min(LAST_SECOND);
        self.lap += u64::from(self.last_digested.replace(second) >= Some(second));
        let Tally { benign, attack, leaders, attackers, unattributed, .. } = take(&mut self.tally);
        Some(Digest {
            source: self.source.clone(),
            lap: self.lap,
            second,
            threshold: self.scale.threshold(),
            benign: benign.occupied().collect(),
            attack: attack.occupied().collect(),
            leaders,
            attackers,
            unattributed,
        })
    }
}

impl Tally {
    fn note_attacker(&mut self, host: IpAddr, start: u64) {
        if let Some((_, onset)) = self.attackers.iter_mut().find(|(known, _)| *known == host) {
            *onset = start.min(*onset);
        } else if self.attackers.len() < MAX_ATTACKERS {
            self.attackers.push((host, start));
        } else {
            self.unattributed += 1;
            // The earliest stay, so that the onset is right however many attack.
            let latest = self.attackers.iter_mut().max_by_key(|(_, onset)| *onset);
            if let Some(latest) = latest.filter(|(_, onset)| start < *onset) {
                *latest = (host, start);
            }
        }
    }
}

fn start_second(flow: &Flow) -> u64 {
    (flow.start_ms / 1000).min(LAST_SECOND)
}
