//! Ollama's native protocol. Its OpenAI-compatible one silently drops what does not fit the window.

use sema_schema::Provider;
use sema_value::Message;
use serde_json::{Value, json};

use super::Hosted;
use super::protocol::{Answer, Ending, Post, Protocol, base64, bearer, is_pdf, usage, vector, without_nulls};
use crate::{Format, ModelError, ModelErrorKind, Request, Vectors};

pub(super) struct Ollama;

impl Protocol for Ollama {
    fn provider(&self) -> Provider {
        Provider::Ollama
    }

    fn headers(&self, _: &Hosted, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(bearer))
    }

    fn ask(&self, settings: &Hosted, request: &Request) -> Result<Post, ModelError> {
        if let Some(pdf) =
            request.messages.iter().flat_map(|message| &message.media).find(|media| is_pdf(media))
        {
            let message =
                format!("Ollama takes no PDF such as {:?}; pass its text or images of its pages", pdf.name);
            return Err(ModelError::new(ModelErrorKind::Rejected, message));
        }
        let mut body = json!({"model": settings.name, "stream": false, "truncate": false, "shift": false});
        body["messages"] = request.messages.iter().map(message).collect();
        body["format"] = match &request.format {
            Format::Text | Format::Grammar(_) => Value::Null,
            Format::Json => "json".into(),
            Format::Schema { schema, .. } => json!(**schema),
        };
        body["options"] = without_nulls(json!({
            "num_predict": request.max_output,
            "num_ctx": settings.context,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "seed": settings.seed,
        }));
        Ok(Post { path: "chat".into(), body: without_nulls(body) })
    }

    fn answer(&self, body: &Value) -> Option<Answer> {
        let text = body["message"]["content"].as_str()?.into();
        let ending = match (body["done"].as_bool()?, body["done_reason"].as_str()) {
            (true, Some("stop") | None) => Ending::Finished,
            (true, Some("length")) => Ending::CutOff,
            (_, reason) => Ending::Broken(reason.unwrap_or("the answer is not done").into()),
        };
        Some(Answer { text, ending, usage: usage(body, &["prompt_eval_count"], &["eval_count"]) })
    }

    fn embed(&self, settings: &Hosted, texts: &[String]) -> Option<Post> {
        Some(Post {
            path: "embed".into(),
            body: json!({"model": settings.name, "input": texts, "truncate": false}),
        })
    }

    fn vectors(&self, body: &Value) -> Option<Vectors> {
        Some(Vectors {
            vectors: body["embeddings"].as_array()?.iter().map(vector).collect::<Option<_>>()?,
            usage: usage(body, &["prompt_eval_count"], &[]).unwrap_or_default(),
        })
    }
}

fn message(message: &Message) -> Value {
    let images: Vec<String> = message.media.iter().map(|media| base64(media)).collect();
    let images = (!images.is_empty()).then_some(images);
    without_nulls(json!({"role": message.role, "content": message.text, "images": images}))
}
