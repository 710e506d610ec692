//! A stored answer, and the key that it is found by.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::journal::{Answer, Reply, Request, to_text};
use crate::store::hash;
use crate::{Format, Unreadable, Usage};

pub(super) const FORMAT: Format = Format { member: "sema_answer", version: 1 };

/// Names a request, and which repeat of it this is within one call from the host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(String);

/// The cache goes by a request's exact words, and a recording by its gist.
pub(crate) struct Keys {
    pub cached: Key,
    pub recorded: Key,
}

impl Keys {
    pub fn same(key: Key) -> Keys {
        Keys { cached: key.clone(), recorded: key }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
    sema_answer: u32,
    pub key: Key,
    pub site: String,
    /// Only a recording has it, for whoever reviews the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    pub reply: Reply,
    pub usage: Usage,
    checksum: String,
}

impl Stored {
    pub(crate) fn new(key: Key, site: &str, reply: Reply, usage: Usage) -> Stored {
        let checksum = checksum(&key, &reply, usage);
        Stored { sema_answer: FORMAT.version, key, site: site.into(), request: None, reply, usage, checksum }
    }

    /// Reads an entry, and checks that it is whole.
    pub fn parse(bytes: &[u8]) -> Result<Stored, Unreadable> {
        let entry: Stored = FORMAT.read(bytes)?;
        if entry.checksum != checksum(&entry.key, &entry.reply, entry.usage) {
            return Err(Unreadable::Damaged("it does not match its checksum".into()));
        }
        Ok(entry)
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
