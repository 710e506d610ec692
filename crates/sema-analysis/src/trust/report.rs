//! The errors, each with the chain from where a value got its label to where that label is refused.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::label::{Atom, Sink, Source, Step};
use super::natives::verified;
use super::{Demand, Facts, Trust, endorsements, facts, name};
use crate::defs::{self, main_body};
use crate::effects::{Set, function_of, handlers, is_written_by_user, joined, spoken};
use crate::{BodyId, Db, File, ItemId, Loc, Problem};

pub(crate) fn problems(db: &dyn Db, files: &[File]) -> Vec<Problem> {
    let all: Vec<_> =
        files.iter().flat_map(|&file| suspects(db, file)).map(|&body| facts(db, body)).collect();
    let violations =
        worst(all.iter().flat_map(|facts| &facts.violations).map(|demand| (level_of(demand), demand)));
    let mut problems: Vec<Problem> = violations
        .map(|(has, demand)| with_origin(db, refusal(db, has, demand), has, demand.origin))
        .collect();
    problems.extend(handler_problems(db, files, all.iter().flat_map(|facts| &facts.sends)));
    let unexplained =
        endorsements(db, files).into_iter().filter(|endorsement| endorsement.reason.trim().is_empty());
    problems.extend(unexplained.map(|endorsement| {
        Problem::error("endorse-without-reason", endorsement.loc, "this `endorse` gives no reason")
            .with_remedy("say why the value is safe, as in `reason=\"it is one of the listed names\"`")
    }));
    problems
}

/// The bodies that miss a demand, or that send untrusted data in an event.
#[salsa::tracked(returns(deref))]
fn suspects(db: &dyn Db, file: File) -> Vec<BodyId> {
    let is_suspect = |facts: &Facts| !facts.violations.is_empty() || !facts.sends.is_empty();
    defs::file_bodies(db, file).filter(|&body| is_suspect(facts(db, body))).collect()
}

/// What is wrong with calling a function through `batch`, `serve` or Python, whose arguments are at most
/// `validated`, and `untrusted` where they are bare text.
pub fn remote_problems(db: &dyn Db, function: ItemId) -> Vec<Problem> {
    let params = &defs::function_def(db, function).params;
    let arriving = |demand: &Demand| match demand.atom.source {
        Source::Param(at, _) => verified(db, &params.get(at as usize)?.ty).ceiling(),
        _ => None,
    };
    let demands = facts(db, main_body(db, function)).demands.iter();
    let unmet = worst(demands.filter_map(|demand| Some((arriving(demand)?, demand))));
    let explained = unmet.map(|(has, demand)| {
        let why = format!("a caller outside the program supplies this, so it is `{}`", name(has));
        refusal(db, has, demand).with_label(demand.origin.loc, why)
    });
    explained.collect()
}

fn level_of(demand: &Demand) -> Trust {
    demand.atom.source.ceiling().unwrap_or(Trust::Trusted)
}

/// Of the demands that these labels do not meet, the one at each place that is missed by most.
fn worst<'a>(
    demands: impl Iterator<Item = (Trust, &'a Demand)>,
) -> impl Iterator<Item = (Trust, &'a Demand)> {
    let gap =
        |(has, demand): (Trust, &Demand)| demand.sink.level().map_or(0, |needed| needed as i32 - has as i32);
    let mut by_place: IndexMap<Loc, (Trust, &Demand), foldhash::fast::RandomState> = IndexMap::default();
    for found in demands.filter(|found| gap(*found) > 0) {
        let kept = by_place.entry(found.1.step.loc).or_insert(found);
        if gap(found) > gap(*kept) {
            *kept = found;
        }
    }
    by_place.into_values()
}

/// An event is `validated`, unless something untrusted is ever sent in it.
fn handler_problems<'a>(
    db: &dyn Db,
    files: &[File],
    sends: impl Iterator<Item = &'a Demand>,
) -> Vec<Problem> {
    let handlers = handlers(db, files);
    let demands = |handler| {
        facts(db, main_body(db, handler))
            .demands
            .iter()
            .filter(|it| matches!(it.atom.source, Source::Param(0, _)))
    };
    // Each handler that gets untrusted data, and a send that brings it; the runtime's own event needs none.
    let mut tainted: HashMap<ItemId, Option<Demand>> = HashMap::default();
    let exhausted = handlers.iter().filter(|(_, event)| event.is_prelude(db, "RepairExhausted"));
    let mut waiting: Vec<(ItemId, Option<Demand>)> = exhausted.map(|(handler, _)| (*handler, None)).collect();
    let reached = |send: &Demand, sink: Sink| {
        let handles =
            |event: ItemId| matches!(sink, Sink::Event(sent) if sent.is_none_or(|sent| sent == event));
        handlers
            .iter()
            .filter(|(_, event)| handles(*event))
            .map(|(handler, _)| (*handler, Some(*send)))
            .collect::<Vec<_>>()
    };
    waiting.extend(sends.flat_map(|send| reached(send, send.sink)));
    while let Some((handler, send)) = waiting.pop() {
        if tainted.insert(handler, send).is_none() {
            waiting.extend(demands(handler).flat_map(|next| reached(&send.unwrap_or(*next), next.sink)));
        }
    }
    let mut problems = Vec::new();
    for &(handler, event) in &handlers {
        let has = if tainted.contains_key(&handler) { Trust::Untrusted } else { Trust::Validated };
        problems.extend(worst(demands(handler).map(|demand| (has, demand))).map(|(_, demand)| {
            let (problem, event) = (refusal(db, has, demand), spoken(db, event));
            match tainted.get(&handler) {
                Some(Some(send)) => with_origin(db, problem, has, send.origin)
                    .with_label(send.step.loc, "it is sent in an event here"),
                Some(None) => {
                    problem.with_label(demand.origin.loc, format!("{event} holds a model's raw answers"))
                }
                None => problem.with_label(demand.origin.loc, "an event is at most `validated`"),
            }
        }));
    }
    problems
}

/// The error, with the chain from where the value is handed over to the parameter that demands a label.
fn refusal(db: &dyn Db, has: Trust, demand: &Demand) -> Problem {
    let needed = demand.sink.level().unwrap_or(Trust::Trusted);
    let steps = chain(db, demand.step, |callee, atom| {
        let demands = facts(db, main_body(db, callee)).demands.iter();
        let same =
            demands.filter(|inner| inner.atom == atom && inner.sink == demand.sink).map(|inner| inner.step);
        same.min_by_key(|step| (step.callee.is_some(), step.is_recursive()))
    });
    let callees: Vec<(ItemId, Atom)> = steps.iter().filter_map(|step| step.callee).collect();
    let message = format!("this supplies `{}` data where `{}` is demanded", name(has), name(needed));
    let way_up = match needed {
        Trust::Trusted => "use it only to choose among literals",
        _ => "`parse` it into a type with contracts",
    };
    let mut problem = Problem::error("trust-too-low", demand.step.loc, message)
        .with_remedy(format!("{way_up}, or vouch for it with `endorse(value, reason=\"…\")`"));
    let Some(&(last, atom)) = callees.last() else {
        return problem.with_label(demand.step.loc, format!("the result is declared `{}`", name(needed)));
    };
    let demander = match (atom.source, function_of(db, main_body(db, last))) {
        (Source::Param(at, _), Some(def)) if let Some(param) = def.params.get(at as usize) => {
            format!("the parameter `{}` of {}", param.name, spoken(db, last))
        }
        _ => spoken(db, last),
    };
    problem =
        problem.with_label(steps[steps.len() - 1].loc, format!("{demander} demands `{}`", name(needed)));
    if steps.len() > 1 {
        problem = problem.with_label(demand.step.loc, format!("`{}` data is handed over here", name(has)));
    }
    if callees.len() < 2 {
        return problem;
    }
    problem.with_note(format!(
        "it is passed on: {}",
        joined(callees.iter().map(|(callee, _)| spoken(db, *callee)).collect())
    ))
}

/// Shows where the value got its label.
fn with_origin(db: &dyn Db, problem: Problem, has: Trust, origin: Step) -> Problem {
    let steps = chain(db, origin, |callee, atom| {
        let facts = facts(db, main_body(db, callee));
        let passed = facts.demands.iter().map(|demand| (demand.atom, demand.origin));
        facts
            .result
            .iter()
            .chain(facts.receiver.iter())
            .chain(passed)
            .find(|(inner, _)| *inner == atom)
            .map(|(_, step)| step)
    });
    let source = steps[steps.len() - 1];
    let why = match source.callee.map(|(callee, atom)| (spoken(db, callee), atom)) {
        Some((callee, atom)) if atom.part == super::Part::Error => {
            format!("a failure of {callee} holds raw text, which is `untrusted`")
        }
        Some((callee, _)) if has == Trust::Validated => {
            format!("what {callee} gives is `validated`, never more")
        }
        Some((callee, _)) if is_decoded(db, source) => {
            format!("{callee} gives bare text, which has nothing to verify")
        }
        Some((callee, _)) => format!("what {callee} gives is `untrusted`"),
        None if function_of(db, main_body(db, source.loc.item))
            .is_some_and(|def| def.result_label == Some(has)) =>
        {
            format!("the result is declared `{}`", name(has))
        }
        None => "this function goes where its calls cannot be followed, so it may be given anything".into(),
    };
    let names: Vec<String> = steps.iter().rev().filter_map(|step| Some(spoken(db, step.callee?.0))).collect();
    let problem = problem.with_label(source.loc, why);
    if names.len() > 1 { problem.with_note(format!("it comes from: {}", joined(names))) } else { problem }
}

fn is_decoded(db: &dyn Db, step: Step) -> bool {
    step.callee.is_some_and(|(callee, atom)| {
        let simulated = function_of(db, main_body(db, callee))
            .is_some_and(|def| def.kind == defs::FunctionKind::Simulate);
        simulated || matches!(atom.source, Source::Target(_))
    })
}

/// A step, and those that `next` finds inside each callee, as far as the user's code goes.
fn chain(db: &dyn Db, first: Step, next: impl Fn(ItemId, Atom) -> Option<Step>) -> Vec<Step> {
    let mut seen = Set::default();
    let inside = |step: &Step| {
        let (callee, atom) =
            step.callee.filter(|link| is_written_by_user(db, link.0) && seen.insert(*link))?;
        next(callee, atom)
    };
    std::iter::successors(Some(first), inside).collect()
}
