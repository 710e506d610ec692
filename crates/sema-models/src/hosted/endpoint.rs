//! Where a model is served.

use std::fmt;
use std::net::IpAddr;

use reqwest::Url;

use super::{Hosted, Service};
use crate::{ModelError, ModelErrorKind};

pub(super) struct Endpoint(Url);

pub(super) fn usual_key_variable(service: Service) -> Option<&'static str> {
    match service {
        Service::OpenAi => Some("OPENAI_API_KEY"),
        Service::Anthropic => Some("ANTHROPIC_API_KEY"),
        Service::Gemini => Some("GEMINI_API_KEY"),
        Service::Ollama => None,
    }
}

impl Endpoint {
    pub fn of(settings: &Hosted) -> Result<Endpoint, ModelError> {
        let (home, version) = match settings.provider {
            Service::OpenAi => ("https://api.openai.com", "/v1"),
            Service::Anthropic => ("https://api.anthropic.com", "/v1"),
            Service::Gemini => ("https://generativelanguage.googleapis.com", "/v1beta"),
            Service::Ollama => ("http://localhost:11434", "/api"),
        };
        // The URL is never quoted: one that is malformed may hold a password.
        let refuse = |problem: &str| {
            let model = format!("{}:{}", settings.provider.name(), settings.name);
            ModelError::new(ModelErrorKind::Rejected, format!("the `base_url` of {model} {problem}"))
        };
        let mut url = Url::parse(settings.base_url.as_deref().unwrap_or(home))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| refuse("is not a URL such as \"http://127.0.0.1:8080/v1\""))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(refuse(
                "holds credentials; name their environment variable with `api_key_env` instead",
            ));
        }
        let path = url.path().trim_end_matches('/');
        // Each provider's own clients differ on whether a base URL includes the version, so both are taken.
        let path = match settings.provider {
            Service::OpenAi if !path.is_empty() => path.trim_end_matches("/chat/completions").to_string(),
            _ => format!("{}{version}", path.trim_end_matches(version).trim_end_matches("/v1")),
        };
        url.set_path(&path);
        Ok(Endpoint(url))
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{path}", self.0.path()));
        url
    }

    /// Whether the host is `domain` or lies under it.
    pub fn is_at(&self, domain: &str) -> bool {
        let rest = self.0.host_str().and_then(|host| host.strip_suffix(domain));
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    pub fn is_tls(&self) -> bool {
        self.0.scheme() == "https"
    }
}

/// Without the query, where some gateways take a key.
impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.0.origin().ascii_serialization(), self.0.path())
    }
}
