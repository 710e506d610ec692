//! `sema.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sema_analysis::lints::{self, Level};
use sema_base::nearest;
use sema_runtime::JournalMode;
use serde::{Deserialize, Deserializer};

use crate::{ProjectError, read_source};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// From the project's root.
    pub entry: PathBuf,
    pub journal: JournalMode,
    /// A hub name or a folder, or `provider:model`.
    pub judge: Option<String>,
    pub embedder: Option<String>,
    #[serde(deserialize_with = "share")]
    pub min_mutation_score: Option<f64>,
    #[serde(deserialize_with = "known_lints")]
    pub lints: BTreeMap<String, Level>,
}

fn share<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        share @ 0.0..=1.0 => Ok(Some(share)),
        _ => Err(serde::de::Error::custom("a score is a share from 0 to 1, such as 0.6")),
    }
}

/// Refuses a name that is no lint's, since its level would quietly do nothing.
fn known_lints<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Level>, D::Error> {
    let levels = BTreeMap::<String, Level>::deserialize(deserializer)?;
    match levels.keys().find(|name| !lints::names().any(|known| known == *name)) {
        Some(name) => {
            let remedy = nearest(name, lints::names())
                .map_or("use the name that a warning shows in brackets".into(), |near| {
                    format!("did you mean `{near}`?")
                });
            Err(serde::de::Error::custom(format!("no lint is named `{name}`; {remedy}")))
        }
        None => Ok(levels),
    }
}

impl Default for Config {
    fn default() -> Config {
        Config {
            entry: "main.sema".into(),
            journal: JournalMode::default(),
            judge: None,
            embedder: None,
            min_mutation_score: None,
            lints: BTreeMap::new(),
        }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Config, ProjectError> {
        toml::from_str(&read_source(path)?).map_err(|error| ProjectError::Config(path.into(), error.into()))
    }
}
