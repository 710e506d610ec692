//! The sizes past which a provider refuses a schema.

use std::fmt;

use sema_base::deeper;
use serde_json::Value;

use crate::Provider;

/// Why a provider's structured-output mode cannot hold a form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    AnyJson,
    /// With the name of a type that holds itself.
    Recursive(String),
    TooMany {
        what: &'static str,
        count: usize,
        limit: usize,
    },
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Misfit::AnyJson => f.write_str("the mode has no way to say `JsonValue`"),
            Misfit::Recursive(name) => write!(f, "`{name}` holds itself, which the mode cannot follow"),
            Misfit::TooMany { what, count, limit } => {
                write!(f, "it has {count} {what}, and the mode takes {limit}")
            }
        }
    }
}

impl std::error::Error for Misfit {}

pub(super) fn check(schema: &Value, provider: Provider) -> Result<(), Misfit> {
    let mut size = Size::of(schema);
    for (name, definition) in schema["$defs"].as_object().into_iter().flatten() {
        size.characters += name.len();
        size.include(&Size::of(definition));
    }
    size.check(provider)
}

#[derive(Default)]
pub(super) struct Size {
    properties: usize,
    optional: usize,
    unions: usize,
    depth: usize,
    enum_values: usize,
    characters: usize,
    /// The most characters in an enum of more than 250 values.
    long_enum: usize,
}

impl Size {
    /// Without what it refers to.
    pub fn of(schema: &Value) -> Size {
        let mut size = Size::default();
        size.add(schema, 0);
        size
    }

    pub fn include(&mut self, definition: &Size) {
        self.properties += definition.properties;
        self.optional += definition.optional;
        self.unions += definition.unions;
        self.enum_values += definition.enum_values;
        self.characters += definition.characters;
        self.depth = self.depth.max(definition.depth);
        self.long_enum = self.long_enum.max(definition.long_enum);
    }

    pub fn check(&self, provider: Provider) -> Result<(), Misfit> {
        let limits: &[_] = match provider {
            Provider::OpenAi | Provider::Compatible => &[
                ("fields", self.properties, 5_000),
                ("levels of nesting", self.depth, 10),
                ("enum values", self.enum_values, 1_000),
                ("characters in its names and values", self.characters, 120_000),
                ("characters in one long enum", self.long_enum, 15_000),
            ],
            Provider::Anthropic => &[("optional fields", self.optional, 24), ("unions", self.unions, 16)],
            Provider::Gemini | Provider::Ollama => &[],
        };
        match limits.iter().find(|(_, count, limit)| count > limit) {
            Some(&(what, count, limit)) => Err(Misfit::TooMany { what, count, limit }),
            None => Ok(()),
        }
    }

    fn add(&mut self, schema: &Value, mut depth: usize) {
        let list = |key| schema[key].as_array().map_or(&[][..], Vec::as_slice);
        depth += usize::from(schema["type"] == "object" || schema["type"] == "array");
        self.depth = self.depth.max(depth);
        self.unions += usize::from(!list("anyOf").is_empty());

        let characters = list("enum").iter().filter_map(Value::as_str).map(|text| text.chars().count()).sum();
        self.enum_values += list("enum").len();
        self.characters += characters;
        if list("enum").len() > 250 {
            self.long_enum = self.long_enum.max(characters);
        }

        let properties = schema["properties"].as_object();
        if let Some(properties) = properties {
            self.properties += properties.len();
            self.optional += properties.len() - list("required").len();
            self.characters += properties.keys().map(|key| key.chars().count()).sum::<usize>();
        }
        let members = properties.into_iter().flat_map(|properties| properties.values());
        for inner in members.chain(list("anyOf")).chain(schema.get("items")) {
            deeper(|| self.add(inner, depth));
        }
    }
}
