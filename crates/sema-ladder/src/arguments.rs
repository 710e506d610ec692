//! A call's arguments as delimited data, apart from the task.

use std::sync::Arc;

use sema_schema::{Parameter, Type, TypeId, Types};
use sema_value::{Json, Media, Message, Role, Value};

pub(crate) fn message(types: &Types, parameters: &[Parameter], values: &[Value]) -> Result<Message, String> {
    let mut media = Vec::new();
    let mut blocks = Vec::new();
    for (parameter, value) in parameters.iter().zip(values) {
        let text = match json(types, parameter.ty, value, &mut media)? {
            Json::String(text) => text.to_string(),
            other => other.spaced(),
        };
        blocks.push(delimited(&parameter.name, &text));
    }
    let text = if blocks.is_empty() { "Give your answer.".into() } else { blocks.join("\n") };
    Ok(Message { role: Role::User, text, media })
}

/// The text between tags that it does not hold itself, so that it cannot end its own block.
pub(crate) fn delimited(name: &str, text: &str) -> String {
    let tag = match text.contains("</") {
        true => format!("{name}_{}", &blake3::hash(text.as_bytes()).to_hex()[..8]),
        false => name.into(),
    };
    format!("<{tag}>\n{text}\n</{tag}>")
}

/// The wire form, with each image or PDF moved to `media` and named in its place.
fn json(types: &Types, ty: TypeId, value: &Value, media: &mut Vec<Arc<Media>>) -> Result<Json, String> {
    if !holds_media(value) {
        return sema_wire::to_json(types, ty, value);
    }
    let mut each = |pairs: &mut dyn Iterator<Item = (TypeId, &Value)>| -> Result<Vec<Json>, String> {
        pairs.map(|(ty, value)| json(types, ty, value, media)).collect()
    };
    Ok(match (types.base(ty), value) {
        (Type::List(item), Value::List(items)) => {
            Json::array(each(&mut items.iter().map(|value| (*item, value)))?)
        }
        (Type::Tuple(items), Value::Record(values)) => {
            Json::array(each(&mut items.iter().copied().zip(values.iter()))?)
        }
        (Type::Struct(declared), Value::Record(values)) => {
            let members = each(&mut declared.fields.iter().map(|field| field.ty).zip(values.iter()))?;
            Json::object(declared.fields.iter().map(|field| field.wire_name.clone()).zip(members))
        }
        (_, Value::Media(file)) => {
            media.push(file.clone());
            Json::string(format!("attachment {}", media.len()))
        }
        (Type::Option(inner), _) => json(types, *inner, value, media)?,
        _ => return sema_wire::to_json(types, ty, value),
    })
}

fn holds_media(value: &Value) -> bool {
    match value {
        Value::Media(_) => true,
        Value::List(items) => sema_value::deeper(|| items.iter().any(holds_media)),
        Value::Record(fields) => sema_value::deeper(|| fields.iter().any(holds_media)),
        _ => false,
    }
}
