//! A request that is shown and not sent.

use std::fmt;

use sema_models::Format;
use sema_value::Message;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Preview {
    /// The provider, endpoint, name and settings.
    pub model: String,
    pub messages: Vec<Message>,
    pub format: Format,
    pub max_output: Option<u64>,
}

impl Preview {
    pub fn to_json(&self) -> Value {
        let message = |message: &Message| json!({"role": message.role, "text": message.text});
        let format = match &self.format {
            Format::Text => json!("text"),
            Format::Json => json!("json"),
            Format::Schema { schema, .. } => json!({"schema": schema}),
            Format::Grammar(grammar) => json!({"grammar": grammar}),
        };
        let messages: Vec<Value> = self.messages.iter().map(message).collect();
        json!({"model": self.model, "messages": messages, "format": format, "max_output": self.max_output})
    }
}

impl fmt::Display for Preview {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "model: {}", self.model)?;
        self.max_output.iter().try_for_each(|cap| write!(out, "\nmax_output: {cap}"))?;
        for Message { role, text, .. } in &self.messages {
            write!(out, "\n\n--- {} ---\n{text}", format!("{role:?}").to_lowercase())?;
        }
        match &self.format {
            Format::Text => Ok(()),
            Format::Json => write!(out, "\n\n--- in the provider's JSON mode ---"),
            Format::Schema { schema, .. } => write!(out, "\n\n--- schema ---\n{:#}", json!(schema)),
            Format::Grammar(grammar) => write!(out, "\n\n--- grammar ---\n{}", grammar.trim_end()),
        }
    }
}
