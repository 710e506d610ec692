//! A defective document as JSON in the type's own spelling, which a repair can patch by path.

use sema_schema::{Field, Members, Type, TypeId, Types};
use sema_value::{Json, deeper};

use super::records::first_values;
use crate::path::present;
use crate::scalar::plain_bool;
use crate::tape::{Item, Kind};

pub(crate) fn candidate(types: &Types, ty: TypeId, item: Item) -> Json {
    let part = |ty: TypeId, item: Item| deeper(|| candidate(types, ty, item));
    let is_text = matches!(item.kind(), Kind::String | Kind::Plain) && !item.is_null();
    match (present(types, ty), item.kind()) {
        (Type::Struct(record), Kind::Object) => fields(types, &record.fields, item),
        (Type::Enum(choice), Kind::Object) => {
            Json::object(item.members().map(|(name, payload)| match choice.variants.find(name.text()) {
                Some(tag) if payload.kind() == Kind::Object => {
                    let variant = &choice.variants[tag];
                    (variant.wire_name.as_str(), fields(types, &variant.fields, payload))
                }
                Some(tag) => (choice.variants[tag].wire_name.as_str(), payload.to_json()),
                None => (name.text(), payload.to_json()),
            }))
        }
        (Type::Enum(choice), _) if is_text => Json::string(
            choice.variants.find(item.text()).map_or(item.text(), |tag| &choice.variants[tag].wire_name),
        ),
        (Type::List(ty) | Type::Set(ty), Kind::Array) => {
            Json::array(item.children().map(|item| part(*ty, item)))
        }
        (Type::Tuple(types), Kind::Array) => Json::array(
            item.children()
                .enumerate()
                .map(|(at, item)| types.get(at).map_or_else(|| item.to_json(), |ty| part(*ty, item))),
        ),
        (Type::Dict(_, ty), Kind::Object) => {
            Json::object(item.members().map(|(key, item)| (key.text(), part(*ty, item))))
        }
        (Type::Str, _) if is_text => Json::string(item.text()),
        (Type::Bool, Kind::Plain) => plain_bool(item.text()).map_or_else(|| item.to_json(), Json::Bool),
        _ => item.to_json(),
    }
}

fn fields(types: &Types, fields: &Members<Field>, object: Item) -> Json {
    let firsts = first_values(fields, object);
    Json::object(object.members().filter_map(|(key, item)| {
        let Some(index) = fields.find(key.text()) else { return Some((key.text(), item.to_json())) };
        let is_copy =
            firsts[index].is_some_and(|first| !std::ptr::eq(first.nodes(), item.nodes()) && first.same(item));
        let field = &fields[index];
        (!is_copy).then(|| (field.wire_name.as_str(), deeper(|| candidate(types, field.ty, item))))
    }))
}
