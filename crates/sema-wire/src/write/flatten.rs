//! The text that stands for a value when it is embedded. It is never parsed, and equal values give equal text
//! whatever the order of their keys.

use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Json, Str, Value, deeper};

use super::{key_text, to_json};
use crate::build::descriptor;
use crate::path::present;

/// `Err` is the message of a fault.
pub fn flatten(types: &Types, ty: TypeId, value: &Value) -> Result<String, String> {
    let mut flat = Flat { types, out: String::new() };
    if let Some(sem) = descriptor(types, ty, None) {
        flat.out.extend([sem, "\n"]);
    }
    match (present(types, ty), value) {
        (Type::Struct(record), Value::Record(values)) => flat.fields(&record.fields, values, "\n")?,
        _ => flat.value(ty, value)?,
    }
    Ok(flat.out)
}

struct Flat<'t> {
    types: &'t Types,
    out: String,
}

impl Flat<'_> {
    fn value(&mut self, ty: TypeId, value: &Value) -> Result<(), String> {
        let types = self.types;
        deeper(|| match (present(types, ty), value) {
            (Type::Struct(record), Value::Record(values)) => self.braced(&record.fields, values),
            (Type::Enum(choice), Value::Tag(_) | Value::Variant(..)) => {
                let (tag, values) = value.as_variant().unwrap_or_default();
                let variant = &choice.variants[tag as usize];
                self.label(&variant.wire_name, variant.sem.as_ref());
                if values.is_empty() {
                    return Ok(());
                }
                self.out.push(' ');
                self.braced(&variant.fields, values)
            }
            (Type::Tuple(items), Value::Record(values)) => {
                self.sequence("[]", items.iter().zip(values.iter()), |this, (ty, value)| {
                    this.value(*ty, value)
                })
            }
            (Type::List(item), Value::List(values)) => {
                self.sequence("[]", values.iter(), |this, value| this.value(*item, value))
            }
            (Type::Set(member), Value::Set(values)) => {
                let mut texts =
                    values.iter().map(|value| self.apart(*member, value)).collect::<Result<Vec<_>, _>>()?;
                texts.sort();
                self.out.extend(["[", &texts.join(", "), "]"]);
                Ok(())
            }
            (Type::Dict(key_type, value_type), Value::Dict(entries)) => {
                let named = entries.iter().map(|(key, value)| Ok((key_text(types, *key_type, key)?, value)));
                self.sorted(named.collect::<Result<_, String>>()?, |this, value| {
                    this.value(*value_type, value)
                })
            }
            _ => self.json(&to_json(types, ty, value)?),
        })
    }

    fn apart(&self, ty: TypeId, value: &Value) -> Result<String, String> {
        let mut flat = Flat { types: self.types, out: String::new() };
        flat.value(ty, value).map(|()| flat.out)
    }

    fn json(&mut self, json: &Json) -> Result<(), String> {
        match json {
            Json::String(text) => self.out.push_str(text),
            Json::Array(items) => deeper(|| self.sequence("[]", items.iter(), Flat::json))?,
            Json::Object(members) => {
                deeper(|| {
                    self.sorted(members.iter().map(|(key, value)| (key.clone(), value)).collect(), Flat::json)
                })?;
            }
            _ => json.write(&mut self.out),
        }
        Ok(())
    }

    fn sorted<T>(
        &mut self,
        mut members: Vec<(Str, T)>,
        write: impl Fn(&mut Self, T) -> Result<(), String>,
    ) -> Result<(), String> {
        members.sort_by(|a, b| a.0.cmp(&b.0));
        self.sequence("{}", members.into_iter(), |this, (key, value)| {
            this.out.extend([&key, ": "]);
            write(this, value)
        })
    }

    fn sequence<T>(
        &mut self,
        brackets: &str,
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<(), String>,
    ) -> Result<(), String> {
        self.out.push_str(&brackets[..1]);
        for (index, item) in items.enumerate() {
            self.out.push_str(if index == 0 { "" } else { ", " });
            write(self, item)?;
        }
        self.out.push_str(&brackets[1..]);
        Ok(())
    }

    fn braced(&mut self, fields: &[Field], values: &[Value]) -> Result<(), String> {
        self.out.push('{');
        self.fields(fields, values, ", ")?;
        self.out.push('}');
        Ok(())
    }

    fn fields(&mut self, fields: &[Field], values: &[Value], separator: &str) -> Result<(), String> {
        let mut given: Vec<(&Field, &Value)> =
            fields.iter().zip(values).filter(|(_, value)| !value.is_none()).collect();
        given.sort_by_key(|(field, _)| &field.wire_name);
        for (index, (field, value)) in given.into_iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { separator });
            self.label(&field.wire_name, descriptor(self.types, field.ty, Some(field)));
            self.out.push_str(": ");
            self.value(field.ty, value)?;
        }
        Ok(())
    }

    fn label(&mut self, name: &str, sem: Option<&Str>) {
        self.out.push_str(name);
        if let Some(sem) = sem {
            self.out.extend([" (", sem, ")"]);
        }
    }
}
