//! The model file, and the way from events to scores.
//!
//! A [`Model`] is one ONNX file with a [`Manifest`] in its metadata. An [`Engine`] runs its graph,
//! and a [`Scorer`] feeds the engine.

pub mod contract;
mod engine;
mod error;
mod model;
mod scorer;

pub use contract::{Manifest, Training, Window};
pub use engine::{Engine, EngineKind, Shape};
pub use error::{Cause, Error};
pub use model::Model;
pub use scorer::Scorer;
