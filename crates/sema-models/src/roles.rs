//! Judges and embedders as [`Model`]s, so that policies, budgets, the cache and the journal hold for them too.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use futures_util::future::BoxFuture;
use sema_value::{Message, Role};

use crate::local::in_time;
use crate::{
    LocalEmbedder, LocalJudge, LocalOptions, Model, ModelError, ModelErrorKind, Reply, Request, SchemaMode,
    Usage, Vectors, local, local_source,
};

/// The local judges that have turned out to be generators.
static GENERATORS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// A local model becomes one that takes two messages, a text and a claim, and answers with a score from its
/// probabilities. A hosted one stays as it is, to be asked for a grade. A folder is looked for in `root` first.
pub fn as_judge(model: Arc<dyn Model>, root: &Path) -> Arc<dyn Model> {
    match model.local_name() {
        Some(name) => {
            Arc::new(Scorer { identity: format!("judge local:{name}"), source: local_source(name, root) })
        }
        None => model,
    }
}

/// A model that answers each message with a line that holds its vector, as a JSON array.
pub fn as_embedder(model: Arc<dyn Model>, root: &Path) -> Arc<dyn Model> {
    let local = model.local_name().map(|name| LocalEmbedder::open(Some(&local_source(name, root))));
    Arc::new(Embedder { identity: format!("embed {}", model.identity()), local, model })
}

struct Scorer {
    identity: String,
    source: String,
}

impl Model for Scorer {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn mode(&self) -> SchemaMode {
        SchemaMode::Grammar
    }

    /// Each kind of model refuses the other's architecture before it fetches any weights.
    fn ready(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(async {
            if let Some(generator) = self.generator() {
                return generator.ready().await;
            }
            let Err(as_judge) = LocalJudge::open(Some(&self.source)).ready().await else { return Ok(()) };
            if as_judge.kind != ModelErrorKind::Rejected {
                return Err(as_judge);
            }
            self.as_generator().ready().await.map_err(|error| {
                if error == as_judge {
                    return error;
                }
                ModelError { message: format!("{as_judge}; and as a generator, {error}"), ..error }
            })?;
            GENERATORS.lock().unwrap_or_else(PoisonError::into_inner).insert(self.source.clone());
            Ok(())
        })
    }

    fn ask<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let [text, claim] = &request.messages[..] else {
                return Err(ModelError::new(ModelErrorKind::Rejected, "a judge takes a text and a claim"));
            };
            let (score, usage) = match self.generator() {
                Some(generator) => affirm(&*generator, &text.text, &claim.text, request.deadline).await?,
                None => self.infer(&text.text, &claim.text, request.deadline).await?,
            };
            Ok(Reply { text: score.to_string(), usage })
        })
    }
}

impl Scorer {
    fn generator(&self) -> Option<Arc<dyn Model>> {
        let generators = GENERATORS.lock().unwrap_or_else(PoisonError::into_inner);
        generators.contains(&self.source).then(|| self.as_generator())
    }

    fn as_generator(&self) -> Arc<dyn Model> {
        local(Some(&self.source), LocalOptions::default(), Path::new(""))
    }

    async fn infer(&self, text: &str, claim: &str, deadline: Instant) -> Result<(f32, Usage), ModelError> {
        let judge = LocalJudge::open(Some(&self.source));
        match in_time(deadline, judge.judge(vec![(text.into(), claim.into())])).await {
            Ok(verdicts) => Ok((verdicts[0].score, reading(verdicts[0].tokens))),
            Err(error) if error.kind == ModelErrorKind::TooLong => {
                let message = format!("{error}; judge a smaller value, or name a generator with `judge=`");
                Err(ModelError { message, ..error })
            }
            Err(error) => Err(error),
        }
    }
}

/// The chance of `yes`, given that the next token is `yes` or `no`.
async fn affirm(
    generator: &dyn Model,
    text: &str,
    claim: &str,
    deadline: Instant,
) -> Result<(f32, Usage), ModelError> {
    let claim = claim.trim_end_matches(['.', '?']);
    let question =
        [Message::new(Role::User, format!("{text}\n\nIs it true that {claim}? Answer yes or no."))];
    let unable = || ModelError::new(ModelErrorKind::Rejected, "the judge gives no probabilities");
    let choice = generator.choose(&question, &["yes", "no"], deadline).ok_or_else(unable)?.await?;
    let [yes, no] = choice.probabilities[..] else { return Err(unable()) };
    Ok((yes / (yes + no).max(f32::MIN_POSITIVE), choice.usage))
}

struct Embedder {
    identity: String,
    local: Option<LocalEmbedder>,
    model: Arc<dyn Model>,
}

impl Model for Embedder {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn mode(&self) -> SchemaMode {
        SchemaMode::None
    }

    fn ready(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(async {
            match &self.local {
                Some(local) => local.ready().await.map(drop),
                None => Ok(()),
            }
        })
    }

    fn ask<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let texts: Vec<String> = request.messages.iter().map(|message| message.text.clone()).collect();
            let Vectors { vectors, usage } = match &self.local {
                Some(local) => {
                    let embeddings = in_time(request.deadline, local.embed(texts)).await?;
                    let usage = reading(embeddings.iter().map(|embedding| embedding.tokens).sum());
                    Vectors { vectors: embeddings.into_iter().map(|it| it.vector).collect(), usage }
                }
                None => self.hosted(&texts, request.deadline).await?,
            };
            let lines: Vec<String> = vectors.iter().map(|vector| format!("{vector:?}")).collect();
            Ok(Reply { text: lines.join("\n"), usage })
        })
    }
}

impl Embedder {
    /// A text that the service would cut is sent in parts, whose vectors add up by their lengths.
    async fn hosted(&self, texts: &[String], deadline: Instant) -> Result<Vectors, ModelError> {
        let Some(most) = self.model.uncut_bytes() else { return self.model.embed(texts, deadline).await };
        let texts: Vec<Vec<String>> = texts.iter().map(|text| parts(text, most)).collect();
        let Vectors { vectors, usage } = self.model.embed(&texts.concat(), deadline).await?;
        let mut vectors = vectors.into_iter();
        let sum = |parts: &Vec<String>| {
            let mut sum = Vec::new();
            for (part, vector) in parts.iter().zip(&mut vectors) {
                sum.resize(vector.len(), 0.0);
                sum.iter_mut()
                    .zip(vector)
                    .for_each(|(sum, number)| *sum += number * part.len().max(1) as f32);
            }
            sum
        };
        Ok(Vectors { vectors: texts.iter().map(sum).collect(), usage })
    }
}

fn parts(mut text: &str, most: usize) -> Vec<String> {
    let mut parts = Vec::new();
    while text.len() > most {
        let end = text.floor_char_boundary(most);
        let end = text[..end].rfind(' ').filter(|space| *space > most / 2).unwrap_or(end);
        parts.push(text[..end].into());
        text = &text[end..];
    }
    parts.push(text.into());
    parts
}

fn reading(tokens: usize) -> Usage {
    Usage { input_tokens: tokens as u64, output_tokens: 0 }
}
