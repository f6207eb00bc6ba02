//! The options that stand in for a configuration file, or override one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ipnet::IpNet;
use itertools::Itertools;
use model_onnx::EngineKind;
use siem::Destination;

use super::one_of;
use crate::config::{self, Config};

#[derive(clap::Args)]
pub struct Overrides {
    /// The configuration file [default: /etc/tapwatch/tapwatch.toml, unless -i or -r is given]
    #[arg(short, long, value_name = "CONFIG")]
    config: Option<PathBuf>,
    /// Capture here. Give it twice for a tap with a port for each direction.
    #[arg(short, long, value_delimiter = ',')]
    interface: Vec<String>,
    /// A file written by tapwatch-train [default: model.onnx in the state folder]
    #[arg(short, long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// What runs the model [default: auto, the first of the others that works]
    #[arg(long, value_parser = one_of(EngineKind::ALL, EngineKind::name))]
    engine: Option<EngineKind>,
    /// Syslog at unix:PATH, udp:HOST, tcp:HOST or tls:HOST, each with an optional :PORT, or - for
    /// JSON lines on standard output [default: unix:/dev/log]
    #[arg(long, value_name = "WHERE")]
    alerts: Option<Destination>,
    /// The site's own networks [default: those in the model]
    #[arg(long, value_delimiter = ',', value_name = "NETWORK", value_parser = config::network)]
    home: Vec<IpNet>,
    /// Where flows are recorded and state is kept [default: /var/lib/tapwatch, but nowhere if only
    /// options name the interface and the model]
    #[arg(long, value_name = "FOLDER")]
    state_dir: Option<PathBuf>,
    /// Use a model that learned from another program's flows, though its scores will be off.
    #[arg(long)]
    allow_other_origin: bool,
}

impl Overrides {
    pub fn file(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    pub fn for_live(&self) -> Result<Config> {
        if self.config.is_some() || self.interface.is_empty() {
            return Ok(self.apply(Config::find(self.file())?));
        }
        // A trial from the command line must not get in the way of a service on the same machine.
        let mut trial = Config::default();
        trial.monitor.metrics = None;
        trial.state_dir.take_if(|_| self.model.is_some());
        Ok(self.apply(trial))
    }

    pub fn apply(&self, mut config: Config) -> Config {
        if !self.interface.is_empty() {
            config.interfaces = self.interface.iter().unique().cloned().collect();
        }
        if !self.home.is_empty() {
            config.home.clone_from(&self.home);
        }
        config.model = self.model.clone().or(config.model);
        config.engine = self.engine.unwrap_or(config.engine);
        config.alerts.to = self.alerts.clone().unwrap_or(config.alerts.to);
        config.state_dir = self.state_dir.clone().or(config.state_dir);
        config.allow_other_origin |= self.allow_other_origin;
        config
    }
}
