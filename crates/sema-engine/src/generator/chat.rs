//! Messages as the text that a model was trained on, by its own chat template.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};
use serde_json::Value as Json;

use super::{Message, Role};
use crate::files::Files;
use crate::{Error, Result};

const TEMPLATE_FILE: &str = "chat_template.jinja";

pub struct Chat {
    templates: Environment<'static>,
    /// The token that ends the model's turn.
    pub end: Option<String>,
}

impl Chat {
    pub fn load(files: &Files) -> Result<Self> {
        let config: Json = files.json("tokenizer_config.json")?;
        let source = match written_template(&config["chat_template"]) {
            Some(source) => source.to_owned(),
            None if files.find(TEMPLATE_FILE)?.is_some() => files.text(TEMPLATE_FILE)?,
            None => return Err(files.invalid("it has no chat template; use the model's instruct version")),
        };
        let token = |key: &str| config[key].as_str().or(config[key]["content"].as_str()).map(str::to_owned);
        let unreadable = |cause| files.unreadable("its chat template", cause);

        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        templates.set_syntax(syntax.map_err(unreadable)?);
        templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        templates.add_function("raise_exception", |message: String| {
            Err::<Value, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        for key in ["bos_token", "eos_token"] {
            templates.add_global(key, token(key).unwrap_or_default());
        }
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        templates.add_template_owned("chat", source).map_err(unreadable)?;
        Ok(Self { templates, end: token("eos_token") })
    }

    /// The conversation up to where the model's answer starts.
    pub fn render(&self, messages: &[Message]) -> Result<String> {
        let rendered = match (self.render_as_is(messages), messages) {
            // Some templates refuse a system message, so its text opens the user's.
            (Err(_), [system, user, rest @ ..]) if system.role == Role::System => {
                let both = Message::new(user.role, format!("{}\n\n{}", system.content, user.content));
                self.render_as_is(&[&[both], rest].concat())
            }
            (rendered, _) => rendered,
        };
        rendered
            .map_err(|cause| Error::BadRequest(format!("the chat template refuses the messages: {cause}")))
    }

    fn render_as_is(&self, messages: &[Message]) -> std::result::Result<String, minijinja::Error> {
        let turn = |message: &Message| {
            let role = match message.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            context! { role => role, content => message.content.as_str() }
        };
        let messages: Value = messages.iter().map(turn).collect();
        let context =
            context! { messages => messages, add_generation_prompt => true, enable_thinking => false };
        self.templates.get_template("chat")?.render(context)
    }
}

/// A tokenizer's configuration has one template, or a list of named ones.
fn written_template(written: &Json) -> Option<&str> {
    let named = || written.as_array()?.iter().find(|one| one["name"] == "default")?["template"].as_str();
    written.as_str().or_else(named)
}
