//! A model's files, from a folder or the hub.

mod hub;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};

use candle_core::safetensors::MmapedSafetensors;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::{Error, Result, Settings, Stage};

const WEIGHTS: &str = "model.safetensors";
const WEIGHTS_INDEX: &str = "model.safetensors.index.json";

/// The size of the weights of a model that has its configuration, tokenizer and weights on this machine. One that
/// a download may bring is `Unavailable`. This never uses the network.
pub fn cached_bytes(model: &str, settings: &Settings) -> Result<u64> {
    let settings = Settings { offline: true, ..settings.clone() };
    let files = Files::open(model, &settings)?;
    files.path("config.json").and_then(|_| files.path("tokenizer.json"))?;
    Ok(files.weights()?.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum())
}

/// Tells whether a model can be downloaded, by fetching only its configuration.
pub fn fetch_config(model: &str, settings: &Settings) -> Result<()> {
    Files::open(model, settings)?.path("config.json").map(drop)
}

/// No file is optional, so a model that has loaded once never needs the network again.
pub(crate) struct Files<'a> {
    pub model: &'a str,
    settings: &'a Settings,
    /// None for a model on the hub.
    folder: Option<PathBuf>,
}

impl<'a> Files<'a> {
    pub fn open(model: &'a str, settings: &'a Settings) -> Result<Self> {
        let folder = Path::new(model).canonicalize().ok();
        let files = Self { model, settings, folder };
        match &files.folder {
            Some(folder) if !folder.is_dir() => Err(files.invalid(
                "it is a file, but a model is a folder with config.json, tokenizer.json and safetensors weights",
            )),
            None if !hub::is_name(model) => {
                Err(files.invalid("there is no such folder, and a name on the hub has the form `owner/model`"))
            }
            _ => Ok(files),
        }
    }

    fn present(&self, file: &str) -> Option<PathBuf> {
        let folder = self.folder.clone().or_else(|| hub::snapshot(self))?;
        Some(folder.join(file)).filter(|path| path.is_file())
    }

    /// None if the model has no such file.
    pub fn find(&self, file: &str) -> Result<Option<PathBuf>> {
        match self.present(file) {
            None if self.folder.is_none() => hub::download(self, file),
            found => Ok(found),
        }
    }

    fn path(&self, file: &str) -> Result<PathBuf> {
        self.find(file)?.ok_or_else(|| match (&self.folder, file) {
            (None, "config.json") => self.invalid("there is no such folder, and no such model on the hub"),
            _ => self.invalid(format!("it has no {file}")),
        })
    }

    pub fn text(&self, file: &str) -> Result<String> {
        std::fs::read_to_string(self.path(file)?).map_err(|cause| self.unreadable(file, cause))
    }

    pub fn json<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        let text = self.text(file)?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| self.unreadable(file, cause))
    }

    /// Reads `config.json`, if it is that of one of these architectures.
    pub fn config<T: DeserializeOwned>(&self, architectures: &[&str]) -> Result<T> {
        let config: Value = self.json("config.json")?;
        match config["model_type"].as_str() {
            Some(found) if architectures.contains(&found) => {}
            Some(found) => {
                return Err(
                    self.unsupported(format!("the architecture `{found}`"), &architectures.join(", "))
                );
            }
            None => return Err(self.invalid("config.json has no `model_type`")),
        }
        serde_json::from_value(config).map_err(|cause| self.unreadable("config.json", cause))
    }

    /// A tokenizer that neither pads nor cuts, whatever its file says.
    pub fn tokenizer(&self) -> Result<Tokenizer> {
        let unreadable = |cause| self.unreadable("tokenizer.json", cause);
        let text = self.text("tokenizer.json")?;
        let mut tokenizer: Tokenizer = text.trim_start_matches('\u{feff}').parse().map_err(unreadable)?;
        tokenizer.with_padding(None).with_truncation(None).map_err(unreadable)?;
        Ok(tokenizer)
    }

    pub fn weights(&self) -> Result<Vec<PathBuf>> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, String>,
        }
        if self.present(WEIGHTS_INDEX).is_none() {
            if let Some(whole) = self.find(WEIGHTS)? {
                return Ok(vec![whole]);
            }
            if self.find(WEIGHTS_INDEX)?.is_none() {
                return Err(
                    self.invalid(format!("it has no {WEIGHTS}, and no other form of weights is read"))
                );
            }
        }
        let shards: BTreeSet<String> = self.json::<Index>(WEIGHTS_INDEX)?.weight_map.into_values().collect();
        let shard = |name: &String| {
            if Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                self.path(name)
            } else {
                Err(self.invalid(format!("{WEIGHTS_INDEX} names {name:?}, which is outside the model")))
            }
        };
        shards.iter().map(shard).collect()
    }

    /// Where to keep a file that is made from this model.
    pub fn derived(&self, extension: &str) -> Result<PathBuf> {
        let homeless = || self.unavailable("there is no cache folder; set SEMA_CACHE to one");
        let source = self.folder.as_deref().unwrap_or(Path::new(self.model));
        let hash = blake3::hash(source.as_os_str().as_encoded_bytes()).to_hex();
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        let folder = self.settings.weights_folder().ok_or_else(homeless)?;
        Ok(folder.join(format!("{name}-{}.{extension}", &hash[..12])))
    }

    pub fn report(&self, stage: Stage, done: u64, total: u64) {
        self.settings.report(self.model, stage, done, total);
    }

    pub fn unavailable(&self, reason: impl Display) -> Error {
        Error::Unavailable { model: self.model.to_owned(), reason: reason.to_string() }
    }

    pub fn invalid(&self, reason: impl Display) -> Error {
        Error::Invalid { model: self.model.to_owned(), reason: reason.to_string() }
    }

    pub fn unreadable(&self, file: &str, cause: impl Display) -> Error {
        self.invalid(format!("cannot read {file}: {cause}"))
    }

    pub fn damaged_weights(&self, cause: candle_core::Error) -> Error {
        // candle puts a backtrace after the first line.
        self.unreadable("its weights", cause.to_string().lines().next().unwrap_or_default())
    }

    pub fn unsupported(&self, what: impl Display, supported: &str) -> Error {
        self.invalid(format!("the embedded engine does not support {what} (it runs {supported})"))
    }
}

/// Mapped and not read, so that memory holds one tensor at a time.
#[allow(unsafe_code)]
pub(crate) fn map_tensors(paths: &[PathBuf]) -> candle_core::Result<MmapedSafetensors> {
    // SAFETY: the hub's cache never changes a finished file. A user's own must not be rewritten while it loads.
    unsafe { MmapedSafetensors::multi(paths) }
}
