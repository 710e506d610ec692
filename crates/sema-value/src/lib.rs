//! Runtime values. They carry no type or field names: whoever prints or serializes one knows its type.
//!
//! Containers are shared by reference count and copied on the first write, which gives the language its
//! value semantics. A value cannot contain itself, so counting is enough to free it.

mod collections;
mod compare;
mod json;
mod json_text;
mod message;
mod tables;
mod time;
mod value;

pub use collections::{List, Record};
pub use ecow::EcoString as Str;
pub use jiff::SignedDuration as Duration;
pub use jiff::civil::Date;
pub use json::{Json, JsonArray, JsonObject};
pub use json_text::{plain_run, write_json_string};
pub use message::{Message, Role};
pub use rust_decimal::Decimal;
pub use tables::{Dict, Set};
pub use time::DateTime;
pub use value::{Closure, Media, Value};

/// Runs one level of a recursive walk, on a fresh piece of stack if this one is nearly used up.
/// A program can build a value of any depth, so every walk over values goes through here.
#[inline]
pub fn deeper<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 * 1024, 1024 * 1024, step)
}
