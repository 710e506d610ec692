//! Trust labels: `untrusted` < `validated` < `trusted`.
//!
//! A value's [`Label`] is the set of the sources that it was computed from. Only data counts: a branch on a
//! value does not label what happens inside it. [`flow`] follows labels through one body, statement by
//! statement. Its [`Summary`] says which parameters reach the result and what is demanded of them, and holds no
//! places, so an edit reaches callers only if it changes the summary. Recursion is a fixpoint.
//!
//! The payload of an `Err` is labelled apart from the rest of a value, because a failed decode holds a model's
//! raw text while a successful one is `validated`, and `?` must not mix the two.

mod calls;
mod flow;
mod label;
mod locals;
mod natives;
mod report;
#[cfg(test)]
mod tests;

pub(crate) use report::problems;
pub use report::remote_problems;

use sema_base::with_stack;

use self::label::{Atom, Label, Part, Sink, Source, Step};
pub use crate::defs::Trust;
use crate::effects::{Set, native};
use crate::recursion::{Circle, Summaries, grow};
use crate::tree::{Expr, ExprKind, Literal};
use crate::{BodyId, Db, File, ItemId, Loc, defs};

/// A label as a program spells it.
pub fn name(label: Trust) -> &'static str {
    ["untrusted", "validated", "trusted"][label as usize]
}

/// A function's labels, as inferred.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// What each parameter demands; `Untrusted` is no demand.
    pub demands: Vec<Trust>,
    /// The label of the result, or of its `Ok`, when every argument is trusted.
    pub result: Trust,
    /// The positions of the parameters that can lower that label.
    pub lowered_by: Vec<usize>,
}

pub fn signature(db: &dyn Db, function: ItemId) -> Signature {
    let summary = summary(db, defs::main_body(db, function));
    let params = 0..defs::function_def(db, function).params.len();
    let is_from =
        |atom: &Atom, at: usize| matches!(atom.source, Source::Param(param, _) if param as usize == at);
    let demand = |at| {
        let levels =
            summary.demands.iter().filter(|(atom, _)| is_from(atom, at)).filter_map(|(_, sink)| sink.level());
        levels.max().unwrap_or(Trust::Untrusted)
    };
    let result = || summary.result.iter().filter(|atom| atom.part == Part::Value);
    Signature {
        demands: params.clone().map(demand).collect(),
        result: result().filter_map(|atom| atom.source.ceiling()).min().unwrap_or(Trust::Trusted),
        lowered_by: params.filter(|at| result().any(|atom| is_from(atom, *at))).collect(),
    }
}

/// A call of `endorse`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endorsement {
    pub loc: Loc,
    /// The reason's text or, if it is computed, its source.
    pub reason: String,
}

/// Every `endorse` in the files, in source order.
pub fn endorsements(db: &dyn Db, files: &[File]) -> Vec<Endorsement> {
    files.iter().flat_map(|&file| endorsements_in(db, file)).cloned().collect()
}

#[salsa::tracked(returns(deref))]
fn endorsements_in(db: &dyn Db, file: File) -> Vec<Endorsement> {
    let mut found = Vec::new();
    let mut visit = |expr: &Expr| {
        if let ExprKind::Call { function, args, .. } = &expr.kind
            && let ([_, reason], true) = (&args[..], function.is_prelude(db, "endorse"))
        {
            let reason = match &reason.kind {
                ExprKind::Literal(Literal::Str(text)) => text.to_string(),
                _ => reason.loc.text(db).to_owned(),
            };
            found.push(Endorsement { loc: expr.loc, reason });
        }
    };
    defs::file_bodies(db, file).for_each(|body| crate::body(db, body).each_expr(&mut visit));
    found
}

/// What a caller needs to know. Its atoms speak of the body's own parameters.
#[derive(Clone, Debug, Default, PartialEq)]
struct Summary {
    result: Set<Atom>,
    /// A `mut self` after the call.
    receiver: Set<Atom>,
    demands: Set<(Atom, Sink)>,
}

impl Summary {
    fn absorb(&mut self, other: Summary) -> bool {
        grow(&mut self.result, other.result)
            | grow(&mut self.receiver, other.receiver)
            | grow(&mut self.demands, other.demands)
    }
}

/// Data that arrives at a sink.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Demand {
    atom: Atom,
    /// Where the data comes from.
    origin: Step,
    sink: Sink,
    /// Where it is handed over.
    step: Step,
}

/// All that is known of one body.
#[derive(Clone, Debug, Default, PartialEq)]
struct Facts {
    result: Label,
    receiver: Label,
    /// Those that depend on what a caller passes.
    demands: Vec<Demand>,
    /// Those that are not met, whoever calls.
    violations: Vec<Demand>,
    /// Untrusted data that is sent in an event. Its handlers may be in any file.
    sends: Vec<Demand>,
}

#[salsa::tracked]
fn facts(db: &dyn Db, body: BodyId) -> Facts {
    flow::follow(db, body, &Summaries::default())
}

#[salsa::tracked(cycle_result = |_, _, _| Summary::default())]
fn summary(db: &dyn Db, body: BodyId) -> Summary {
    if let Some(function) = native(db, body) {
        return natives::summary(db, function);
    }
    match Circle::of(db, body) {
        Some(circle) => settled(db, circle).get(&body).cloned().unwrap_or_default(),
        None => summarize(db, body, &Summaries::default()),
    }
}

#[salsa::tracked(cycle_result = |_, _, _| Summaries::default())]
fn settled(db: &dyn Db, circle: Circle) -> Summaries<Summary> {
    circle.settle(db, |body, known| summarize(db, body, known), Summary::absorb)
}

/// `known` stands in for the summaries of the body's own circle.
fn summarize(db: &dyn Db, body: BodyId, known: &Summaries<Summary>) -> Summary {
    let facts = with_stack(|| flow::follow(db, body, known));
    Summary {
        result: facts.result.atoms().collect(),
        receiver: facts.receiver.atoms().collect(),
        demands: facts.demands.iter().map(|demand| (demand.atom, demand.sink)).collect(),
    }
}
