//! Trains the network with AdamW, and keeps the weights of its best epoch.

use anyhow::{Result, ensure};
use candle_core::backprop::GradStore;
use candle_core::{Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use fastrand::Rng;
use hostgraph::Inputs;
use indicatif::{ProgressBar, ProgressStyle};

use super::noise::Noise;
use super::weights::{Decay, Fresh};
use super::{Design, Network, Trained};
use crate::corpus::is_attack;
use crate::metrics::pr_auc;
use crate::sample::{Example, windows};

const LEARNING_RATE: f64 = 1e-4;
const WEIGHT_DECAYS: [(Decay, f64); 2] = [(Decay::Graph, 0.6), (Decay::Transformer, 0.04)];
const MAX_GRADIENT_NORM: f32 = 1.0;
/// One step each. With this cap, an epoch takes as long for a week of traffic as for an hour.
const WINDOWS_PER_EPOCH: usize = 64;
const JUDGING_WINDOWS: usize = 32;

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Schedule {
    /// The most epochs that a Transformer trains for, of up to 64 windows each.
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    pub epochs: u32,
    /// Stop after this many epochs without a better one.
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub patience: u32,
}

/// What tells a good epoch from a bad one.
#[derive(Clone, Copy)]
pub enum Judge<'a> {
    /// Their mean error.
    Benign(&'a [Example]),
    /// Their PR-AUC.
    Labelled(&'a [Example]),
}

pub fn train(
    design: Design,
    inputs: &Inputs,
    examples: &[Example],
    judge: Judge<'_>,
    schedule: Schedule,
    rng: &mut Rng,
) -> Result<Trained> {
    let (layout, mut weights) = (inputs.layout(), Fresh::new(rng.fork()));
    let network = Network::new(&mut weights, design, &layout)?;
    let mut optimisers = optimisers(&weights)?;
    let steps = examples.len().div_ceil(design.window).min(WINDOWS_PER_EPOCH);
    let style =
        ProgressStyle::with_template("training {wide_bar} {percent}%, {eta} left at most {msg}")?;
    let progress = ProgressBar::new(u64::from(schedule.epochs) * steps as u64).with_style(style);
    let mut best: Option<(f64, u32, Trained)> = None;
    for epoch in 1..=schedule.epochs {
        for _ in 0..steps {
            // The paper's windows are shuffled. A time bias needs flows that were neighbours.
            let window = match inputs.time {
                true => {
                    Vec::from_iter(rng.choice(examples.chunks(design.window)).unwrap_or_default())
                }
                false => {
                    (0..design.window).map(|_| &examples[rng.usize(..examples.len())]).collect()
                }
            };
            let noise = Noise::new(
                &design,
                rng,
                1,
                (epoch - 1) as f32 / (schedule.epochs - 1).max(1) as f32,
            );
            let errors =
                network.errors(&windows(&window, inputs, design.window)?, None, Some(noise))?;
            let mut gradients = (errors.mean_all()? / network.embedding as f64)?.backward()?;
            clip(&mut gradients, &weights.variables)?;
            optimisers.iter_mut().try_for_each(|optimiser| optimiser.step(&gradients))?;
            progress.inc(1);
        }
        let trained = Trained { design, layout: layout.clone(), weights: weights.snapshot()? };
        let (merit, in_words) = judge.merit(&trained, inputs)?;
        ensure!(merit.is_finite(), "training diverged in epoch {epoch}");
        progress.set_message(format!("({in_words})"));
        match &best {
            Some((most, at, _)) if merit <= *most && epoch - at >= schedule.patience => break,
            Some((most, ..)) if merit <= *most => {}
            _ => best = Some((merit, epoch, trained)),
        }
    }
    progress.finish_and_clear();
    let (_, epoch, trained) = best.expect("there is at least one epoch");
    program::say(format_args!("kept the weights of epoch {epoch}"));
    Ok(trained)
}

impl Judge<'_> {
    /// Higher is better.
    fn merit(self, trained: &Trained, inputs: &Inputs) -> Result<(f64, String)> {
        let (Self::Benign(examples) | Self::Labelled(examples)) = self;
        let (window, mut judged) = (trained.design.window, Vec::new());
        let runs = examples.chunks(window);
        for run in runs.clone().step_by(runs.len().div_ceil(JUDGING_WINDOWS)) {
            let features = windows(&Vec::from_iter(run), inputs, window)?;
            let errors =
                trained.errors::<Tensor>(&features, None)?.flatten_all()?.to_vec1::<f32>()?;
            judged
                .extend(errors.into_iter().zip(run.iter().map(|example| is_attack(&example.flow))));
        }
        let error =
            judged.iter().map(|&(error, _)| f64::from(error)).sum::<f64>() / judged.len() as f64;
        Ok(match self {
            Self::Labelled(_) if error.is_finite() => {
                let area = pr_auc(&mut judged);
                (area, format!("PR-AUC {area:.4}"))
            }
            _ => (-error, format!("held-out error {error:.4}")),
        })
    }
}

fn optimisers(weights: &Fresh) -> Result<Vec<AdamW>> {
    let optimiser = |(part, weight_decay)| {
        let variables = weights
            .variables
            .iter()
            .filter(|(_, decay)| *decay == part)
            .map(|(variable, _)| variable.clone());
        Ok(AdamW::new(
            variables.collect(),
            ParamsAdamW { lr: LEARNING_RATE, weight_decay, ..Default::default() },
        )?)
    };
    WEIGHT_DECAYS.into_iter().map(optimiser).collect()
}

fn clip(gradients: &mut GradStore, variables: &[(Var, Decay)]) -> Result<()> {
    let mut squares = 0.0;
    for gradient in variables.iter().filter_map(|(variable, _)| gradients.get(variable)) {
        squares += gradient.sqr()?.sum_all()?.to_scalar::<f32>()?;
    }
    let factor = (MAX_GRADIENT_NORM / squares.sqrt()).min(1.0);
    for (variable, _) in variables {
        if let Some(gradient) = gradients.remove(variable) {
            gradients.insert(variable, (gradient * f64::from(factor))?);
        }
    }
    Ok(())
}
