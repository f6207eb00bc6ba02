//! What is known against one host: counts and a few samples, however many flows there were.

use std::net::IpAddr;

use flowmeter::Flow;
use hostgraph::{Context, Inputs, Levels, Scene, Scored, Service};

use crate::evidence::{Evidence, UNEXPLAINED_MARGIN};
use crate::reasons::{reasons, strongest};
use crate::{Activity, Direction, IncidentReport, Reason, Severity, Stage};

/// Of answered flows, and as many again of unanswered ones, so that a scan of every port cannot
/// push out the one channel that works.
const SAMPLES: usize = 3;
/// The margins at which an incident becomes more severe.
const SEVERITIES: [(f32, Severity); 2] = [(25.0, Severity::High), (8.0, Severity::Medium)];

pub(crate) struct Incident {
    /// The start of the first flow to be flagged, which is part of the id.
    pub since: u64,
    /// Of any flagged flow. A scan is noticed some way in, and its first records come later.
    earliest: u64,
    /// On the steady clock.
    pub last_flagged: u64,
    pub evidence: Evidence,
    pub peak_score: f32,
    flagged_flows: u64,
    /// The unanswered, then the answered.
    samples: [Vec<Sample>; 2],
    pub standing: Standing,
    /// Whether a flow has come since the last alert.
    pub has_news: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    /// Not enough evidence yet.
    Suspected,
    /// Enough, but others are worse.
    HeldBack,
    Reported {
        margin: f32,
    },
}

struct Sample {
    direction: Direction,
    flows: u64,
    score: f32,
    flow: Flow,
    context: Context,
}

impl Incident {
    pub fn new(since: u64) -> Self {
        Self {
            since,
            earliest: since,
            last_flagged: 0,
            evidence: Evidence::NONE,
            peak_score: f32::MIN,
            flagged_flows: 0,
            samples: Default::default(),
            standing: Standing::Suspected,
            has_news: false,
        }
    }

    pub fn add_evidence(&mut self, scored: &Scored, levels: &Levels, inputs: &Inputs, now: u64) {
        let is_unexplained = self.standing == Standing::Suspected
            && strongest(&Scene::new(&scored.flow, &scored.context, &inputs.baseline))
                == Reason::RareMix;
        let most = if is_unexplained { UNEXPLAINED_MARGIN } else { f32::INFINITY };
        self.evidence.add(levels.margin(scored.score).min(most));
        self.earliest = self.earliest.min(scored.flow.start_ms / 1000);
        self.peak_score = self.peak_score.max(scored.score);
        self.flagged_flows += u64::from(!scored.is_early);
        (self.last_flagged, self.has_news) = (now, true);
    }

    pub fn add_sample(&mut self, scored: &Scored, direction: Direction) {
        let &Scored { ref flow, context, score, is_early } = scored;
        let sample = |flows| Sample {
            direction,
            flows: flows + u64::from(!is_early),
            score,
            flow: flow.clone(),
            context,
        };
        let samples = &mut self.samples[usize::from(flow.is_answered())];
        let is_alike = |other: &&mut Sample| {
            other.direction == direction && Service::from(&other.flow) == flow.into()
        };
        let bar = samples.get(SAMPLES - 1).map_or(f32::MIN, |least| least.score);
        match samples.iter_mut().find(is_alike) {
            Some(alike) if score > alike.score => *alike = sample(alike.flows),
            Some(alike) => return alike.flows += u64::from(!is_early),
            None if score <= bar => return,
            None => {
                samples.truncate(SAMPLES - 1);
                samples.push(sample(0));
            }
        }
        samples.sort_by(|one, other| other.score.total_cmp(&one.score));
    }

    /// Takes out what is suppressed, and says whether anything flagged is left. Only the samples
    /// are known, so they then stand for all the evidence.
    pub fn excuse(
        &mut self,
        is_suppressed: impl Fn(&Flow, &Context) -> bool,
        levels: &Levels,
    ) -> bool {
        let excused = self.samples.iter_mut().flat_map(|samples| {
            samples.extract_if(.., |sample| is_suppressed(&sample.flow, &sample.context))
        });
        if excused.count() == 0 {
            return true;
        }
        (self.evidence, self.peak_score, self.flagged_flows) = (Evidence::NONE, f32::MIN, 0);
        for sample in self.samples.iter().flatten().filter(|sample| levels.flags(sample.score)) {
            self.evidence.add(levels.margin(sample.score));
            self.peak_score = self.peak_score.max(sample.score);
            self.flagged_flows += sample.flows;
        }
        let left = self.margin(levels);
        if let Standing::Reported { margin } = &mut self.standing {
            *margin = margin.min(left);
        }
        levels.flags(self.peak_score)
    }

    pub fn is_reported(&self) -> bool {
        matches!(self.standing, Standing::Reported { .. })
    }

    /// How bad it is. Unlike the evidence, this does not grow just because it goes on.
    pub fn margin(&self, levels: &Levels) -> f32 {
        levels.margin(self.peak_score)
    }

    pub fn report(
        &self,
        host: IpAddr,
        stage: Stage,
        time: u64,
        levels: &Levels,
        inputs: &Inputs,
    ) -> IncidentReport {
        let mut samples = Vec::from_iter(self.samples.iter().flatten());
        samples.sort_by(|one, other| other.score.total_cmp(&one.score));
        let reached = SEVERITIES.into_iter().find(|&(margin, _)| self.margin(levels) >= margin);
        IncidentReport {
            time,
            stage,
            id: format!("{host}@{}", self.since),
            host,
            since: self.earliest.min(self.since),
            severity: reached.map_or(Severity::Low, |(_, severity)| severity),
            score: self.peak_score,
            // An early guess stands for at least the flow that it was made of.
            flagged_flows: self.flagged_flows.max(1),
            activities: samples.into_iter().map(|sample| sample.activity(inputs)).collect(),
        }
    }
}

impl Sample {
    fn activity(&self, inputs: &Inputs) -> Activity {
        let Self { direction, flows, flow, context, .. } = self;
        let scene = Scene::new(flow, context, &inputs.baseline);
        Activity {
            direction: *direction,
            service: flow.into(),
            peer: if *direction == Direction::Outbound { flow.dst } else { flow.src },
            flows: *flows.max(&1),
            reason: strongest(&scene),
            reasons: reasons(&scene, inputs.horizons),
            server_name: flow.server_name.as_deref().map(str::to_owned),
            community_id: flow.compute_community_id().to_string(),
        }
    }
}
