//! JSON as TOML, with every member in its order.

use sema_schema::{Type, TypeId, Types, VALUE_KEY};
use sema_value::{Json, JsonObject};

use super::{has_parts, write_quoted};

/// The reader takes no more.
const MAX_DEPTH: usize = 78;

/// Whether a type's value is the document's root table. Any other is its member `value`.
pub(crate) fn is_table(types: &Types, ty: TypeId) -> bool {
    matches!(types.base(ty), Type::Struct(_) | Type::Dict(..) | Type::Json)
}

pub(super) fn write(is_table: bool, json: Json, out: &mut String) -> Result<(), String> {
    let root = match json {
        _ if is_table => json,
        Json::Null => return Ok(()),
        _ => Json::object([(VALUE_KEY, json)]),
    };
    match &root {
        Json::Object(members) => table(members, "", 0, out),
        _ => Err("cannot serialize this JsonValue as TOML: a document has to be an object".into()),
    }
}

/// The tables that a value is made of, if it can be written as sections.
fn sections(json: &Json) -> Option<Vec<&JsonObject>> {
    let items = match json {
        Json::Array(items) => items,
        _ => std::slice::from_ref(json),
    };
    let tables = items.iter().map(|item| if let Json::Object(members) = item { Some(members) } else { None });
    has_parts(json).then(|| tables.collect()).flatten()
}

/// A section takes in every key after it, so only the tables at the end become sections.
fn table(members: &JsonObject, path: &str, depth: usize, out: &mut String) -> Result<(), String> {
    let at_end =
        members.iter().rev().take_while(|(_, value)| depth + 2 < MAX_DEPTH && sections(value).is_some());
    let (lines, tables) = members.split_at(members.len() - at_end.count());
    for (name, value) in lines {
        member(name, value, depth, out)?;
        out.push('\n');
    }
    for (name, value) in tables {
        let mut path = if depth == 0 { String::new() } else { format!("{path}.") };
        key(name, &mut path);
        let (open, close) = if matches!(value, Json::Array(_)) { ("[[", "]]") } else { ("[", "]") };
        for members in sections(value).unwrap_or_default() {
            out.extend([if out.is_empty() { "" } else { "\n" }, open, &path, close, "\n"]);
            table(members, &path, depth + open.len(), out)?;
        }
    }
    Ok(())
}

fn member(name: &str, value: &Json, depth: usize, out: &mut String) -> Result<(), String> {
    key(name, out);
    out.push_str(" = ");
    inline(name, value, depth, out)
}

fn inline(name: &str, json: &Json, depth: usize, out: &mut String) -> Result<(), String> {
    match json {
        _ if depth > MAX_DEPTH => {
            return Err(format!("cannot serialize more than {MAX_DEPTH} levels as TOML"));
        }
        Json::Null => {
            return Err(format!("cannot serialize the null in `{name}`: TOML has no null; use JSON or YAML"));
        }
        Json::String(text) => write_quoted(text, out),
        Json::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                inline(name, item, depth + 1, out)?;
            }
            out.push(']');
        }
        Json::Object(members) if has_parts(json) => {
            for (index, (name, value)) in members.iter().enumerate() {
                out.push_str(if index == 0 { "{ " } else { ", " });
                member(name, value, depth + 1, out)?;
            }
            out.push_str(" }");
        }
        _ => json.write(out),
    }
    Ok(())
}

fn key(name: &str, out: &mut String) {
    let is_bare =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { out.push_str(name) } else { write_quoted(name, out) }
}
