//! What a model's answer has to be in one round.

use ecow::EcoString;

use crate::{FieldId, Type, TypeId, Types};

/// The member that holds a target whose JSON is not an object.
pub const VALUE_KEY: &str = "value";

/// The only member of an answer that gives up, with the reason as its value.
pub const UNFIXABLE_KEY: &str = "_unfixable";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Plain text, for a target built on `str`.
    Text,
    /// A whole value, inside `{"value": …}` where [`is_wrapped`] says so.
    /// In a repair round the model may give up instead, with `{"_unfixable": "why"}`.
    Whole { target: TypeId, may_give_up: bool },
    /// A flat object keyed by path. The model may always give up instead.
    Patch(Vec<Slot>),
}

/// One path that a patch may change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The path, such as `lines[1].qty`.
    pub key: EcoString,
    /// None for an unknown field, which takes only `null`.
    pub ty: Option<TypeId>,
    /// The field that the path ends in, if any, whose descriptor and closed set then count too.
    pub field: Option<FieldId>,
    /// Whether the path has a defect of its own. A mask demands such a slot, and lets the others be left out.
    pub required: bool,
}

impl Form {
    /// The form of the first answer for a target.
    pub fn first(types: &Types, target: TypeId) -> Form {
        match types.base(target) {
            Type::Str => Form::Text,
            _ => Form::Whole { target, may_give_up: false },
        }
    }

    /// Whether `{"_unfixable": "why"}` is an answer.
    pub fn may_give_up(&self) -> bool {
        matches!(self, Form::Patch(_) | Form::Whole { may_give_up: true, .. })
    }
}

/// Whether a target is asked for as the member `value` of an object, because its own JSON need not be one.
pub fn is_wrapped(types: &Types, target: TypeId) -> bool {
    !matches!(types.base(target), Type::Struct(_) | Type::Dict(..) | Type::Str)
}

/// A service with a structured-output mode, each of which enforces its own part of JSON Schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
    /// Any other server that speaks OpenAI's protocol, such as vLLM or llama-server.
    Compatible,
}
