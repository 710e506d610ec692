//! A value as a tree of parts, each with its type and contracts.

use std::fmt;

use sema_schema::{Contract, Field, Normalizer, Rule, Type, TypeId, Types};
use sema_value::{Json, Value};
use sema_wire::{Path, Segment};

/// Where a value goes: its type, and the field if it is one.
#[derive(Clone, Copy)]
pub struct Slot<'p> {
    pub types: &'p Types,
    pub ty: TypeId,
    pub field: Option<&'p Field>,
}

/// One part of a value.
#[derive(Clone)]
pub struct Spot<'p> {
    /// The position of each part on the way to it. A dict's keys and values alternate.
    pub steps: Vec<usize>,
    pub slot: Slot<'p>,
    pub value: Value,
    pub label: Label<'p>,
}

/// The declared field that a part is, or lies in.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Label<'p> {
    owner: &'p str,
    variant: &'p str,
    field: &'p str,
}

impl<'p> Slot<'p> {
    pub fn new(types: &'p Types, ty: TypeId) -> Slot<'p> {
        Slot { types, ty, field: None }
    }

    pub fn of_type(self, ty: TypeId) -> Slot<'p> {
        Slot::new(self.types, ty)
    }

    pub fn of_field(self, field: &'p Field) -> Slot<'p> {
        Slot { ty: field.ty, field: Some(field), ..self }
    }

    /// The type under any aliases and an `Option`.
    pub fn core_id(self) -> TypeId {
        sema_wire::core(self.types, self.ty).0
    }

    pub fn core(self) -> &'p Type {
        &self.types[self.core_id()]
    }

    pub fn is_optional(self) -> bool {
        sema_wire::core(self.types, self.ty).1
    }

    fn contracts(self) -> impl Iterator<Item = &'p Contract> {
        sema_wire::contracts(self.types, self.ty, self.field)
    }

    pub fn rules(self) -> impl Iterator<Item = &'p Rule> {
        self.contracts().flat_map(|contract| &contract.rules)
    }

    pub fn own_normalizers(self) -> Vec<&'p Normalizer> {
        sema_wire::own_normalizers(self.types, self.ty, self.field)
    }

    /// Whether a normalizer lets the wire hold another type here.
    pub fn converts(self) -> bool {
        self.contracts().map(|contract| contract.normalizers.len()).sum::<usize>()
            > self.own_normalizers().len()
    }

    /// Those of the struct or of the variant that the value is.
    pub fn fields(self, value: &Value) -> &'p [Field] {
        match (self.core(), value) {
            (Type::Struct(declared), Value::Record(_)) => &declared.fields,
            (Type::Enum(declared), Value::Variant(tag, _)) => &declared.variants[*tag as usize].fields,
            _ => &[],
        }
    }

    /// The slot of the value's part at a position.
    pub fn part(self, value: &Value, position: usize) -> Slot<'p> {
        match self.core() {
            Type::List(item) | Type::Set(item) => self.of_type(*item),
            Type::Dict(key, value) => self.of_type([*key, *value][position % 2]),
            Type::Tuple(items) => self.of_type(items[position]),
            _ => self.of_field(&self.fields(value)[position]),
        }
    }

    /// The value and every part of it, each before its own parts.
    pub fn spots(self, value: &Value) -> Vec<Spot<'p>> {
        let root = Spot { steps: Vec::new(), slot: self, value: value.clone(), label: Label::default() };
        let (mut found, mut waiting) = (Vec::new(), vec![root]);
        while let Some(spot) = waiting.pop() {
            for (position, value) in parts(&spot.value).into_iter().enumerate().rev() {
                let slot = spot.slot.part(&spot.value, position);
                let label = slot.field.map_or(spot.label, |field| spot.label_of(field));
                waiting.push(Spot { steps: [&spot.steps[..], &[position]].concat(), slot, value, label });
            }
            found.push(spot);
        }
        found
    }

    pub fn json(self, value: &Value) -> Option<Json> {
        sema_wire::to_json(self.types, self.ty, value).ok()
    }

    pub fn source(self, value: &Value) -> String {
        sema_vm::builtins::source(self.types, self.ty, value)
    }

    /// The variant's name, under which its fields lie on the wire.
    pub fn tag(self, value: &Value) -> Option<Segment> {
        let (Type::Enum(declared), Value::Variant(tag, _)) = (self.core(), value) else { return None };
        Some(Segment::Key(declared.variants[*tag as usize].wire_name.clone()))
    }

    /// Where a part lies on the wire. A dict's key lies nowhere, nor does what a normalizer may have put together.
    pub fn path(mut self, root: &Value, steps: &[usize]) -> Option<Path> {
        let (mut path, mut value) = (Path::default(), root.clone());
        for &position in steps {
            let (slot, mut parts) = (self.part(&value, position), parts(&value));
            path.0.extend(self.tag(&value));
            path.0.push(match (slot.field, &value) {
                _ if self.converts() => return None,
                (Some(field), _) => Segment::Key(field.wire_name.clone()),
                (None, Value::Dict(_)) if position % 2 == 0 => return None,
                (None, Value::Dict(_)) => match self.part(&value, 0).json(&parts[position - 1])? {
                    Json::String(key) | Json::Number(key) => Segment::Key(key),
                    _ => return None,
                },
                (None, _) => Segment::Index(position),
            });
            (self, value) = (slot, parts.swap_remove(position));
        }
        Some(path)
    }
}

impl<'p> Spot<'p> {
    fn label_of(&self, field: &'p Field) -> Label<'p> {
        let (owner, variant) = match (self.slot.core(), &self.value) {
            (Type::Enum(declared), Value::Variant(tag, _)) => {
                (declared.name.as_str(), declared.variants[*tag as usize].name.as_str())
            }
            (Type::Struct(declared), _) => (declared.name.as_str(), ""),
            _ => ("", ""),
        };
        Label { owner, variant, field: &field.name }
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.owner, self.variant, self.field) {
            (_, _, "") => out.write_str("the value"),
            (owner, "", field) => write!(out, "{owner}.{field}"),
            (owner, variant, field) => write!(out, "{owner}.{variant}.{field}"),
        }
    }
}

pub fn parts(value: &Value) -> Vec<Value> {
    match value {
        Value::Record(fields) | Value::Variant(_, fields) => fields.to_vec(),
        Value::List(items) => items.to_vec(),
        Value::Set(members) => members.iter().cloned().collect(),
        Value::Dict(entries) => {
            entries.iter().flat_map(|(key, value)| [key.clone(), value.clone()]).collect()
        }
        _ => Vec::new(),
    }
}

/// A value of the same kind, made of other parts.
pub fn rebuilt(like: &Value, parts: Vec<Value>) -> Value {
    match like {
        Value::Variant(tag, _) => Value::Variant(*tag, parts.into_iter().collect()),
        Value::List(_) => Value::list(parts),
        Value::Set(_) => Value::Set(parts.into_iter().collect()),
        Value::Dict(_) => {
            Value::Dict(parts.chunks(2).map(|entry| (entry[0].clone(), entry[1].clone())).collect())
        }
        _ => Value::record(parts),
    }
}

pub fn part_at(value: &Value, steps: &[usize]) -> Option<Value> {
    steps.iter().try_fold(value.clone(), |value, position| parts(&value).into_iter().nth(*position))
}

/// The value with one part replaced, and no contract checked.
pub fn replaced(value: &Value, steps: &[usize], new: Value) -> Value {
    let Some((&position, rest)) = steps.split_first() else { return new };
    let mut parts = parts(value);
    parts[position] = replaced(&parts[position], rest, new);
    rebuilt(value, parts)
}

/// That of a string or a collection.
pub fn length(value: &Value) -> Option<usize> {
    match value {
        Value::Str(text) => Some(text.chars().count()),
        Value::List(items) => Some(items.len()),
        Value::Set(members) => Some(members.len()),
        Value::Dict(entries) => Some(entries.len()),
        _ => None,
    }
}

/// A string or a collection without a run of its characters, items or entries.
pub fn without(value: &Value, run: std::ops::Range<usize>) -> Value {
    if let Value::Str(text) = value {
        let kept = text.chars().enumerate().filter(|(position, _)| !run.contains(position));
        return Value::Str(kept.map(|(_, letter)| letter).collect());
    }
    let (mut parts, width) = (parts(value), if matches!(value, Value::Dict(_)) { 2 } else { 1 });
    parts.drain(run.start * width..run.end * width);
    rebuilt(value, parts)
}
