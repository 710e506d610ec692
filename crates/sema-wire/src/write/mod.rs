//! From a value to its wire text. JSON is the mapping; YAML and TOML are other spellings of that JSON.

mod flatten;
mod json;
mod toml;
mod yaml;

use sema_schema::{TypeId, Types};
use sema_value::{Json, Value};

pub use flatten::flatten;
pub(crate) use json::key_text;
pub use json::{to_json, write_decimal, write_float, write_json};
pub(crate) use toml::is_table;

use crate::Format;

/// The value's wire text. `Err` is the message of a fault: a float that is not finite, or a `null` in TOML.
pub fn serialize(types: &Types, ty: TypeId, value: &Value, format: Format) -> Result<String, String> {
    let mut out = String::with_capacity(128);
    match format {
        Format::Json => write_json(types, ty, value, &mut out)?,
        Format::Yaml => yaml::write(&to_json(types, ty, value)?, &mut out),
        Format::Toml => toml::write(is_table(types, ty), to_json(types, ty, value)?, &mut out)?,
    }
    Ok(out)
}

/// A JSON string in which every character that YAML or TOML would not take as it is has been escaped too.
fn write_quoted(text: &str, out: &mut String) {
    let mut quoted = String::new();
    sema_value::write_json_string(text, &mut quoted);
    for letter in quoted.chars() {
        match letter {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                out.push_str(&format!("\\u{:04x}", u32::from(letter)));
            }
            _ => out.push(letter),
        }
    }
}

fn has_parts(json: &Json) -> bool {
    match json {
        Json::Array(items) => !items.is_empty(),
        Json::Object(members) => !members.is_empty(),
        _ => false,
    }
}
