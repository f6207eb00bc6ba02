//! Bins of scores, on a log scale around the threshold, so that they suit scores of any size.

use serde::{Serialize, Serializer};

pub(crate) type Bin = u8;

pub(crate) const BINS: usize = 128;
pub(crate) const THRESHOLD_EDGE: usize = BINS / 2 - 1;
const BINS_PER_DOUBLING: f32 = 8.0;

/// A score is in bin `n` if it is above `n` of the edges.
pub(crate) struct Scale {
    pub edges: [f32; BINS - 1],
}

impl Scale {
    pub fn around(threshold: f32) -> Self {
        let edge = |index| {
            let ratio = ((index as f32 - THRESHOLD_EDGE as f32) / BINS_PER_DOUBLING).exp2();
            // Multiples of a threshold that is not positive would not rise.
            let edge = if threshold > 0.0 { threshold * ratio } else { threshold + (ratio - 1.0) };
            edge.min(f32::MAX)
        };
        Self { edges: std::array::from_fn(edge) }
    }

    pub fn threshold(&self) -> f32 {
        self.edges[THRESHOLD_EDGE]
    }

    #[inline]
    pub fn bin(&self, score: f32) -> Bin {
        self.edges.partition_point(|&edge| score > edge) as Bin
    }
}

/// Flows by bin.
pub(crate) struct Histogram([u64; BINS]);

impl Default for Histogram {
    fn default() -> Self {
        Self([0; BINS])
    }
}

impl Histogram {
    #[inline]
    pub fn count(&mut self, bin: Bin) {
        self.0[usize::from(bin)] += 1;
    }

    pub fn add(&mut self, bins: impl IntoIterator<Item = (Bin, u64)>) {
        for (bin, flows) in bins {
            let count = &mut self.0[usize::from(bin)];
            *count = count.saturating_add(flows);
        }
    }

    pub fn occupied(&self) -> impl Iterator<Item = (Bin, u64)> {
        (0..).zip(self.0).filter(|&(_, flows)| flows > 0)
    }
}

impl Serialize for Histogram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0)
    }
}
