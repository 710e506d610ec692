//! Each provider's structured-output mode: the schema that it takes, and the way to and from the shapes
//! that stand in for those it lacks.
//!
//! | Lacking | Travels as |
//! |---|---|
//! | an optional field | a required one, where `null` leaves it out |
//! | a slot that a patch may leave out | a required one, where `{"_keep": true}` leaves it out |
//! | a dict | `[{"key": …, "value": …}]`, as the member `value` if it is the whole answer |
//! | a tuple | `{"item1": …, "item2": …}` |
//!
//! The decoder refuses each stand-in, so an answer that could not be lifted is a defect and never a wrong
//! value. `JsonValue` has no such stand-in (JSON inside a string is itself a `JsonValue`), so it does not fit.

mod convert;
mod cut;
mod limits;
mod survey;

pub use convert::{lift, lower};
pub use cut::{Cut, Fitting, cut};
pub use limits::Misfit;

use crate::place::{Member, Root};
use crate::{Form, Provider, Type, Types, VALUE_KEY};

pub(crate) const ENTRY_KEY: &str = "key";
pub(crate) const KEEP_KEY: &str = "_keep";
pub(crate) const KEEP: &str = r#"{"_keep": true}"#;

/// The shapes that a mode has.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub optional: bool,
    pub dicts: bool,
    pub tuples: bool,
    pub formats: bool,
    pub recursion: bool,
    pub any_json: bool,
}

impl Dialect {
    pub const FULL: Dialect =
        Dialect { optional: true, dicts: true, tuples: true, formats: true, recursion: true, any_json: true };

    pub fn root<'a>(self, types: &'a Types, form: &'a Form) -> Root<'a> {
        match Root::of(types, form) {
            Root::Bare(place) if !self.dicts && matches!(place.ty, Type::Dict(..)) => {
                Root::Wrapped(Member::required(VALUE_KEY, place))
            }
            root => root,
        }
    }
}

impl Provider {
    pub const ALL: [Provider; 5] =
        [Provider::OpenAi, Provider::Anthropic, Provider::Gemini, Provider::Ollama, Provider::Compatible];

    /// As `sema schema --provider` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Provider::OpenAi => "openai",
            Provider::Anthropic => "anthropic",
            Provider::Gemini => "gemini",
            Provider::Ollama => "ollama",
            Provider::Compatible => "compatible",
        }
    }

    /// Whether the model sees the schema. Where it is only a mask, the prompt has to describe the answer.
    pub fn reads_schema(self) -> bool {
        !matches!(self, Provider::Ollama | Provider::Compatible)
    }

    pub(crate) fn dialect(self) -> Dialect {
        let plain = Dialect { dicts: false, tuples: false, any_json: false, ..Dialect::FULL };
        match self {
            Provider::OpenAi => Dialect { optional: false, ..plain },
            // The server may be a gateway to OpenAI, or Azure, which takes no `format`.
            Provider::Compatible => Dialect { optional: false, formats: false, ..plain },
            Provider::Anthropic => Dialect { recursion: false, ..plain },
            // It unrolls a cycle only a few levels, which would silently flatten a deep value.
            Provider::Gemini => Dialect { recursion: false, ..Dialect::FULL },
            Provider::Ollama => Dialect { dicts: true, ..plain },
        }
    }
}

/// The member that stands for a tuple's item.
pub(crate) fn item_key(index: usize) -> String {
    format!("item{}", index + 1)
}
