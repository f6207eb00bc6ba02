//! The summary of one second of one source's flows.

mod digester;
mod leaders;
mod scale;

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

pub use digester::Digester;
pub(crate) use leaders::Leaders;
pub(crate) use scale::{BINS, Bin, Histogram, Scale, THRESHOLD_EDGE};

const MAX_SOURCE_BYTES: usize = 256;
const MAX_HOSTS: usize = 8;
const MAX_ATTACKERS: usize = 32;
/// The end of the year 9999.
const LAST_SECOND: u64 = 253_402_300_799;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub(crate) source: String,
    /// How often the source's clock has gone back. A second that comes round again is no repeat.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) lap: u64,
    pub(crate) second: u64,
    pub(crate) threshold: f32,
    /// The flows in each bin that has any. A flow without a label is benign.
    pub(crate) benign: Vec<(Bin, u64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attack: Vec<(Bin, u64)>,
    pub(crate) leaders: Leaders<MAX_HOSTS>,
    /// The hosts of attack flows, each with the second in which its earliest one began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) attackers: Vec<(IpAddr, u64)>,
    /// Attack flows whose host found no room in `attackers`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) unattributed: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Digest {
    /// One that was decoded may hold anything.
    pub(crate) fn is_sound(&self) -> bool {
        let are_bins = |bins: &[(Bin, u64)]| {
            bins.len() <= BINS && bins.iter().all(|&(bin, _)| usize::from(bin) < BINS)
        };
        self.source.len() <= MAX_SOURCE_BYTES
            && self.second <= LAST_SECOND
            && self.threshold.is_finite()
            && are_bins(&self.benign)
            && are_bins(&self.attack)
            && self.leaders.is_sound()
            && self.attackers.len() <= MAX_ATTACKERS
            && self.attackers.iter().all(|&(_, onset)| onset <= LAST_SECOND)
    }

    pub(crate) fn flows(&self) -> u64 {
        let bins = self.benign.iter().chain(&self.attack);
        bins.fold(0, |sum, &(_, flows)| sum.saturating_add(flows))
    }
}
