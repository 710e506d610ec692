//! Makes a failing case small. Smaller means shorter as source text, which is what a person has to read.

use sema_schema::Type;
use sema_value::{Decimal, Json, Value};

use crate::generate::Generator;
use crate::generate::numbers::{at_position, position};
use crate::parts::{Slot, Spot, length, without};

/// How many smaller values are tried for one case.
const TRIES: usize = 20_000;

/// Every value that `fails` is given meets its contracts, and the result is one for which it gave `true`.
pub fn shrink<'p>(
    generator: &mut Generator<'p>,
    slots: &[Slot<'p>],
    case: Vec<Value>,
    fails: impl FnMut(&mut Generator<'p>, &[Value]) -> bool,
) -> Vec<Value> {
    let mut shrinker = Shrinker { generator, slots, case, fails, tries: TRIES };
    while shrinker.together() | (0..slots.len()).fold(false, |any, index| shrinker.sweep(index) | any) {}
    shrinker.case
}

struct Shrinker<'a, 'p, F> {
    generator: &'a mut Generator<'p>,
    slots: &'a [Slot<'p>],
    case: Vec<Value>,
    fails: F,
    tries: usize,
}

impl<'p, F: FnMut(&mut Generator<'p>, &[Value]) -> bool> Shrinker<'_, 'p, F> {
    /// Goes through the parts of one value, staying at each for as long as it shrinks. Says whether any did.
    fn sweep(&mut self, index: usize) -> bool {
        let (mut next, mut has_shrunk) = (0, false);
        let mut spots = self.slots[index].spots(&self.case[index]);
        while next < spots.len() && self.tries > 0 {
            let spot = &spots[next];
            if simpler(spot).into_iter().any(|new| self.attempt(&[index], &spot.steps, new)) {
                (spots, has_shrunk) = (self.slots[index].spots(&self.case[index]), true);
            } else {
                next += 1;
            }
        }
        has_shrunk
    }

    /// Arguments that are equal may fail only while they stay so.
    fn together(&mut self) -> bool {
        (0..self.case.len()).any(|first| {
            let is_alike = |other: &usize| {
                self.slots[*other].ty == self.slots[first].ty && self.case[*other] == self.case[first]
            };
            let alike: Vec<usize> = (first..self.case.len()).filter(is_alike).collect();
            let spots = if alike.len() > 1 { self.slots[first].spots(&self.case[first]) } else { Vec::new() };
            spots
                .iter()
                .any(|spot| simpler(spot).into_iter().any(|new| self.attempt(&alike, &spot.steps, new)))
        })
    }

    fn attempt(&mut self, indices: &[usize], steps: &[usize], new: Value) -> bool {
        let (slot, old) = (self.slots[indices[0]], &self.case[indices[0]]);
        let Some(left) = self.tries.checked_sub(1) else { return false };
        self.tries = left;
        let size = |value: &Value| {
            let source = slot.source(value);
            (source.len(), source)
        };
        let Some(value) =
            self.generator.edited(slot, old, steps, new).filter(|value| size(value) < size(old))
        else {
            return false;
        };
        let mut case = self.case.clone();
        indices.iter().for_each(|index| case[*index] = value.clone());
        let fails = (self.fails)(self.generator, &case);
        if fails {
            self.case = case;
        }
        fails
    }
}

/// What might stand in place of a part, the boldest first.
fn simpler(spot: &Spot) -> Vec<Value> {
    let (ty, mut found) = (spot.slot.core(), Vec::new());
    if spot.value.is_none() {
        return found;
    }
    found.extend(spot.slot.is_optional().then_some(Value::NONE));
    let inner = spot.slot.spots(&spot.value).into_iter().skip(1);
    let alike = inner.filter(|part| part.slot.core_id() == spot.slot.core_id() && !part.value.is_none());
    found.extend(alike.map(|part| part.value));
    found.extend(length(&spot.value).into_iter().flat_map(runs).map(|run| without(&spot.value, run)));
    match (ty, &spot.value) {
        (Type::Enum(declared), _) => {
            let plain = declared.variants.iter().zip(0..).filter(|(variant, _)| variant.fields.is_empty());
            found.extend(plain.map(|(_, tag)| Value::Tag(tag)));
        }
        (_, Value::Str(text)) => {
            let odd = text.chars().filter(|letter| !letter.is_ascii()).take(50);
            found.extend(odd.flat_map(|letter| {
                ["a", " "].map(|plain| Value::Str(text.replace(letter.encode_utf8(&mut [0; 4]), plain)))
            }));
        }
        (_, Value::Json(_)) => found.push(Value::json(Json::Null)),
        (Type::F32 | Type::F64, value) if position(value).is_none() => {
            found.extend([0.0, 1.0, 1e20_f32.into()].map(Value::Float))
        }
        (_, value) => found
            .extend(position(value).into_iter().flat_map(nearer_zero).filter_map(|to| at_position(ty, to))),
    }
    found
}

/// The whole, then its halves, and so on down to each item.
fn runs(length: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let widths = std::iter::successors(Some(length), |width| (*width > 1).then(|| width.div_ceil(2)));
    let of_width = move |width: usize| {
        (0..length).step_by(width.max(1)).map(move |start| start..length.min(start + width))
    };
    widths.flat_map(of_width).take(256)
}

fn nearer_zero(number: Decimal) -> Vec<Decimal> {
    let whole = number.trunc();
    let steps = std::iter::successors(Some(whole), |step| Some((step / Decimal::TWO).trunc()));
    let closer = steps.take_while(|step| !step.is_zero()).map(|step| whole - step);
    let rounder = [number.abs(), whole, number.round_dp(1), number.round_dp(2), number.normalize()];
    [Decimal::ZERO, Decimal::ONE].into_iter().chain(closer).chain(rounder).collect()
}
