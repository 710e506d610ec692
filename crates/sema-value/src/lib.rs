//! Runtime values. They carry no type or field names: whoever prints or serializes one knows its type.
//!
//! Containers are shared by reference count and copied on the first write, which gives the language its
//! value semantics. A value cannot contain itself, so counting is enough to free it.

mod compare;
mod json;
mod json_text;
mod list;
mod message;
mod record;
mod tables;
mod time;
mod value;

pub use ecow::EcoString as Str;
pub use jiff::SignedDuration as Duration;
pub use jiff::civil::Date;
pub use json::{Json, JsonArray, JsonObject};
pub use json_text::{plain_run, write_json_string};
pub use list::List;
pub use message::{Message, Role};
pub use record::Record;
pub use rust_decimal::Decimal;
pub use sema_base::deeper;
pub use tables::{Dict, Set};
pub use time::DateTime;
pub use value::{Closure, Media, Value, copy_of};
