//! Reads, replaces and lists the files of a folder of artifacts.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use sema_schema::{ABI_KEY, ABI_VERSION};
use serde_json::Value;

use super::{GRAMMAR, MEANING, SCHEMA};

#[derive(Debug, thiserror::Error)]
pub enum ArtifactError {
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("{} is not valid JSON: {}", .0.display(), .1)]
    Damaged(PathBuf, serde_json::Error),
    #[error("{} is of wire version {}, and this is version {ABI_VERSION}", .0.display(), .1)]
    Version(PathBuf, String),
    #[error("{} holds no artifacts; `sema schema --out` writes them", .0.display())]
    Empty(PathBuf),
    #[error("{} is in the way, and Sema did not write it; move it, or name another folder", .0.display())]
    Foreign(PathBuf),
}

impl ArtifactError {
    pub(super) fn is_read_only(&self) -> bool {
        let denies = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
        };
        matches!(self, ArtifactError::Write(_, error) if denies(error))
    }
}

pub(super) fn pretty(json: &Value) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(json).expect("a JSON value has only text as keys");
    bytes.push(b'\n');
    bytes
}

/// Gives the file these bytes, and says whether it had others. A reader never sees half of it.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<bool, ArtifactError> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
    written.map(|()| true).map_err(|error| {
        _ = fs::remove_file(&draft);
        ArtifactError::Write(path.into(), error)
    })
}

pub(super) fn remove(path: &Path) -> Result<(), ArtifactError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(ArtifactError::Write(path.into(), error)),
        _ => Ok(()),
    }
}

/// The stem and the suffix of each file that is named like an artifact, in order.
pub(super) fn list(folder: &Path) -> io::Result<Vec<(String, &'static str)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let split = |suffix| Some((name.to_str()?.strip_suffix(suffix)?.to_owned(), suffix));
        found.extend([SCHEMA, GRAMMAR, MEANING].into_iter().find_map(split));
    }
    found.sort();
    Ok(found)
}

/// Whether the file carries the mark of an artifact, and so is ours to replace or delete.
pub(super) fn is_artifact(path: &Path) -> bool {
    fs::read_to_string(path)
        .is_ok_and(|text| text.starts_with("// Sema ABI") || text.contains(&format!("\"{ABI_KEY}\"")))
}

/// None for JSON that is no artifact.
pub(super) fn read(path: &Path) -> Result<Option<Value>, ArtifactError> {
    let text = fs::read_to_string(path).map_err(|error| ArtifactError::Read(path.into(), error))?;
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| ArtifactError::Damaged(path.into(), error))?;
    match json.get(ABI_KEY) {
        Some(version) if *version != ABI_VERSION => {
            Err(ArtifactError::Version(path.into(), version.to_string()))
        }
        version => Ok(version.is_some().then_some(json)),
    }
}
