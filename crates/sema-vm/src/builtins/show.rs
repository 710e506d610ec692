//! How values print. The shapes are Python's, and the words are Sema's: `true`, `Some(1)`, `Urgency.Routine`.

use std::fmt::{Display, Write};

use sema_schema::{Enum, Field, Struct, Type, TypeId, Types};
use sema_value::{Value, deeper};

use super::digits::shortest;
use super::text_case::is_printable;
use crate::operations::MAX_BYTES;

/// How many characters of a value a fault's message shows.
const QUOTED: usize = 200;

/// Appends `str(value)`. A value can share its parts and so print without end: this stops soon after `out`
/// is longer than any string may be, and the caller faults on that length.
pub fn show(types: &Types, ty: TypeId, value: &Value, out: &mut String) {
    match (types.base(ty), value) {
        (Type::Str, Value::Str(text)) => out.push_str(text),
        (Type::Struct(def), Value::Record(fields)) if let Some(report) = report(def, fields) => {
            out.push_str(report)
        }
        _ => repr(types, ty, value, out),
    }
}

/// Like [`show`], but as the value looks inside a list: text is quoted and escaped.
pub fn repr(types: &Types, ty: TypeId, value: &Value, out: &mut String) {
    Printer { types, out, limit: MAX_BYTES, is_source: false }.value(ty, value);
}

/// An expression that gives the value, where its type is expected.
pub fn source(types: &Types, ty: TypeId, value: &Value) -> String {
    let mut out = String::new();
    Printer { types, out: &mut out, limit: MAX_BYTES, is_source: true }.value(ty, value);
    out
}

/// The start of [`repr`], for a fault's message.
pub fn quoted(types: &Types, ty: TypeId, value: &Value) -> String {
    let mut out = String::new();
    Printer { types, out: &mut out, limit: 4 * QUOTED, is_source: false }.value(ty, value);
    shorten(out)
}

/// [`quoted`], for a string.
pub(super) fn quote(text: &str) -> String {
    let mut out = String::new();
    write_quoted(&text[..text.floor_char_boundary(4 * QUOTED)], &mut out);
    shorten(out)
}

fn shorten(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(QUOTED) {
        text.replace_range(end.., "...");
    }
    text
}

/// The prelude's errors print as their text, as Python's exceptions do.
fn report<'a>(def: &Struct, fields: &'a [Value]) -> Option<&'a str> {
    let holds_text = match (def.name.as_str(), &def.fields[..]) {
        ("Error", [only]) => only.name == "message",
        ("DecodeError" | "SimulationFailed", [.., last]) => last.name == "_report",
        _ => false,
    };
    fields.last().filter(|_| holds_text)?.as_str()
}

struct Printer<'a> {
    types: &'a Types,
    out: &'a mut String,
    limit: usize,
    is_source: bool,
}

impl Printer<'_> {
    fn value(&mut self, ty: TypeId, value: &Value) {
        match (self.types.base(ty), value) {
            (Type::Option(inner), _) => match value.clone().into_option() {
                Some(value) => self.group("Some(", [value], ")", |this, value| this.value(*inner, &value)),
                None => self.put("None"),
            },
            (Type::List(item), Value::List(items)) => {
                self.group("[", items.iter(), "]", |this, value| this.value(*item, value));
            }
            (Type::Set(_), Value::Set(members)) if members.is_empty() => self.put("set()"),
            (Type::Set(member), Value::Set(members)) => {
                self.group("{", members.iter(), "}", |this, value| this.value(*member, value));
            }
            (Type::Dict(key_type, value_type), Value::Dict(entries)) => {
                self.group("{", entries.iter(), "}", |this, (key, value)| {
                    this.value(*key_type, key);
                    this.put(": ");
                    this.value(*value_type, value);
                });
            }
            (Type::Tuple(types), Value::Record(items)) => {
                let close = if items.len() == 1 { ",)" } else { ")" };
                self.group("(", types.iter().zip(items.iter()), close, |this, (ty, item)| {
                    this.value(*ty, item)
                });
            }
            (Type::Struct(def), Value::Record(values)) => {
                self.put(plain_name(&def.name));
                self.fields(&def.fields, values);
            }
            (Type::Enum(def), _) if let Some((tag, values)) = value.as_variant() => {
                self.variant(def, tag, values)
            }
            (Type::F32, Value::Float(number)) => self.put(shortest(*number as f32)),
            (Type::Opaque(name), Value::Media(media)) => {
                self.put(format_args!("<{name} {}>", quote(&media.name)))
            }
            (Type::Opaque(name), _) => self.put(format_args!("<{name}>")),
            _ if self.is_source => self.scalar_source(ty, value),
            _ => self.scalar(value),
        }
    }

    /// What has no literal is read from its wire text.
    fn scalar_source(&mut self, ty: TypeId, value: &Value) {
        let json = sema_wire::to_json(self.types, ty, value).unwrap_or_default();
        let text = json.as_str().unwrap_or_default();
        match value {
            Value::Date(date) => {
                self.put(format_args!("Date({}, {}, {})", date.year(), date.month(), date.day()))
            }
            Value::DateTime(_) => self.put(format_args!("DateTime.parse('{text}').unwrap()")),
            Value::Duration(_) => self.put(format_args!("Duration.parse('{text}').unwrap()")),
            Value::Json(_) => self.group("parse[JsonValue](", [json.spaced()], ").unwrap()", |this, text| {
                write_quoted(&text, this.out)
            }),
            _ => self.scalar(value),
        }
    }

    fn scalar(&mut self, value: &Value) {
        match value {
            Value::Bool(flag) => self.put(flag),
            Value::Int(number) => self.out.push_str(itoa::Buffer::new().format(*number)),
            Value::UInt(number) => self.put(number),
            Value::Float(number) => self.put(shortest(*number)),
            Value::Decimal(number) => self.put(number),
            Value::Date(date) => self.put(date),
            Value::DateTime(moment) => self.put(moment),
            Value::Duration(span) if span.is_negative() => {
                self.put(format_args!("-{}", format!("{span:#}").trim_end_matches(" ago")));
            }
            Value::Duration(span) => self.put(format_args!("{span:#}")),
            Value::Str(text) => write_quoted(text, self.out),
            Value::Json(json) => json.write(self.out),
            _ => self.put("None"),
        }
    }

    fn variant(&mut self, def: &Enum, tag: u32, values: &[Value]) {
        let Some(variant) = def.variants.get(tag as usize) else { return };
        if def.name.starts_with("Result[") {
            self.put(&variant.name);
            let inner = variant.fields.iter().zip(values);
            return self.group("(", inner, ")", |this, (field, value)| this.value(field.ty, value));
        }
        self.put(format_args!("{}.{}", plain_name(&def.name), variant.name));
        if !values.is_empty() {
            self.fields(&variant.fields, values);
        }
    }

    fn fields(&mut self, fields: &[Field], values: &[Value]) {
        self.group("(", fields.iter().zip(values), ")", |this, (field, value)| {
            this.put(format_args!("{}=", field.name));
            this.value(field.ty, value);
        });
    }

    fn group<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        each: impl Fn(&mut Self, T),
    ) {
        self.out.push_str(open);
        deeper(|| {
            for (position, item) in items.into_iter().enumerate() {
                if self.out.len() > self.limit {
                    break;
                }
                self.out.push_str(if position == 0 { "" } else { ", " });
                each(self, item);
            }
        });
        self.out.push_str(close);
    }

    fn put(&mut self, text: impl Display) {
        _ = write!(self.out, "{text}");
    }
}

/// A type's name without its arguments.
fn plain_name(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}

fn write_quoted(text: &str, out: &mut String) {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(mark);
    for character in text.chars() {
        match character {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if character == mark || character == '\\' => out.extend(['\\', character]),
            _ if is_printable(character) => out.push(character),
            ..='\u{ff}' => _ = write!(out, "\\x{:02x}", u32::from(character)),
            '\u{100}'..='\u{ffff}' => _ = write!(out, "\\u{:04x}", u32::from(character)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(character)),
        }
    }
    out.push(mark);
}
