//! The key of a lookup in a dict or a set, which is normalized as the stored keys were, but breaks no rule.

use super::Checker;
use super::arguments::{Argument, Pending};
use super::build::{after, assign, choose, convert};
use crate::tree::{Block, Conversion, Expr, ExprKind};
use crate::{Db, ItemId, Problem, Ty, defs};

fn has_normalizer(db: &dyn Db, ty: &Ty) -> bool {
    match ty {
        Ty::Alias(item, _) => {
            !defs::alias_def(db, *item).contract.normalizers.is_empty()
                || ty.alias_base(db).is_some_and(|base| has_normalizer(db, &base))
        }
        Ty::Struct(..) | Ty::Enum(..) | Ty::Function(_) => false,
        _ => ty.parts().any(|part| has_normalizer(db, part)),
    }
}

impl Checker<'_> {
    /// The type of a dict's keys or a set's members.
    pub(super) fn key_type(&self, container: &Expr) -> Option<Ty> {
        match self.base(&container.ty) {
            Ty::Dict(key, _) | Ty::Set(key) => Some(self.table.resolve(&key)),
            _ => None,
        }
    }

    /// Prepares the key of a call, if it is one of a method that looks a key up and does not store it.
    pub(super) fn look_up(&mut self, method: ItemId, places: &[usize], args: &mut [Argument]) {
        let is_lookup = matches!(method.name(self.db).as_str(), "get" | "pop" | "remove" | "discard")
            && method.file(self.db).is_stdlib(self.db);
        if is_lookup
            && let Some(ty) = args.first().and_then(Argument::expr).and_then(|it| self.key_type(it))
            && let Some(index) = places.iter().position(|place| *place == 1)
            && let Some(key) = args[index].expr().cloned()
        {
            args[index].value = Pending::Typed(self.sought(key, &ty));
        }
    }

    /// `key` as it would be stored among keys of type `ty`. One that the type refuses stays as it is, and so
    /// equals none of them.
    pub(super) fn sought(&mut self, key: Expr, ty: &Ty) -> Expr {
        let (span, plain) = (key.span(), self.erased(ty));
        if plain == *ty || self.table.unify(&key.ty, ty) || !self.fits(&key, &plain) {
            return key;
        }
        if !has_normalizer(self.db, ty) {
            return convert(self.coerce(key, &plain), Conversion::Forget, ty.clone());
        }
        if !matches!(ty, Ty::Alias(..)) {
            let shown = self.show(ty);
            let message = format!("the keys here are normalized as `{shown}`, and this one is not");
            let problem = Problem::error("type-mismatch", key.loc, message);
            return self.refuse(key, problem.with_remedy(format!("convert it first: `key: {shown} = …`")));
        }
        let (mut block, key) = (Block::new(), self.coerce(key, &plain));
        let key = self.stash(key, &mut block);
        let outcome = Ty::result(ty.clone(), self.prelude_ty("DecodeError"));
        let attempt = ExprKind::TryConstruct { variant: 0, fields: vec![key.clone()] };
        let (accepted, mut normal) = self.take_apart(&outcome, 0, span);
        let keep = assign(key.clone(), convert(normal.remove(0), Conversion::Forget, plain));
        let arms = [(accepted, vec![keep]), (self.wildcard(&outcome), Block::new())];
        block.push(choose(self.node(attempt, outcome, span), arms));
        after(block, convert(key, Conversion::Forget, ty.clone()))
    }
}
