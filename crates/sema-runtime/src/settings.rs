//! What the host decides about a run.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use crate::journal::OpenError;
use crate::{Answers, Console, Standard, Swap};

#[derive(Clone)]
pub struct Settings {
    /// The project's root, which holds `.sema/` and `recordings/`.
    pub root: PathBuf,
    /// What started the run, such as `run` or `batch`. A journal is replayed by the same command.
    pub command: String,
    /// What `std.env.args` gives.
    pub args: Vec<String>,
    pub swaps: Vec<Swap>,
    pub answers: Answers,
    pub journal: JournalMode,
    /// A journal to follow, with no model, network or file write. It supplies `strict`, and also `args` and
    /// `swaps` where those are empty.
    pub replay: Option<PathBuf>,
    /// The one call of that journal to follow, by its number.
    pub replay_call: Option<u64>,
    /// Whether a failed decode or model call is a fault.
    pub strict: bool,
    pub console: Arc<dyn Console>,
    /// In place of the embedded defaults: a hub name, a folder or `provider:model`.
    pub judge: Option<String>,
    pub embedder: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JournalMode {
    #[default]
    Full,
    /// Hashes, paths and usage only, and no cache.
    Digest,
    /// No journal, and no cache unless `answers` reads it.
    Off,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Journal(#[from] OpenError),
    #[error("{} cannot be replayed: it was written with `journal = \"digest\"`, which keeps no answers", .0.display())]
    Digest(PathBuf),
    #[error("{path} cannot be replayed by this command: it is the journal of `sema {1}`", path = .0.display())]
    OtherCommand(PathBuf, String),
    #[error("{path} cannot be replayed: its values are in version {1} of the wire format; upgrade Sema", path = .0.display())]
    NewerWire(PathBuf, u32),
    #[error("there is no cache to read, because the project sets `journal = \"digest\"`")]
    NoCache,
    #[error("{0}")]
    Swap(String),
}

impl Settings {
    /// Those of a plain `sema run`, which takes `strict` from `SEMA_STRICT`.
    pub fn new(root: impl Into<PathBuf>) -> Settings {
        Settings {
            root: root.into(),
            command: "run".into(),
            args: Vec::new(),
            swaps: Vec::new(),
            answers: Answers::default(),
            journal: JournalMode::default(),
            replay: None,
            replay_call: None,
            strict: std::env::var("SEMA_STRICT").is_ok_and(|value| matches!(value.trim(), "1" | "true")),
            console: Arc::new(Standard::default()),
            judge: None,
            embedder: None,
        }
    }
}
