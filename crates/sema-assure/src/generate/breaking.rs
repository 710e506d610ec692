//! Values that have the right type and need not meet the slot's own contract.

use sema_schema::{Rule, Test, Type};
use sema_value::{Decimal, Value};

use super::limits::{Limits, exact};
use super::numbers::at_position;
use super::{Generator, text};
use crate::parts::Slot;

/// The most probes for one slot.
const PROBES: usize = 1000;

impl<'p> Generator<'p> {
    /// The program's own strings and numbers, in the forms that most often trip it up. Chance is slow to find these.
    pub fn probes(&mut self, slot: Slot<'p>) -> Vec<Value> {
        let mut probes: Vec<Value> = match slot.core() {
            Type::Str => self
                .vocabulary
                .fragments
                .iter()
                .flat_map(|text| text::forms(text))
                .chain(text::awkward())
                .map(Value::str)
                .collect(),
            ty @ (Type::Int(_) | Type::F32 | Type::F64 | Type::Decimal) => {
                self.vocabulary.numbers.iter().flat_map(|number| around(ty, *number)).collect()
            }
            _ => Vec::new(),
        };
        self.rng.shuffle(&mut probes);
        probes.truncate(PROBES);
        probes
    }

    /// What may arrive at the slot, before its normalizers and rules have seen it.
    pub fn raw(&mut self, slot: Slot<'p>) -> Option<Value> {
        let is_wild = !self.one_in(4);
        self.begin(is_wild);
        let limits = if self.one_in(3) { Limits::of(slot) } else { Limits::NONE };
        let drawn = self.draw(slot, &limits)?;
        self.admit(slot.of_type(slot.core_id()), drawn)
    }

    /// A value that breaks the rule: just past a bound where it has one. `valid` is a value that does not.
    pub fn breaking(&mut self, slot: Slot<'p>, rule: &Rule, valid: &Value) -> Option<Value> {
        self.begin(false);
        let mut near: Vec<Value> = match &rule.test {
            Test::Range { min, max } => {
                let limits = min.iter().chain(max).filter_map(|bound| exact(&bound.limit));
                limits.flat_map(|limit| around(slot.core(), limit)).collect()
            }
            Test::Length { min, max } => {
                let lengths =
                    min.checked_sub(1).into_iter().chain(max.filter(|max| *max < 2000).map(|max| max + 1));
                lengths.filter_map(|length| self.resized(slot, valid, length as usize)).collect()
            }
            _ => Vec::new(),
        };
        self.rng.shuffle(&mut near);
        (0..16).find_map(|_| {
            let candidate = near.pop().or_else(|| self.raw(slot))?;
            let normalized = self.normalized(slot, candidate.clone()).ok()?;
            (sema_wire::holds(&rule.test, &normalized, &mut self.hooks) == Ok(false)).then_some(candidate)
        })
    }
}

/// A number and its two neighbours.
fn around(ty: &Type, number: Decimal) -> impl Iterator<Item = Value> {
    [-1, 0, 1].into_iter().filter_map(move |step| at_position(ty, number.checked_add(step.into())?))
}
