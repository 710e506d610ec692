//! The size and the health of `.sema/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use indicatif::HumanBytes;
use sema_runtime::cache::Stored;
use sema_runtime::{Store, Unreadable, journal};
use walkdir::WalkDir;

use crate::Health;
use crate::sites::Sites;

const LARGE_BYTES: u64 = 1 << 30;

/// The journals are read once, for their health and for `sites`.
pub(crate) fn examine(root: &Path, sites: &mut Sites, health: &mut Health) {
    let store = Store::new(root);
    let (folder, shown) = (store.folder(), store.folder().display());
    let exists = folder.symlink_metadata().is_ok();
    if let Err(error) = tempfile::tempfile_in(if exists { folder } else { root }) {
        let remedy = "make it a folder that you can write to; until then runs keep no journal and no cache";
        health.warning("store-unwritable", format!("{shown} cannot be written: {}", error.kind()), remedy);
    }
    if !folder.is_dir() {
        return health.fact(shown.to_string(), "not made yet");
    }
    size(folder, health);
    privacy(folder, health);
    let mut newer = Vec::new();
    journals(&store, sites, &mut newer, health);
    cache(&folder.join(Store::CACHE), &mut newer, health);
    if let Some(message) = summary(&newer) {
        health.warning("store-newer", message, "upgrade Sema; the files are sound, so keep them");
    }
}

fn size(folder: &Path, health: &mut Health) {
    let mut parts = BTreeMap::<String, u64>::new();
    for entry in WalkDir::new(folder).min_depth(2).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        let part = entry.path().iter().nth_back(entry.depth() - 1).unwrap_or_default();
        *parts.entry(part.to_string_lossy().into()).or_default() += entry.metadata().map_or(0, |it| it.len());
    }
    let total: u64 = parts.values().sum();
    let sizes = parts.iter().map(|(part, bytes)| format!(", {part} {}", HumanBytes(*bytes)));
    health.fact(
        folder.display().to_string(),
        format!("{} in all{}", HumanBytes(total), String::from_iter(sizes)),
    );
    if total > LARGE_BYTES {
        let remedy = "run `sema clean`; `journal = \"digest\"` in sema.toml keeps far less";
        health.warning("store-large", format!("{} holds {}", folder.display(), HumanBytes(total)), remedy);
    }
}

fn privacy(folder: &Path, health: &mut Health) {
    let private = [Store::JOURNAL, Store::CACHE].map(|part| folder.join(part));
    if !private.iter().any(|part| part.is_dir()) {
        return;
    }
    let shown = folder.display();
    let ignores = fs::read_to_string(folder.join(".gitignore")).unwrap_or_default();
    if !ignores.lines().any(|line| line.trim() == "*") {
        let message = format!("{shown} holds prompts and answers, and does not ignore itself in git");
        health.warning("store-exposed", message, format!("write the line `*` to {shown}/.gitignore"));
    }
    let open = WalkDir::new(folder).into_iter().filter_entry(|entry| {
        is_open(entry.path()) && (entry.depth() != 1 || private.iter().any(|part| part == entry.path()))
    });
    if open.flatten().any(|entry| entry.file_type().is_file()) {
        let message = format!("other users can read the prompts and answers in {shown}");
        health.warning("store-exposed", message, format!("run `chmod -R go-rwx {shown}`"));
    }
}

#[cfg(unix)]
fn is_open(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o055 != 0)
}

#[cfg(not(unix))]
fn is_open(_: &Path) -> bool {
    false
}

fn journals(store: &Store, sites: &mut Sites, newer: &mut Vec<String>, health: &mut Health) {
    let mut faults = Vec::new();
    let folder = store.folder().join(Store::JOURNAL);
    let paths =
        store.journals().map_err(|error| faults.push(format!("cannot read {}: {error}", folder.display())));
    for path in paths.unwrap_or_default() {
        match journal::Reader::open(&path) {
            Ok(reader) => faults.extend(sites.read(reader).iter().map(ToString::to_string)),
            Err(error @ journal::OpenError::Newer(..)) => newer.push(error.to_string()),
            Err(error) => faults.push(error.to_string()),
        }
    }
    if let Some(message) = summary(&faults) {
        health.warning(
            "damaged-journal",
            message,
            "delete the file, or all of them with `sema clean --journal`",
        );
    }
}

fn cache(folder: &Path, newer: &mut Vec<String>, health: &mut Health) {
    let mut faults = Vec::new();
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    for file in files.filter(|file| file.path().extension().is_some_and(|it| it == "jsonl")) {
        let shown = file.path().display();
        let bytes =
            fs::read(file.path()).map_err(|error| faults.push(format!("cannot read {shown}: {error}")));
        let bytes = bytes.unwrap_or_default();
        let lines = bytes.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        for why in lines.filter_map(|line| Stored::parse(line).err()) {
            let list = if matches!(why, Unreadable::Damaged(_)) { &mut faults } else { &mut *newer };
            list.push(format!("an answer in {shown} is passed over: {why}"));
        }
    }
    if let Some(message) = summary(&faults) {
        health.warning(
            "damaged-cache",
            message,
            "run `sema clean --cache`, or leave it and have the model asked again",
        );
    }
}

fn summary(faults: &[String]) -> Option<String> {
    let (first, rest) = faults.split_first()?;
    Some(if rest.is_empty() { first.clone() } else { format!("{first} (and {} more)", rest.len()) })
}
