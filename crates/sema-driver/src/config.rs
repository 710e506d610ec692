//! `sema.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sema_runtime::JournalMode;
use serde::Deserialize;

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
    /// From 0 to 1.
    pub min_mutation_score: Option<f64>,
    pub lints: BTreeMap<String, LintLevel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LintLevel {
    Allow,
    Warn,
    Deny,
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
