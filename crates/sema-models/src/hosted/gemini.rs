//! The Gemini API's `generateContent`.

use sema_schema::Provider;
use sema_value::{Media, Message, Role};
use serde_json::{Value, json};

use super::Hosted;
use super::protocol::{
    Answer, Ending, Post, Protocol, base64, instructions_and_turns, usage, vector, without_nulls,
};
use crate::{Format, ModelError, Request, Usage, Vectors};

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn provider(&self) -> Provider {
        Provider::Gemini
    }

    fn headers(&self, _: &Hosted, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("x-goog-api-key", key.into())))
    }

    fn ask(&self, settings: &Hosted, request: &Request) -> Result<Post, ModelError> {
        let (system, turns) = instructions_and_turns(&request.messages);
        let mut config = json!({
            "maxOutputTokens": request.max_output,
            "temperature": settings.temperature,
            "topP": settings.top_p,
            "seed": settings.seed,
            "thinkingConfig": settings.reasoning_effort.as_ref().map(|level| json!({"thinkingLevel": level})),
        });
        if let Format::Json | Format::Schema { .. } = request.format {
            config["responseMimeType"] = "application/json".into();
        }
        if let Format::Schema { schema, .. } = &request.format {
            config["responseJsonSchema"] = json!(**schema);
        }
        let mut body = json!({"systemInstruction": system.map(|text| json!({"parts": [{"text": text}]}))});
        body["contents"] = turns.into_iter().map(content).collect();
        body["generationConfig"] = without_nulls(config);
        Ok(Post { path: format!("{}:generateContent", resource(settings)), body: without_nulls(body) })
    }

    fn answer(&self, body: &Value) -> Option<Answer> {
        let outputs = ["candidatesTokenCount", "thoughtsTokenCount"];
        let usage = usage(&body["usageMetadata"], &["promptTokenCount"], &outputs);
        if let Some(reason) = body["promptFeedback"]["blockReason"].as_str() {
            let ending = Ending::Refused(format!("the prompt was blocked ({reason})"));
            return Some(Answer { text: String::new(), ending, usage });
        }
        let candidate = body["candidates"].get(0)?;
        let parts = candidate["content"]["parts"].as_array().into_iter().flatten();
        let text =
            parts.filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect();
        Some(Answer { text, ending: ending(candidate["finishReason"].as_str()?), usage })
    }

    fn embed(&self, settings: &Hosted, texts: &[String]) -> Option<Post> {
        let model = resource(settings);
        let request = |text| json!({"model": model, "content": {"parts": [{"text": text}]}});
        let body = json!({"requests": texts.iter().map(request).collect::<Value>()});
        Some(Post { path: format!("{model}:batchEmbedContents"), body })
    }

    fn vectors(&self, body: &Value) -> Option<Vectors> {
        let vectors = body["embeddings"].as_array()?.iter().map(|item| vector(&item["values"]));
        Some(Vectors { vectors: vectors.collect::<Option<_>>()?, usage: Usage::default() })
    }
}

fn resource(settings: &Hosted) -> String {
    format!("models/{}", settings.name.trim_start_matches("models/"))
}

fn content(message: &Message) -> Value {
    let inline = |media: &Media| json!({"inlineData": {"mimeType": media.mime, "data": base64(media)}});
    let parts: Value =
        message.media.iter().map(|media| inline(media)).chain([json!({"text": message.text})]).collect();
    json!({"role": if message.role == Role::Assistant { "model" } else { "user" }, "parts": parts})
}

fn ending(reason: &str) -> Ending {
    match reason {
        "STOP" => Ending::Finished,
        "MAX_TOKENS" | "CONTINUATION" => Ending::CutOff,
        "SAFETY"
        | "RECITATION"
        | "LANGUAGE"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "ESCALATION"
        | "PUP_LIMITED_DISABLED"
        | "MODEL_ARMOR"
        | "IMAGE_SAFETY"
        | "IMAGE_PROHIBITED_CONTENT"
        | "IMAGE_RECITATION" => Ending::Refused(format!("the answer was filtered ({reason})")),
        "MALFORMED_RESPONSE" | "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" | "TOO_MANY_TOOL_CALLS" => {
            Ending::Spoiled
        }
        other => Ending::Broken(other.into()),
    }
}
