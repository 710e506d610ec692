//! The mapping from values to JSON. One walk feeds both the text and the tree.

use std::fmt::Write;

use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Decimal, Json, Str, Value, deeper, write_json_string};

use crate::path::present;

/// Appends the value's compact JSON. `Err` is the message of a fault.
pub fn write_json(types: &Types, ty: TypeId, value: &Value, out: &mut String) -> Result<(), String> {
    walk(types, ty, value, out)
}

/// The value's JSON as a tree. `Err` is the message of a fault.
pub fn to_json(types: &Types, ty: TypeId, value: &Value) -> Result<Json, String> {
    let mut tree = Tree::default();
    walk(types, ty, value, &mut tree)?;
    Ok(tree.values.pop().unwrap_or_default())
}

/// Appends the shortest text that reads back as the same finite float. It always has a point or an exponent.
pub fn write_float(number: f64, out: &mut String) {
    out.push_str(zmij::Buffer::new().format(number));
}

/// Takes a document piece by piece. `first` says that an item or a member is its container's first.
trait Sink {
    fn json(&mut self, json: &Json);
    fn flag(&mut self, flag: bool) {
        self.json(&Json::Bool(flag));
    }
    fn number(&mut self, text: &str);
    fn string(&mut self, text: &str);
    /// A string that needs no escapes.
    fn formatted(&mut self, write: impl FnOnce(&mut String));
    fn open(&mut self, bracket: char);
    fn item(&mut self, first: bool);
    fn key(&mut self, first: bool, key: &str);
    fn close(&mut self, bracket: char);
}

/// The commonest values are written with no call.
#[inline(always)]
fn walk(types: &Types, ty: TypeId, value: &Value, out: &mut impl Sink) -> Result<(), String> {
    match value {
        Value::Str(text) => out.string(text),
        Value::Int(number) => out.number(itoa::Buffer::new().format(*number)),
        _ => return walk_other(types, ty, value, out),
    }
    Ok(())
}

fn walk_other(types: &Types, ty: TypeId, value: &Value, out: &mut impl Sink) -> Result<(), String> {
    match value {
        Value::UInt(number) => out.number(itoa::Buffer::new().format(*number)),
        Value::Unit | Value::Nothing(_) => out.json(&Json::Null),
        Value::Bool(flag) => out.flag(*flag),
        Value::Float(number) => {
            let mut buffer = zmij::Buffer::new();
            out.number(match present(types, ty) {
                Type::F32 if (*number as f32).is_finite() => buffer.format_finite(*number as f32),
                Type::F64 if number.is_finite() => buffer.format_finite(*number),
                _ => return Err(format!("cannot serialize {number}: only a finite float has a wire form")),
            });
        }
        Value::Decimal(number) => out.formatted(|out| write_decimal(*number, out)),
        Value::Date(date) => out.formatted(|out| _ = write!(out, "{date}")),
        Value::DateTime(moment) => out.formatted(|out| _ = write!(out, "{moment}")),
        Value::Duration(span) => out.formatted(|out| _ = write!(out, "{span}")),
        Value::Json(json) => out.json(json),
        Value::Tag(_) => out.string(&key_text(types, ty, value)?),
        _ => return deeper(|| walk_container(types, ty, value, out)),
    }
    Ok(())
}

fn walk_container(types: &Types, ty: TypeId, value: &Value, out: &mut impl Sink) -> Result<(), String> {
    let each = std::iter::repeat;
    match (present(types, ty), value) {
        (Type::Struct(record), Value::Record(values)) => walk_fields(types, &record.fields, values, out),
        (Type::Enum(choice), Value::Variant(tag, values)) => {
            let variant = &choice.variants[*tag as usize];
            out.open('{');
            out.key(true, &variant.wire_name);
            walk_fields(types, &variant.fields, values, out)?;
            out.close('}');
            Ok(())
        }
        (Type::Tuple(items), Value::Record(values)) => {
            walk_items(types, items.iter().zip(values.iter()), out)
        }
        (Type::List(item), Value::List(values)) => walk_items(types, each(item).zip(values.iter()), out),
        (Type::Set(member), Value::Set(values)) => walk_items(types, each(member).zip(values.iter()), out),
        (Type::Dict(key_type, value_type), Value::Dict(entries)) => {
            out.open('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                out.key(index == 0, &key_text(types, *key_type, key)?);
                walk(types, *value_type, value, out)?;
            }
            out.close('}');
            Ok(())
        }
        _ => Err(format!("cannot serialize a `{}`: it has no wire form", types.name(ty))),
    }
}

#[inline]
fn walk_fields(types: &Types, fields: &[Field], values: &[Value], out: &mut impl Sink) -> Result<(), String> {
    out.open('{');
    for (index, (field, value)) in fields.iter().zip(values).filter(|(_, value)| !value.is_none()).enumerate()
    {
        out.key(index == 0, &field.wire_name);
        walk(types, field.ty, value, out)?;
    }
    out.close('}');
    Ok(())
}

fn walk_items<'v>(
    types: &Types,
    items: impl Iterator<Item = (&'v TypeId, &'v Value)>,
    out: &mut impl Sink,
) -> Result<(), String> {
    out.open('[');
    for (index, (ty, value)) in items.enumerate() {
        out.item(index == 0);
        walk(types, *ty, value, out)?;
    }
    out.close(']');
    Ok(())
}

/// A string, an integer or a variant with no payload, as an object's key.
pub(crate) fn key_text(types: &Types, ty: TypeId, key: &Value) -> Result<Str, String> {
    Ok(match (key, present(types, ty)) {
        (Value::Str(text), _) => text.clone(),
        (Value::Int(number), _) => itoa::Buffer::new().format(*number).into(),
        (Value::UInt(number), _) => itoa::Buffer::new().format(*number).into(),
        (Value::Tag(tag), Type::Enum(choice)) => choice.variants[*tag as usize].wire_name.clone(),
        _ => return Err(format!("cannot serialize a `{}` as a key", types.name(ty))),
    })
}

/// Appends the digits, several times as fast as the type's own `Display`.
pub fn write_decimal(number: Decimal, out: &mut String) {
    let (mantissa, scale) = (number.mantissa(), number.scale() as usize);
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(mantissa.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(mantissa.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    if mantissa < 0 {
        out.push('-');
    }
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', scale - fraction.len()));
        out.push_str(fraction);
    }
}

impl Sink for String {
    #[inline]
    fn flag(&mut self, flag: bool) {
        self.push_str(if flag { "true" } else { "false" });
    }

    #[inline]
    fn json(&mut self, json: &Json) {
        json.write(self);
    }

    #[inline]
    fn number(&mut self, text: &str) {
        self.push_str(text);
    }

    #[inline]
    fn string(&mut self, text: &str) {
        write_json_string(text, self);
    }

    #[inline]
    fn formatted(&mut self, write: impl FnOnce(&mut String)) {
        self.push('"');
        write(self);
        self.push('"');
    }

    #[inline]
    fn open(&mut self, bracket: char) {
        self.push(bracket);
    }

    #[inline]
    fn item(&mut self, first: bool) {
        if !first {
            self.push(',');
        }
    }

    #[inline]
    fn key(&mut self, first: bool, key: &str) {
        self.item(first);
        self.string(key);
        self.push(':');
    }

    #[inline]
    fn close(&mut self, bracket: char) {
        self.push(bracket);
    }
}

#[derive(Default)]
struct Tree {
    values: Vec<Json>,
    keys: Vec<Str>,
    /// Where each open container starts in `values`.
    starts: Vec<usize>,
}

impl Sink for Tree {
    fn json(&mut self, json: &Json) {
        self.values.push(json.clone());
    }

    fn number(&mut self, text: &str) {
        self.values.push(Json::Number(text.into()));
    }

    fn string(&mut self, text: &str) {
        self.values.push(Json::string(text));
    }

    fn formatted(&mut self, write: impl FnOnce(&mut String)) {
        let mut text = String::new();
        write(&mut text);
        self.string(&text);
    }

    fn open(&mut self, _: char) {
        self.starts.push(self.values.len());
    }

    fn item(&mut self, _: bool) {}

    fn key(&mut self, _: bool, key: &str) {
        self.keys.push(key.into());
    }

    fn close(&mut self, bracket: char) {
        let values = self.values.drain(self.starts.pop().unwrap_or_default()..);
        let container = match bracket {
            ']' => Json::array(values),
            _ => Json::object(self.keys.drain(self.keys.len() - values.len()..).zip(values)),
        };
        self.values.push(container);
    }
}
