//! Moves a value until a predicate holds.
//!
//! Where one side of a relation is a field, the field is given what the relation asks for. Where both sides are
//! numbers, one part is nudged to learn its slope and is then moved as far as closes the gap, which solves whatever
//! is linear without knowing how it is computed. Anything else gets changes to the parts that it reads.

use sema_bytecode::{Condition, FunctionId, Goal, Relation, Side};
use sema_value::{Decimal, Value};

use super::Generator;
use super::limits::Limits;
use super::numbers::{at_position, position};
use crate::parts::{Slot, Spot, length, part_at, parts, rebuilt, replaced};

/// How many parts are tried for one condition.
const MOVES: usize = 8;

/// One condition on the value in one slot.
#[derive(Clone, Copy)]
struct Aim<'p> {
    slot: Slot<'p>,
    condition: &'p Condition,
}

impl<'p> Generator<'p> {
    /// The value, moved towards the goal. It may not get there.
    pub(super) fn pursue(&mut self, slot: Slot<'p>, goal: &'p Goal, value: Value) -> Value {
        match goal {
            Goal::All(goals) => goals.iter().fold(value, |value, goal| self.pursue(slot, goal, value)),
            _ if self.has_reached(goal, &value) => value,
            Goal::Any(goals) => {
                let chosen = &goals[self.rng.usize(..goals.len())];
                self.pursue(slot, chosen, value)
            }
            Goal::Condition(condition) => self.meet(Aim { slot, condition }, value),
        }
    }

    fn has_reached(&mut self, goal: &Goal, value: &Value) -> bool {
        match goal {
            Goal::All(goals) => goals.iter().all(|goal| self.has_reached(goal, value)),
            Goal::Any(goals) => goals.iter().any(|goal| self.has_reached(goal, value)),
            Goal::Condition(condition) => self.is_met(condition, value),
        }
    }

    fn is_met(&mut self, condition: &Condition, value: &Value) -> bool {
        self.evaluate(condition, condition.test, value) == Some(Value::Bool(condition.wanted))
    }

    fn evaluate(&mut self, condition: &Condition, function: FunctionId, value: &Value) -> Option<Value> {
        self.hooks.run(function, &[part_at(value, &condition.argument)?]).ok()
    }

    fn meet(&mut self, aim: Aim<'p>, mut value: Value) -> Value {
        if let Some(assigned) = self.assign(aim, &value) {
            return assigned;
        }
        for _ in 0..MOVES {
            let mut read = aim.slot.spots(&value);
            // A long list has many parts, and the list itself must get its turn among them.
            let only_outer = self.rng.bool();
            read.retain(|spot| {
                let holds = |chain: &Vec<usize>| {
                    if only_outer { spot.steps == *chain } else { spot.steps.starts_with(chain) }
                };
                aim.condition.reads.iter().any(holds)
            });
            let Some(spot) = self.spend().and_then(|()| self.rng.choice(&read)) else { break };
            value =
                self.approach(aim, &value, spot).or_else(|| self.vary(aim, &value, spot)).unwrap_or(value);
            if self.is_met(aim.condition, &value) {
                break;
            }
        }
        value
    }

    /// The value with a part replaced, if that meets the condition.
    fn try_part(&mut self, aim: Aim<'p>, value: &Value, steps: &[usize], new: Value) -> Option<Value> {
        self.put(aim.slot, value, steps, new).filter(|changed| self.is_met(aim.condition, changed))
    }

    /// Gives a side that is a field what the relation asks for.
    fn assign(&mut self, aim: Aim<'p>, value: &Value) -> Option<Value> {
        let (relation, left, right) = aim.condition.relation.as_ref()?;
        let mut sides = [(left, right, true), (right, left, false)];
        self.rng.shuffle(&mut sides);
        sides.into_iter().find_map(|(own, other, is_left): (&Side, &Side, bool)| {
            let steps = own.place.as_ref()?;
            let (current, other) =
                (part_at(value, steps)?, self.evaluate(aim.condition, other.value, value)?);
            let new = self.related(*relation, is_left, current, other)?;
            // The other side's type has forgotten its aliases, so what lies inside it is not known to be valid.
            let is_flat = parts(&new).is_empty();
            let changed = self.try_part(aim, value, steps, new)?;
            (is_flat || self.has_valid_parts(aim.slot, &changed)).then_some(changed)
        })
    }

    fn has_valid_parts(&mut self, slot: Slot<'p>, value: &Value) -> bool {
        parts(value).into_iter().enumerate().all(|(position, part)| {
            sema_wire::validate(slot.types, slot.part(value, position).ty, part, &mut self.hooks).is_ok()
        })
    }

    /// What stands in the relation to `other`, on the given side of it.
    fn related(&mut self, relation: Relation, is_left: bool, current: Value, other: Value) -> Option<Value> {
        use Relation::*;
        Some(match (relation, is_left, &current, &other) {
            (Equal, ..) => other,
            (In, true, _, Value::Str(text)) => {
                let (count, start) = (length(&current)?, self.rng.usize(..=length(&other)? / 2));
                Value::Str(text.chars().skip(start).take(count).collect())
            }
            (In, true, _, Value::Dict(entries)) => self.rng.choice(entries.keys())?.clone(),
            (In, true, ..) => self.rng.choice(parts(&other))?,
            (In, false, Value::Str(text), Value::Str(needle)) => {
                let (before, after) = text.split_at(text.floor_char_boundary(self.rng.usize(..=text.len())));
                Value::str(format!("{before}{needle}{after}"))
            }
            (In, false, Value::List(_) | Value::Set(_), _) => {
                rebuilt(&current, [parts(&current), vec![other]].concat())
            }
            (In, false, Value::Dict(entries), _) => {
                let entry = vec![other, self.rng.choice(entries.values())?.clone()];
                rebuilt(&current, [parts(&current), entry].concat())
            }
            (StartsWith | EndsWith, true, Value::Str(text), _) => {
                let affix = self.rng.choice(parts(&other)).unwrap_or(other);
                // Half of the time it takes the place of what was there, which keeps the length.
                let cut = if self.rng.bool() { length(&affix)? } else { 0 };
                let (affix, kept) = (affix.as_str()?.chars(), length(&current)?.saturating_sub(cut));
                Value::Str(match relation {
                    StartsWith => affix.chain(text.chars().skip(cut)).collect(),
                    _ => text.chars().take(kept).chain(affix).collect(),
                })
            }
            (Matches, true, _, Value::Str(pattern)) => Value::str(self.matching(pattern, &Limits::NONE)?),
            _ => return None,
        })
    }

    /// The left side less the right.
    fn gap_between(&mut self, condition: &Condition, value: &Value) -> Option<Decimal> {
        let (Relation::Equal | Relation::Below | Relation::AtMost, left, right) =
            condition.relation.as_ref()?
        else {
            return None;
        };
        let mut side = |side: &Side| position(&self.evaluate(condition, side.value, value)?);
        side(left)?.checked_sub(side(right)?)
    }

    /// Moves one number, time or length so that the condition is met or, where its own limits are in the way, nearer.
    fn approach(&mut self, aim: Aim<'p>, value: &Value, spot: &Spot<'p>) -> Option<Value> {
        let (start, gap) = (measure(&spot.value)?, self.gap_between(aim.condition, value)?);
        let nudges = [Decimal::ONE, Decimal::NEGATIVE_ONE, Decimal::new(1, 2), 86_400.into()];
        let nudges = &nudges[..if length(&spot.value).is_some() { 2 } else { 4 }];
        let slope = nudges.iter().find_map(|nudge| {
            let nudged = self.moved(aim, value, spot, start.checked_add(*nudge)?)?;
            let distance = measure(&part_at(&nudged, &spot.steps)?)?.checked_sub(start)?;
            let change = self.gap_between(aim.condition, &nudged)?.checked_sub(gap)?;
            change.checked_div(distance).filter(|slope| !slope.is_zero())
        })?;
        let root = start.checked_sub(gap.checked_div(slope)?)?.round_dp(12).normalize();
        let mut nearest = None;
        for margin in self.margins(aim.condition, spot) {
            let to =
                if slope.is_sign_positive() { root.checked_sub(margin) } else { root.checked_add(margin) };
            nearest = to.and_then(|to| self.moved(aim, value, spot, to)).or(nearest);
            if nearest.as_ref().is_some_and(|moved| self.is_met(aim.condition, moved)) {
                return nearest;
            }
        }
        nearest
            .filter(|moved| self.gap_between(aim.condition, moved).is_some_and(|left| left.abs() < gap.abs()))
    }

    /// How far past equality to go, in the order in which to try.
    fn margins(&mut self, condition: &Condition, spot: &Spot) -> Vec<Decimal> {
        if matches!(condition.relation, Some((Relation::Equal, ..))) {
            return vec![Decimal::ZERO];
        }
        let most = match &spot.value {
            Value::DateTime(_) | Value::Duration(_) => self.pick(&[60, 3600, 1_000_000]),
            value if length(value).is_some() => 2,
            _ => self.pick(&[0, 3, 30, 300]),
        };
        vec![self.rng.u32(..=most).into(), Decimal::ONE, Decimal::new(1, 3), Decimal::ZERO]
    }

    fn moved(&mut self, aim: Aim<'p>, value: &Value, spot: &Spot<'p>, to: Decimal) -> Option<Value> {
        let to = Limits::of(spot.slot).clamp(to);
        let new = match length(&spot.value) {
            Some(_) => {
                let wanted =
                    usize::try_from(to.round().max(Decimal::ZERO)).ok().filter(|wanted| *wanted <= 1000)?;
                self.resized(spot.slot, &spot.value, wanted)?
            }
            None => at_position(spot.slot.core(), to)?,
        };
        self.put(aim.slot, value, &spot.steps, new)
    }

    /// Tries a change to one part that needs no knowledge of the condition.
    fn vary(&mut self, aim: Aim<'p>, value: &Value, spot: &Spot<'p>) -> Option<Value> {
        let new = match (&spot.value, self.rng.u32(..4)) {
            (Value::List(items), 0)
                if items.iter().all(|a| items.iter().all(|b| a.partial_cmp(b).is_some())) =>
            {
                let mut items = items.to_vec();
                items.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
                Value::list(items)
            }
            // Counts of words, lines or sentences grow only with their separator.
            (Value::Str(text), 0 | 1) if text.len() < 100 => {
                let (piece, most) = (self.pick(&[text.as_str(), "Ada", "ok"]), self.pick(&[4, 16, 64, 256]));
                let separator = self.pick(&[" ", " ", ". ", "\n", ", "]);
                Value::str(vec![piece; self.rng.usize(2..=most)].join(separator))
            }
            (Value::List(_) | Value::Set(_), _) => self.sifted(aim, value, spot)?,
            _ => self.replacement(aim, value, spot)?,
        };
        self.try_part(aim, value, &spot.steps, new)
    }

    /// A fresh draw, or what another part of the same type holds.
    fn replacement(&mut self, aim: Aim<'p>, value: &Value, spot: &Spot<'p>) -> Option<Value> {
        if self.one_in(3) {
            let mut alike = aim.slot.spots(value);
            alike.retain(|other| {
                other.slot.core_id() == spot.slot.core_id()
                    && other.value != spot.value
                    && !other.value.is_none()
            });
            if let Some(other) = self.rng.choice(alike) {
                return Some(other.value);
            }
        }
        self.fresh(spot)
    }

    /// Builds a collection up again item by item, changing or leaving out each one that breaks the condition.
    /// That meets one that speaks of all items, or of no two being alike.
    fn sifted(&mut self, aim: Aim<'p>, value: &Value, spot: &Spot<'p>) -> Option<Value> {
        let (slot, mut kept) = (spot.slot.part(&spot.value, 0), Vec::new());
        let with = |items: &[Value]| replaced(value, &spot.steps, rebuilt(&spot.value, items.to_vec()));
        if !self.is_met(aim.condition, &with(&[])) {
            return self.replacement(aim, value, spot);
        }
        let mut others = aim.slot.spots(value);
        others.retain(|other| aim.condition.reads.contains(&other.steps) && !other.value.is_none());
        for mut item in parts(&spot.value) {
            for _ in 0..3 * MOVES {
                self.spend()?;
                kept.push(item.clone());
                if self.is_met(aim.condition, &with(&kept)) {
                    break;
                }
                kept.pop();
                item = self.changed(slot, &item, &others).unwrap_or(item);
            }
        }
        Some(rebuilt(&spot.value, kept))
    }

    /// An item with one part drawn afresh, or taken from the other things that the condition reads.
    fn changed(&mut self, slot: Slot<'p>, item: &Value, others: &[Spot<'p>]) -> Option<Value> {
        let spots = slot.spots(item);
        let pairs = spots.iter().flat_map(|part| others.iter().map(move |other| (part, other)));
        let alike: Vec<_> =
            pairs.filter(|(part, other)| part.slot.core_id() == other.slot.core_id()).collect();
        let (part, new) = match self.rng.choice(alike).filter(|_| self.rng.bool()) {
            Some((part, other)) => (part, other.value.clone()),
            None => {
                let part = self.rng.choice(&spots)?;
                (part, self.fresh(part)?)
            }
        };
        let changed = self.put(slot, item, &part.steps, new)?;
        self.solve(slot, changed)
    }

    fn fresh(&mut self, spot: &Spot<'p>) -> Option<Value> {
        let is_emptied = spot.slot.is_optional() && !spot.value.is_none() && self.rng.bool();
        if is_emptied { Some(Value::NONE) } else { self.draw(spot.slot, &Limits::of(spot.slot)) }
    }
}

fn measure(value: &Value) -> Option<Decimal> {
    position(value).or_else(|| length(value).map(Decimal::from))
}
