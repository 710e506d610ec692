//! Where models are kept, and who hears how loading goes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::{Error, Result};

/// The defaults suit a user's machine.
#[derive(Clone, Default)]
pub struct Settings {
    /// Called on the model's thread while it is fetched or prepared; never on a warm start.
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// One folder for downloads and quantized weights. By default downloads go to the standard Hugging Face
    /// cache, and quantized weights under `SEMA_CACHE`, or else `sema/` in the user's cache folder.
    pub cache: Option<PathBuf>,
    /// The hub's address, whatever `HF_ENDPOINT` and `HF_HUB_OFFLINE` say.
    pub hub: Option<String>,
    /// Never downloads, as when `HF_HUB_OFFLINE` is set.
    pub offline: bool,
    /// How many threads compute; by default `SEMA_THREADS`, or else one a core.
    pub threads: Option<usize>,
    /// Guesses no tokens ahead. Answers are the same, and take more passes.
    pub no_drafts: bool,
}

/// How far one stage of loading has come, in bytes. Its last report has `done == total`, even if it fails.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Progress {
    pub model: String,
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stage {
    Downloading { file: String },
    Quantizing,
}

impl Settings {
    pub(crate) fn report(&self, model: &str, stage: Stage, done: u64, total: u64) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(Progress { model: model.to_owned(), stage, done, total });
        }
    }

    pub(crate) fn hub_folder(&self) -> PathBuf {
        self.cache.as_ref().map_or_else(hf_hub::resolve_cache_dir, |cache| cache.join("hub"))
    }

    pub(crate) fn weights_folder(&self) -> Option<PathBuf> {
        let chosen = self.cache.clone().or_else(|| variable("SEMA_CACHE").map(PathBuf::from));
        Some(chosen.or_else(|| Some(dirs::cache_dir()?.join("sema")))?.join("weights"))
    }

    pub(crate) fn is_offline(&self) -> bool {
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        self.offline || (self.hub.is_none() && variable("HF_HUB_OFFLINE").is_some_and(is_true))
    }

    /// How long a download may stand still.
    pub(crate) fn download_patience(&self) -> Duration {
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        Duration::from_secs(seconds.unwrap_or(30))
    }

    pub(crate) fn thread_pool(&self) -> Result<rayon::ThreadPool> {
        let count = |text: String| {
            let wrong =
                |_| Error::BadRequest(format!("SEMA_THREADS must be a number of threads, not {text:?}"));
            text.parse().map_err(wrong)
        };
        let threads = self.threads.map(Ok).or_else(|| variable("SEMA_THREADS").map(count)).transpose()?;
        rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build().map_err(Error::failed)
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
