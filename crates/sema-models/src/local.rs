//! The embedded engine's models. Naming one does nothing: it is fetched and loaded when first used, once for
//! the whole process, so that every caller shares its forward passes and its cached prefixes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use futures_util::future::BoxFuture;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sema_engine::{self as engine, Embedder, Generator, Judge, Progress, Settings, Stage, Stop};
pub use sema_engine::{Embedding, Verdict};
use sema_value::{Message, Role};

use crate::{Choice, Format, Model, ModelError, ModelErrorKind, Reply, Request, SchemaMode, Usage};

/// Ends a small model that repeats itself well before its context does.
const DEFAULT_MAX_OUTPUT: u64 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LocalOptions {
    /// None or zero always takes the likeliest token.
    pub temperature: Option<f32>,
    /// Makes sampling repeatable.
    pub seed: Option<u64>,
}

/// What the engine opens for a name. A folder is looked for in the project's `root` first.
pub fn local_source(name: &str, root: &Path) -> String {
    let folder = root.join(name);
    if folder.is_dir() { folder.to_string_lossy().into() } else { name.into() }
}

/// `name` is a hub name or a folder; None is the default model.
pub fn local(name: Option<&str>, options: LocalOptions, root: &Path) -> Arc<dyn Model> {
    let name = name.unwrap_or(engine::DEFAULT_GENERATOR).to_owned();
    let temperature = options.temperature.map(|value| format!(" temperature={value}")).unwrap_or_default();
    let seed = options.seed.map(|value| format!(" seed={value}")).unwrap_or_default();
    Arc::new(Local {
        identity: format!("local:{name}{temperature}{seed}"),
        source: local_source(&name, root),
        name,
        options,
    })
}

struct Local {
    name: String,
    source: String,
    identity: String,
    options: LocalOptions,
}

impl Model for Local {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn mode(&self) -> SchemaMode {
        SchemaMode::Grammar
    }

    fn ask<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let max_output = request.max_output.unwrap_or(DEFAULT_MAX_OUTPUT);
            let job = self.generator().generate(engine::Request {
                messages: self.messages(&request.messages)?,
                grammar: grammar(&request.format),
                max_output: max_output.try_into().ok(),
                temperature: self.options.temperature,
                seed: self.options.seed,
                deadline: Some(request.deadline),
            });
            let reply = in_time(request.deadline, job).await?;
            let usage = usage(reply.usage);
            let limit = match reply.stop {
                Stop::Finished => return Ok(Reply { text: reply.text, usage }),
                Stop::CutOff if usage.output_tokens < max_output => "the end of the model's context",
                Stop::CutOff => "its limit, which `budget max_output=` sets",
            };
            let message = format!("the answer was cut off after {} tokens by {limit}", usage.output_tokens);
            Err(ModelError { kind: ModelErrorKind::CutOff, message, usage })
        })
    }

    fn local_name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(async { Ok(self.generator().ready().await.map(drop)?) })
    }

    fn input_tokens<'a>(&'a self, messages: &'a [Message]) -> BoxFuture<'a, Option<u64>> {
        Box::pin(async {
            let count = self.generator().count_tokens(self.messages(messages).ok()?);
            count.await.ok().map(|count| count as u64)
        })
    }

    fn choose<'a>(
        &'a self,
        messages: &'a [Message],
        words: &'a [&'a str],
        deadline: Instant,
    ) -> Option<BoxFuture<'a, Result<Choice, ModelError>>> {
        Some(Box::pin(async move {
            let words = words.iter().map(|word| word.to_string()).collect();
            let job = self.generator().choose(self.messages(messages)?, words, Some(deadline));
            let choice = in_time(deadline, job).await?;
            Ok(Choice { probabilities: choice.probabilities, usage: usage(choice.usage) })
        }))
    }
}

impl Local {
    fn generator(&self) -> Generator {
        static OPEN: Open<Generator> = Open::new();
        OPEN.get(&self.source, Generator::open)
    }

    fn messages(&self, messages: &[Message]) -> Result<Vec<engine::Message>, ModelError> {
        if messages.iter().any(|message| !message.media.is_empty()) {
            let message = format!("{} reads only text; give images and PDFs to a hosted model", self.name);
            return Err(ModelError::new(ModelErrorKind::Rejected, message));
        }
        let role = |role| match role {
            Role::System => engine::Role::System,
            Role::User => engine::Role::User,
            Role::Assistant => engine::Role::Assistant,
        };
        Ok(messages.iter().map(|message| engine::Message::new(role(message.role), &message.text)).collect())
    }
}

/// The embedded natural-language-inference model.
#[derive(Clone, Debug)]
pub struct LocalJudge {
    pub name: String,
}

impl LocalJudge {
    /// `name` is a hub name or a folder; None is the default model.
    pub fn open(name: Option<&str>) -> LocalJudge {
        LocalJudge { name: name.unwrap_or(engine::DEFAULT_JUDGE).to_owned() }
    }

    /// As [`Model::ready`]. Gives the length of the window in tokens.
    pub async fn ready(&self) -> Result<usize, ModelError> {
        Ok(self.engine().ready().await?)
    }

    /// Scores each `(text, claim)`. A pair that does not fit the window fails the call as `TooLong`.
    pub async fn judge(&self, pairs: Vec<(String, String)>) -> Result<Vec<Verdict>, ModelError> {
        Ok(self.engine().judge(pairs).await?)
    }

    fn engine(&self) -> Judge {
        static OPEN: Open<Judge> = Open::new();
        OPEN.get(&self.name, Judge::open)
    }
}

/// The embedded sentence-embedding model.
#[derive(Clone, Debug)]
pub struct LocalEmbedder {
    pub name: String,
}

impl LocalEmbedder {
    /// `name` is a hub name or a folder; None is the default model.
    pub fn open(name: Option<&str>) -> LocalEmbedder {
        LocalEmbedder { name: name.unwrap_or(engine::DEFAULT_EMBEDDER).to_owned() }
    }

    /// As [`Model::ready`]. Gives the length of the window in tokens.
    pub async fn ready(&self) -> Result<usize, ModelError> {
        Ok(self.engine().ready().await?)
    }

    /// A text longer than the window is read window by window, and all of it counts.
    pub async fn embed(&self, texts: Vec<String>) -> Result<Vec<Embedding>, ModelError> {
        Ok(self.engine().embed(texts).await?)
    }

    fn engine(&self) -> Embedder {
        static OPEN: Open<Embedder> = Open::new();
        OPEN.get(&self.name, Embedder::open)
    }
}

/// The models of one kind that this process has used, by name.
struct Open<M>(Mutex<BTreeMap<String, M>>);

impl<M: Clone> Open<M> {
    const fn new() -> Self {
        Open(Mutex::new(BTreeMap::new()))
    }

    fn get(&self, name: &str, open: fn(&str, Settings) -> M) -> M {
        let settings = || Settings { on_progress: Some(Arc::new(progress_bar())), ..Settings::default() };
        let mut models = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        models.entry(name.to_owned()).or_insert_with(|| open(name, settings())).clone()
    }
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar() -> impl Fn(Progress) + Send + Sync {
    let shown = Mutex::new(None);
    move |Progress { model, stage, done, total }| {
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        if done >= total {
            return *shown = None;
        }
        let bar = shown.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
            let style = style.expect("the template is valid");
            ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(total);
        bar.set_position(done);
        bar.set_message(match stage {
            Stage::Downloading { .. } => format!("Downloading {model}"),
            Stage::Quantizing => format!("Preparing {model}"),
        });
    }
}

fn grammar(format: &Format) -> Option<String> {
    match format {
        Format::Text => None,
        Format::Json => Some(r#"start: %json {"type": "object"}"#.to_owned()),
        Format::Schema { schema, .. } => Some(format!("start: %json {schema}")),
        Format::Grammar(grammar) => Some(grammar.to_string()),
    }
}

/// The engine sees a deadline only between passes, and not while it loads.
pub(crate) async fn in_time<T, E: Into<ModelError>>(
    deadline: Instant,
    job: impl Future<Output = Result<T, E>>,
) -> Result<T, ModelError> {
    let outcome = tokio::time::timeout_at(deadline.into(), job).await;
    outcome.map_err(|_| engine::Error::TimedOut)?.map_err(Into::into)
}

fn usage(usage: engine::Usage) -> Usage {
    Usage { input_tokens: usage.input_tokens as u64, output_tokens: usage.output_tokens as u64 }
}

impl From<engine::Error> for ModelError {
    fn from(error: engine::Error) -> ModelError {
        use engine::Error::*;
        let kind = match error {
            TooLong { .. } => ModelErrorKind::TooLong,
            TimedOut => ModelErrorKind::TimedOut,
            Unavailable { .. } => ModelErrorKind::Unavailable,
            Invalid { .. } | BadRequest(_) | Failed(_) => ModelErrorKind::Rejected,
        };
        ModelError::new(kind, error.to_string())
    }
}
