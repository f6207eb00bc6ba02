//! The sensor's settings, from a strict TOML file.

mod error;
mod kafka;
mod memory;
mod suppress;
mod values;

use std::io::Read;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use flow_formats::record::Caps;
use ipnet::IpNet;
use model_onnx::EngineKind;
use program::Misconfigured;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::kafka::Kafka;
use self::kafka::Properties;
pub use self::memory::Room;
pub use self::suppress::Suppress;
pub use self::values::parse_duration;

const DEFAULT_FILE: &str = "/etc/tapwatch/tapwatch.toml";
const DEFAULT_STATE_DIR: &str = "/var/lib/tapwatch";
/// Ten thousand suppressions fit.
const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "values::interfaces")]
    pub interfaces: Vec<String>,
    pub filter: String,
    #[serde(deserialize_with = "values::networks")]
    pub home: Vec<IpNet>,
    #[serde(deserialize_with = "values::within::<_, 1, 64>")]
    pub workers: u32,
    #[serde(deserialize_with = "values::within::<_, 128, 65_536>")]
    pub memory_mb: u32,
    pub name: String,
    /// `None` for a trial, which stores nothing.
    pub state_dir: Option<PathBuf>,
    pub model: Option<PathBuf>,
    #[serde(deserialize_with = "values::engine")]
    pub engine: EngineKind,
    pub allow_other_origin: bool,
    pub record: Record,
    pub monitor: Monitor,
    pub collector: Collector,
    pub kafka: Kafka,
    pub dashboard: dashboard::Settings,
    pub alerts: siem::Settings,
    pub suppress: Vec<Suppress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    #[serde(deserialize_with = "values::gigabytes")]
    max_gb: f64,
    #[serde(deserialize_with = "values::within::<_, 1, 36_500>")]
    max_days: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Monitor {
    #[serde(deserialize_with = "values::listener")]
    pub metrics: Option<SocketAddr>,
    #[serde(deserialize_with = "values::duration")]
    pub heartbeat: Duration,
    #[serde(deserialize_with = "values::duration")]
    pub quiet_after: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Collector {
    #[serde(deserialize_with = "values::listener")]
    pub listen: Option<SocketAddr>,
    #[serde(deserialize_with = "values::networks")]
    pub exporters: Vec<IpNet>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            interfaces: Vec::new(),
            filter: String::new(),
            home: Vec::new(),
            workers: 1,
            memory_mb: 256,
            name: nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned(),
            state_dir: Some(DEFAULT_STATE_DIR.into()),
            model: None,
            engine: EngineKind::Auto,
            allow_other_origin: false,
            record: Record::default(),
            monitor: Monitor::default(),
            collector: Collector::default(),
            kafka: Kafka::default(),
            dashboard: dashboard::Settings::default(),
            alerts: siem::Settings::default(),
            suppress: Vec::new(),
        }
    }
}

impl Default for Record {
    fn default() -> Self {
        Self { max_gb: 10.0, max_days: 30 }
    }
}

impl Default for Monitor {
    fn default() -> Self {
        Self {
            metrics: Some(([127, 0, 0, 1], 9478).into()),
            heartbeat: Duration::from_hours(1),
            quiet_after: Duration::from_mins(10),
        }
    }
}

impl Config {
    /// The file named, else the system's if there is one, else the defaults.
    pub fn find(named: Option<&Path>) -> Result<Self> {
        let system = || Some(Path::new(DEFAULT_FILE)).filter(|file| file.exists());
        Self::named(named.or_else(system))
    }

    pub fn named(file: Option<&Path>) -> Result<Self> {
        file.map_or_else(|| Ok(Self::default()), Self::read)
    }

    fn read(file: &Path) -> Result<Self> {
        let mut config: Self = read(file)?;
        config.resolve_paths(file.parent().unwrap_or(file));
        Ok(config)
    }

    /// The service and the tools run in different folders, and must find the same files.
    fn resolve_paths(&mut self, folder: &Path) {
        let siem::Settings { ca_file, cert_file, key_file, .. } = &mut self.alerts;
        let paths = [
            &mut self.state_dir,
            &mut self.model,
            ca_file,
            cert_file,
            key_file,
            &mut self.kafka.properties_file,
            &mut self.dashboard.token_file,
        ];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
    }

    /// What a live sensor reads, in words. Flows of two kinds cannot share a model, so it is one.
    pub fn source(&self) -> Result<String, Misconfigured> {
        let Kafka { consume, produce, flows_topic, .. } = &self.kafka;
        match (&self.interfaces[..], self.collector.listen, consume) {
            ([_, ..], None, false) => Ok(self.interfaces.join(", ")),
            ([], Some(address), false) => Ok(format!("for exporters on {address}")),
            ([], None, true) if !produce => Ok(format!("the topic {flows_topic}")),
            ([], None, false) => Err("no interface to watch; set `interfaces` in the configuration, or use -i"),
            _ => Err("choose one source of `interfaces`, `collector.listen` and `kafka.consume`; a consumer cannot produce"),
        }
        .map_err(|cause| Misconfigured(cause.into()))
    }

    pub fn model_file(&self) -> Option<PathBuf> {
        self.model.clone().or_else(|| self.in_state_dir("model.onnx"))
    }

    /// A file that was asked for by name counts even if it is missing, which is then an error.
    pub fn present_model_file(&self) -> Option<PathBuf> {
        self.model_file().filter(|file| self.model.is_some() || file.exists())
    }

    pub fn record_folder(&self) -> Option<PathBuf> {
        self.in_state_dir("flows")
    }

    pub fn memory_file(&self) -> Option<PathBuf> {
        self.in_state_dir("memory.json")
    }

    pub fn status_socket(&self) -> Option<PathBuf> {
        self.in_state_dir("status.sock")
    }

    fn in_state_dir(&self, name: &str) -> Option<PathBuf> {
        self.state_dir.as_ref().map(|folder| folder.join(name))
    }

    /// Takes from `running` what cannot change without closing a socket, and names what differed.
    pub fn keep_fixed(&mut self, running: &Self) -> Vec<&'static str> {
        fn keep<T: Clone + PartialEq>(new: &mut T, old: &T) -> bool {
            std::mem::replace(new, old.clone()) != *old
        }
        let differences = [
            ("interfaces", keep(&mut self.interfaces, &running.interfaces)),
            ("filter", keep(&mut self.filter, &running.filter)),
            ("workers", keep(&mut self.workers, &running.workers)),
            ("memory_mb", keep(&mut self.memory_mb, &running.memory_mb)),
            ("state_dir", keep(&mut self.state_dir, &running.state_dir)),
            ("collector", keep(&mut self.collector, &running.collector)),
            ("kafka", keep(&mut self.kafka, &running.kafka)),
            ("dashboard", keep(&mut self.dashboard, &running.dashboard)),
            ("monitor.metrics", keep(&mut self.monitor.metrics, &running.monitor.metrics)),
        ];
        differences.into_iter().filter_map(|(key, differs)| differs.then_some(key)).collect()
    }
}

impl Kafka {
    pub fn all_properties(&self) -> Result<Vec<(String, String)>> {
        let more: Properties =
            self.properties_file.as_deref().map(read).transpose()?.unwrap_or_default();
        Ok([self.properties.0.clone(), more.0].concat())
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let read = || {
        let mut text = String::new();
        match std::fs::File::open(file)?.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)? as u64
        {
            ..=MAX_FILE_BYTES => parse(&text),
            _ => Err(anyhow!("is larger than the limit of {MAX_FILE_BYTES} bytes")),
        }
    };
    Ok(read().map_err(|error| Misconfigured(format!("{}: {error}", file.display())))?)
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| anyhow!(error::explain(&error, text)))
}

impl Record {
    /// `None` if the record is off.
    pub fn caps(self) -> Option<Caps> {
        let max_age = Duration::from_hours(24) * self.max_days;
        (self.max_gb > 0.0).then_some(Caps { max_bytes: (self.max_gb * 1e9) as u64, max_age })
    }
}

#[cfg(test)]
mod tests;
