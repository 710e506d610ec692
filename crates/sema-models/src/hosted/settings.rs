//! Which hosted model a program names, and how it is to be asked.

use serde_json::json;

use super::endpoint::{self, Endpoint};
use super::protocol::without_nulls;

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

    pub(super) fn identity(&self, endpoint: &Endpoint) -> String {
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
