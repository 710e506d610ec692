//! The key of a lookup in a dict or a set, which is normalized as the stored keys were, but breaks no rule.

use foldhash::HashSet;
use sema_base::with_stack;

use super::Checker;
use super::arguments::{Argument, Pending};
use super::build::{after, assign, choose, convert};
use super::table::same_head;
use crate::tree::{BinaryOp, Block, Conversion, Expr, ExprKind};
use crate::{Db, ItemId, Problem, Ty, defs};

/// The methods that look their argument up, and do not store it.
const LOOKS_UP_ONE: [&str; 4] = ["get", "pop", "remove", "discard"];

/// The same for each item of their argument.
const LOOKS_UP_EACH: [&str; 7] = [
    "intersection",
    "intersection_update",
    "difference",
    "difference_update",
    "issubset",
    "issuperset",
    "isdisjoint",
];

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

/// Whether a type parameter is a key somewhere inside a value of this type.
fn has_generic_key(db: &dyn Db, ty: &Ty, seen: &mut HashSet<ItemId>) -> bool {
    let is_inside = match ty.base(db) {
        Ty::Dict(key, _) | Ty::Set(key) => key.is_generic(),
        Ty::Struct(item, _) | Ty::Enum(item, _) if seen.insert(item) => {
            with_stack(|| defs::declared_fields(db, item).any(|field| has_generic_key(db, &field.ty, seen)))
        }
        _ => false,
    };
    is_inside || ty.parts().any(|part| has_generic_key(db, part, seen))
}

impl Checker<'_> {
    /// The type of a dict's keys or a set's members.
    pub(super) fn key_type(&self, container: &Expr) -> Option<Ty> {
        match self.base(&container.ty) {
            Ty::Dict(key, _) | Ty::Set(key) => Some(self.table.resolve(&key)),
            _ => None,
        }
    }

    /// Settles each type argument in `wanted` for which `given` has normalized keys, and adds it to `kept`. Were
    /// it widened to suit the other arguments, the function would look those up as they are written.
    pub(super) fn keep_keys(&mut self, wanted: &Ty, given: &Ty, is_key: bool, kept: &mut Vec<Ty>) {
        if matches!(wanted, Ty::Var(_)) {
            if is_key && has_normalizer(self.db, given) && self.table.unify(wanted, given) {
                kept.push(wanted.clone());
            }
            return;
        }
        let given = if same_head(wanted, given) { given.clone() } else { self.base(given) };
        if !same_head(wanted, &given) || !given.mentions(&|part| matches!(part, Ty::Alias(..))) {
            return;
        }
        for (index, (part, given)) in wanted.parts().zip(given.parts()).enumerate() {
            let holds_keys = match wanted {
                Ty::Dict(..) | Ty::Set(_) => index == 0,
                Ty::Struct(item, _) | Ty::Enum(item, _) | Ty::Alias(item, _) => {
                    has_generic_key(self.db, &defs::declared_ty(self.db, *item), &mut HashSet::default())
                }
                _ => false,
            };
            self.keep_keys(part, given, is_key || holds_keys, kept);
        }
    }

    /// Prepares the argument of a call, if it is one of a method that compares it with the receiver's keys.
    pub(super) fn look_up(&mut self, method: ItemId, places: &[usize], args: &mut [Argument]) {
        let name = method.name(self.db).as_str();
        if method.parent(self.db).is_some()
            && method.file(self.db).is_stdlib(self.db)
            && let Some(ty) = args.first().and_then(Argument::expr).and_then(|it| self.sought_type(it, name))
            && let Some(index) = places.iter().position(|place| *place == 1)
            && let Some(given) = args[index].expr()
        {
            args[index].value = Pending::Typed(match name {
                _ if LOOKS_UP_ONE.contains(&name) => self.sought(given.clone(), &ty),
                _ if LOOKS_UP_EACH.contains(&name) => self.all_sought(given.clone(), &ty),
                "symmetric_difference" | "symmetric_difference_update" => self.comparable(given.clone(), &ty),
                _ => return,
            });
        }
    }

    /// A list's `remove` changes its receiver, so its argument is not widened as that of `index` is.
    fn sought_type(&self, receiver: &Expr, method: &str) -> Option<Ty> {
        match self.base(&receiver.ty) {
            Ty::List(item) if method == "remove" => Some(self.table.resolve(&item)),
            _ => self.key_type(receiver),
        }
    }

    /// The right side of an operator on two sets, with its members as the left side has them.
    pub(super) fn set_operand(&mut self, op: BinaryOp, left: &Expr, right: Expr) -> Expr {
        let Some(ty) = self.key_type(left) else { return right };
        let right = if op == BinaryOp::BitOr { right } else { self.comparable(right, &ty) };
        if !has_normalizer(self.db, &ty) || self.table.unify(&left.ty, &right.ty) || right.ty == Ty::Error {
            return right;
        }
        if matches!(op, BinaryOp::BitOr | BinaryOp::BitXor) {
            return self.coerce(right, &left.ty);
        }
        self.all_sought(right, &ty)
    }

    /// Refuses normalized keys beside keys of type `ty` that are not, since equal ones would be missed.
    fn comparable(&mut self, other: Expr, ty: &Ty) -> Expr {
        let normalized = self.key_type(&other).filter(|key| has_normalizer(self.db, key));
        let Some(key) = normalized.filter(|key| !has_normalizer(self.db, ty) && !self.table.unify(ty, key))
        else {
            return other;
        };
        let shown = self.show(&key);
        let message = format!("these are normalized as `{shown}`, and the members of the first set are not");
        let remedy = format!("convert that set first: `members: set[{shown}] = …`");
        let problem = Problem::error("type-mismatch", other.loc, message).with_remedy(remedy);
        self.refuse(other, problem)
    }

    /// The items of `keys`, each as [`Checker::sought`] gives it. A set stays one.
    fn all_sought(&mut self, keys: Expr, ty: &Ty) -> Expr {
        let (span, plain, keys) = (keys.span(), self.erased(ty), self.comparable(keys, ty));
        let Some(item) = self.item_type(&keys.ty) else { return keys };
        if plain == *ty || self.table.unify(&item, ty) || !self.fits(&item, &plain) {
            return keys;
        }
        let collection = if matches!(self.base(&keys.ty), Ty::Set(_)) { Ty::Set } else { Ty::List };
        let (mut block, keys) = (Block::new(), self.items(keys));
        let built = self.stash(self.empty(&collection(ty.clone().into()), span), &mut block);
        block.push(self.for_each(keys, |this, key, body| {
            let key = this.sought(key, ty);
            body.push(this.insert(built.clone(), vec![key]));
        }));
        after(block, built)
    }

    /// `key` as it would be stored among keys of type `ty`. One that the type refuses stays as it is, and so
    /// equals none of them.
    pub(super) fn sought(&mut self, key: Expr, ty: &Ty) -> Expr {
        let (span, plain) = (key.span(), self.erased(ty));
        if plain == *ty || self.table.unify(&key.ty, ty) || !self.fits(&key, &plain) {
            return key;
        }
        let (mut block, key) = (Block::new(), self.coerce(key, &plain));
        if !has_normalizer(self.db, ty) {
            return convert(key, Conversion::Forget, ty.clone());
        }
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
