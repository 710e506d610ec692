//! What the values of a type can have inside them.

use sema_base::with_stack;

use super::Set;
use crate::describe::clauses_on_answers;
use crate::{Db, EffectSet, ItemId, ItemKind, Ty, defs};

/// What a type holds at any depth, through the fields of structs and the results of functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Holds {
    pub function: bool,
    pub result: bool,
    /// A struct with a `semantics` clause.
    pub judged: bool,
}

impl Holds {
    /// A type parameter may stand for a function or a `Result`. Whether it is judged is left to the caller.
    pub fn of(db: &dyn Db, ty: &Ty) -> Holds {
        let mut holds = Holds::default();
        each_part(ty, &mut |part| match part {
            Ty::Param(..) => holds.add(Holds { function: true, result: true, judged: false }),
            _ => holds.add(declaration(part).map_or(Holds::directly(part), |item| declared(db, item))),
        });
        holds
    }

    fn directly(ty: &Ty) -> Holds {
        Holds { function: matches!(ty, Ty::Function(_)), result: matches!(ty, Ty::Result(..)), judged: false }
    }

    fn add(&mut self, other: Holds) {
        self.function |= other.function;
        self.result |= other.result;
        self.judged |= other.judged;
    }
}

/// Visits the type and each one that is spelled inside it.
pub(crate) fn each_part(ty: &Ty, visit: &mut impl FnMut(&Ty)) {
    visit(ty);
    ty.parts().for_each(|part| each_part(part, visit));
}

fn declaration(ty: &Ty) -> Option<ItemId> {
    if let Ty::Struct(item, _) | Ty::Enum(item, _) | Ty::Alias(item, _) = ty { Some(*item) } else { None }
}

/// What a declaration holds whatever its type arguments are.
#[salsa::tracked(returns(copy), cycle_initial = by_walking)]
fn declared(db: &dyn Db, item: ItemId) -> Holds {
    let mut mentioned = Set::default();
    let mut holds = own(db, item, &mut mentioned);
    mentioned.into_iter().for_each(|other| holds.add(with_stack(|| declared(db, other))));
    holds
}

/// The same for a recursive type. It is already the final answer, so the fixpoint takes one round.
fn by_walking(db: &dyn Db, _: salsa::Id, _: Option<&Holds>, root: ItemId) -> Holds {
    let (mut holds, mut items, mut next) = (Holds::default(), Set::from_iter([root]), 0);
    while let Some(&item) = items.get_index(next) {
        holds.add(own(db, item, &mut items));
        next += 1;
    }
    holds
}

/// What a declaration's own text shows. The declarations that it mentions are added to `mentioned`.
fn own(db: &dyn Db, item: ItemId, mentioned: &mut Set<ItemId>) -> Holds {
    let judged = clauses_on_answers(db, item).iter().any(|clause| clause.judged.is_some());
    let base = (item.kind(db) == ItemKind::Alias).then(|| &defs::alias_def(db, item).base);
    let mut holds = Holds { judged, ..Holds::default() };
    for ty in defs::declared_fields(db, item).map(|field| &field.ty).chain(base) {
        each_part(ty, &mut |part| {
            holds.add(Holds::directly(part));
            mentioned.extend(declaration(part));
        });
    }
    holds
}

/// What a type, as it is spelled, says about the functions in its values. Those in the fields of a struct do
/// not count, since each field's own type speaks for them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Promise {
    /// The union of its rows.
    pub row: EffectSet,
    /// It has a function type with a row.
    pub written: bool,
    /// It has a function type with no row.
    pub unwritten: bool,
    /// It has a type parameter, about which it promises nothing.
    pub open: bool,
}

impl Promise {
    pub fn of(db: &dyn Db, ty: &Ty) -> Promise {
        let mut promise = Promise::default();
        promise.add(db, ty);
        promise
    }

    fn add(&mut self, db: &dyn Db, ty: &Ty) {
        match ty {
            Ty::Param(..) => self.open = true,
            Ty::Alias(..) => self.add(db, &ty.base(db)),
            Ty::Function(function) => {
                self.written |= function.effects.is_some();
                self.unwritten |= function.effects.is_none();
                let inner = Promise::of(db, &function.result).row;
                self.row = self.row.union(inner).union(function.effects.unwrap_or_default());
            }
            _ => ty.parts().for_each(|part| self.add(db, part)),
        }
    }

    pub fn has_function(self) -> bool {
        self.written || self.unwritten
    }

    pub fn may_have_function(self) -> bool {
        self.has_function() || self.open
    }
}
