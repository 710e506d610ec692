//! A chat message: what the repair loop writes and a model reads.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Media;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub role: Role,
    pub text: String,
    pub media: Vec<Arc<Media>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Message {
        Message { role, text: text.into(), media: Vec::new() }
    }
}
