//! `?`, and the conversion of any error to `Error`.

use sema_syntax::{Span, ast};

use super::build::{after, choose, fault, give, hole};
use super::{Checker, OnFailure};
use crate::defs::{self, Receiver};
use crate::tree::{Expr, ExprKind, FormatPart, Stmt};
use crate::{Problem, Ty};

impl Checker<'_> {
    pub(super) fn question(&mut self, operand: &ast::Expr, hint: Option<&Ty>, span: Span) -> Expr {
        let hint = hint.map(|hint| Ty::result(hint.clone(), self.table.fresh()));
        let outcome = self.infer(operand, hint.as_ref());
        let outcome = self.operand(outcome);
        let (success, failure) = match outcome.ty {
            Ty::Option(_) => (1, 0),
            Ty::Result(..) => (0, 1),
            Ty::Var(_) => return self.unknown_type(operand.span),
            _ => {
                let mark = Span::new(span.end.saturating_sub(1), span.end);
                let message =
                    format!("`?` needs a `Result` or an `Option`, but this is `{}`", self.show(&outcome.ty));
                if !self.has_error(&outcome.ty) {
                    let problem = Problem::error("invalid-question-mark", self.at(span), message);
                    self.report(problem.with_remedy("it cannot fail, so remove the `?`").with_fix(mark, ""));
                }
                return outcome;
            }
        };
        let (succeeded, mut value) = self.take_apart(&outcome.ty, success, span);
        let (failed, mut error) = self.take_apart(&outcome.ty, failure, span);
        let exit = self.exit_with(error.pop(), span);
        after(vec![choose(outcome, [(succeeded, Vec::new()), (failed, vec![exit])])], value.remove(0))
    }

    pub(super) fn can_return_errors(&mut self) -> bool {
        let result = self.frame().result.clone();
        self.frame().on_failure == OnFailure::Fault || matches!(self.base(&result), Ty::Result(..))
    }

    /// Leaves the function with an `Err` of `error`, or with `None`.
    fn exit_with(&mut self, error: Option<Expr>, span: Span) -> Stmt {
        if self.frame().on_failure == OnFailure::Fault {
            let report = error.map(|error| self.report_of(error));
            return fault(report.unwrap_or_else(|| self.text("`?` found `None`", span)));
        }
        let result = self.frame().result.clone();
        if matches!(self.table.shallow(&result), Ty::Var(_)) {
            let value = self.table.fresh();
            let ty =
                if error.is_some() { Ty::result(value, self.prelude_ty("Error")) } else { Ty::option(value) };
            self.table.unify(&result, &ty);
        }
        let (shown, declared) = (self.show(&result), self.base(&result));
        let (message, remedy) = match (error, &declared) {
            (_, Ty::Error) => return give(self.invalid(span)),
            (None, Ty::Option(_)) => {
                let none = self.construct(declared, 0, Vec::new(), span);
                return give(self.coerce(none, &result));
            }
            (Some(error), Ty::Result(value, wanted)) => {
                let (found, ty) = (self.show(&error.ty), Ty::result(Ty::clone(value), error.ty.clone()));
                if let Ok(failure) = self.try_coerce(self.construct(ty, 1, vec![error], span), &result) {
                    return give(failure);
                }
                let message = format!("`?` cannot turn the error `{found}` into `{}`", self.show(wanted));
                (
                    message,
                    format!(
                        "convert it with `.map_err(…)`, or return `Result[{}]`, which takes any error",
                        self.show(value)
                    ),
                )
            }
            (None, Ty::Result(..)) => (
                "`?` on an `Option` has no error to return here".to_owned(),
                "say what is missing: `.ok_or(Error(\"…\"))?`".to_owned(),
            ),
            (Some(_), Ty::Option(_)) => (
                format!("`?` on a `Result` cannot return its error as `{shown}`"),
                "drop the error with `.ok()?`, or return a `Result`".to_owned(),
            ),
            (error, _) => {
                let wrapper = if error.is_some() { "Result" } else { "Option" };
                let message = format!("`?` cannot return a failure from a function that gives `{shown}`");
                (
                    message,
                    format!("declare the result as `{wrapper}[{shown}]`, or handle the failure with `match`"),
                )
            }
        };
        give(self.error("invalid-question-mark", span, message, remedy))
    }

    /// Whether values of this type have a method `report()` that gives text.
    pub(super) fn has_report(&self, ty: &Ty) -> bool {
        let is_report = |def: &defs::FunctionDef| {
            def.receiver == Receiver::Value && def.params.len() == 1 && def.result == Ty::Str
        };
        matches!(ty, Ty::Struct(..) | Ty::Enum(..))
            && self
                .methods(ty, "report")
                .first()
                .is_some_and(|method| is_report(defs::function_def(self.db, *method)))
    }

    /// The text that tells of an error.
    pub(super) fn report_of(&mut self, error: Expr) -> Expr {
        let (span, error) = (error.span(), self.operand(error));
        if self.has_report(&error.ty) {
            self.call_method(error, "report", Vec::new(), span)
        } else {
            self.shown(error)
        }
    }

    pub(super) fn as_error(&mut self, error: Expr) -> Expr {
        let (span, message) = (error.span(), self.report_of(error));
        self.construct(self.prelude_ty("Error"), 0, vec![message], span)
    }

    /// `assert`, and a `require` that does not open its function. A failed comparison shows both sides.
    pub(super) fn assertion(
        &mut self,
        what: &str,
        claim: &ast::Predicate,
        why: Option<&ast::Expr>,
        out: &mut Vec<Stmt>,
    ) {
        let (mut condition, span) = (self.condition(&claim.expr), claim.expr.span);
        let mut sides = Vec::new();
        if let ExprKind::Compare(_, left, right) = &mut condition.kind {
            for (side, name) in [(left, "left"), (right, "right")] {
                if !matches!(side.kind, ExprKind::Literal(_)) {
                    let value = std::mem::replace(&mut **side, self.invalid(span));
                    **side = self.stash(value, out);
                    sides.extend([
                        FormatPart::Text(format!("\n  {name}: ").into()),
                        hole(Expr::clone(side), true),
                    ]);
                }
            }
        }
        let mut parts = vec![FormatPart::Text(format!("{what} failed: {}", claim.text).into())];
        if let Some(why) = why {
            let why = self.infer(why, None);
            parts.extend([FormatPart::Text(": ".into()), hole(self.operand(why), false)]);
        }
        parts.extend(sides);
        let failure = fault(self.node(ExprKind::Format(parts), Ty::Str, span));
        if claim.expr.kind == ast::ExprKind::Bool(false) {
            self.flow.is_reachable = false;
            return out.push(failure);
        }
        out.push(super::build::when(super::build::not(condition), vec![failure], Vec::new()));
    }
}
