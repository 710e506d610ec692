//! The version that every stored file states, and what is done about one from a later release.

use std::collections::HashMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// A kind of JSON object that outlives the release that wrote it. tests/formats/ has a sample of each version.
#[derive(Clone, Copy)]
pub struct Format {
    /// The member that holds the version.
    pub member: &'static str,
    pub version: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("it is of version {found}, and this Sema reads up to version {known}; upgrade Sema")]
    Newer { found: u32, known: u32 },
}

impl Format {
    /// The version is read first, since a later one may have other members.
    pub fn read<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, Unreadable> {
        let damaged = |error: serde_json::Error| Unreadable::Damaged(error.to_string());
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let members: HashMap<String, &RawValue> = serde_json::from_slice(bytes).map_err(damaged)?;
        match members.get(self.member).and_then(|version| version.get().parse().ok()) {
            None => Err(Unreadable::Damaged(format!("it has no version under `{}`", self.member))),
            Some(found) if found > self.version => Err(Unreadable::Newer { found, known: self.version }),
            Some(_) => serde_json::from_slice(bytes).map_err(damaged),
        }
    }

    /// Writes a file that is meant to be committed, unless a later release has written it.
    pub(crate) fn write(self, path: &Path, text: &str) -> Result<(), String> {
        let write = || {
            let present = self.read::<serde::de::IgnoredAny>(&std::fs::read(path).unwrap_or_default());
            if let Err(newer @ Unreadable::Newer { .. }) = present {
                return Err(std::io::Error::other(newer));
            }
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            crate::store::replace(path, text)
        };
        write().map_err(|error| format!("cannot write {}: {error}", path.display()))
    }
}
