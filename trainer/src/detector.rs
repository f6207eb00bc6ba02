//! The whole model: a network, views, or both.

use anyhow::Result;
use hostgraph::{Form, Inputs};
use model_onnx::contract::{FEATURES, MASK, SCORES};
use tract_onnx::pb::ModelProto;

use crate::learn::{Surprise, Views};
use crate::network::Trained;
use crate::sample::{Example, windows};
use crate::tensor::{Graph, Tensor, Unary};

/// The least error that is worth a surprise of 1: for a distance, and for the log of a ratio.
const LEAST_DISTANCE: f32 = 0.1;
const LEAST_EXCESS: f32 = 0.15;
/// Keeps the logarithm of a network's error finite.
const LEAST_ERROR: f32 = 1e-6;
const CALIBRATION_BATCH: usize = 512;

pub struct Detector {
    network: Option<Trained>,
    views: Views,
    /// `None` for a network alone, whose score is its error, as published.
    surprise: Option<Surprise>,
}

impl Detector {
    /// Calibrates each part's errors on the held-out flows.
    pub fn new(
        network: Option<Trained>,
        views: Views,
        inputs: &Inputs,
        held_out: &[Example],
    ) -> Result<Self> {
        let mut detector = Self { network, views, surprise: None };
        let least_step = |form| if form == Form::Shape { LEAST_DISTANCE } else { LEAST_EXCESS };
        let mut terms =
            Vec::from_iter(detector.views.used().map(|view| (least_step(view.form), view.weight)));
        if terms.is_empty() {
            return Ok(detector);
        }
        terms.extend(detector.network.is_some().then_some((LEAST_EXCESS, 1.0)));
        let mut errors = Vec::new();
        for batch in held_out.chunks(CALIBRATION_BATCH.next_multiple_of(detector.window())) {
            let features = windows(&Vec::from_iter(batch), inputs, detector.window())?;
            let values = detector.errors(&features, None)?.flatten_all()?.to_vec1::<f32>()?;
            errors.extend_from_slice(&values[..batch.len() * terms.len()]);
        }
        let surprise = detector.surprise.insert(Surprise::default());
        for (index, &(least_step, weight)) in terms.iter().enumerate() {
            surprise.add(
                errors.iter().copied().skip(index).step_by(terms.len()).collect(),
                least_step,
                weight,
            );
        }
        Ok(detector)
    }

    /// Without a network, each flow is scored by itself.
    pub fn window(&self) -> usize {
        self.network.as_ref().map_or(1, Trained::window)
    }

    /// From [batch, window, features] to [batch, window].
    pub fn scores<T: Tensor>(&self, features: &T, mask: Option<&T>) -> Result<T> {
        let scores = match (&self.surprise, &self.network) {
            // From 1, so that a relative tolerance means something for every score.
            (Some(surprise), _) => surprise.apply(&self.errors(features, mask)?)?.shift(1.0)?,
            (None, Some(network)) => network.errors(features, mask)?,
            (None, None) => anyhow::bail!("the model has no parts"),
        };
        scores.reshape(&[self.window()])
    }

    pub fn export(&self, inputs: &Inputs) -> Result<ModelProto> {
        let (graph, window) = (Graph::default(), self.window());
        let (features, mask) =
            (graph.input(FEATURES, &[window, inputs.width()]), graph.input(MASK, &[window]));
        let scores = self.scores(&features, Some(&mask))?.mul(&mask)?;
        Ok(graph.finish(&scores, SCORES, &[window]))
    }

    fn errors<T: Tensor>(&self, features: &T, mask: Option<&T>) -> Result<T> {
        let mut errors = self.views.errors(features)?;
        if let Some(network) = &self.network {
            errors.push(network.errors(features, mask)?.shift(LEAST_ERROR)?.unary(Unary::Log)?);
        }
        T::concat(&errors)
    }
}
