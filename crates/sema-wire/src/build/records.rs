//! Structs, and variants with a payload.

use sema_schema::{Enum, Field, Members, Struct, TypeId};
use sema_value::{Record, Value};

use super::{Builder, expected};
use crate::names::listed;
use crate::report::quote;
use crate::tape::{Item, Kind};
use crate::{DefectKind, Extra, FixKind, Path, Segment, Stage};

/// Stands in a field that was not given. No wire value is an `Option` inside so many others.
pub(super) const ABSENT: Value = Value::Nothing(u32::MAX);

/// Stands in a field that has a defect.
pub(super) const BROKEN: Value = Value::Nothing(u32::MAX - 1);

#[inline]
pub(super) fn is_absent(value: &Value) -> bool {
    matches!(value, Value::Nothing(u32::MAX))
}

#[inline]
pub(super) fn is_broken(value: &Value) -> bool {
    matches!(value, Value::Nothing(depth) if *depth == u32::MAX - 1)
}

pub(super) fn key_of(field: &Field) -> Segment {
    Segment::Key(field.wire_name.clone())
}

impl Builder<'_> {
    pub(super) fn record(&mut self, ty: TypeId, record: &Struct, item: Item) -> Option<Value> {
        let fields = self.fields(&record.fields, item);
        self.constrain(ty, record, fields, Some(item))
    }

    pub(super) fn variant_with_payload(&mut self, ty: TypeId, choice: &Enum, item: Item) -> Option<Value> {
        let has_payloads = choice.variants.iter().any(|variant| !variant.fields.is_empty());
        let named = |(name, _): &(Item, Item)| has_payloads || choice.variants.find(name.text()).is_some();
        let Some((name, payload)) = item.only_member().filter(named) else {
            let form = if has_payloads { ", alone or as the only key of an object" } else { "" };
            return self.mismatch(Stage::R1, &(expected(self.types, ty) + form), item);
        };
        let tag = self.variant_named(ty, choice, name)?;
        let variant = &choice.variants[tag];
        if variant.fields.is_empty() {
            if !payload.is_null() && (payload.kind() != Kind::Object || payload.nodes().len() > 1) {
                return self.mismatch(Stage::R1, &format!("\"{}\" with no payload", variant.wire_name), item);
            }
            self.fix(FixKind::VariantForm, item);
            return Some(Value::Tag(tag as u32));
        }
        self.at(Segment::Key(variant.wire_name.clone()), |this| {
            if payload.kind() != Kind::Object {
                let stage = if payload.is_null() { Stage::R2 } else { Stage::R1 };
                return this.mismatch(
                    stage,
                    &format!("an object with the fields {}", listed(&variant.fields)),
                    payload,
                );
            }
            let fields = this.fields(&variant.fields, payload);
            (!fields.iter().any(is_broken)).then(|| Value::Variant(tag as u32, fields))
        })
    }

    /// The fields of an object, of which those with a defect are [`BROKEN`].
    fn fields(&mut self, fields: &Members<Field>, object: Item) -> Record {
        let base = self.stack.len();
        self.stack.resize(base + fields.len(), ABSENT);
        let mut unknown = Vec::new();
        let mut firsts = Vec::new();
        let mut next = 0;
        for (key, item) in object.members() {
            let in_order = fields.get(next).is_some_and(|field| field.wire_name == key.text());
            let Some(index) = in_order.then_some(next).or_else(|| fields.find(key.text())) else {
                unknown.push((key, item));
                continue;
            };
            let field = &fields[index];
            next = index + 1;
            if !in_order && field.wire_name != key.text() {
                self.fix(FixKind::KeySpelling, key);
            }
            self.path.0.push(key_of(field));
            if is_absent(&self.stack[base + index]) {
                self.stack[base + index] = self.slot(field.ty, Some(field), item).unwrap_or(BROKEN);
            } else {
                if firsts.is_empty() {
                    firsts = first_values(fields, object);
                }
                let earlier = (firsts[index].unwrap_or(item), self.stack[base + index].clone());
                if !self.repeats(earlier, item, |this| this.slot(field.ty, Some(field), item)) {
                    self.stack[base + index] = BROKEN;
                }
            }
            self.path.0.pop();
        }
        for (position, (key, item)) in unknown.into_iter().enumerate() {
            // The absent fields are the same for every unknown key, so only the first carries them.
            let siblings = if position == 0 { self.absent(fields, base) } else { Vec::new() };
            self.unknown(fields, key, item, siblings);
        }
        for (index, field) in fields.iter().enumerate() {
            if is_absent(&self.stack[base + index]) {
                self.stack[base + index] = self.left_out(field, Some(object)).unwrap_or(BROKEN);
            }
        }
        self.stack.drain(base..).collect()
    }

    /// Whether a key that is given again has the same value. If not, that is a defect.
    pub(super) fn repeats(
        &mut self,
        (first, value): (Item, Value),
        again: Item,
        build: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> bool {
        let same = first.same(again)
            || matches!(self.trial(build), (Some(other), found) if found.defect_count() == 0 && other == value);
        if same {
            self.fix(FixKind::RepeatedKey, again);
        } else {
            self.repeated(first, again);
        }
        same
    }

    pub(super) fn repeated(&mut self, first: Item, again: Item) {
        let message = format!("given twice, as {} and as {}", super::found(first), super::found(again));
        self.defect(Stage::R1, DefectKind::Repeated, Some(again), message);
    }

    /// The paths of the fields that have no value yet, if a defect is going to be kept for them.
    fn absent(&self, fields: &[Field], base: usize) -> Vec<Path> {
        let is_wanted =
            self.extra == Extra::Deny && self.found.counts[Stage::R1 as usize] < crate::MAX_DEFECTS;
        let absent =
            fields.iter().zip(&self.stack[base..]).filter(|(_, value)| is_wanted && is_absent(value));
        absent.map(|(field, _)| self.path.join(key_of(field))).collect()
    }

    fn unknown(&mut self, fields: &[Field], key: Item, item: Item, siblings: Vec<Path>) {
        if self.extra == Extra::Ignore {
            return self.fix(FixKind::IgnoredField, key);
        }
        let message = match fields {
            [] => format!("unknown field {}; this object has none", quote(key.text())),
            _ => format!("unknown field {}; the fields are {}", quote(key.text()), listed(fields)),
        };
        self.at(Segment::Key(key.text().into()), |this| {
            if let Some(defect) = this.defect(Stage::R1, DefectKind::Unknown, Some(item), message) {
                (defect.span, defect.reads) = (Some(key.span()), siblings);
            }
        });
    }

    /// The value of a field that the document does not give.
    pub(super) fn left_out(&mut self, field: &Field, object: Option<Item>) -> Option<Value> {
        let (stage, message) = match &field.default {
            _ if super::contract::core(self.types, field.ty).1 => return Some(Value::NONE),
            Some(default) => match self.hooks.call(default.hook, &[]) {
                Ok(value) => return self.check_default(field, value),
                Err(fault) => (Stage::R2, format!("the field is missing and its default failed: {fault}")),
            },
            None => (Stage::R1, format!("missing field; expected {}", expected(self.types, field.ty))),
        };
        self.at(key_of(field), |this| _ = this.defect(stage, DefectKind::Missing, object, message));
        None
    }
}

/// The first value that an object gives for each field.
pub(super) fn first_values<'t>(fields: &Members<Field>, object: Item<'t>) -> Vec<Option<Item<'t>>> {
    let mut firsts = vec![None; fields.len()];
    for (key, item) in object.members() {
        if let Some(index) = fields.find(key.text()) {
            firsts[index].get_or_insert(item);
        }
    }
    firsts
}
