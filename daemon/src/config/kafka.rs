//! The `[kafka]` table.

use std::fmt;
use std::path::PathBuf;

use hostgraph::Horizons;
use serde::{Deserialize, Deserializer};

use super::values;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kafka {
    #[serde(deserialize_with = "values::list")]
    pub brokers: Vec<String>,
    pub produce: bool,
    pub consume: bool,
    pub group: String,
    pub flows_topic: String,
    pub alerts_topic: String,
    pub digests_topic: String,
    #[serde(deserialize_with = "values::within::<_, 1, 60>")]
    pub window_minutes: u32,
    pub properties: Properties,
    /// More of them, for secrets that the configuration should not hold.
    pub properties_file: Option<PathBuf>,
}

impl Default for Kafka {
    fn default() -> Self {
        Self {
            brokers: Vec::new(),
            produce: false,
            consume: false,
            group: "tapwatch".into(),
            flows_topic: "flows".into(),
            alerts_topic: "alerts".into(),
            digests_topic: "digests".into(),
            window_minutes: Horizons::DEFAULT_WINDOW / 60,
            properties: Properties::default(),
            properties_file: None,
        }
    }
}

/// librdkafka's own settings. Any of the values may be a secret, so none is ever shown.
#[derive(Clone, Default, PartialEq)]
pub struct Properties(pub Vec<(String, String)>);

impl Properties {
    /// TOML reads `sasl.password = …` as a table in a table.
    fn add(&mut self, name: String, value: toml::Value) {
        let text = match value {
            toml::Value::Table(inner) => {
                return inner.into_iter().for_each(|(key, value)| self.add(format!("{name}.{key}"), value));
            }
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Float(number) => number.to_string(),
            toml::Value::Boolean(flag) => flag.to_string(),
            other => other.type_str().into(),
        };
        self.0.push((name, text));
    }
}

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let toml::Value::Table(table) = toml::Value::deserialize(from)? else {
            return Err(serde::de::Error::custom("expected a table"));
        };
        let mut properties = Self::default();
        table.into_iter().for_each(|(name, value)| properties.add(name, value));
        Ok(properties)
    }
}

impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}
