//! The wire description and its renderings. One description of each type feeds the JSON Schema, the
//! grammar, the prompts, the decoder and the serializer, so that they cannot drift apart.

mod definitions;
mod diff;
mod form;
mod grammar;
mod json_schema;
mod keywords;
mod meaning;
mod members;
mod pattern;
mod place;
mod prompt;
mod provider;
mod satisfy;
mod site;
mod types;
mod words;

pub use definitions::{plain_name, unique};
pub use diff::{Change, diff};
pub use form::*;
pub use grammar::{form_grammar, grammar, joint_grammar};
pub use json_schema::{SchemaWriter, form_schema, joint_schema, json_schema};
pub use keywords::{
    ABI_KEY, COERCIONS_KEY, DECIMAL_PATTERN, DEPENDS_KEY, DURATION_PATTERN, INTEGER_KEY_PATTERN,
    NORMALIZERS_KEY, RULES_KEY,
};
pub use meaning::Meanings;
pub use members::{Members, Named, loose_eq};
pub use prompt::{BLANK, SCHEMA_HEADING, cut_prompt, outline, prompt, schema_prompt, text_prompt};
pub use provider::{Cut, Fitting, Misfit, cut, lift, lower};
pub use satisfy::{broken_rule, contradiction};
pub use site::*;
pub use types::*;
pub use words::{clauses_in_words, stated_values};

/// The version of the wire rules, which every artifact and journal carries.
pub const ABI_VERSION: u32 = 1;
