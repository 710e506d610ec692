//! Chat Completions: OpenAI, and the servers that speak its protocol.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sema_schema::Provider;
use sema_value::{Media, Message};
use serde_json::{Value, json};

use super::Hosted;
use super::endpoint::Endpoint;
use super::protocol::{Answer, Ending, Post, Protocol, base64, bearer, is_pdf, usage, vector, without_nulls};
use crate::{Format, ModelError, Request, Vectors};

/// Under a mask, a self-hosted server can write white space until its window is full.
const SELF_HOSTED_CAP: u64 = 4096;

pub(super) struct OpenAi {
    host: Host,
    /// OpenAI's own models refuse `max_tokens`, and some other servers read nothing else.
    takes_max_tokens: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum Host {
    OpenAi,
    Azure,
    OpenRouter,
    /// Some other address, with a model that is named like one of OpenAI's.
    Gateway,
    SelfHosted,
}

impl OpenAi {
    pub fn new(settings: &Hosted, endpoint: &Endpoint) -> OpenAi {
        let name = &settings.name;
        let host = match () {
            _ if endpoint.is_at("api.openai.com") => Host::OpenAi,
            _ if endpoint.is_at("azure.com") => Host::Azure,
            _ if endpoint.is_at("openrouter.ai") => Host::OpenRouter,
            _ if name.starts_with("gpt-") && !name.starts_with("gpt-oss") => Host::Gateway,
            _ => Host::SelfHosted,
        };
        OpenAi { host, takes_max_tokens: AtomicBool::new(host == Host::SelfHosted) }
    }
}

impl Protocol for OpenAi {
    fn provider(&self) -> Provider {
        if self.host == Host::OpenAi { Provider::OpenAi } else { Provider::Compatible }
    }

    fn headers(&self, _: &Hosted, key: Option<&str>) -> Vec<(&'static str, String)> {
        // An Entra token, unlike one of Azure's keys, has dots in it.
        let header = |key: &str| match self.host == Host::Azure && !key.contains('.') {
            true => ("api-key", key.into()),
            false => bearer(key),
        };
        Vec::from_iter(key.map(header))
    }

    fn ask(&self, settings: &Hosted, request: &Request) -> Result<Post, ModelError> {
        let cap_name =
            if self.takes_max_tokens.load(Relaxed) { "max_tokens" } else { "max_completion_tokens" };
        let mut body = json!({
            "model": settings.name,
            cap_name: request.max_output.or((self.host == Host::SelfHosted).then_some(SELF_HOSTED_CAP)),
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "seed": settings.seed,
            "reasoning_effort": settings.reasoning_effort,
            // Left out, a project's setting decides whether OpenAI keeps the text.
            "store": (self.host == Host::OpenAi).then_some(false),
            // Left out, OpenRouter drops the schema for an upstream that cannot enforce it.
            "provider": (self.host == Host::OpenRouter).then(|| json!({"require_parameters": true})),
        });
        body["messages"] = request.messages.iter().map(message).collect();
        body["response_format"] = response_format(&request.format);
        Ok(Post { path: "chat/completions".into(), body: without_nulls(body) })
    }

    fn answer(&self, body: &Value) -> Option<Answer> {
        let choice = body["choices"].get(0)?;
        let message = choice.get("message")?;
        let refusal = message["refusal"].as_str().filter(|why| !why.is_empty());
        let ending = match (refusal, choice["finish_reason"].as_str()) {
            (Some(why), _) => Ending::Refused(why.into()),
            (_, Some("length" | "model_length")) => Ending::CutOff,
            (_, Some("content_filter")) => Ending::Refused("its content filter stopped the answer".into()),
            (_, Some(reason @ ("error" | "abort"))) => {
                Ending::Broken(choice["error"]["message"].as_str().unwrap_or(reason).into())
            }
            (_, None | Some("" | "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence")) => {
                Ending::Finished
            }
            (_, Some(reason)) => Ending::Unknown(reason.into()),
        };
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().unwrap_or_default().into(),
        };
        Some(Answer {
            text,
            ending,
            usage: usage(&body["usage"], &["prompt_tokens"], &["completion_tokens"]),
        })
    }

    fn adapt(&self, sent: &Post, rejection: &str) -> bool {
        let is_renamed = sent.body.get("max_tokens").is_some()
            && rejection.contains("max_completion_tokens")
            && rejection.contains("not supported");
        self.takes_max_tokens.fetch_and(!is_renamed, Relaxed);
        is_renamed
    }

    fn embed(&self, settings: &Hosted, texts: &[String]) -> Option<Post> {
        Some(Post { path: "embeddings".into(), body: json!({"model": settings.name, "input": texts}) })
    }

    fn vectors(&self, body: &Value) -> Option<Vectors> {
        let mut data: Vec<&Value> = body["data"].as_array()?.iter().collect();
        data.sort_by_key(|item| item["index"].as_u64());
        Some(Vectors {
            vectors: data.iter().map(|item| vector(&item["embedding"])).collect::<Option<_>>()?,
            usage: usage(&body["usage"], &["prompt_tokens"], &[]).unwrap_or_default(),
        })
    }
}

fn message(message: &Message) -> Value {
    if message.media.is_empty() {
        return json!({"role": message.role, "content": message.text});
    }
    let text = json!({"type": "text", "text": message.text});
    let parts: Vec<Value> = message.media.iter().map(|media| part(media)).chain([text]).collect();
    json!({"role": message.role, "content": parts})
}

fn part(media: &Media) -> Value {
    let url = format!("data:{};base64,{}", media.mime, base64(media));
    match is_pdf(media) {
        true => json!({"type": "file", "file": {"filename": media.name, "file_data": url}}),
        false => json!({"type": "image_url", "image_url": {"url": url}}),
    }
}

fn response_format(format: &Format) -> Value {
    match format {
        Format::Text | Format::Grammar(_) => Value::Null,
        Format::Json => json!({"type": "json_object"}),
        Format::Schema { name, schema } => {
            let allowed = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
            let name: String = name.chars().map(allowed).take(64).collect();
            json!({"type": "json_schema", "json_schema": {"name": name, "strict": true, "schema": **schema}})
        }
    }
}
