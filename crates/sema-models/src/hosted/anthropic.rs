//! Anthropic's Messages.

use sema_schema::Provider;
use sema_value::{Media, Message};
use serde_json::{Value, json};

use super::Hosted;
use super::protocol::{
    Answer, Ending, Post, Protocol, base64, bearer, instructions_and_turns, is_pdf, usage, without_nulls,
};
use crate::{Format, ModelError, Request, Vectors};

const VERSION: &str = "2026-10-21";
/// The last version that has `temperature` and `top_p`.
const SAMPLING_VERSION: &str = "2023-06-01";
/// The service demands a cap. This one leaves room for thinking, and is low enough to need no streaming.
const DEFAULT_CAP: u64 = 16_000;

pub(super) struct Anthropic;

impl Protocol for Anthropic {
    fn provider(&self) -> Provider {
        Provider::Anthropic
    }

    fn headers(&self, settings: &Hosted, key: Option<&str>) -> Vec<(&'static str, String)> {
        let (version, key) = match settings.temperature.or(settings.top_p) {
            Some(_) => (SAMPLING_VERSION, key.map(|key| ("x-api-key", key.into()))),
            None => (VERSION, key.map(bearer)),
        };
        key.into_iter().chain([("anthropic-version", version.into())]).collect()
    }

    fn ask(&self, settings: &Hosted, request: &Request) -> Result<Post, ModelError> {
        let (system, turns) = instructions_and_turns(&request.messages);
        let format = match &request.format {
            Format::Schema { schema, .. } => json!({"type": "json_schema", "schema": **schema}),
            _ => Value::Null,
        };
        let output = without_nulls(json!({"format": format, "effort": settings.reasoning_effort}));
        let mut body = json!({
            "model": settings.name,
            "max_tokens": request.max_output.unwrap_or(DEFAULT_CAP),
            "system": system,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
        });
        body["messages"] = turns.into_iter().map(message).collect();
        if output != json!({}) {
            body["output_config"] = output;
        }
        Ok(Post { path: "messages".into(), body: without_nulls(body) })
    }

    fn answer(&self, body: &Value) -> Option<Answer> {
        let blocks = body["content"].as_array()?.iter().filter(|block| block["type"] == "text");
        let ending = match body["stop_reason"].as_str()? {
            "end_turn" | "stop_sequence" => Ending::Finished,
            "max_tokens" | "model_context_window_exceeded" => Ending::CutOff,
            "refusal" => {
                Ending::Refused(body["stop_details"]["explanation"].as_str().unwrap_or("no reason").into())
            }
            "schema_enforcement_failed" => Ending::Spoiled,
            other => Ending::Broken(other.into()),
        };
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        Some(Answer {
            text: blocks.filter_map(|block| block["text"].as_str()).collect(),
            ending,
            usage: usage(&body["usage"], &inputs, &["output_tokens"]),
        })
    }

    fn embed(&self, _: &Hosted, _: &[String]) -> Option<Post> {
        None
    }

    fn vectors(&self, _: &Value) -> Option<Vectors> {
        None
    }
}

fn message(message: &Message) -> Value {
    if message.media.is_empty() {
        return json!({"role": message.role, "content": message.text});
    }
    let text = json!({"type": "text", "text": message.text});
    let blocks: Vec<Value> = message.media.iter().map(|media| block(media)).chain([text]).collect();
    json!({"role": message.role, "content": blocks})
}

fn block(media: &Media) -> Value {
    let kind = if is_pdf(media) { "document" } else { "image" };
    json!({"type": kind, "source": {"type": "base64", "media_type": media.mime, "data": base64(media)}})
}
