//! One flow, its context, and what the baseline says of them. Model input and an alert's reasons
//! both come from here.

use flowmeter::Flow;

use crate::{Baseline, Context, Measure, Service, ServiceHabits, Trend};

/// The deviation of the log gap at which a rhythm stops looking regular. Chance gives about 1.3.
const IRREGULAR: f32 = 0.6;
/// A tighter rhythm than this is no more suspicious.
const REGULAR: f32 = 0.1;
/// A log gap under this, about 3.5 s, is a burst and not a rhythm.
const BURST: f32 = 1.5;
/// Any three gaps may look alike.
const CHANCE_GAPS: u32 = 3;

/// Added to both sides of a ratio, since three in place of one is only chance.
const NOISE: f32 = 4.0;

pub struct Scene<'a> {
    pub flow: &'a Flow,
    pub context: &'a Context,
    baseline: &'a Baseline,
    habits: ServiceHabits,
    /// By scope.
    levels: [(&'a [u32], bool); 4],
}

impl<'a> Scene<'a> {
    #[inline]
    pub fn new(flow: &'a Flow, context: &'a Context, baseline: &'a Baseline) -> Self {
        let service = Service::from(flow);
        let unseen = ServiceHabits { rarity: baseline.greatest_rarity, new_server: 0.0 };
        let levels = [
            baseline.sources.of(&flow.src),
            baseline.destinations.of(&flow.dst),
            baseline.services.of(&service),
            baseline.peer_groups.of(&service),
        ];
        Self {
            flow,
            context,
            baseline,
            habits: baseline.habits.get(&service).copied().unwrap_or(unseen),
            levels,
        }
    }

    #[inline]
    pub fn value(&self, measure: Measure) -> u32 {
        measure.of(self.flow, self.context)
    }

    /// A model without a baseline finds nothing too high.
    #[inline]
    pub fn usual(&self, measure: Measure) -> u32 {
        let (scope, index) = measure.place();
        self.levels[scope as usize].0.get(index).copied().unwrap_or(u32::MAX)
    }

    /// Whether the usual level is this host's or service's own, and not that of others.
    pub fn is_known(&self, measure: Measure) -> bool {
        self.levels[measure.place().0 as usize].1
    }

    /// The logarithm of how many times its usual level a measure is, or 0 if it is not above it.
    #[inline]
    pub fn excess(&self, measure: Measure) -> f32 {
        let (value, usual) = (self.value(measure), self.usual(measure));
        if value > usual { ((value as f32 + NOISE) / (usual as f32 + NOISE)).ln() } else { 0.0 }
    }

    #[inline]
    pub fn service_rarity(&self) -> f32 {
        self.habits.rarity
    }

    pub fn is_new_service(&self) -> bool {
        !self.baseline.habits.is_empty() && !self.baseline.habits.contains_key(&self.flow.into())
    }

    /// The surprise of the destination offering this service, or 0 if it always has.
    #[inline]
    pub fn new_server(&self) -> f32 {
        if self.habits.new_server > 0.0 && self.offer().is_none() {
            self.habits.new_server
        } else {
            0.0
        }
    }

    /// The flow's [`regularity`], or 0 if its destination was called like that in the baseline.
    #[inline]
    pub fn new_rhythm(&self) -> f32 {
        let regularity = regularity(self.flow, self.context);
        let could_have_shown =
            || self.context.edge.gap.mean.exp_m1() <= self.baseline.slowest_rhythm;
        if regularity > 0.0 && could_have_shown() && self.offer() != Some(true) {
            regularity
        } else {
            0.0
        }
    }

    /// The surprise of the flow's TLS client, or 0 if it is known.
    #[inline]
    pub fn new_client(&self) -> f32 {
        let fingerprints = &self.baseline.fingerprints;
        let is_new = |ja4: &str| {
            fingerprints.known.binary_search_by(|known| known.as_str().cmp(ja4)).is_err()
        };
        if self.flow.ja4.as_deref().is_some_and(is_new) { fingerprints.new_client } else { 0.0 }
    }

    fn offer(&self) -> Option<bool> {
        self.baseline.offers.get(&(self.flow.dst, self.flow.into())).copied()
    }
}

/// How much a flow looks like one beat of a beacon, from 0 to about 3.6. Retries to a dead port
/// are regular too, so only answered flows count.
#[inline]
pub fn regularity(flow: &Flow, context: &Context) -> f32 {
    let gap = &context.edge.gap;
    if gap.count <= CHANCE_GAPS
        || gap.mean <= BURST
        || gap.deviation() >= IRREGULAR
        || !flow.is_answered()
    {
        return 0.0;
    }
    let certainty = (gap.count - CHANCE_GAPS) as f32 / (Trend::SPAN - CHANCE_GAPS) as f32;
    2.0 * certainty * (IRREGULAR / gap.deviation().max(REGULAR)).ln()
}
