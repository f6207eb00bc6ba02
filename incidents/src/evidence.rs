//! How flagged flows add up to an incident.

/// An incident opens on this many flows at the threshold, or on fewer that are further above it.
pub(crate) const FLOWS_TO_OPEN: usize = 20;
/// The most margin that a flow counts for if no reason can be named for it, so that it takes three.
/// Any network has lone oddities, such as a source port that is used twice, and nobody can act on one.
pub(crate) const UNEXPLAINED_MARGIN: f32 = 2.0;
/// An incident ends after this long without a flagged flow.
pub const QUIET_SECONDS: u64 = 1800;

/// The logarithm of a sum of rarities.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evidence(pub f32);

impl Evidence {
    pub const NONE: Self = Self(f32::NEG_INFINITY);

    pub fn add(&mut self, margin: f32) {
        let (low, high) = (self.0.min(margin), self.0.max(margin));
        self.0 = high + (low - high).exp().ln_1p();
    }

    /// Not negative once there is enough for an incident.
    pub fn surplus(self) -> f32 {
        self.0 - (FLOWS_TO_OPEN as f32).ln()
    }
}
