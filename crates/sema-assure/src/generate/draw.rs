//! One draw of a value: within its limits, and with parts that meet their own contracts.

use sema_schema::{Constant, Enum, Field, Type};
use sema_value::{Dict, Json, Set, Value, deeper};

use super::Generator;
use super::limits::Limits;
use super::numbers::integer;
use super::vocabulary::ENDLESS;
use crate::parts::{Slot, length, without};

/// A string or collection that has to be longer than this is not generated.
pub const LONGEST: usize = 100_000;

/// Well within what the wire allows, where a variant takes two levels.
const DEEPEST: usize = 100;

impl<'p> Generator<'p> {
    pub(super) fn draw(&mut self, slot: Slot<'p>, limits: &Limits) -> Option<Value> {
        if limits.shortest > LONGEST
            || self.depth > DEEPEST
            || self.vocabulary.height(slot.core_id()) == ENDLESS
        {
            return None;
        }
        self.depth += 1;
        let value = match limits.choices.and_then(|choices| self.rng.choice(choices)) {
            Some(choice) => constant(slot.core(), choice),
            None => deeper(|| self.draw_freely(slot, limits)),
        };
        self.depth -= 1;
        value
    }

    fn draw_freely(&mut self, slot: Slot<'p>, limits: &Limits) -> Option<Value> {
        Some(match slot.core() {
            Type::Unit => Value::Unit,
            Type::Bool => Value::Bool(self.rng.bool()),
            Type::Int(int) => self.integer(*int, limits)?,
            ty @ (Type::F32 | Type::F64) => self.float(ty, limits),
            Type::Decimal => self.decimal(limits),
            Type::Str => Value::str(self.text(limits)),
            Type::Date => Value::Date(self.date()),
            Type::DateTime => Value::DateTime(self.date_time()),
            Type::Duration => Value::Duration(self.duration()),
            Type::Json => Value::json(self.json(2)),
            Type::List(_) => self.filled(slot, Value::list([]), limits)?,
            Type::Set(_) => self.filled(slot, Value::Set(Set::default()), limits)?,
            Type::Dict(..) => self.filled(slot, Value::Dict(Dict::default()), limits)?,
            Type::Tuple(items) => Value::Record(
                items.iter().map(|item| self.value(slot.of_type(*item))).collect::<Option<_>>()?,
            ),
            Type::Struct(declared) => Value::record(self.fields(slot, &declared.fields)?),
            Type::Enum(declared) => self.variant(slot, declared)?,
            Type::Opaque(_) | Type::Option(_) | Type::Alias(_) => return None,
        })
    }

    fn fields(&mut self, owner: Slot<'p>, fields: &'p [Field]) -> Option<Vec<Value>> {
        fields.iter().map(|field| self.value(owner.of_field(field))).collect()
    }

    fn variant(&mut self, slot: Slot<'p>, declared: &'p Enum) -> Option<Value> {
        let mut tags: Vec<usize> = (0..declared.variants.len()).collect();
        self.rng.shuffle(&mut tags);
        if self.is_cramped() && !declared.is_plain() {
            tags.sort_by_key(|tag| self.vocabulary.height_above(slot, &declared.variants[*tag].fields));
        }
        tags.into_iter().find_map(|tag| {
            let found = self.with_tag(slot, declared, tag);
            // Each failure costs, or the taller variants would lead back here without end.
            if found.is_some() || self.spend().is_none() { Some(found) } else { None }
        })?
    }

    fn with_tag(&mut self, slot: Slot<'p>, declared: &'p Enum, tag: usize) -> Option<Value> {
        Some(match &declared.variants[tag].fields[..] {
            [] => Value::Tag(tag as u32),
            fields => Value::Variant(tag as u32, self.fields(slot, fields)?.into_iter().collect()),
        })
    }

    /// A valid value of one of the enum's other variants.
    pub fn other_variant(&mut self, slot: Slot<'p>, value: &Value) -> Option<Value> {
        let (Type::Enum(declared), Some((tag, _))) = (slot.core(), value.as_variant()) else { return None };
        let count = declared.variants.len();
        self.begin(false);
        let other = (count > 1).then(|| (tag as usize + self.rng.usize(1..count)) % count)?;
        self.with_tag(slot, declared, other)
    }

    fn filled(&mut self, slot: Slot<'p>, empty: Value, limits: &Limits) -> Option<Value> {
        let is_flat = slot.types.held(slot.core_id()).iter().all(|held| self.vocabulary.is_scalar(*held));
        let count = if self.is_cramped() && !is_flat {
            0
        } else if self.is_wild && self.depth <= 2 && limits.longest <= 50 && self.one_in(8) {
            limits.longest
        } else if self.is_wild && self.depth <= 1 && self.one_in(16) {
            // A law can hold for every short collection and fail on a long one.
            self.pick(if is_flat { &[17, 65, 101, 257] } else { &[11, 13, 17, 33] })
        } else {
            let most = self.pick(&[2, 4, 4, 8]);
            limits.shortest + self.rng.usize(..=most)
        };
        let filled = self.grown(slot, empty, count.min(limits.longest).max(limits.shortest));
        // Without a single item it is the item's contract that is to blame, and not the length.
        (limits.shortest == 0 || length(&filled) != Some(0)).then_some(filled)
    }

    /// A string or collection cut or extended to a length, or as near to it as its members' type allows.
    pub(super) fn resized(&mut self, slot: Slot<'p>, value: &Value, wanted: usize) -> Option<Value> {
        let length = length(value).filter(|_| wanted <= LONGEST)?;
        Some(match value {
            _ if wanted <= length => without(value, wanted..length),
            Value::Str(text) if text.is_empty() => Value::str("x".repeat(wanted)),
            Value::Str(text) => Value::Str(text.chars().cycle().take(wanted).collect()),
            _ => {
                self.depth += 1;
                let grown = self.grown(slot, value.clone(), wanted);
                self.depth -= 1;
                grown
            }
        })
    }

    fn grown(&mut self, slot: Slot<'p>, mut collection: Value, wanted: usize) -> Value {
        let (first, second) = (slot.part(&collection, 0), slot.part(&collection, 1));
        // Keys and members may come up twice.
        for _ in 0..wanted * 8 {
            if length(&collection) >= Some(wanted) {
                break;
            }
            match (self.value(first), &mut collection) {
                (Some(item), Value::List(items)) => items.push(item),
                (Some(member), Value::Set(members)) => _ = members.insert(member),
                (Some(key), Value::Dict(entries)) => {
                    entries.extend(self.value(second).map(|value| (key, value)))
                }
                _ => break,
            }
        }
        collection
    }

    fn json(&mut self, levels: u32) -> Json {
        let count = self.rng.usize(..4);
        match self.rng.u32(..if levels == 0 { 4 } else { 7 }) {
            0 => Json::Null,
            1 => Json::Bool(self.rng.bool()),
            2 => Json::Number(self.pick(&["0", "7", "-1", "2.50", "1e400", "18446744073709551616"]).into()),
            3 => Json::string(self.text(&Limits::NONE)),
            4 => Json::array((0..count).map(|_| self.json(levels - 1))),
            _ => Json::object(
                (0..count).map(|at| (format!("{}{at}", self.text(&Limits::NONE)), self.json(levels - 1))),
            ),
        }
    }
}

fn constant(ty: &Type, constant: &Constant) -> Option<Value> {
    Some(match (constant, ty) {
        (Constant::Int(number), Type::Int(int)) => integer(*int, *number)?,
        (Constant::Int(_), _) => return None,
        (Constant::Float(number), _) => Value::Float(*number),
        (Constant::Decimal(number), _) => Value::Decimal(*number),
        (Constant::Str(text), _) => Value::Str(text.clone()),
        (Constant::Variant(tag, _), _) => Value::Tag(*tag),
    })
}
