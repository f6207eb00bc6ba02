//! A model at work: events in, scored flows and alerts out.

use anyhow::Result;
use flowmeter::{Event, Tick};
use hostgraph::{Outcome, Scored};
use incidents::{Alert, Home, Suppression, Tracker};
use ipnet::IpNet;
use model_onnx::Scorer;

use crate::config::Config;
use crate::memory::Memory;
use crate::model::Loaded;
use crate::status::{Detecting, OpenIncident};

const LISTED_INCIDENTS: usize = 10;
/// The share of the graph that is saved. The copy must fit beside it.
const SAVED_SHARE: usize = 2;

/// The settings that decide whose incident a flow is, if anyone's.
#[derive(Clone)]
pub struct Policy {
    home: Vec<IpNet>,
    suppressions: Vec<Suppression>,
}

impl Policy {
    pub fn of(config: &Config) -> Self {
        let suppressions = config.suppress.iter().map(|table| table.rule.clone()).collect();
        Self { home: config.home.clone(), suppressions }
    }
}

/// Where a detector's results go.
pub trait Results {
    fn scored(&mut self, scored: &Scored);
    fn alert(&mut self, alert: Alert, model: &str);
}

pub struct Detector {
    scorer: Scorer,
    tracker: Tracker,
    hash: String,
    max_edges: usize,
}

impl Detector {
    pub fn new(Loaded { model, engine }: Loaded, policy: &Policy, max_edges: usize) -> Self {
        let (manifest, hash) = (&model.manifest, model.hash.clone());
        let tracker = Tracker::new(manifest.levels, Home(Vec::new()), manifest.inputs.clone());
        let mut detector = Self { scorer: Scorer::new(model, engine), tracker, hash, max_edges };
        detector.scorer.graph_mut().set_max_edges(max_edges);
        detector.configure(policy);
        detector
    }

    pub fn configure(&mut self, policy: &Policy) {
        let learned = &self.scorer.model().manifest.home;
        let home = if policy.home.is_empty() { learned } else { &policy.home };
        self.tracker.configure(Home(home.clone()), policy.suppressions.clone());
    }

    pub fn change_model(&mut self, loaded: Loaded, results: &mut impl Results) -> Result<()> {
        self.scorer.finish(&mut track(&mut self.tracker, &self.hash, results))?;
        let Loaded { model, engine } = loaded;
        if model.hash != self.hash {
            let (levels, inputs) = (model.manifest.levels, model.manifest.inputs.clone());
            self.tracker
                .change_model(levels, inputs, &mut |alert| results.alert(alert, &self.hash));
        }
        self.hash = model.hash.clone();
        self.scorer.change_model(model, engine);
        Ok(())
    }

    #[inline]
    pub fn handle(&mut self, event: Event, results: &mut impl Results) -> Result<()> {
        Ok(self.scorer.handle(event, &mut track(&mut self.tracker, &self.hash, results))?)
    }

    /// Scores and reports what has come, without waiting for a full batch or the next second.
    pub fn catch_up(&mut self, results: &mut impl Results) -> Result<()> {
        self.scorer.flush(&mut track(&mut self.tracker, &self.hash, results))?;
        self.tracker.decide(&mut |alert| results.alert(alert, &self.hash));
        Ok(())
    }

    pub fn finish(&mut self, is_live: bool, results: &mut impl Results) -> Result<()> {
        self.scorer.finish(&mut track(&mut self.tracker, &self.hash, results))?;
        let mut emit = |alert| results.alert(alert, &self.hash);
        if is_live {
            self.tracker.close_all(&mut emit);
        }
        self.tracker.finish(&mut emit);
        Ok(())
    }

    pub fn memory(&self, now: Tick) -> Memory {
        let edges = self.scorer.features().graph().remembered(now, self.max_edges / SAVED_SHARE);
        Memory::new(edges, self.tracker.spent())
    }

    pub fn recall(&mut self, memory: Memory, now: u64) {
        self.scorer.graph_mut().recall(memory.edges, now);
        self.tracker.recall(&memory.spent, now);
    }

    pub fn report(&self) -> Detecting {
        let (open_incidents, worst) = self.tracker.open_incidents(LISTED_INCIDENTS);
        let (features, engine) = (self.scorer.features(), self.scorer.engine());
        Detecting {
            model: self.hash.clone(),
            engine: engine.kind.name().into(),
            other_engines: crate::model::passed_over(engine),
            edges: features.graph().edges() as u64,
            max_edges: self.max_edges as u64,
            forgotten_early: features.forgotten_early(),
            counters: self.tracker.counters(),
            drift: self.tracker.drift(),
            open_incidents: open_incidents as u64,
            worst_incidents: worst.into_iter().map(OpenIncident::from).collect(),
        }
    }
}

#[inline]
fn track(tracker: &mut Tracker, hash: &str, results: &mut impl Results) -> impl FnMut(&Outcome) {
    move |outcome| {
        tracker.handle(outcome, &mut |alert| results.alert(alert, hash));
        if let Outcome::Scored(scored @ Scored { is_early: false, .. }) = outcome {
            results.scored(scored);
        }
    }
}
