//! What a generator learns from the program, once: its strings and numbers, and how deep each type has to be.

use sema_bytecode::{Literal, Program};
use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Decimal, Str, Value};
use sema_wire::{Hooks, Options};

use super::limits::Limits;
use crate::parts::Slot;

/// The height of a type with no finite value.
pub const ENDLESS: u32 = u32::MAX;

pub struct Vocabulary {
    /// The short strings.
    pub(super) fragments: Vec<Str>,
    pub(super) numbers: Vec<Decimal>,
    /// Every string, and the wire text of the values that tests and examples have shown to be valid.
    texts: Vec<Str>,
    /// For each type, how many levels its smallest value has below itself.
    heights: Vec<u32>,
    scalars: Vec<bool>,
}

impl Vocabulary {
    pub fn of(program: &Program) -> Vocabulary {
        let text =
            |literal: &Literal| if let Literal::Str(text) = literal { Some(text.clone()) } else { None };
        let texts: Vec<Str> = program.literals.iter().filter_map(text).collect();
        let sources = program.files.iter().filter(|file| !file.is_library);
        let words =
            sources.flat_map(|file| file.text.split(|c: char| !(c.is_alphanumeric() || "._".contains(c))));
        let numerals = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let mut numbers: Vec<Decimal> = numerals.filter_map(|word| word.parse().ok()).collect();
        numbers.sort();
        numbers.dedup();
        let types = &program.types;
        Vocabulary {
            fragments: texts.iter().filter(|text| (1..=24).contains(&text.len())).cloned().collect(),
            numbers,
            texts,
            heights: heights(types),
            scalars: types
                .iter()
                .map(|(id, _)| types.held(Slot::new(types, id).core_id()).is_empty())
                .collect(),
        }
    }

    /// Adds a valid value, part by part.
    pub fn learn(&mut self, slot: Slot, value: &Value) {
        for spot in slot.spots(value) {
            match &spot.value {
                Value::Str(text) => self.texts.push(text.clone()),
                part => self.texts.extend(spot.slot.json(part).map(|json| json.spaced().into())),
            }
        }
    }

    pub(super) fn height(&self, ty: TypeId) -> u32 {
        self.heights[ty.0 as usize]
    }

    /// That of a struct or variant with these fields.
    pub(super) fn height_above<'p>(&self, owner: Slot<'p>, fields: &'p [Field]) -> u32 {
        height_above(owner, fields, &self.heights)
    }

    pub(super) fn is_scalar(&self, ty: TypeId) -> bool {
        self.scalars[ty.0 as usize]
    }

    /// All that reads as the slot's type, whether or not it meets the slot's own contract.
    pub(super) fn samples(&self, slot: Slot, hooks: &mut dyn Hooks) -> Vec<Value> {
        let mut read = |text: &str| {
            let json = sema_wire::read_json(text).ok()?;
            Some(
                sema_wire::parse_json(slot.types, slot.core_id(), &json, Options::default(), hooks)
                    .ok()?
                    .value,
            )
        };
        match slot.core() {
            Type::Str => self.texts.iter().cloned().map(Value::Str).collect(),
            _ if self.height(slot.core_id()) == ENDLESS => Vec::new(),
            _ => {
                let numerals: Vec<String> = self.numbers.iter().map(Decimal::to_string).collect();
                let texts = self.texts.iter().map(Str::as_str).chain(numerals.iter().map(String::as_str));
                texts.filter_map(&mut read).collect()
            }
        }
    }
}

/// Starts from no type having a value, and lowers each height until none changes.
fn heights(types: &Types) -> Vec<u32> {
    let mut heights = vec![ENDLESS; types.iter().len()];
    loop {
        let mut has_changed = false;
        for (id, _) in types.iter().collect::<Vec<_>>().into_iter().rev() {
            let height = height(Slot::new(types, id), &heights);
            has_changed |= std::mem::replace(&mut heights[id.0 as usize], height) != height;
        }
        if !has_changed {
            return heights;
        }
    }
}

fn height(slot: Slot, known: &[u32]) -> u32 {
    let of = |ty: TypeId| known[ty.0 as usize];
    let above = |fields| height_above(slot, fields, known);
    match &slot.types[slot.ty] {
        Type::Opaque(_) => ENDLESS,
        Type::Alias(alias) => of(alias.base).max(of_items(slot, known)),
        Type::Tuple(items) => items.iter().map(|item| of(*item)).max().unwrap_or(0).saturating_add(1),
        Type::Struct(declared) => above(&declared.fields),
        Type::Enum(declared) => declared.variants.iter().map(|it| above(&it.fields)).min().unwrap_or(ENDLESS),
        _ => 0,
    }
}

fn height_above<'p>(owner: Slot<'p>, fields: &'p [Field], known: &[u32]) -> u32 {
    let needed = fields.iter().map(|field| owner.of_field(field)).filter(|slot| !slot.is_optional());
    let heights = needed.map(|slot| known[slot.ty.0 as usize].max(of_items(slot, known)));
    heights.max().map_or(0, |most| most.saturating_add(1))
}

/// A collection counts only if it may not be empty.
fn of_items(slot: Slot, known: &[u32]) -> u32 {
    let held = if Limits::of(slot).shortest > 0 { slot.types.held(slot.core_id()) } else { Vec::new() };
    held.iter().map(|ty| known[ty.0 as usize].saturating_add(1)).max().unwrap_or(0)
}
