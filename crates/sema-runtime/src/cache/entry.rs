//! A stored answer, and the key that it is found by.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Usage;
use crate::journal::{Answer, Reply, Request, to_text};
use crate::store::hash;

/// The version of an entry's format.
pub const VERSION: u32 = 1;

/// Names a request, and which repeat of it this is within one call from the host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(String);

#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    pub sema_answer: u32,
    pub key: Key,
    pub site: String,
    /// Only a recording has it, for whoever reviews the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    pub reply: Reply,
    pub usage: Usage,
    checksum: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is damaged")]
    Damaged,
    #[error("it is of version {0}, and this Sema reads version {VERSION}")]
    Version(u32),
}

impl Stored {
    pub(crate) fn new(key: Key, site: &str, reply: Reply, usage: Usage) -> Stored {
        let checksum = checksum(&key, &reply, usage);
        Stored { sema_answer: VERSION, key, site: site.into(), request: None, reply, usage, checksum }
    }

    /// Reads an entry, and checks that it is whole and of this version.
    pub fn parse(bytes: &[u8]) -> Result<Stored, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            sema_answer: u32,
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let version =
            serde_json::from_slice::<Versioned>(bytes).map_err(|_| Unreadable::Damaged)?.sema_answer;
        if version != VERSION {
            return Err(Unreadable::Version(version));
        }
        let is_whole = |entry: &Stored| entry.checksum == checksum(&entry.key, &entry.reply, entry.usage);
        serde_json::from_slice(bytes).ok().filter(is_whole).ok_or(Unreadable::Damaged)
    }

    pub(crate) fn into_answer(self) -> Answer {
        Answer { reply: self.reply, usage: self.usage, millis: 0, stored: true }
    }
}

impl Key {
    pub(crate) fn new(request: blake3::Hash, repeat: u32) -> Key {
        Key(hash([request.as_bytes().as_slice(), &repeat.to_le_bytes()].concat()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

fn checksum(key: &Key, reply: &Reply, usage: Usage) -> String {
    hash(to_text(&(key, reply, usage)))
}
