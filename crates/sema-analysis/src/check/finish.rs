//! The end of a body: every type is filled in, and what had to wait for that is checked.

use super::numbers::literal_fits;
use super::table::has_variables;
use super::variables::Role;
use super::{Checker, Wishes};
use crate::defs::{self, Bound};
use crate::tree::{Block, Body, Expr, ExprKind, LocalId, Need};
use crate::walk::NodeMut;
use crate::{ItemKind, Problem, Ty, bounds};

impl Checker<'_> {
    pub(super) fn finish(mut self, mut block: Block) -> (Body, Wishes) {
        let mut wishes = self.discoveries();
        let needs = self.check_obligations();
        block.iter_mut().for_each(|stmt| self.fill_in(NodeMut::Stmt(stmt)));
        let mut wanted = std::mem::take(&mut self.number_wishes);
        wanted.retain(|(local, _)| self.variable(*local).is_reassigned);
        wanted.append(&mut self.wishes);
        for (local, ty) in wanted {
            let ty = self.settled(&ty);
            wishes.extend(self.variable(local).inferred_at.iter().map(|span| (*span, ty.clone())));
        }
        for index in 0..self.locals.len() {
            self.locals[index].ty = self.settled(&self.locals[index].ty.clone());
        }
        let result = self.frame().result.clone();
        let result = self.settled(&result);
        if self.table.overflowed.get() {
            self.report(defs::resolve::too_large(self.item.loc(self.db)));
        }
        if !self.resolver.problems.iter().any(Problem::is_error) && !self.has_met_error {
            self.check_unread();
        }
        let (problems, mut mentions) = (self.resolver.problems, self.resolver.mentions);
        // Most bodies are one short predicate, and a project keeps thousands of them.
        mentions.shrink_to_fit();
        self.locals.shrink_to_fit();
        (
            Body {
                locals: self.locals,
                param_count: self.param_count,
                result,
                block,
                needs,
                mentions,
                problems,
            },
            wishes,
        )
    }

    /// The types that were unknown where their variables were declared, and are known now.
    fn discoveries(&self) -> Wishes {
        let open = self.locals.iter().zip(&self.variables).filter(|(_, variable)| variable.was_open);
        let resolved = open.map(|(local, variable)| (self.table.resolve(&local.ty), variable));
        let known = resolved.filter(|(ty, _)| !has_variables(ty) && !ty.has_error());
        known
            .flat_map(|(ty, variable)| variable.inferred_at.iter().map(move |span| (*span, ty.clone())))
            .collect()
    }

    /// The final form of a type. A part that nothing has shown has no values, so any type will do for it.
    fn settled(&mut self, ty: &Ty) -> Ty {
        if ty.parts().next().is_none() && !matches!(ty, Ty::Var(_)) {
            return ty.clone();
        }
        let ty = self.table.resolve(ty);
        if !has_variables(&ty) {
            return ty;
        }
        self.choose_unknowns(&ty);
        self.table.resolve(&ty)
    }

    fn choose_unknowns(&mut self, ty: &Ty) {
        match self.table.shallow(ty) {
            Ty::Var(var) => self.table.set(var, Ty::INT),
            ty => {
                if let Ty::Result(_, error) = &ty
                    && let Ty::Var(var) = self.table.shallow(error)
                {
                    self.table.set(var, self.prelude_ty("Error"));
                }
                ty.parts().for_each(|part| self.choose_unknowns(part));
            }
        }
    }

    fn fill_in(&mut self, node: NodeMut) {
        match node {
            NodeMut::Stmt(stmt) => NodeMut::Stmt(stmt).each_child(|child| self.fill_in(child)),
            NodeMut::Pattern(pattern) => {
                pattern.ty = self.settled(&pattern.ty).base(self.db);
                NodeMut::Pattern(pattern).each_child(|child| self.fill_in(child));
            }
            NodeMut::Expr(expr) => {
                expr.ty = self.settled(&expr.ty);
                self.finish_expr(expr);
                NodeMut::Expr(expr).each_child(|child| self.fill_in(child));
            }
        }
    }

    fn finish_expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Call { type_args, .. } | ExprKind::Default { type_args, .. }
                if !type_args.is_empty() =>
            {
                *type_args = type_args.iter().map(|ty| self.settled(ty)).collect();
            }
            ExprKind::Literal(literal) if !literal_fits(literal, &expr.ty) => {
                let remedy = match &expr.ty {
                    Ty::Int(int) => format!("it holds {} to {}", int.range().start(), int.range().end()),
                    Ty::Decimal => "it holds 28 digits".to_owned(),
                    _ => "write a smaller number".to_owned(),
                };
                self.error(
                    "number-out-of-range",
                    expr.loc.span,
                    format!("this number does not fit `{}`", self.show(&expr.ty)),
                    remedy,
                );
            }
            ExprKind::Error => self.has_met_error = true,
            _ => {}
        }
    }

    /// Checks the bounds, and gives those that fall on the body's own type parameters.
    fn check_obligations(&mut self) -> Vec<Need> {
        let (db, mut needs) = (self.db, Vec::new());
        for Need { ty, bound, loc } in std::mem::take(&mut self.obligations) {
            let ty = self.table.resolve(&ty);
            let mut of_param = |param: &Ty| {
                needs.push(Need { ty: param.clone(), bound, loc });
                true
            };
            if bound == Bound::Wire && matches!(ty, Ty::Var(_)) && !self.has_met_error {
                let remedy = "write the type in brackets, as in `parse[Invoice](text)`";
                self.error(
                    "cannot-infer",
                    loc.span,
                    "nothing here says which type is read or written",
                    remedy,
                );
            } else if !bounds::holds(db, &ty, bound, &mut of_param) {
                self.report(bounds::unmet(db, &ty, bound, loc));
            }
        }
        needs
    }

    /// Finds assignments that show a misunderstanding by never being read.
    fn check_unread(&mut self) {
        for local in (0..self.locals.len() as u32).map(LocalId) {
            let (variable, declared) = (self.variable(local), self.local(local));
            let is_unread_result = variable.role == Role::Variable
                && variable.last_read == 0
                && matches!(declared.ty, Ty::Result(..));
            match variable.last_write {
                Some((span, since, role)) if variable.last_read <= since => {
                    let problem = self.unchangeable(local, role, span);
                    self.report(
                        problem.with_note("nothing reads the new value, so the assignment would do nothing"),
                    );
                }
                _ if is_unread_result
                    && !declared.name.starts_with('_')
                    && self.item.kind(self.db) != ItemKind::Test =>
                {
                    let (span, message) =
                        (declared.loc.span, format!("nothing looks at the `Result` in `{}`", declared.name));
                    self.warn(
                        "unused-result",
                        span,
                        message,
                        "add `?` to pass a failure on, or assign it to `_`",
                    );
                }
                _ => {}
            }
        }
    }
}
