//! What a model file must hold. `docs/model-file.md` says the same for other exporters.

use std::sync::Arc;

use flowmeter::Origin;
use hostgraph::{Inputs, Levels};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

/// Raised when a release writes a file that the one before would misread.
pub const FORMAT_VERSION: u32 = 1;
/// The metadata key of the format version.
pub const VERSION_KEY: &str = "tapwatch.format_version";
/// The metadata key of the [`Manifest`], as JSON.
pub const MANIFEST_KEY: &str = "tapwatch.manifest";

/// The input of rows: [batch, window, width].
pub const FEATURES: &str = "features";
/// The input that is 1 for a flow and 0 for padding: [batch, window].
pub const MASK: &str = "mask";
/// The output, higher for stranger flows: [batch, window].
pub const SCORES: &str = "scores";
/// The name of the axis whose length the engine chooses.
pub const BATCH: &str = "batch";

/// With these, one window's attention and rows stay well under a gigabyte.
pub(crate) const MAX_WINDOW: usize = 4096;
pub(crate) const MAX_WIDTH: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub window: Window,
    pub levels: Levels,
    /// The site's own networks.
    #[serde(default)]
    pub home: Vec<IpNet>,
    #[serde(default)]
    pub training: Training,
    pub inputs: Arc<Inputs>,
}

/// Flows that are scored together. A window ends when it is full or old, never at a batch's edge,
/// so that batching cannot change a score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Window {
    pub flows: usize,
    pub seconds: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Training {
    /// The preset and any switches, as given to the trainer.
    pub design: String,
    pub seed: u64,
    pub origin: Option<Origin>,
    pub flows: u64,
    pub first_ms: u64,
    pub last_ms: u64,
}
