//! What a service's protocol has to say, and the pieces that several of them share.

use base64::Engine;
use sema_schema::Provider;
use sema_value::{Media, Message, Role};
use serde_json::Value;

use super::Hosted;
use crate::{ModelError, Request, Usage, Vectors};

pub(super) trait Protocol: Send + Sync {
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

pub(super) struct Post {
    /// From the base URL on.
    pub path: String,
    pub body: Value,
}

pub(super) struct Answer {
    pub text: String,
    pub ending: Ending,
    pub usage: Option<Usage>,
}

pub(super) enum Ending {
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

/// Services refuse `null` for a setting that they would accept as absent.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// The instructions, and the turns of the conversation, for a service that takes them apart.
pub(super) fn instructions_and_turns(messages: &[Message]) -> (Option<String>, Vec<&Message>) {
    let (system, turns): (Vec<&Message>, _) =
        messages.iter().partition(|message| message.role == Role::System);
    let texts: Vec<&str> = system.iter().map(|message| message.text.as_str()).collect();
    ((!texts.is_empty()).then(|| texts.join("\n\n")), turns)
}

pub(super) fn base64(media: &Media) -> String {
    base64::engine::general_purpose::STANDARD.encode(&media.bytes)
}

pub(super) fn is_pdf(media: &Media) -> bool {
    media.mime == "application/pdf"
}

pub(super) fn bearer(key: &str) -> (&'static str, String) {
    ("authorization", format!("Bearer {key}"))
}

/// The usage that an object reports under these names; None if it has no input count.
pub(super) fn usage(counts: &Value, input: &[&str], output: &[&str]) -> Option<Usage> {
    let sum =
        |names: &[&str]| names.iter().filter_map(|name| counts[name].as_u64()).reduce(u64::saturating_add);
    Some(Usage { input_tokens: sum(input)?, output_tokens: sum(output).unwrap_or(0) })
}

pub(super) fn vector(numbers: &Value) -> Option<Vec<f32>> {
    numbers.as_array()?.iter().map(|number| Some(number.as_f64()? as f32)).collect()
}
