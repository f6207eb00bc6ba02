//! What a model says of a flow. The crate that gives scores and the one that takes them meet here.

use flowmeter::{Flow, Tick};
use serde::{Deserialize, Serialize};

use crate::Context;

/// Events after the model, in their order.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation a flow")]
pub enum Outcome {
    Tick(Tick),
    Scored(Scored),
}

#[derive(Clone, Debug)]
pub struct Scored {
    pub flow: Flow,
    pub context: Context,
    pub score: f32,
    /// The flow is still open, and is scored as the least that it will come to. Its real
    /// record follows. This reports a scan a minute before its flows time out.
    pub is_early: bool,
}

/// What a model's scores mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    /// A flow that scores above this is flagged.
    pub threshold: f32,
    /// One above this is worth a mention, once its host has an incident.
    pub notable: f32,
    /// The rise in score that makes a flow e times rarer.
    pub scale: f32,
}

impl Levels {
    /// The share of held-out flows that score above `notable`.
    pub const NOTABLE_SHARE: f64 = 0.05;
    /// Leaves scores as they are.
    pub const NEUTRAL: Self = Self { threshold: 0.0, notable: 0.0, scale: 1.0 };

    pub fn flags(&self, score: f32) -> bool {
        score > self.threshold
    }

    /// The logarithm of how many times rarer than the threshold a score is.
    pub fn margin(&self, score: f32) -> f32 {
        (score - self.threshold) / self.scale
    }
}
