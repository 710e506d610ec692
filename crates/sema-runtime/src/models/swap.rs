//! `--model NAME=provider:model`.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::spec::Spec;

const PROVIDERS: [&str; 5] = ["local", "openai", "anthropic", "gemini", "ollama"];

/// Puts another model in place of a declared one, for one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Swap {
    /// A `model` declaration, or [`Swap::DEFAULT`].
    pub name: String,
    pub provider: String,
    pub model: String,
    pub base_url: Option<String>,
}

impl Swap {
    /// Names the `local()` that is asked where a program gives no `by`.
    pub const DEFAULT: &str = "default";

    /// The model that `judge` or `embedder` names in sema.toml: a hub name, a folder or `provider:model`.
    pub fn configured(setting: &str, name: &str, root: &Path) -> Result<Swap, String> {
        let is_local = !name.contains(':') || root.join(name).is_dir();
        let swap = format!("{setting}={}{name}", if is_local { "local:" } else { "" }).parse();
        swap.map_err(|why| format!("`{setting}` in sema.toml names no model: {why}"))
    }

    pub(super) fn applies_to(&self, spec: &Spec) -> bool {
        let is_default = spec.names.is_empty() && spec.provider == "local";
        spec.names.contains(&self.name) || (is_default && self.name == Swap::DEFAULT)
    }

    /// Another model of the same service keeps the declaration's endpoint and settings, so that a swap never moves
    /// private text to a public host unasked. Any other keeps only the limits, and is not sent the old key.
    pub(super) fn apply(&self, spec: Spec) -> Spec {
        let id = self.model.clone();
        if spec.provider == self.provider && (self.base_url.is_none() || self.base_url == spec.base_url) {
            return Spec { id, ..spec };
        }
        let (provider, base_url) = (self.provider.clone(), self.base_url.clone());
        Spec { provider, id, base_url, names: spec.names, limits: spec.limits, ..Spec::default() }
    }
}

impl FromStr for Swap {
    type Err = String;

    fn from_str(text: &str) -> Result<Swap, String> {
        let usage = || "write NAME=provider:model, as in extractor=ollama:qwen3".to_owned();
        let (name, choice) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or_else(usage)?;
        let (provider, rest) = choice.split_once(':').unwrap_or((choice, ""));
        if !PROVIDERS.contains(&provider) {
            return Err(format!("`{provider}` is not a provider; those are {}", PROVIDERS.join(", ")));
        }
        let (model, base_url) = match rest.find("@http").filter(|_| provider != "local") {
            Some(at) => (&rest[..at], Some(rest[at + 1..].into())),
            None => (rest, None),
        };
        if model.is_empty() && provider != "local" {
            return Err(usage());
        }
        Ok(Swap { name: name.into(), provider: provider.into(), model: model.into(), base_url })
    }
}

impl fmt::Display for Swap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}:{}", self.name, self.provider, self.model)?;
        self.base_url.iter().try_for_each(|url| write!(out, "@{url}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_stays_with_the_endpoint_that_it_was_declared_for() {
        let (base_url, api_key_env) = (Some("http://lab/v1".to_owned()), Some("LAB_KEY".to_owned()));
        let lab = Spec { provider: "openai".into(), base_url, api_key_env, ..Spec::default() };
        let swapped = |text: &str| {
            let swap: Swap = text.parse().unwrap();
            assert_eq!(swap.to_string(), text);
            let spec = swap.apply(lab.clone());
            (spec.id, spec.base_url, spec.api_key_env)
        };
        assert_eq!(
            swapped("m=openai:qwen3:8b"),
            ("qwen3:8b".into(), lab.base_url.clone(), lab.api_key_env.clone())
        );
        assert_eq!(swapped("m=openai:a@http://other/v1"), ("a".into(), Some("http://other/v1".into()), None));
        assert_eq!(swapped("m=gemini:b"), ("b".into(), None, None));
    }

    #[test]
    fn a_misspelled_swap_is_refused() {
        for text in ["", "m", "=openai:a", "m=openai", "m=opnai:a", "m=a"] {
            assert!(text.parse::<Swap>().is_err(), "{text}");
        }
    }
}
