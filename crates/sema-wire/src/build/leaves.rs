//! Values with no parts.

use std::borrow::Cow;

use sema_base::counted;
use sema_schema::{Enum, Type, TypeId, Types};
use sema_value::Value;

use super::Builder;
use crate::names::listed;
use crate::scalar::{self, Plain, resolve_plain};
use crate::tape::{Item, Kind};
use crate::{FixKind, Stage};

/// A value of a type that is written as a string. `Err` says what was expected.
#[inline]
pub(super) fn from_text(ty: &Type, text: &str) -> Option<Result<Value, String>> {
    Some(match ty {
        Type::Str => Ok(Value::str(text)),
        Type::Decimal => scalar::parse_decimal(text).map(Value::Decimal),
        Type::Date => scalar::parse_date(text).map(Value::Date),
        Type::DateTime => scalar::parse_date_time(text).map(Value::DateTime),
        Type::Duration => scalar::parse_duration(text).map(Value::Duration),
        _ => return None,
    })
}

/// A value of a type that may be written as a number. `Err` says what was expected.
#[inline]
pub(super) fn from_number(ty: &Type, text: &str) -> Option<Result<Value, String>> {
    Some(match ty {
        Type::Int(int) => scalar::parse_int(*int, text),
        Type::F32 | Type::F64 => scalar::parse_float(text, matches!(ty, Type::F32))
            .map(Value::Float)
            .ok_or_else(|| "a number within the range of a float".into()),
        Type::Decimal => scalar::parse_decimal(text).map(Value::Decimal),
        _ => return None,
    })
}

fn number_text(item: Item<'_>) -> Option<Cow<'_, str>> {
    match item.kind() {
        Kind::Number => Some(item.text().into()),
        Kind::Plain => match resolve_plain(item.text()) {
            Plain::Number(text) => Some(text),
            _ => None,
        },
        _ => None,
    }
}

impl Builder<'_> {
    /// A scalar, or the defect of a value of the wrong kind.
    pub(super) fn leaf(&mut self, id: TypeId, item: Item) -> Option<Value> {
        let types = self.types;
        let ty = &types[id];
        let is_text = matches!(item.kind(), Kind::String | Kind::Plain) && !item.is_null();
        let read = match (ty, item.kind()) {
            (Type::Unit, _) if item.is_null() => Some(Ok(Value::Unit)),
            (Type::Bool, Kind::True | Kind::False) => Some(Ok(Value::Bool(item.kind() == Kind::True))),
            (Type::Bool, Kind::Plain) => scalar::plain_bool(item.text()).map(|flag| Ok(Value::Bool(flag))),
            (Type::Enum(choice), _) if is_text => return self.plain_variant(id, choice, item),
            _ => self.number(ty, item).or_else(|| is_text.then(|| from_text(ty, item.text())).flatten()),
        };
        match read {
            Some(Ok(value)) => Some(value),
            Some(Err(expected)) => self.mismatch(Stage::R2, &expected, item),
            None => {
                let is_shape = item.is_container() || is_container(ty) && !item.is_null();
                self.mismatch(if is_shape { Stage::R1 } else { Stage::R2 }, &expected(types, id), item)
            }
        }
    }

    #[inline]
    fn number(&mut self, ty: &Type, item: Item) -> Option<Result<Value, String>> {
        let text = number_text(item)?;
        let read = from_number(ty, &text)?;
        if matches!(ty, Type::Int(_))
            && read.is_ok()
            && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
        {
            self.fix(FixKind::WholeNumber, item);
        }
        Some(read)
    }

    fn plain_variant(&mut self, id: TypeId, choice: &Enum, item: Item) -> Option<Value> {
        let tag = self.variant_named(id, choice, item)?;
        let variant = &choice.variants[tag];
        if variant.fields.is_empty() {
            return Some(Value::Tag(tag as u32));
        }
        let expected =
            format!("{{\"{}\": {{…}}}} with the fields {}", variant.wire_name, listed(&variant.fields));
        self.mismatch(Stage::R1, &expected, item)
    }

    pub(super) fn variant_named(&mut self, id: TypeId, choice: &Enum, name: Item) -> Option<usize> {
        let Some(tag) = choice.variants.find(name.text()) else {
            self.mismatch(Stage::R2, &expected(self.types, id), name);
            return None;
        };
        if choice.variants[tag].wire_name != name.text() {
            self.fix(FixKind::VariantSpelling, name);
        }
        Some(tag)
    }
}

pub(crate) fn is_container(ty: &Type) -> bool {
    matches!(ty, Type::Struct(_) | Type::List(_) | Type::Set(_) | Type::Dict(..) | Type::Tuple(_))
}

/// What a value of the type looks like, for a reader who knows only JSON.
pub(crate) fn expected(types: &Types, ty: TypeId) -> String {
    match crate::path::present(types, ty) {
        Type::Unit => "null".into(),
        Type::Bool => "true or false".into(),
        Type::Int(_) => "an integer".into(),
        Type::F32 | Type::F64 => "a number".into(),
        Type::Str => "a string".into(),
        Type::Decimal => scalar::DECIMAL_FORM.into(),
        Type::Date => "a date written \"YYYY-MM-DD\"".into(),
        Type::DateTime => scalar::DATE_TIME_FORM.into(),
        Type::Duration => scalar::DURATION_FORM.into(),
        Type::List(_) | Type::Set(_) => "an array".into(),
        Type::Tuple(items) => format!("an array of {}", counted(items.len(), "item")),
        Type::Struct(record) if !record.fields.is_empty() => {
            format!("an object with the fields {}", listed(&record.fields))
        }
        Type::Struct(_) | Type::Dict(..) => "an object".into(),
        Type::Enum(choice) => format!("one of {}", listed(&choice.variants)),
        Type::Opaque(name) => format!("a value of `{name}`, which has no wire form"),
        Type::Json | Type::Option(_) | Type::Alias(_) => "a JSON value".into(),
    }
}
