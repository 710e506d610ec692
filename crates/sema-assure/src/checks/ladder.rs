//! Damages the wire form of valid values. Each damage has to land on its stage and path, and the right patch has to
//! restore the value.

use std::mem::Discriminant;

use foldhash::HashSet;
use sema_ladder::{Ladder, Score, Step};
use sema_schema::{Form, Repair, Rule, Type, TypeId};
use sema_value::{Json, Value};
use sema_wire::{Hooks, Options, Path, Segment, Stage};

use super::Bench;
use super::round_trip::there_and_back;
use crate::Status;
use crate::generate::Generator;
use crate::parts::{Label, Slot, Spot};

const UNKNOWN_KEY: &str = "not_a_field_of_this_type";

#[derive(Clone, Copy)]
enum Damage<'p> {
    Missing,
    Unknown,
    Null,
    WrongType,
    Breaks(&'p Rule),
}

/// Tells one damage of one declared place from the others.
type Key<'p> = (Label<'p>, TypeId, Discriminant<Damage<'p>>, &'p str);

/// One change to a document.
struct Change {
    path: Path,
    /// None to take the member out.
    new: Option<Json>,
    stage: Stage,
    what: String,
}

impl<'p> Bench<'p> {
    /// Each case gets every damage that has not been tried yet, and one more by chance.
    pub(super) fn ladder(&mut self, slot: Slot<'p>) {
        let (mut tried, mut has_failed, mut sound) = (HashSet::<Key>::default(), false, 0);
        self.for_all(slot, |generator, value| {
            // A value that does not come back is the round trip's to report.
            there_and_back(slot, value, &mut generator.hooks).ok().filter(|back| back == value)?;
            sound += 1;
            let (json, spots) = (slot.json(value)?, slot.spots(value));
            let all: Vec<_> =
                spots.iter().flat_map(|spot| damages(spot).map(move |damage| (spot, damage))).collect();
            let lucky = generator.rng.choice(0..all.len())?;
            let flaw = all.into_iter().enumerate().find_map(|(index, (spot, damage))| {
                let rule = if let Damage::Breaks(rule) = damage { rule.text.as_str() } else { "" };
                let is_new = tried.insert((spot.label, spot.slot.ty, std::mem::discriminant(&damage), rule));
                // While a failing case is shrunk, each smaller one gets them all.
                (is_new || index == lucky || has_failed).then_some(())?;
                let change = change(generator, slot.path(value, &spot.steps)?, spot, damage)?;
                climb(slot, value, &json, &change, &mut generator.hooks).err()
            });
            has_failed |= flaw.is_some();
            flaw
        });
        match (self.check.status, sound) {
            (Status::Passed, 0) => self.check.leave("no generated value comes back from the wire as it went"),
            (Status::Passed, _) => self.check.cases = sound,
            _ => {}
        }
    }
}

fn damages<'p>(spot: &Spot<'p>) -> impl Iterator<Item = Damage<'p>> + use<'p> {
    let (slot, is_there) = (spot.slot, !spot.value.is_none());
    let is_typed = !slot.converts() && !matches!(slot.core(), Type::Json | Type::Unit);
    let is_root = spot.steps.is_empty();
    let plain = [
        (Damage::Missing, slot.field.is_some_and(|field| slot.types.is_required(field))),
        (Damage::Unknown, is_typed && !slot.fields(&spot.value).is_empty()),
        (Damage::Null, is_typed && !is_root && slot.field.is_some() && !slot.is_optional()),
        (Damage::WrongType, is_typed && !is_root),
    ];
    let plain = plain.into_iter().filter_map(|(damage, applies)| applies.then_some(damage));
    plain.chain(slot.rules().filter(move |_| is_there).map(Damage::Breaks))
}

fn change<'p>(
    generator: &mut Generator<'p>,
    mut path: Path,
    spot: &Spot<'p>,
    damage: Damage,
) -> Option<Change> {
    let (new, stage, what) = match (damage, spot.slot.core()) {
        (Damage::Missing, _) => (None, Stage::R1, "a missing field".into()),
        (Damage::Unknown, _) => {
            path.0.extend(spot.slot.tag(&spot.value).into_iter().chain([Segment::Key(UNKNOWN_KEY.into())]));
            (Some(Json::Bool(true)), Stage::R1, "an unknown field".into())
        }
        (Damage::Null, _) => (Some(Json::Null), Stage::R2, "a null".into()),
        (Damage::WrongType, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            (Some(Json::object([(UNKNOWN_KEY, Json::Null)])), Stage::R1, "an object for an array".into())
        }
        (Damage::WrongType, Type::Struct(_) | Type::Dict(..)) => {
            (Some(Json::array([])), Stage::R1, "an array for an object".into())
        }
        (Damage::WrongType, Type::Bool) => (Some(Json::string("perhaps")), Stage::R2, "a wrong type".into()),
        // A bare `true` would be read as a variant of that name.
        (Damage::WrongType, Type::Enum(_)) => {
            (Some(Json::string(UNKNOWN_KEY)), Stage::R2, "an unknown variant".into())
        }
        (Damage::WrongType, _) => (Some(Json::Bool(true)), Stage::R2, "a wrong type".into()),
        (Damage::Breaks(rule), _) => {
            let broken = generator.breaking(spot.slot, rule, &spot.value)?;
            (Some(spot.slot.json(&broken)?), Stage::R2, format!("a value that breaks `{}`", rule.text))
        }
    };
    Some(Change { path, new, stage, what })
}

fn apply(json: &mut Json, path: &[Segment], new: Option<Json>) {
    match (json, path) {
        (json, []) => *json = new.unwrap_or_default(),
        (Json::Array(items), [Segment::Index(index), rest @ ..]) => {
            apply(&mut items.make_mut()[*index], rest, new)
        }
        (Json::Object(members), [Segment::Key(key), rest @ ..]) => match members.position(key) {
            Some(at) if rest.is_empty() && new.is_none() => _ = members.make_mut().remove(at),
            Some(at) => apply(&mut members.make_mut()[at].1, rest, new),
            None => members.make_mut().extend(new.map(|new| (key.clone(), new))),
        },
        _ => {}
    }
}

/// `Err` says where the ladder went wrong.
fn climb(
    slot: Slot,
    value: &Value,
    json: &Json,
    change: &Change,
    hooks: &mut dyn Hooks,
) -> Result<(), String> {
    let Change { path, new, stage, what } = change;
    let mut damaged = json.clone();
    apply(&mut damaged, &path.0, new.clone());
    let text = damaged.spaced();
    let explain =
        |outcome: String| format!("{what} at `{path}` {}\n  the document: {text}", outcome.trim_end());
    let Err(failure) = sema_wire::parse(slot.types, slot.ty, &text, Options::default(), hooks) else {
        return Err(explain("is accepted".into()));
    };
    if failure.stage() != *stage || !failure.defects.iter().any(|it| it.stage == *stage && it.path == *path) {
        let defects = sema_wire::report(&failure.defects, failure.more, None);
        return Err(explain(format!("does not land there at {stage}:\n{defects}")));
    }
    // Nothing is left of a root that is wrong, so there is nothing to patch.
    if path.is_root() {
        return Ok(());
    }
    match restored(slot, json, &text, path, hooks).map_err(explain)? {
        back if back == *value => Ok(()),
        back => Err(explain(format!("is patched into another value: {}", slot.source(&back)))),
    }
}

/// Answers the repair round as a model would that knows the undamaged document.
fn restored(
    slot: Slot,
    json: &Json,
    damaged: &str,
    path: &Path,
    hooks: &mut dyn Hooks,
) -> Result<Value, String> {
    let repair = Repair { retries: 1, ..Repair::default() };
    let (mut ladder, step) = Ladder::decode(slot.types, slot.ty, damaged, repair, hooks);
    let answer = match (step, ladder.form()) {
        (Step::Ask, Form::Patch(opened)) => {
            let mut around = std::iter::successors(Some(path.clone()), Path::parent);
            let key = around.find(|path| opened.iter().any(|slot| slot.key == path.to_string()));
            let key = key.ok_or("is not opened to the patch")?;
            Json::object([(key.to_string(), key.find(json).cloned().unwrap_or_default())]).spaced()
        }
        _ => return Err("does not lead to a patch".into()),
    };
    let mut step = ladder.answered(&answer, sema_ladder::Style::Scripted, hooks);
    if let Step::Judge(questions) = &step {
        step = ladder.judged(&vec![Some(Score { score: 1.0, holds: true }); questions.len()]);
    }
    let Step::Done(outcome) = step else { return Err(format!("is not mended by the patch {answer}")) };
    outcome
        .result
        .map_err(|failed| format!("is not mended by the patch {answer}\n{}", failed.report("the loop")))
}
