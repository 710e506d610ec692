//! The mistakes that models make, as changes to a valid value.

use std::fmt;

use sema_schema::Type;
use sema_value::{Decimal, Value};

use crate::generate::Generator;
use crate::generate::numbers::{at_position, position};
use crate::parts::{Label, Slot, Spot, length, parts, rebuilt, replaced, without};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mistake<'p> {
    Emptied,
    FlippedSign,
    ShiftedPoint,
    SwappedWith(&'p str),
    Dropped,
    Repeated,
    OtherVariant,
    FlippedTruth,
}

pub struct Mutant<'p> {
    pub label: Label<'p>,
    pub mistake: Mistake<'p>,
    pub value: Value,
}

impl fmt::Display for Mistake<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Mistake::Emptied => "an emptied string",
            Mistake::FlippedSign => "a flipped sign",
            Mistake::ShiftedPoint => "a shifted decimal point",
            Mistake::SwappedWith(other) => return write!(out, "a swap with {other}"),
            Mistake::Dropped => "a dropped item",
            Mistake::Repeated => "a repeated item",
            Mistake::OtherVariant => "another variant",
            Mistake::FlippedTruth => "the opposite truth value",
        })
    }
}

/// Every value that differs from this one by one mistake, in document order.
pub fn mutants<'p>(generator: &mut Generator<'p>, slot: Slot<'p>, value: &Value) -> Vec<Mutant<'p>> {
    let (spots, mut found) = (slot.spots(value), Vec::new());
    for (index, spot) in spots.iter().enumerate().filter(|(_, spot)| !spot.value.is_none()) {
        for (mistake, new) in changes(generator, spot).into_iter().filter(|(_, new)| *new != spot.value) {
            found.push(Mutant { label: spot.label, mistake, value: replaced(value, &spot.steps, new) });
        }
        if let Some((name, other)) = next_alike(spot, &spots[index + 1..]) {
            let half = replaced(value, &spot.steps, other.value.clone());
            let value = replaced(&half, &other.steps, spot.value.clone());
            found.push(Mutant { label: spot.label, mistake: Mistake::SwappedWith(name), value });
        }
    }
    found
}

/// The next field of the same struct that has the same type, if it holds another value.
fn next_alike<'a, 'p>(spot: &Spot<'p>, later: &'a [Spot<'p>]) -> Option<(&'p str, &'a Spot<'p>)> {
    let (_, owner) = spot.slot.field.and(spot.steps.split_last())?;
    let mut within = later.iter().take_while(|other| other.steps.starts_with(owner));
    let other =
        within.find(|it| it.steps.len() == spot.steps.len() && it.slot.core_id() == spot.slot.core_id())?;
    (other.value != spot.value && !other.value.is_none()).then_some((other.slot.field?.name.as_str(), other))
}

fn changes<'p>(generator: &mut Generator<'p>, spot: &Spot<'p>) -> Vec<(Mistake<'p>, Value)> {
    let value = &spot.value;
    match (spot.slot.core(), value) {
        (_, Value::Str(_)) => vec![(Mistake::Emptied, Value::str(""))],
        (_, Value::Bool(truth)) => vec![(Mistake::FlippedTruth, Value::Bool(!truth))],
        (Type::Enum(_), _) => {
            Vec::from_iter(generator.other_variant(spot.slot, value).map(|new| (Mistake::OtherVariant, new)))
        }
        (ty @ (Type::Int(_) | Type::F32 | Type::F64 | Type::Decimal | Type::Duration), _) => {
            let factors = [
                (Mistake::FlippedSign, Decimal::NEGATIVE_ONE),
                (Mistake::ShiftedPoint, Decimal::TEN),
                (Mistake::ShiftedPoint, Decimal::new(1, 1)),
            ];
            let scaled =
                |(mistake, factor)| Some((mistake, at_position(ty, position(value)?.checked_mul(factor)?)?));
            factors.into_iter().filter_map(scaled).collect()
        }
        _ => {
            let Some(count @ 1..) = length(value) else { return Vec::new() };
            let mut found = vec![(Mistake::Dropped, without(value, count - 1..count))];
            if let Value::List(items) = value {
                found.push((Mistake::Repeated, rebuilt(value, [&items[..1], &parts(value)].concat())));
            }
            found
        }
    }
}
