//! What running some code amounts to, and where each part of that comes from.

use indexmap::IndexMap;

use crate::{Db, Effect, EffectSet, ItemId, Loc, prelude_item};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Effect(Effect),
    /// Sends this event, or any event. That is no effect, but its handlers' effects count under a policy.
    Sends(Option<ItemId>),
    /// Whatever the functions in a parameter do. It is given as a local, so it may be a lambda's.
    Calls(u32),
    /// Parses a type parameter, which asks a judge if the type has a `semantics` clause.
    Parses(u32),
}

impl Atom {
    pub fn effect(self) -> Option<Effect> {
        if let Atom::Effect(effect) = self { Some(effect) } else { None }
    }

    pub fn prelude_event(db: &dyn Db, name: &str) -> Option<Atom> {
        prelude_item(db, name).map(|event| Atom::Sends(Some(event)))
    }

    /// All that a function with this row may do.
    pub fn of_row(db: &dyn Db, row: EffectSet) -> impl Iterator<Item = Atom> {
        let of_models = ["RepairExhausted", "JudgeDrifted"]
            .into_iter()
            .filter(move |_| row.contains(Effect::ModelInvoke));
        let any = row.contains(Effect::EventEmit).then_some(Atom::Sends(None));
        row.iter()
            .map(Atom::Effect)
            .chain(any)
            .chain(of_models.filter_map(|name| Atom::prelude_event(db, name)))
    }
}

/// How an atom gets into a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    /// The call that performs it.
    pub at: Loc,
    /// The same place, or the one inside a function value that `at` calls.
    pub origin: Loc,
    /// What `origin` calls; `None` where only a declared type says that the atom may happen.
    pub callee: Option<ItemId>,
}

impl Step {
    pub fn new(at: Loc, callee: Option<ItemId>) -> Step {
        Step { at, origin: at, callee }
    }
}

/// Atoms with the first step through each callee, since the very first may only lead round a recursion.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Row(IndexMap<(Atom, Option<ItemId>), Step, foldhash::fast::RandomState>);

impl Row {
    pub fn add(&mut self, atom: Atom, step: Step) {
        self.0.entry((atom, step.callee)).or_insert(step);
    }

    /// Tells whether that added anything.
    pub fn join(&mut self, other: &Row) -> bool {
        let before = self.0.len();
        self.extend(other.iter());
        self.0.len() > before
    }

    pub fn iter(&self) -> impl Iterator<Item = (Atom, Step)> {
        self.0.iter().map(|((atom, _), step)| (*atom, *step))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.iter().map(|(atom, _)| atom)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same atoms, performed at another place.
    pub fn at(&self, at: Loc) -> Row {
        self.iter().map(|(atom, step)| (atom, Step { at, ..step })).collect()
    }
}

impl Extend<(Atom, Step)> for Row {
    fn extend<I: IntoIterator<Item = (Atom, Step)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(atom, step)| self.add(atom, step));
    }
}

impl FromIterator<(Atom, Step)> for Row {
    fn from_iter<I: IntoIterator<Item = (Atom, Step)>>(entries: I) -> Row {
        let mut row = Row::default();
        row.extend(entries);
        row
    }
}
