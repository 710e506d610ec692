//! The bounds that a program puts on effects.

use super::row::{Atom, Step};
use crate::tree::BodyKind;
use crate::{BodyId, Db, EffectSet, ItemId, ItemKind, Loc, defs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Limit {
    /// The written row of this function.
    Row(ItemId),
    Policy(ItemId),
    /// The row in the type that a function value is given, where none stands for the empty one.
    Value(EffectSet),
    Pure(Purpose),
}

/// Code that runs when the language sees fit, and so must be pure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Predicate,
    Normalizer,
    /// A task, reason, judge or example.
    Clause,
    Constant,
    Default,
}

/// The atoms that break a limit at one place.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Violation {
    pub limit: Limit,
    pub atoms: Vec<(Atom, Step)>,
    /// The function that passed the limit on to its callers, and the atom that it is on there.
    pub through: Option<(ItemId, Atom)>,
}

impl Limit {
    /// The limit on a body as a whole.
    pub fn of_body(db: &dyn Db, body: BodyId) -> Option<Limit> {
        let item = body.item(db);
        Some(Limit::Pure(match (body.kind(db), item.kind(db)) {
            (BodyKind::Main, ItemKind::Const) => Purpose::Constant,
            (BodyKind::Main, _) => return super::function_of(db, body)?.effects.map(|_| Limit::Row(item)),
            (BodyKind::ParamDefault(_) | BodyKind::FieldDefault(_), _) => Purpose::Default,
            (BodyKind::Where(..) | BodyKind::Clause(_), _) => Purpose::Predicate,
            (BodyKind::Normalizer(..), _) => Purpose::Normalizer,
            (BodyKind::Text(_) | BodyKind::Judge(_) | BodyKind::Example(_), _) => Purpose::Clause,
        }))
    }

    /// `None` for a policy that limits only models.
    pub fn allowed(self, db: &dyn Db) -> Option<EffectSet> {
        match self {
            Limit::Row(function) => defs::function_def(db, function).effects.map(|(row, _)| row),
            Limit::Policy(policy) => defs::policy_def(db, policy).allow,
            Limit::Value(row) => Some(row),
            Limit::Pure(_) => Some(EffectSet::PURE),
        }
    }
}

impl Violation {
    pub fn loc(&self) -> Loc {
        self.atoms[0].1.at
    }
}
