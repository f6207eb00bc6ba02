//! A live page of rates, scores and incidents, served with no outside asset.
//!
//! A [`Digester`] beside the model sums up each second of flows in a [`Digest`]. The [`Dashboard`]
//! takes only those and alerts, so it costs the same at any flow rate.

mod alert;
mod digest;
mod handle;
mod history;
mod keeper;
mod server;
mod settings;

pub use digest::{Digest, Digester};
pub use handle::Dashboard;
pub use history::Outcome;
pub use settings::{DEFAULT_ADDRESS, Settings};
