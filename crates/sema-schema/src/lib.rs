//! The wire description and its renderings. One description of each type feeds the JSON Schema, the
//! grammar, the prompts, the decoder and the serializer, so that they cannot drift apart.

mod form;
mod site;
mod types;

pub use form::*;
pub use site::*;
pub use types::*;
