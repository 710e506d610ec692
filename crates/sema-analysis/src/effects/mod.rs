//! Effect rows, policies and purity.
//!
//! [`infer`] walks one body and finds the [`Atom`]s that running it amounts to. What its callers need of that is
//! its [`Summary`], which holds no places: an edit reaches callers only if it changes the summary. Recursion
//! is a fixpoint over summaries. The places stay in [`Facts`], from which [`report`] builds a chain of
//! calls only when there is an error to explain.
//!
//! A value is tracked by what calling the functions inside it would do. A declared type with a function in it is
//! a promise: it is checked where a value is stored or returned, and believed where one is read.

pub(crate) mod holds;
mod infer;
mod limits;
mod report;
mod row;

use indexmap::IndexSet;
pub(crate) use report::{is_written_by_user, joined, problems};
use sema_base::with_stack;

use self::limits::{Limit, Violation};
use self::row::{Atom, Row, Step};
use crate::defs::{self, FunctionKind};
use crate::items::file_items;
use crate::recursion::{Circle, Summaries, grow};
use crate::{BodyId, Db, EffectSet, File, ItemId, ItemKind, Loc, Ty};

pub(crate) type Set<T> = IndexSet<T, foldhash::fast::RandomState>;

/// The row of a function, handler, test or script: the written one, or else the inferred one. The effects of
/// functions that are passed to it are not in it.
pub fn row(db: &dyn Db, item: ItemId) -> EffectSet {
    let atoms = summary(db, defs::main_body(db, item)).performs.iter();
    atoms.filter_map(|atom| atom.effect()).collect()
}

/// The positions of the parameters whose effects a call of the function has too.
pub fn called_params(db: &dyn Db, function: ItemId) -> Vec<usize> {
    let atoms = summary(db, defs::main_body(db, function)).performs.iter();
    atoms
        .filter_map(|atom| if let Atom::Calls(param) = atom { Some(*param as usize) } else { None })
        .collect()
}

/// What a caller needs to know. Its atoms speak of the body's own parameters.
#[derive(Clone, Debug, Default, PartialEq)]
struct Summary {
    performs: Set<Atom>,
    /// What calling the functions in the result would do.
    result: Set<Atom>,
    /// The same for a `mut self` after the call.
    receiver: Set<Atom>,
    /// Limits that only a caller can check, since they are on what it passes.
    bounds: Set<(Atom, Limit)>,
}

impl Summary {
    fn absorb(&mut self, other: Summary) -> bool {
        grow(&mut self.performs, other.performs)
            | grow(&mut self.result, other.result)
            | grow(&mut self.receiver, other.receiver)
            | grow(&mut self.bounds, other.bounds)
    }
}

/// All that is known of one body.
#[derive(Clone, Debug, Default, PartialEq)]
struct Facts {
    performs: Row,
    result: Row,
    receiver: Row,
    bounds: Vec<(Atom, Limit, Loc)>,
    violations: Vec<Violation>,
    /// Each event that may be sent under a policy. Its handlers may be in any file.
    sends: Vec<(ItemId, Atom, Step)>,
}

#[salsa::tracked]
fn facts(db: &dyn Db, body: BodyId) -> Facts {
    infer::infer(db, body, &Summaries::default())
}

#[salsa::tracked(cycle_result = |_, _, _| Summary::default())]
fn summary(db: &dyn Db, body: BodyId) -> Summary {
    if let Some(function) = native(db, body) {
        return native_summary(db, function);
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
    let facts = with_stack(|| infer::infer(db, body, known));
    let mut performs: Set<Atom> = facts.performs.atoms().collect();
    // Callers go by a written row, so that a mistake in the body is reported once.
    if let Some((written, _)) = function_of(db, body).and_then(|def| def.effects) {
        performs.retain(|atom| matches!(atom, Atom::Calls(_) | Atom::Sends(_)));
        performs.extend(written.iter().map(Atom::Effect));
    }
    Summary {
        performs,
        result: facts.result.atoms().collect(),
        receiver: facts.receiver.atoms().collect(),
        bounds: facts.bounds.iter().map(|(atom, limit, _)| (*atom, *limit)).collect(),
    }
}

/// The definition of the function whose own code this is.
pub(crate) fn function_of(db: &dyn Db, body: BodyId) -> Option<&defs::FunctionDef> {
    let item = body.item(db);
    (item.kind(db) == ItemKind::Function && body == defs::main_body(db, item))
        .then(|| defs::function_def(db, item))
}

/// The function, if it has no code to look at.
pub(crate) fn native(db: &dyn Db, body: BodyId) -> Option<ItemId> {
    function_of(db, body)
        .filter(|def| def.kind == FunctionKind::Native || def.body.is_none())
        .map(|_| body.item(db))
}

fn native_summary(db: &dyn Db, function: ItemId) -> Summary {
    let def = defs::function_def(db, function);
    let params: Set<Atom> = (0..def.params.len() as u32).map(Atom::Calls).collect();
    let mut performs: Set<Atom> =
        def.effects.iter().flat_map(|(row, _)| row.iter()).map(Atom::Effect).collect();
    if def.params.iter().any(|param| matches!(param.ty, Ty::Function(_))) {
        performs.extend(&params);
    }
    if function.is_prelude(db, "parse") {
        performs.insert(Atom::Parses(0));
    } else if function.is_prelude(db, "decode") || function.is_prelude(db, "_simulate") {
        performs.extend(Atom::prelude_event(db, "RepairExhausted"));
    }
    Summary { performs, result: params.clone(), receiver: params, bounds: Set::default() }
}

/// Every handler in the files, with the event that it is for.
pub(crate) fn handlers(db: &dyn Db, files: &[File]) -> Vec<(ItemId, ItemId)> {
    files.iter().flat_map(|&file| file_handlers(db, file)).copied().collect()
}

#[salsa::tracked(returns(deref))]
fn file_handlers(db: &dyn Db, file: File) -> Vec<(ItemId, ItemId)> {
    let handlers = file_items(db, file).iter().filter(|item| item.kind(db) == ItemKind::Handler);
    handlers.filter_map(|&item| Some((item, event_of(db, &defs::handler_def(db, item).event)?))).collect()
}

pub(crate) fn event_of(db: &dyn Db, payload: &Ty) -> Option<ItemId> {
    if let Ty::Struct(event, _) = payload.base(db) { Some(event) } else { None }
}

/// An item as a message names it.
pub(crate) fn spoken(db: &dyn Db, item: ItemId) -> String {
    match (item.kind(db), item.qualified_name(db).trim_start_matches("std.")) {
        (ItemKind::Handler, _) => format!("the handler of `{}`", defs::handler_def(db, item).event.show(db)),
        (_, name) if !item.file(db).is_stdlib(db) => format!("`{name}`"),
        (_, "_emit") => "`emit`".into(),
        (_, "_similar") => "`~=`".into(),
        (_, "_semantics") => "`semantics`".into(),
        (_, "_simulate") => "a model".into(),
        (_, "_leave_trace") => "a trace".into(),
        (_, name) => format!("`{name}`"),
    }
}
