//! Comparisons, and `in`.

use sema_syntax::ast;

use super::Checker;
use super::build::{after, not};
use crate::defs::Bound;
use crate::tree::{Block, CompareOp, Expr, ExprKind, LogicalOp};
use crate::{ItemId, Ty};

impl Checker<'_> {
    pub(super) fn comparisons(&mut self, first: &ast::Expr, rest: &[(ast::CompareOp, ast::Expr)]) -> Expr {
        let mut left = self.infer(first, None);
        let mut links = Vec::new();
        for (index, (op, written)) in rest.iter().enumerate() {
            let is_membership = matches!(op, ast::CompareOp::In | ast::CompareOp::NotIn);
            // The hint lets a variant go without its enum's name; numbers meet by their own rules.
            let hint = Some(self.erased(&left.ty)).filter(|ty| matches!(ty, Ty::Enum(..) | Ty::Set(_)));
            let hint = if is_membership { hint.map(Ty::list) } else { hint };
            let (mut right, mut block) = (self.infer(written, hint.as_ref()), Block::new());
            let mut next = self.invalid(written.span);
            if index + 1 < rest.len() {
                if !self.is_plain(&right) && !right.is_plain_number() {
                    left = if left.is_plain_number() { left } else { self.repeatable(left, &mut block) };
                    right = self.stash(right, &mut block);
                }
                next = right.clone();
            }
            let left = std::mem::replace(&mut left, next);
            links.push(after(block, self.comparison(*op, left, right)));
        }
        let both = |left: Expr, right: Expr| {
            let span = left.span().to(right.span());
            self.node(ExprKind::Logical(LogicalOp::And, left.into(), right.into()), Ty::Bool, span)
        };
        links.into_iter().reduce(both).unwrap_or(left)
    }

    fn comparison(&mut self, written: ast::CompareOp, left: Expr, right: Expr) -> Expr {
        let span = left.span().to(right.span());
        let op = match written {
            ast::CompareOp::In => return self.membership(left, right),
            ast::CompareOp::NotIn => return not(self.membership(left, right)),
            ast::CompareOp::Eq => CompareOp::Eq,
            ast::CompareOp::Ne => CompareOp::Ne,
            ast::CompareOp::Lt => CompareOp::Lt,
            ast::CompareOp::Le => CompareOp::Le,
            ast::CompareOp::Gt => CompareOp::Gt,
            ast::CompareOp::Ge => CompareOp::Ge,
        };
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        if is_equality {
            self.table.unify(&left.ty, &right.ty);
        }
        let (left, right) = match (self.base(&left.ty), self.base(&right.ty)) {
            (Ty::Var(_), Ty::Var(_)) if is_equality => (left, right),
            (Ty::Set(_), Ty::Set(_)) if !is_equality => return self.inclusion(op, left, right),
            _ => match self.operands(left, right) {
                Ok(both) => both,
                Err(invalid) => return *invalid,
            },
        };
        let Some(ty) = self.comparison_type(&left, &right, is_equality) else {
            return self.invalid_operands(written.symbol(), &left, &right, span);
        };
        if !is_equality {
            self.require(&ty, Bound::Ordered, span);
        }
        let is_numeric = ty.is_number() || matches!(ty, Ty::Param(..));
        let [left, right] = if self.may_round(&left, &right) || self.may_round(&right, &left) {
            self.comparable_floats(left, right)
        } else {
            [left, right].map(|side| if is_numeric { self.cast(side, &ty) } else { self.coerce(side, &ty) })
        };
        self.node(ExprKind::Compare(op, left.into(), right.into()), Ty::Bool, span)
    }

    /// `<=` and its kin on two sets, which ask whether one is a part of the other.
    fn inclusion(&mut self, op: CompareOp, left: Expr, right: Expr) -> Expr {
        let span = left.span().to(right.span());
        let [wanted, converse] = match op {
            CompareOp::Lt | CompareOp::Le => ["issubset", "issuperset"],
            _ => ["issuperset", "issubset"],
        };
        if matches!(op, CompareOp::Le | CompareOp::Ge) {
            return self.call_method(left, wanted, vec![right], span);
        }
        let mut block = Block::new();
        let [left, right] = [left, right].map(|side| self.stash(side, &mut block));
        let holds = self.call_method(left.clone(), wanted, vec![right.clone()], span);
        if holds.ty == Ty::Error {
            return after(block, holds);
        }
        let differs = not(self.call_method(left, converse, vec![right], span));
        after(
            block,
            self.node(ExprKind::Logical(LogicalOp::And, holds.into(), differs.into()), Ty::Bool, span),
        )
    }

    fn comparison_type(&mut self, left: &Expr, right: &Expr, is_equality: bool) -> Option<Ty> {
        let is_numeric = |ty: &Ty| ty.is_number() || matches!(ty, Ty::Param(..));
        let is_option = |side: &Expr| matches!(side.ty, Ty::Option(_));
        match (&left.ty, &right.ty) {
            (Ty::Function(_), _) => None,
            (a, b) if a == b => Some(a.clone()),
            // A `Decimal` holds both a `u64` and a negative integer.
            (Ty::Int(_), Ty::Int(_)) => self.meeting_type(left, right, None).or(Some(Ty::Decimal)),
            (a, b) if is_numeric(a) && is_numeric(b) => self.number_type(left, right, Bound::Number, None),
            (Ty::Unit, _) if right.is_none_literal() => Some(Ty::Unit),
            // `x == None` could never hold, and `x < maybe` would order `None` without saying so.
            _ if is_option(left) != is_option(right)
                && (!is_equality || left.is_none_literal() || right.is_none_literal()) =>
            {
                None
            }
            _ => {
                let shared = self.join(None, &[left.into(), right.into()]);
                (self.fits(left, &shared) && self.fits(right, &shared)).then_some(shared)
            }
        }
    }

    fn is_dict_keys(&self, function: ItemId) -> bool {
        function.file(self.db).is_stdlib(self.db) && function.qualified_name(self.db) == "dict.keys"
    }

    fn membership(&mut self, item: Expr, container: Expr) -> Expr {
        let span = item.span().to(container.span());
        let container = match self.operand(container) {
            tuple @ Expr { ty: Ty::Tuple(_), .. } => self.items(tuple),
            // The dict itself knows how its keys are normalized, and finds one without a search.
            Expr { kind: ExprKind::Call { function, mut args, .. }, .. } if self.is_dict_keys(function) => {
                args.remove(0)
            }
            other => other,
        };
        let item = match self.key_type(&container) {
            Some(key) => self.sought(item, &key),
            None => item,
        };
        // Asking whether a value is there must not hold it to the rules of those that are.
        let mut container_ty = self.erased(&container.ty);
        let item_ty = match &container_ty {
            Ty::Json => {
                let key = self.coerce(item, &Ty::Str);
                let found = self.call_method(container, "get", vec![key], span);
                return self.call_method(found, "is_some", Vec::new(), span);
            }
            Ty::Str => Ty::Str,
            Ty::List(inner) | Ty::Set(inner) if matches!(container.kind, ExprKind::Collection(_)) => {
                // The items of a literal can still take the type of what is looked for.
                let wanted = self.erased(&item.ty);
                let adapted = container_ty.map_parts(|_| wanted.clone());
                let is_adapted = !item.is_plain_number() && self.fits(&container, &adapted);
                let item_ty = if is_adapted { wanted } else { Ty::clone(inner) };
                container_ty = container_ty.map_parts(|_| item_ty.clone());
                item_ty
            }
            Ty::List(inner) | Ty::Set(inner) | Ty::Dict(inner, _) => Ty::clone(inner),
            _ => return self.not_a_sequence(container, "has no items for `in` to look through"),
        };
        let (item, container) = (self.coerce(item, &item_ty), self.coerce(container, &container_ty));
        self.node(ExprKind::Compare(CompareOp::In, item.into(), container.into()), Ty::Bool, span)
    }
}
