//! Text that carries no type of its own, such as a command-line argument or a CSV cell, read by the type it is for.

use sema_schema::{Type, TypeId, Types};
use sema_value::Json;

/// The JSON to decode as `ty`. Text that is no such value stays a string, for the decoder to refuse or coerce.
pub fn from_text(types: &Types, ty: TypeId, text: &str) -> Json {
    let trimmed = text.trim();
    match types.base(ty) {
        Type::Option(inner) => from_text(types, *inner, text),
        Type::Str => Json::string(text),
        Type::Decimal | Type::Date | Type::DateTime | Type::Duration => Json::string(trimmed),
        Type::Bool if trimmed.eq_ignore_ascii_case("true") => Json::Bool(true),
        Type::Bool if trimmed.eq_ignore_ascii_case("false") => Json::Bool(false),
        Type::Enum(_) if !trimmed.starts_with('{') => Json::string(trimmed),
        _ => sema_wire::read_json(trimmed).unwrap_or_else(|_| Json::string(text)),
    }
}
