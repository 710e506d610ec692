//! Models behind HTTP. A [`Protocol`] only maps requests and replies; the transport does the rest.

mod anthropic;
mod endpoint;
mod failure;
mod gemini;
mod ollama;
mod openai;
mod transport;

use std::sync::Arc;
use std::time::Instant;

use base64::Engine;
use futures_util::future::BoxFuture;
use sema_schema::Provider;
use sema_value::{Media, Message, Role};
use serde_json::{Value, json};

use crate::{Format, Model, ModelError, ModelErrorKind, Reply, Request, SchemaMode, Usage, Vectors};
use endpoint::Endpoint;

/// The fewest that any service takes in one request.
const TEXTS_PER_REQUEST: usize = 100;

/// Local servers take a word such as `EMPTY` for a key, and an answer may well hold that word.
const SHORTEST_REAL_KEY: usize = 16;

/// What a program says about a hosted model. A setting that is `None` is not sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hosted {
    pub provider: Service,
    pub name: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub schema: Schema,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub seed: Option<i64>,
    pub reasoning_effort: Option<String>,
    /// The size of the window in tokens, for Ollama.
    pub context: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Service {
    #[default]
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

/// The `schema=` setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schema {
    #[default]
    StrictSubset,
    JsonOnly,
    None,
}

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

impl Service {
    /// The function that makes such a model in a program.
    pub fn name(self) -> &'static str {
        ["openai", "anthropic", "gemini", "ollama"][self as usize]
    }

    pub fn named(name: &str) -> Option<Service> {
        let all = [Service::OpenAi, Service::Anthropic, Service::Gemini, Service::Ollama];
        all.into_iter().find(|service| service.name() == name)
    }
}

impl Hosted {
    /// The environment variable whose value is sent as the key. A provider's usual one goes to its own host only.
    pub fn key_variable(&self) -> Option<&str> {
        let usual = || endpoint::usual_key_variable(self.provider).filter(|_| self.base_url.is_none());
        self.api_key_env.as_deref().or_else(usual)
    }

    /// The key, if one is sent. An error goes on from the model's name, and never quotes the key.
    pub fn key(&self) -> Result<Option<String>, String> {
        let Some(variable) = self.key_variable() else { return Ok(None) };
        let value = std::env::var(variable).unwrap_or_default();
        // A key that was pasted or read from a file often ends in a line break.
        match value.trim() {
            "" => Err(format!("needs a key: set the environment variable {variable}")),
            key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(key.into())),
            _ => Err(format!(
                "cannot be sent the key in {variable}: it holds a space or a character outside ASCII"
            )),
        }
    }

    fn identity(&self, endpoint: &Endpoint) -> String {
        let mut identity = format!("{}:{}", self.provider.name(), self.name);
        if self.base_url.is_some() {
            identity += &format!(" at {endpoint}");
        }
        let settings = json!({
            "temperature": self.temperature, "top_p": self.top_p, "seed": self.seed,
            "reasoning_effort": self.reasoning_effort, "context": self.context,
        });
        for (name, value) in without_nulls(settings).as_object().into_iter().flatten() {
            identity += &format!(" {name}={value}");
        }
        identity
    }
}

trait Protocol: Send + Sync {
    /// Whose cut of JSON Schema the service takes.
    fn provider(&self) -> Provider;

    fn headers(&self, settings: &Hosted, key: Option<&str>) -> Vec<(&'static str, String)>;

    fn ask(&self, settings: &Hosted, request: &Request) -> Result<Post, ModelError>;

    /// None if the body is no reply of this protocol.
    fn answer(&self, body: &Value) -> Option<Answer>;

    /// Learns from a rejection how this server wants to be asked, and says whether to ask again.
    fn adapt(&self, _sent: &Post, _rejection: &str) -> bool {
        false
    }

    /// None if the service has no embeddings.
    fn embed(&self, settings: &Hosted, texts: &[String]) -> Option<Post>;

    fn vectors(&self, body: &Value) -> Option<Vectors>;
}

struct Post {
    /// From the base URL on.
    path: String,
    body: Value,
}

struct Answer {
    text: String,
    ending: Ending,
    usage: Option<Usage>,
}

enum Ending {
    Finished,
    CutOff,
    Refused(String),
    /// The service says that the text is not to be used. It counts as an empty answer, which is asked for again.
    Spoiled,
    /// The service stopped for a reason of its own.
    Broken(String),
    /// A reason that is new to us. The decoder can tell whether JSON is whole, but nothing can for plain text.
    Unknown(String),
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

/// Services refuse `null` for a setting that they would accept as absent.
fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// The instructions, and the turns of the conversation, for a service that takes them apart.
fn instructions_and_turns(messages: &[Message]) -> (Option<String>, Vec<&Message>) {
    let (system, turns): (Vec<&Message>, _) =
        messages.iter().partition(|message| message.role == Role::System);
    let texts: Vec<&str> = system.iter().map(|message| message.text.as_str()).collect();
    ((!texts.is_empty()).then(|| texts.join("\n\n")), turns)
}

fn base64(media: &Media) -> String {
    base64::engine::general_purpose::STANDARD.encode(&media.bytes)
}

fn is_pdf(media: &Media) -> bool {
    media.mime == "application/pdf"
}

fn bearer(key: &str) -> (&'static str, String) {
    ("authorization", format!("Bearer {key}"))
}

/// The usage that an object reports under these names; None if it has no input count.
fn usage(counts: &Value, input: &[&str], output: &[&str]) -> Option<Usage> {
    let sum =
        |names: &[&str]| names.iter().filter_map(|name| counts[name].as_u64()).reduce(u64::saturating_add);
    Some(Usage { input_tokens: sum(input)?, output_tokens: sum(output).unwrap_or(0) })
}

fn vector(numbers: &Value) -> Option<Vec<f32>> {
    numbers.as_array()?.iter().map(|number| Some(number.as_f64()? as f32)).collect()
}
