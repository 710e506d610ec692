//! Downloads into the Hugging Face cache.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};

use super::Files;
use crate::{Error, Result, Stage};

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub fn is_name(model: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    model.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

/// The folder of the files downloaded so far. The hub's client could find it too, but takes longer to set up
/// than a model takes to load.
pub fn snapshot(files: &Files) -> Option<PathBuf> {
    let repository = files.settings.hub_folder().join(format!("models--{}", files.model.replace('/', "--")));
    let commit = std::fs::read_to_string(repository.join("refs/main")).ok()?;
    Some(repository.join("snapshots").join(commit.trim()))
}

/// None if the hub has no such file.
pub fn download(files: &Files, file: &str) -> Result<Option<PathBuf>> {
    if files.settings.is_offline() {
        return Err(files.unavailable(format!("{file} is not on this machine, and HF_HUB_OFFLINE is set")));
    }
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::failed)?;
    let transfer = Arc::new(Transfer::default());
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = fetch(files, file, transfer.clone()) => outcome,
            stall = watch(files, file, &transfer) => Err(stall),
        }
    });
    runtime.shutdown_background();
    let total = transfer.total.load(Relaxed);
    files.report(Stage::Downloading { file: file.to_owned() }, total, total);
    match outcome.and_then(|path| transfer.check(path)) {
        Ok(path) => Ok(Some(path)),
        Err(HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. }) => Ok(None),
        Err(cause) => Err(explain(files, file, &cause, total > 0)),
    }
}

async fn fetch(files: &Files<'_>, file: &str, transfer: Arc<Transfer>) -> hf_hub::HFResult<PathBuf> {
    let mut client = HFClient::builder().cache_dir(files.settings.hub_folder()).retry_max_attempts(2);
    if let Some(hub) = &files.settings.hub {
        client = client.endpoint(hub);
    }
    let (owner, name) = hf_hub::split_id(files.model);
    client.build()?.model(owner, name).download_file().filename(file).progress(transfer).send().await
}

/// Reports progress, and ends only if nothing arrives for too long, which the client would wait out for ever.
async fn watch(files: &Files<'_>, file: &str, transfer: &Transfer) -> HFError {
    let patience = files.settings.download_patience();
    let (mut seen, mut since) = (0, Instant::now());
    while since.elapsed() < patience {
        tokio::time::sleep(REPORT_EVERY).await;
        let (done, total) = (transfer.done.load(Relaxed), transfer.total.load(Relaxed));
        if done != seen {
            (seen, since) = (done, Instant::now());
        }
        if done < total {
            files.report(Stage::Downloading { file: file.to_owned() }, done, total);
        }
    }
    HFError::Other(format!("nothing arrived for {} seconds", patience.as_secs()))
}

fn explain(files: &Files, file: &str, error: &HFError, started: bool) -> Error {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    match error {
        HFError::AuthRequired { .. } | HFError::Forbidden { .. } => files.invalid(
            "the hub has no such model, or keeps it private; check the name, or set HF_TOKEN to a token with access",
        ),
        HFError::Io(_) => {
            let folder = files.settings.hub_folder();
            files.unavailable(format!("cannot store {file} in {}: {cause}", folder.display()))
        }
        _ if started => {
            files.unavailable(format!("the download of {file} was interrupted ({cause}); run again to retry"))
        }
        _ => files.unavailable(format!(
            "it is not on this machine yet, and the hub cannot be reached ({cause}); \
             connect to the network once to download it, or name a folder that holds the model"
        )),
    }
}

#[derive(Default)]
struct Transfer {
    done: AtomicU64,
    total: AtomicU64,
}

impl Transfer {
    /// The client stores whatever body comes back, even a proxy's error page.
    fn check(&self, path: PathBuf) -> hf_hub::HFResult<PathBuf> {
        let (size, total) = (path.metadata()?.len(), self.total.load(Relaxed));
        if total == 0 || size == total {
            return Ok(path);
        }
        // What is left is at most a dangling link, which the next download replaces.
        std::fs::remove_file(path.canonicalize()?)?;
        Err(HFError::Other(format!("{size} of {total} bytes arrived")))
    }
}

impl ProgressHandler for Transfer {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.total.store(*total_bytes, Relaxed),
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                self.done.fetch_max(*bytes_completed, Relaxed);
            }
            DownloadEvent::Progress { files } => {
                self.done.fetch_max(files.iter().map(|file| file.bytes_completed).sum(), Relaxed);
            }
            DownloadEvent::Complete => {}
        }
    }
}
