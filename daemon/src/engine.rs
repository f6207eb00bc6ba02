//! The options that choose a model and an engine.

use std::path::PathBuf;

use anyhow::Result;
use flowmeter::Columns;
use model_onnx::{Engine, EngineKind, Model};

use crate::commands::one_of;

#[derive(clap::Args)]
pub struct ModelOptions {
    /// A file written by tapwatch-train.
    #[arg(short, long, value_name = "MODEL")]
    pub model: PathBuf,
    /// What runs the model. auto is the first of the others that works.
    #[arg(long, default_value = "auto", value_parser = one_of(EngineKind::ALL, EngineKind::name))]
    pub engine: EngineKind,
}

impl ModelOptions {
    /// Refuses a model that needs more than `columns`.
    pub fn read(&self, columns: Columns) -> Result<Model> {
        let model = Model::read(&self.model)?;
        model.check_columns(columns)?;
        Ok(model)
    }

    /// Says which engine runs, and why not a faster one.
    pub fn start(&self, model: &Model) -> Result<Engine> {
        let engine = Engine::start(model, self.engine)?;
        let reasons = engine.passed_over.chunk_by(|one, other| one.1 == other.1).map(|alike| {
            let names = Vec::from_iter(alike.iter().map(|(kind, _)| kind.name()));
            format!("; not {}: {}", names.join(" or "), alike[0].1.trim())
        });
        program::say(format_args!(
            "model {} runs on {}{}",
            model.hash,
            engine.kind.name(),
            String::from_iter(reasons)
        ));
        Ok(engine)
    }
}
