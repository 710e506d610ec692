//! What can go wrong in the engine.

use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input does not fit the model's window. It is never trimmed.
    #[error("the input needs at least {tokens} tokens, but {model} can read at most {limit}")]
    TooLong { model: String, tokens: usize, limit: usize },
    /// The model's files could not be fetched or stored, which another try may mend.
    #[error("cannot load {model}: {reason}")]
    Unavailable { model: String, reason: String },
    /// There is no such model, its files are damaged, or it needs a feature that the engine lacks.
    #[error("cannot load {model}: {reason}")]
    Invalid { model: String, reason: String },
    /// The grammar, the messages or a setting of one request cannot be used.
    #[error("{0}")]
    BadRequest(String),
    #[error("the model did not finish within the time limit")]
    TimedOut,
    #[error("the embedded engine failed: {0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }
}
