//! The functions of a `coerce by`, each wrapped so that it gives a `Result[U, str]`.

use sema_base::with_stack;
use sema_syntax::ast;

use super::Checker;
use super::arguments::Argument;
use super::build::{choose, give};
use super::names::Meaning;
use super::table::has_variables;
use crate::tree::{Block, BodyKind, Expr, FieldPlace};
use crate::{BodyId, Problem, Ty};

impl Checker<'_> {
    pub(super) fn normalizer(
        &mut self,
        chain: &[ast::Expr],
        place: FieldPlace,
        index: u32,
        subject: &Ty,
    ) -> Option<Block> {
        let (written, target) = (chain.get(index as usize)?, self.base(subject));
        let input = match index.checked_sub(1) {
            Some(before) => {
                let before = with_stack(|| {
                    crate::body(self.db, BodyId::new(self.db, self.item, BodyKind::Normalizer(place, before)))
                });
                before.result.parts().next().cloned().unwrap_or(Ty::Error)
            }
            None => self.first_input(written, &target),
        };
        let outcome = self.normalized(written, input);
        let is_last = index as usize + 1 == chain.len();
        Some(self.as_verdict(outcome, is_last.then_some(&target)))
    }

    /// What the first function takes. One that does not say takes text if it can, and else the field's own type.
    fn first_input(&self, written: &ast::Expr, target: &Ty) -> Ty {
        let mut trial = Checker::new(self.db, self.item, self.granted);
        let declared = match trial.meaning(written, None) {
            Meaning::Value(value) => trial
                .base(&value.ty)
                .parts()
                .next()
                .cloned()
                .filter(|_| !matches!(written.kind, ast::ExprKind::Lambda { .. })),
            function => trial.required_params(&function, written.span).into_iter().next(),
        };
        if let Some(declared) = declared.map(|ty| trial.erased(&ty)).filter(|ty| !has_variables(ty)) {
            return declared;
        }
        let mut trial = Checker::new(self.db, self.item, self.granted);
        let outcome = trial.normalized(written, Ty::Str);
        let stays_text = trial.base(&outcome.ty) == Ty::Str
            && *target != Ty::Str
            && matches!(written.kind, ast::ExprKind::Lambda { .. });
        let is_valid = trial.finish(Block::new()).0.problems.is_empty();
        if is_valid && !(stays_text && self.takes(written, target)) { Ty::Str } else { target.clone() }
    }

    fn takes(&self, written: &ast::Expr, input: &Ty) -> bool {
        let mut trial = Checker::new(self.db, self.item, self.granted);
        trial.normalized(written, input.clone());
        trial.finish(Block::new()).0.problems.is_empty()
    }

    /// Declares the body's parameter, and calls the function with it.
    fn normalized(&mut self, written: &ast::Expr, input: Ty) -> Expr {
        let span = written.span;
        let param = self.parameter("", input.clone(), span);
        let hint = Ty::function(vec![input.clone()], self.table.fresh());
        let function = self.meaning(written, Some(&hint));
        let mut value = self.read(param, span);
        // Between two functions a number is converted with a check, as it is at the end of the chain.
        if let [wanted] = &self.required_params(&function, span)[..]
            && matches!((&input, self.base(wanted)), (Ty::Int(_), Ty::Int(_)))
        {
            value = self.cast(value, &self.base(wanted));
        }
        let outcome = self.call_meaning(function, vec![Argument::typed(value)], None, span);
        self.operand(outcome)
    }

    /// Returns a function's outcome as a `Result[U, str]`. The last function must arrive at `target`.
    fn as_verdict(&mut self, outcome: Expr, target: Option<&Ty>) -> Block {
        let (span, ty) = (outcome.span(), outcome.ty.clone());
        let success = match &ty {
            Ty::Option(_) if !matches!(target, Some(Ty::Option(_))) => 1,
            Ty::Result(..) => 0,
            _ => return vec![give(self.accepted(outcome, target))],
        };
        let (succeeded, mut value) = self.take_apart(&ty, success, span);
        let (failed, mut error) = self.take_apart(&ty, 1 - success, span);
        let accepted = self.accepted(value.remove(0), target);
        let reason = match error.pop() {
            Some(error) => self.report_of(error),
            None => self.text(format!("`{}` refuses it", self.quote(span, "the normalizer")), span),
        };
        let refused = self.construct(accepted.ty.clone(), 1, vec![reason], span);
        vec![choose(outcome, [(succeeded, vec![give(accepted)]), (failed, vec![give(refused)])])]
    }

    fn accepted(&mut self, value: Expr, target: Option<&Ty>) -> Expr {
        let (span, found) = (value.span(), self.erased(&value.ty));
        let is_convertible = |to: &Ty| {
            found.widens_to(to) || matches!((&found, to), (Ty::Int(_), Ty::Int(_)) | (Ty::F64, Ty::F32))
        };
        let wanted =
            target.filter(|target| !(found.is_number() && is_convertible(target))).unwrap_or(&found).clone();
        let value = self.try_coerce(value, &wanted).unwrap_or_else(|value| {
            let message = format!(
                "this normalizer gives `{}`, but the value must be `{}`",
                self.show(&found),
                self.show(&wanted)
            );
            let remedy =
                "end the chain with a function that gives the field's type, or an `Option` or `Result` of it";
            let problem = Problem::error("type-mismatch", value.loc, message).with_remedy(remedy);
            self.refuse(*value, problem)
        });
        self.frame().result = Ty::result(wanted.clone(), Ty::Str);
        self.construct(Ty::result(wanted, Ty::Str), 0, vec![value], span)
    }
}
