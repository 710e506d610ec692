//! The errors, each with the chain of calls from where an effect is refused to where it comes from.

use std::collections::VecDeque;

use sema_base::listing;

use super::limits::{Limit, Purpose, Violation};
use super::row::{Atom, Step};
use super::{Facts, Set, facts, handlers, spoken, summary};
use crate::defs::{self, main_body};
use crate::{BodyId, Db, Effect, EffectSet, File, ItemId, Loc, Problem};

/// How many links of a long chain are shown at each of its ends.
const SHOWN_LINKS: usize = 4;

pub(crate) fn problems(db: &dyn Db, files: &[File]) -> Vec<Problem> {
    let handlers = handlers(db, files);
    let mut problems = Vec::new();
    for &body in files.iter().flat_map(|&file| suspects(db, file)) {
        let facts = facts(db, body);
        // Nested policies, or a callee's several limits, may refuse one thing twice.
        let mut places = Set::default();
        let violations = facts.violations.iter().filter(|violation| places.insert(violation.loc()));
        problems.extend(violations.map(|violation| explain(db, violation)));
        for &(policy, event, step) in &facts.sends {
            let refused = refused_handler(db, &handlers, policy, event, step);
            problems.extend(refused.filter(|_| places.insert(step.at)));
        }
    }
    problems
}

/// The bodies that break a limit, or that send an event under a policy.
#[salsa::tracked(returns(deref))]
fn suspects(db: &dyn Db, file: File) -> Vec<BodyId> {
    let is_suspect = |facts: &Facts| !facts.violations.is_empty() || !facts.sends.is_empty();
    defs::file_bodies(db, file).filter(|&body| is_suspect(facts(db, body))).collect()
}

fn explain(db: &dyn Db, violation: &Violation) -> Problem {
    let effects: EffectSet = violation.atoms.iter().filter_map(|(atom, _)| atom.effect()).collect();
    let mut problem = headline(db, violation.limit, effects, violation.loc());
    for &(atom, step) in &violation.atoms {
        problem = with_chain(db, problem, atom, step);
    }
    let Some((callee, atom)) = violation.through else { return problem };
    problem = problem.with_note(format!("{} passes this limit on to its callers", spoken(db, callee)));
    let mut bounds = facts(db, main_body(db, callee)).bounds.iter();
    match bounds.find(|bound| (bound.0, bound.1) == (atom, violation.limit)) {
        Some((.., loc)) if !callee.file(db).is_stdlib(db) => {
            problem.with_label(*loc, "the limit comes from here")
        }
        _ => problem,
    }
}

fn listed(effects: EffectSet) -> String {
    let names = listing(effects.iter().map(Effect::name));
    match effects.iter().count() {
        0 => "effects that are not known here".into(),
        1 => format!("the effect {names}"),
        _ => format!("the effects {names}"),
    }
}

fn headline(db: &dyn Db, limit: Limit, effects: EffectSet, at: Loc) -> Problem {
    let (has, allowed) = (listed(effects), limit.allowed(db).unwrap_or_default());
    let wider = allowed.union(effects);
    let problem = match limit {
        Limit::Row(function) => {
            let message = format!("{} is declared `{allowed}`, but this has {has}", spoken(db, function));
            let problem = Problem::error("effect-outside-row", at, message)
                .with_remedy(format!("write the row as `{wider}`, or move this out of the function"));
            match defs::function_def(db, function).effects {
                Some((_, row)) => problem.with_label(row, "the row is written here"),
                None => problem,
            }
        }
        Limit::Policy(policy) => {
            let message = format!("the policy {} does not allow {has}", spoken(db, policy));
            Problem::error("effect-outside-policy", at, message)
                .with_label(policy.loc(db), format!("it allows only `{allowed}`"))
                .with_remedy(
                    "move this out of the `with policy` block, or add the effect to the policy's `allow`",
                )
        }
        Limit::Value(_) => {
            let promise =
                if allowed.is_empty() { "is pure".into() } else { format!("allows only `{allowed}`") };
            Problem::error(
                "effect-outside-type",
                at,
                format!("this function has {has}, but the type it is given {promise}"),
            )
            .with_remedy(format!("give the function type a row, as in `def(…) -> … {wider}`"))
        }
        Limit::Pure(purpose) => impure(purpose, &has, at),
    };
    if effects.is_empty() {
        problem.with_remedy("use a `def`, whose parameters are followed to its callers")
    } else {
        problem
    }
}

fn impure(purpose: Purpose, has: &str, at: Loc) -> Problem {
    let (code, what, remedy) = match purpose {
        Purpose::Predicate => {
            ("impure-contract", "a predicate", "check this in ordinary code; `log.debug` has no effect")
        }
        Purpose::Normalizer => {
            ("impure-contract", "a normalizer", "do this in ordinary code; `log.debug` has no effect")
        }
        Purpose::Clause => {
            ("impure-contract", "a clause", "compute the value first, and pass it as an argument")
        }
        Purpose::Constant => {
            ("impure-constant", "a constant", "compute the value in a function, and pass it on")
        }
        Purpose::Default => ("impure-constant", "a default", "compute the value at the call, and pass it"),
    };
    Problem::error(code, at, format!("{what} must be pure, but this has {has}")).with_remedy(remedy)
}

/// Shows how the atom gets to a step.
fn with_chain(db: &dyn Db, mut problem: Problem, atom: Atom, step: Step) -> Problem {
    let what = match atom {
        Atom::Effect(effect) => format!("has `{}`", effect.name()),
        Atom::Sends(Some(event)) => format!("sends {}", spoken(db, event)),
        Atom::Sends(None) => "may send any event".into(),
        Atom::Calls(_) | Atom::Parses(_) => {
            return problem.with_label(step.origin, "this may be any function");
        }
    };
    let steps = chain(db, atom, step);
    let source = steps.last().unwrap_or(&step);
    if let Some(callee) = step.callee.filter(|_| source.origin != step.at && step.origin == step.at) {
        problem = problem.with_label(step.at, format!("{} {what}", spoken(db, callee)));
    } else if source.origin != step.at {
        problem = problem.with_label(step.at, format!("a function value that {what}"));
    }
    let names: Vec<String> = steps.iter().filter_map(|step| Some(spoken(db, step.callee?))).collect();
    problem = match (source.callee, names.last()) {
        (Some(callee), _) if callee.is_prelude(db, "parse") => {
            problem.with_label(source.origin, "the target has a `semantics` clause, so `parse` asks a judge")
        }
        (Some(_), Some(name)) => problem.with_label(source.origin, format!("{name} {what}")),
        _ => problem.with_label(source.origin, format!("by its type, this {what}")),
    };
    if names.len() > 1 { problem.with_note(format!("the calls: {}", joined(names))) } else { problem }
}

/// The links of a chain with arrows between them, and without the middle of a long one.
pub(crate) fn joined(mut links: Vec<String>) -> String {
    links.dedup();
    if let Some(hidden @ 2..) = links.len().checked_sub(2 * SHOWN_LINKS) {
        links.splice(SHOWN_LINKS..SHOWN_LINKS + hidden, [format!("{hidden} more")]);
    }
    links.join(" → ")
}

/// The shortest run of calls from a step to one that the user's code does not explain further.
fn chain(db: &dyn Db, atom: Atom, first: Step) -> Vec<Step> {
    let mut found = vec![(first, None)];
    let (mut seen, mut waiting) = (Set::default(), VecDeque::from([0]));
    let mut end = 0;
    while let Some(at) = waiting.pop_front() {
        let step: Step = found[at].0;
        let inside = step.callee.filter(|callee| is_written_by_user(db, *callee));
        let performed =
            inside.into_iter().flat_map(|callee| facts(db, main_body(db, callee)).performs.iter());
        let is_judging =
            |cause| matches!((cause, atom), (Atom::Parses(_), Atom::Effect(Effect::ModelInvoke)));
        let causes: Vec<Step> = performed
            .filter(|(cause, _)| *cause == atom || is_judging(*cause))
            .map(|(_, step)| step)
            .collect();
        if causes.is_empty() {
            end = at;
            break;
        }
        for cause in causes.into_iter().filter(|cause| seen.insert(cause.callee)) {
            waiting.push_back(found.len());
            found.push((cause, Some(at)));
        }
    }
    let backwards = std::iter::successors(Some(end), |at| found[*at].1).map(|at| found[at].0);
    backwards.collect::<Vec<_>>().into_iter().rev().collect()
}

/// Whether a chain has more to show inside the item.
pub(crate) fn is_written_by_user(db: &dyn Db, item: ItemId) -> bool {
    let is_simulated = super::function_of(db, main_body(db, item))
        .is_some_and(|def| def.kind == defs::FunctionKind::Simulate);
    !item.file(db).is_stdlib(db) && !is_simulated
}

/// The error for the nearest handler that an event sets off, at any depth, and that the policy does not allow.
fn refused_handler(
    db: &dyn Db,
    handlers: &[(ItemId, ItemId)],
    policy: ItemId,
    sent: Atom,
    step: Step,
) -> Option<Problem> {
    let allowed = Limit::Policy(policy).allowed(db)?;
    let handles = |atom: Atom, event: ItemId| match atom {
        Atom::Sends(sent) => sent.is_none_or(|sent| sent == event),
        _ => false,
    };
    let (mut reached, mut waiting) = (Set::default(), VecDeque::from([(sent, Vec::new())]));
    while let Some((atom, way)) = waiting.pop_front() {
        for &(handler, _) in
            handlers.iter().filter(|(handler, event)| handles(atom, *event) && reached.insert(*handler))
        {
            let way = [&way[..], &[handler]].concat();
            let refused = super::row(db, handler).without(allowed);
            if !refused.is_empty() {
                let problem = headline(db, Limit::Policy(policy), refused, step.at);
                return Some(with_handlers(db, with_chain(db, problem, sent, step), &way, refused));
            }
            waiting
                .extend(summary(db, main_body(db, handler)).performs.iter().map(|atom| (*atom, way.clone())));
        }
    }
    None
}

fn with_handlers(db: &dyn Db, mut problem: Problem, way: &[ItemId], refused: EffectSet) -> Problem {
    let performs = way.last().map(|last| &facts(db, main_body(db, *last)).performs);
    for atom in refused.iter().map(Atom::Effect) {
        if let Some((_, step)) = performs.and_then(|row| row.iter().find(|(found, _)| *found == atom)) {
            problem = with_chain(db, problem, atom, step);
        }
    }
    let names = way.iter().map(|handler| spoken(db, *handler)).collect();
    problem.with_note(format!("handlers run under the sender's policy, and this sets off {}", joined(names)))
}
