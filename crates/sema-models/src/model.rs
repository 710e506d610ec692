//! What every model is to the runtime: messages and a format in, text or a typed failure out.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use sema_schema::Provider;
use sema_value::Message;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub trait Model: Send + Sync {
    /// Everything but the request that decides an answer (provider, endpoint, name, settings), and never a key.
    /// It goes into journals and cache keys.
    fn identity(&self) -> &str;

    /// How this model is held to a form.
    fn mode(&self) -> SchemaMode;

    /// Dropping the future cancels the call.
    fn ask<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, ModelError>>;

    /// A vector for each text, in order.
    fn embed<'a>(
        &'a self,
        _texts: &'a [String],
        _deadline: Instant,
    ) -> BoxFuture<'a, Result<Vectors, ModelError>> {
        let message = format!("{} gives no embeddings", self.identity());
        Box::pin(async { Err(ModelError::new(ModelErrorKind::Rejected, message)) })
    }

    /// How many bytes of a text to embed are sure to be read, where the service cuts the rest without a word.
    fn uncut_bytes(&self) -> Option<usize> {
        None
    }

    /// The hub name or the folder of a model that runs in this process.
    fn local_name(&self) -> Option<&str> {
        None
    }

    /// Fetches and loads the model. Await it before starting a call's clock, so that a first download does not
    /// count against a time limit.
    fn ready(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(async { Ok(()) })
    }

    /// The exact input tokens of a request with these messages, if the model can count them ahead.
    fn input_tokens<'a>(&'a self, _messages: &'a [Message]) -> BoxFuture<'a, Option<u64>> {
        Box::pin(async { None })
    }

    /// How likely the answer is to start with each of `words`, or None if the model gives no probabilities.
    fn choose<'a>(
        &'a self,
        _messages: &'a [Message],
        _words: &'a [&'a str],
        _deadline: Instant,
    ) -> Option<BoxFuture<'a, Result<Choice, ModelError>>> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SchemaMode {
    /// Token masks from the grammar. The prompt describes the type.
    Grammar,
    /// No model at all: a script, which is worded for as if it had a mask.
    Script,
    /// The provider's structured-output mode, with its own cut of the schema.
    StrictSubset(Provider),
    /// The provider's JSON mode. The prompt carries the schema.
    JsonOnly,
    /// No constraint. The prompt carries the schema.
    None,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub messages: Vec<Message>,
    pub format: Format,
    /// The most tokens that the answer may take; None leaves it to the driver.
    pub max_output: Option<u64>,
    /// When to give up, transport retries included.
    pub deadline: Instant,
}

#[derive(Clone, Debug)]
pub enum Format {
    Text,
    /// Any JSON object.
    Json,
    /// A schema already cut for the provider.
    Schema {
        name: String,
        schema: Arc<RawValue>,
    },
    /// A Lark grammar.
    Grammar(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vectors {
    /// As the model gave them, so not always of length 1.
    pub vectors: Vec<Vec<f32>>,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// One for each word, out of all that the model could say, so they add up to at most 1.
    pub probabilities: Vec<f32>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    /// Hidden reasoning included.
    pub output_tokens: u64,
}

/// A call that gave no whole answer. None of these is repaired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub kind: ModelErrorKind,
    /// The cause, and its remedy where there is one.
    pub message: String,
    /// What the failed call cost all the same.
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModelErrorKind {
    Refused,
    CutOff,
    TimedOut,
    TooLong,
    /// Down, unreachable or overloaded: worth trying later.
    Unavailable,
    OutOfCredit,
    /// A key that is missing or that the provider rejects.
    BadKey,
    /// An unknown model, or a request that the provider will never take.
    Rejected,
}

impl ModelError {
    pub fn new(kind: ModelErrorKind, message: impl Into<String>) -> ModelError {
        ModelError { kind, message: message.into(), usage: Usage::default() }
    }
}
