//! Whether each model that the project names can be used here.

use std::path::Path;

use indexmap::IndexSet;
use indicatif::HumanBytes;
use sema_analysis::describe::models::{PreludeCall, models};
use sema_driver::Project;
use sema_engine::{DEFAULT_EMBEDDER, DEFAULT_JUDGE, Error, Settings};
use sema_models::{Hosted, ModelErrorKind, Service};
use sema_runtime::Swap;
use serde::de::DeserializeOwned;

use crate::{Health, probe};

#[derive(Default)]
struct Needs {
    local: IndexSet<String>,
    hosted: Vec<Hosted>,
}

/// Gives the size of the embedded models' weights, if the project has such models.
pub(crate) fn examine(project: &Project, online: bool, health: &mut Health) -> Option<u64> {
    let (db, layout) = (&project.db, &project.layout);
    let found = models(db, &project.files());
    let mut needs = Needs::default();
    for call in &found.named {
        if needs.add_call(call).is_none() {
            let (file, span) = call.loc.resolve(db);
            let line = file.text(db)[..span.start as usize].matches('\n').count() + 1;
            let subject = format!("{} at {}:{line}", call.name(), file.path(db));
            health.fact(subject, "not examined, since its settings are computed as the program runs");
        }
    }
    let roles = [
        ("judge", found.judge, &layout.config.judge, DEFAULT_JUDGE),
        ("embedder", found.embedder, &layout.config.embedder, DEFAULT_EMBEDDER),
    ];
    for (setting, _, name, default) in roles.into_iter().filter(|(_, used, ..)| used.is_some()) {
        match Swap::configured(setting, name.as_deref().unwrap_or(default), &layout.root) {
            Ok(swap) => needs.add(
                &swap.provider,
                Hosted { name: swap.model, base_url: swap.base_url, ..Hosted::default() },
            ),
            Err(why) => {
                health.error("unusable-model", why, "write a hub name, a folder, or `provider:model`")
            }
        }
    }
    hosted(&needs.hosted, online, found.embeds, health);
    let weights = needs.local.iter().map(|name| local(name, &layout.root, online, health));
    weights.reduce(u64::saturating_add)
}

impl Needs {
    fn add_call(&mut self, call: &PreludeCall) -> Option<()> {
        fn known<T: DeserializeOwned>(call: &PreludeCall, name: &str) -> Option<T> {
            serde_json::from_value(call.setting(name)?).ok()
        }
        let settings = Hosted {
            name: known(call, "name")?,
            base_url: known(call, "base_url")?,
            api_key_env: known(call, "api_key_env")?,
            // A service may refuse these for some of its models, which a probe should find.
            temperature: known(call, "temperature"),
            top_p: known(call, "top_p"),
            reasoning_effort: known(call, "reasoning_effort"),
            context: known(call, "context"),
            ..Hosted::default()
        };
        self.add(call.name(), settings);
        Some(())
    }

    fn add(&mut self, provider: &str, settings: Hosted) {
        let Some(provider) = Service::named(provider) else {
            let is_default = settings.name.is_empty();
            self.local.insert(if is_default { sema_engine::DEFAULT_GENERATOR.into() } else { settings.name });
            return;
        };
        let settings = Hosted { provider, ..settings };
        if !self.hosted.contains(&settings) {
            self.hosted.push(settings);
        }
    }
}

fn hosted(all: &[Hosted], online: bool, embeds: bool, health: &mut Health) {
    let mut ready = Vec::new();
    for settings in all {
        let key =
            settings.key_variable().map_or("needs no key".into(), |variable| format!("{variable} is set"));
        match (sema_models::hosted(settings.clone()), settings.key()) {
            (Err(error), _) => {
                health.error("unusable-model", error.message, "correct the model's declaration")
            }
            (Ok(model), Err(problem)) => {
                let variable = settings.key_variable().unwrap_or_default();
                let remedy = format!("run `export {variable}=…` with the key, where Sema is started");
                health.fact(model.identity(), format!("no usable key in {variable}"));
                health.error("missing-key", format!("{} {problem}", model.identity()), remedy);
            }
            (Ok(model), Ok(_)) if online => ready.push((model, key)),
            (Ok(model), Ok(_)) => health.fact(model.identity(), format!("{key}; `--online` tries it")),
        }
    }
    let outcomes = probe::all(ready.iter().map(|(model, _)| &**model), embeds);
    for ((model, key), outcome) in ready.iter().zip(outcomes) {
        match outcome {
            Ok(time) => health.fact(model.identity(), format!("{key}; answered in {} ms", time.as_millis())),
            Err(error) => {
                health.fact(model.identity(), format!("{key}; gave no answer"));
                let (code, remedy) = match error.kind {
                    ModelErrorKind::BadKey => ("refused-key", "give it a key that is valid for this service"),
                    ModelErrorKind::OutOfCredit => {
                        ("refused-key", "add credit to the key's account, or raise its limit")
                    }
                    ModelErrorKind::Rejected => {
                        ("unusable-model", "correct the model's name, `base_url` or settings")
                    }
                    _ => (
                        "unreachable-model",
                        "check `base_url`, the network and any proxy, and that the server runs",
                    ),
                };
                health.error(code, error.message, remedy);
            }
        }
    }
}

/// Gives the size of its weights, as far as they are here.
fn local(name: &str, root: &Path, online: bool, health: &mut Health) -> u64 {
    let (settings, subject) = (Settings::default(), format!("local:{name}"));
    let source = sema_models::local_source(name, root);
    let failure = match sema_engine::cached_bytes(&source, &settings) {
        Ok(bytes) => {
            health.fact(subject, format!("on this machine, {}", HumanBytes(bytes)));
            return bytes;
        }
        Err(Error::Unavailable { .. }) if online => sema_engine::fetch_config(&source, &settings).err(),
        Err(Error::Unavailable { .. }) => None,
        Err(error) => Some(error),
    };
    health.fact(subject, "not on this machine");
    match failure {
        None => {
            let message = format!("{name} is not on this machine, so its first use has to download it");
            health.warning(
                "model-not-cached",
                message,
                "run the program once with a network, before it is needed without one",
            );
        }
        Some(error @ Error::Unavailable { .. }) => {
            health.error(
                "unreachable-model",
                error.to_string(),
                "check the network, any proxy, HF_ENDPOINT and HF_HUB_OFFLINE",
            );
        }
        Some(error) => {
            let remedy = "name a model on the hub, or a folder with config.json, tokenizer.json and safetensors weights";
            health.error("unusable-model", error.to_string(), remedy);
        }
    }
    0
}
