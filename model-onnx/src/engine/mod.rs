//! Runs a model's graph: on ONNX Runtime with CUDA, on ONNX Runtime alone, or on tract.

mod onnx_runtime;
mod tract;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::{Error, Model};

/// A library that takes longer than this to load and score one batch has hung.
const START_DEADLINE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    /// The first of the others that works.
    Auto,
    Cuda,
    Ort,
    Tract,
}

impl EngineKind {
    pub const ALL: &[Self] = &[Self::Auto, Self::Cuda, Self::Ort, Self::Tract];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cuda => "cuda",
            Self::Ort => "ort",
            Self::Tract => "tract",
        }
    }

    /// The engines to try, in order.
    pub fn candidates(self) -> &'static [Self] {
        match self {
            Self::Auto => &Self::ALL[1..],
            one => &Self::ALL[one as usize..=one as usize],
        }
    }

    /// A CPU is fastest on what fits its cache. A GPU must make up for the trip.
    fn batch_rows(self) -> usize {
        if self == Self::Cuda { 8192 } else { 256 }
    }
}

/// The one size of batch that an engine is given, so that its memory stays flat.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub windows: usize,
    pub window: usize,
    pub width: usize,
}

impl Shape {
    pub fn rows(self) -> usize {
        self.windows * self.window
    }
}

trait Backend: Send {
    fn run(&mut self, shape: Shape, features: &[f32], mask: &[f32]) -> anyhow::Result<Vec<f32>>;
}

pub struct Engine {
    pub kind: EngineKind,
    pub shape: Shape,
    /// The engines that were tried first, and why they do not run.
    pub passed_over: Vec<(EngineKind, String)>,
    backend: Box<dyn Backend>,
}

impl Engine {
    /// Returns only once the engine has scored a batch.
    pub fn start(model: &Model, wanted: EngineKind) -> Result<Self, Error> {
        let mut passed_over = Vec::new();
        let mut has_runtime_hung = false;
        for &kind in wanted.candidates() {
            // Both of ONNX Runtime's engines would wait on the same lock.
            if has_runtime_hung && kind == EngineKind::Ort {
                continue;
            }
            match Self::start_in_time(model, kind) {
                Ok(Ok(engine)) => return Ok(Self { passed_over, ..engine }),
                Ok(Err(error)) => passed_over.push((kind, format!("{error:#}"))),
                Err(RecvTimeoutError::Disconnected) => {
                    passed_over.push((kind, "it failed while loading".into()))
                }
                Err(RecvTimeoutError::Timeout) => {
                    has_runtime_hung = true;
                    passed_over.push((kind, format!("it did not start within {START_DEADLINE:?}")));
                }
            }
        }
        let (engine, reason) = passed_over.pop().expect("at least one engine was tried");
        Err(model.error(crate::Cause::Engine { engine: engine.name(), reason }))
    }

    /// One score for each row. Rows whose mask is 0 are padding, and their scores mean nothing.
    pub fn run(&mut self, features: &[f32], mask: &[f32]) -> anyhow::Result<Vec<f32>> {
        let scores = self.backend.run(self.shape, features, mask)?;
        anyhow::ensure!(
            scores.len() == mask.len(),
            "it gives {} scores for {} flows",
            scores.len(),
            mask.len()
        );
        let is_valid = |(score, mask): (&f32, &f32)| score.is_finite() || *mask == 0.0;
        anyhow::ensure!(
            scores.iter().zip(mask).all(is_valid),
            "it gives scores that are not numbers"
        );
        Ok(scores)
    }

    /// A thread of its own can be left behind if it hangs, and keeps a panic to itself.
    fn start_in_time(
        model: &Model,
        kind: EngineKind,
    ) -> Result<anyhow::Result<Self>, RecvTimeoutError> {
        let (window, width) = (model.manifest.window.flows, model.manifest.inputs.width());
        let shape = Shape { windows: kind.batch_rows().div_ceil(window), window, width };
        let (bytes, (sender, receiver)) = (model.bytes.clone(), mpsc::channel());
        let start = move || {
            let backend = match kind {
                EngineKind::Tract => tract::start(&bytes, shape),
                _ => onnx_runtime::start(&bytes, shape, kind == EngineKind::Cuda),
            };
            let mut engine = Self { kind, shape, passed_over: Vec::new(), backend: backend? };
            engine.run(&vec![0.0; shape.rows() * width], &vec![1.0; shape.rows()])?;
            Ok(engine)
        };
        thread::spawn(move || sender.send(start()).is_ok());
        receiver.recv_timeout(START_DEADLINE)
    }
}
