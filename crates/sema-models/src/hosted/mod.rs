//! Models behind HTTP. A [`Protocol`] only maps requests and replies; the transport does the rest.

mod anthropic;
mod endpoint;
mod failure;
mod gemini;
mod ollama;
mod openai;
mod protocol;
mod settings;
mod transport;

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::{Format, Model, ModelError, ModelErrorKind, Reply, Request, SchemaMode, Usage, Vectors};
use endpoint::Endpoint;
use protocol::{Answer, Ending, Post, Protocol};
pub use settings::{Hosted, Schema, Service};

/// The fewest that any service takes in one request.
const TEXTS_PER_REQUEST: usize = 100;

/// Local servers take a word such as `EMPTY` for a key, and an answer may well hold that word.
const SHORTEST_REAL_KEY: usize = 16;

/// Makes the driver. Nothing is connected, and no key is read, until the model is asked.
pub fn hosted(settings: Hosted) -> Result<Arc<dyn Model>, ModelError> {
    let endpoint = Endpoint::of(&settings)?;
    let protocol: Box<dyn Protocol> = match settings.provider {
        Service::OpenAi => Box::new(openai::OpenAi::new(&settings, &endpoint)),
        Service::Anthropic => Box::new(anthropic::Anthropic),
        Service::Gemini => Box::new(gemini::Gemini),
        Service::Ollama => Box::new(ollama::Ollama),
    };
    Ok(Arc::new(Driver { identity: settings.identity(&endpoint), settings, endpoint, protocol }))
}

struct Driver {
    settings: Hosted,
    identity: String,
    endpoint: Endpoint,
    protocol: Box<dyn Protocol>,
}

impl Model for Driver {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn mode(&self) -> SchemaMode {
        match self.settings.schema {
            Schema::StrictSubset => SchemaMode::StrictSubset(self.protocol.provider()),
            Schema::JsonOnly => SchemaMode::JsonOnly,
            Schema::None => SchemaMode::None,
        }
    }

    fn ask<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let read = |body: &Value| self.protocol.answer(body);
            let post = self.protocol.ask(&self.settings, request)?;
            let answer = match self.send(&post, request.deadline, read).await {
                Err(error) if self.protocol.adapt(&post, &error.message) => {
                    self.send(&self.protocol.ask(&self.settings, request)?, request.deadline, read).await?
                }
                outcome => outcome?,
            };
            self.reply(request, answer)
        })
    }

    /// Gemini's embedders read 2,048 tokens, and a token is at least a byte.
    fn uncut_bytes(&self) -> Option<usize> {
        (self.settings.provider == Service::Gemini).then_some(2000)
    }

    fn embed<'a>(
        &'a self,
        texts: &'a [String],
        deadline: Instant,
    ) -> BoxFuture<'a, Result<Vectors, ModelError>> {
        Box::pin(async move {
            let mut all = Vectors::default();
            for texts in texts.chunks(TEXTS_PER_REQUEST) {
                let no_embeddings = || self.error(ModelErrorKind::Rejected, "gives no embeddings");
                let post = self.protocol.embed(&self.settings, texts).ok_or_else(no_embeddings)?;
                let read =
                    |body: &Value| self.protocol.vectors(body).filter(|got| got.vectors.len() == texts.len());
                let got = self.send(&post, deadline, read).await?;
                all.vectors.extend(got.vectors);
                all.usage.input_tokens += got.usage.input_tokens;
            }
            Ok(all)
        })
    }
}

impl Driver {
    async fn send<T>(
        &self,
        post: &Post,
        deadline: Instant,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<T, ModelError> {
        let key = self.settings.key().map_err(|problem| self.error(ModelErrorKind::BadKey, &problem))?;
        let headers = self.protocol.headers(&self.settings, key.as_deref());
        transport::post(&self.endpoint, post, &headers, deadline, read).await.map_err(|failure| {
            self.error(failure.kind, &failure.explained(self.settings.key_variable(), key.as_deref()))
        })
    }

    fn reply(&self, request: &Request, answer: Answer) -> Result<Reply, ModelError> {
        let usage = answer.usage.unwrap_or_else(|| estimate(request, &answer.text));
        let key = self.settings.key().ok().flatten().filter(|key| key.len() >= SHORTEST_REAL_KEY);
        let words = match &answer.ending {
            Ending::Refused(why) | Ending::Broken(why) | Ending::Unknown(why) => why,
            _ => "",
        };
        let is_plain_text = matches!(request.format, Format::Text);
        let (kind, problem) = match &answer.ending {
            _ if key.is_some_and(|key| answer.text.contains(&key) || words.contains(&key)) => (
                ModelErrorKind::Rejected,
                "sent the key back in its answer, which is therefore dropped".into(),
            ),
            Ending::Finished => return Ok(Reply { text: answer.text, usage }),
            Ending::Unknown(_) if !is_plain_text => return Ok(Reply { text: answer.text, usage }),
            Ending::Spoiled => return Ok(Reply { text: String::new(), usage }),
            Ending::CutOff => {
                let remedy = "raise `max_output`, or ask for less at once";
                (
                    ModelErrorKind::CutOff,
                    format!("was cut off after {} tokens; {remedy}", usage.output_tokens),
                )
            }
            Ending::Refused(why) => (ModelErrorKind::Refused, format!("declined: {}", failure::plain(why))),
            Ending::Broken(why) | Ending::Unknown(why) => {
                (ModelErrorKind::Unavailable, format!("broke off: {}", failure::plain(why)))
            }
        };
        Err(ModelError { usage, ..self.error(kind, &problem) })
    }

    fn error(&self, kind: ModelErrorKind, problem: &str) -> ModelError {
        ModelError::new(kind, format!("{} {problem}", self.identity))
    }
}

/// Some compatible servers report no usage. A budget still has to be charged, so this guesses on the high side.
fn estimate(request: &Request, answer: &str) -> Usage {
    let tokens = |bytes: usize| bytes.div_ceil(3) as u64;
    let input_tokens = tokens(request.messages.iter().map(|message| message.text.len()).sum());
    Usage { input_tokens, output_tokens: tokens(answer.len()).min(request.max_output.unwrap_or(u64::MAX)) }
}
