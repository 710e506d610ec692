//! JSON as block YAML, which readers of versions 1.1 and 1.2 take alike.

use sema_value::{Json, deeper};

use super::{has_parts, write_quoted};
use crate::scalar::{Plain, plain_bool, resolve_plain};

/// A longer key has to be marked with `?`.
const LONGEST_SIMPLE_KEY: usize = 1000;

pub(super) fn write(json: &Json, out: &mut String) {
    block(json, 0, out);
}

/// Writes a value whose first line is already indented, up to and with its last line break.
fn block(json: &Json, indent: usize, out: &mut String) {
    let start_line = |out: &mut String, indent: usize| out.extend(std::iter::repeat_n(' ', indent));
    match json {
        Json::Array(items) if has_parts(json) => {
            for (index, item) in items.iter().enumerate() {
                start_line(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                deeper(|| block(item, indent + 2, out));
            }
        }
        Json::Object(members) if has_parts(json) => {
            for (index, (key, value)) in members.iter().enumerate() {
                start_line(out, if index == 0 { 0 } else { indent });
                let start = out.len();
                string(key, out);
                if out.len() - start > LONGEST_SIMPLE_KEY {
                    out.insert_str(start, "? ");
                    out.push('\n');
                    start_line(out, indent);
                }
                out.push_str(if has_parts(value) { ":\n" } else { ": " });
                start_line(out, if has_parts(value) { indent + 2 } else { 0 });
                deeper(|| block(value, indent + 2, out));
            }
        }
        Json::String(text) => {
            string(text, out);
            out.push('\n');
        }
        _ => {
            json.write(out);
            out.push('\n');
        }
    }
}

fn string(text: &str, out: &mut String) {
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|letter| letter.is_alphanumeric() || " _-./@()".contains(letter))
        && resolve_plain(text) == Plain::Text
        && plain_bool(text).is_none()
        && !matches!(text, "y" | "Y" | "n" | "N");
    if is_plain { out.push_str(text) } else { write_quoted(text, out) }
}
