//! What may be changed in place.

use sema_base::with_stack;
use sema_syntax::Span;

use super::Checker;
use super::build::evaluate;
use super::variables::Role;
use crate::tree::{Block, Conversion, Expr, ExprKind, LocalId};
use crate::{ItemId, Problem, Ty};

/// What a place is a part of, if it has any steps.
fn container(place: &mut Expr) -> Option<&mut Expr> {
    match &mut place.kind {
        ExprKind::Field(inner, _)
        | ExprKind::Index(inner, _)
        | ExprKind::Convert(Conversion::Forget, inner) => Some(inner),
        _ => None,
    }
}

fn root(place: &mut Expr) -> &mut Expr {
    match place.kind {
        ExprKind::Field(ref mut inner, _)
        | ExprKind::Index(ref mut inner, _)
        | ExprKind::Convert(Conversion::Forget, ref mut inner) => root(inner),
        _ => place,
    }
}

impl Checker<'_> {
    /// Reports a place that may not be changed. `d.setdefault(k, v)` becomes a call and then the place `d[k]`.
    pub(super) fn check_place(&mut self, place: &mut Expr, out: &mut Block) {
        let span = place.span();
        let mut step = &mut *place;
        while let Some(inner) = container(step) {
            if let ty @ (Ty::Str | Ty::Json) = &inner.ty {
                let message = format!("a `{}` cannot be changed in place", ty.name(self.db));
                self.error("immutable", span, message, "build a new value, and assign that");
                return;
            }
            step = inner;
        }
        let root = root(place);
        self.open_setdefault(root, out);
        match root.place_root() {
            Some(local) => self.check_changeable(local, span),
            None if self.has_error(&root.ty) => {}
            None => {
                let (what, remedy) = match root.kind {
                    ExprKind::Const(item) => (
                        format!("the constant `{}` cannot be changed", item.name(self.db)),
                        "copy it into a variable, and change that",
                    ),
                    _ => (
                        "this changes a copy that is then thrown away".into(),
                        "values are not references: change the variable, field or index that holds it",
                    ),
                };
                self.error("immutable", span, what, remedy);
            }
        }
    }

    fn open_setdefault(&mut self, root: &mut Expr, out: &mut Block) {
        let ExprKind::Call { function, args, .. } = &mut root.kind else { return };
        if function.qualified_name(self.db) != "dict.setdefault" || !function.file(self.db).is_stdlib(self.db)
        {
            return;
        }
        self.pin_indices(&mut args[0], out);
        args[1] = self.repeatable(args[1].clone(), out);
        let entry = ExprKind::Index(args[0].clone().into(), args[1].clone().into());
        let entry = self.node(entry, root.ty.clone(), root.span());
        out.push(evaluate(std::mem::replace(root, entry)));
    }

    /// Evaluates the indices of a place now, so that it can be both read and written.
    pub(super) fn pin_indices(&mut self, place: &mut Expr, out: &mut Block) {
        if let Some(inner) = container(place) {
            with_stack(|| self.pin_indices(inner, out));
        }
        if let ExprKind::Index(_, index) = &mut place.kind {
            let value = std::mem::replace(&mut **index, self.invalid(Span::default()));
            **index = self.repeatable(value, out);
        }
    }

    pub(super) fn check_changeable(&mut self, local: LocalId, span: Span) {
        let role = self.variable(local).role;
        if self.is_captured(local) || matches!(role, Role::Parameter | Role::Item) {
            let problem = self.unchangeable(local, role, span);
            self.report(problem);
        }
    }

    pub(super) fn unchangeable(&mut self, local: LocalId, role: Role, span: Span) -> Problem {
        let (name, declared) = (self.local(local).name.clone(), self.local(local).loc);
        let (what, label, remedy) = match role {
            _ if self.is_captured(local) => (
                "captured variable",
                "the function holds its own copy of this",
                "return the new value, and assign it outside".into(),
            ),
            Role::Item => (
                "loop variable",
                "this is a copy of each item",
                "change the item through its index, `items[i]`, or build a new list".into(),
            ),
            _ if name == "self" => (
                "parameter",
                "this is a copy of the caller's value",
                "declare the method with `mut self`".into(),
            ),
            _ => (
                "parameter",
                "this is a copy of the caller's value",
                format!("copy it with `changed = {name}`, change that, and return it"),
            ),
        };
        Problem::error("immutable", self.at(span), format!("the {what} `{name}` cannot be changed in place"))
            .with_label(declared, label)
            .with_remedy(remedy)
    }

    /// The receiver of a `mut self` method, as a place.
    pub(super) fn changed_receiver(
        &mut self,
        mut receiver: Expr,
        method: ItemId,
        result: &Ty,
        out: &mut Block,
    ) -> Expr {
        // In `line.split().pop()` the result is the point, so a value that nothing holds may change.
        let is_wanted = *result != Ty::Unit && method.name(self.db) != "setdefault";
        let start = root(&mut receiver);
        self.open_setdefault(start, out);
        let looks_held = match &start.kind {
            ExprKind::Call { function, .. } => {
                ["get", "unwrap", "unwrap_or", "expect"].contains(&function.name(self.db).as_str())
            }
            other => matches!(other, ExprKind::Const(_) | ExprKind::Local(_)),
        };
        if is_wanted && !looks_held {
            return self.stash(receiver, out);
        }
        self.check_place(&mut receiver, out);
        receiver
    }
}
