//! Function values: lambdas, nested `def`s, and declared functions that are named without being called.

use sema_base::counted;
use sema_syntax::{Span, ast};

use super::arguments::Argument;
use super::build::{after, evaluate, give};
use super::names::{Callee, Meaning};
use super::variables::Role;
use super::{Checker, Frame, OnFailure};
use crate::tree::{Block, Expr, ExprKind, Lambda, LocalId};
use crate::{FnTy, Ty, defs};

impl Checker<'_> {
    fn wanted_function(&self, hint: Option<&Ty>) -> Option<std::sync::Arc<FnTy>> {
        match self.base(hint?) {
            Ty::Function(function) => Some(function),
            Ty::Option(inner) => self.wanted_function(Some(&inner)),
            _ => None,
        }
    }

    /// Makes a function value. `inside` declares its parameters and checks its code.
    fn enclose(
        &mut self,
        result: Ty,
        span: Span,
        inside: impl FnOnce(&mut Self) -> (Vec<LocalId>, Block),
    ) -> Expr {
        self.frames.push(Frame::new(result.clone(), OnFailure::Return, self.next_local()));
        let ((params, block), _) = self.branch(|this| {
            this.flow.is_reachable = true;
            inside(this)
        });
        let captures =
            self.frames.pop().map(|frame| frame.captures.into_iter().collect()).unwrap_or_default();
        let ty = Ty::function(params.iter().map(|param| self.local(*param).ty.clone()).collect(), result);
        self.node(ExprKind::Lambda(Lambda { params, captures, block }.into()), ty, span)
    }

    /// Gives the value from a function whose result is `result`. One that gives nothing may end in any call.
    fn give_value(&mut self, value: Expr, result: &Ty) -> Block {
        match (self.base(result), self.base(&value.ty)) {
            (Ty::Unit, found) if !matches!(found, Ty::Unit | Ty::Result(..) | Ty::Var(_)) => {
                let unit = self.unit(value.span());
                vec![evaluate(value), give(unit)]
            }
            (Ty::Bool, found) if found.is_prelude(self.db, "Sim") => vec![give(self.as_condition(value))],
            _ => vec![give(self.coerce(value, result))],
        }
    }

    pub(super) fn lambda(
        &mut self,
        names: &[ast::Name],
        body: &ast::Expr,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let wanted = self.wanted_function(hint);
        if let Some(wanted) = wanted.as_ref().filter(|wanted| wanted.params.len() != names.len()) {
            let message = format!(
                "this lambda must take {}, not {}",
                counted(wanted.params.len(), "parameter"),
                names.len()
            );
            let remedy = match &wanted.params[..] {
                [only] if matches!(self.base(only), Ty::Tuple(_)) => {
                    "it gets one tuple; index it, as in `lambda pair: pair[1]`".into()
                }
                _ => format!("it is called as `{}`", self.show(&Ty::Function(wanted.clone()))),
            };
            return self.error("type-mismatch", span, message, remedy);
        }
        let item = self.item;
        self.resolver.distinct(names.iter().map(|name| (&name.text, item.at(name.span))));
        let result = wanted.as_ref().map_or_else(|| self.table.fresh(), |wanted| wanted.result.clone());
        self.enclose(result.clone(), span, |this| {
            let declare = |(index, name): (usize, &ast::Name)| {
                let ty = match &wanted {
                    Some(wanted) => wanted.params[index].clone(),
                    None if hint == Some(&Ty::Error) => Ty::Error,
                    None => this.table.fresh(),
                };
                if let Some(granted) = this.granted.get(&name.span) {
                    this.table.unify(&ty, granted);
                }
                let local = this.declare(name, ty, Role::Parameter);
                this.variable_mut(local).inferred_at.push(name.span);
                local
            };
            let params = names.iter().enumerate().map(declare).collect();
            if body.kind == ast::ExprKind::None {
                // Unless its place wants an `Option`, `lambda: None` gives nothing.
                this.table.unify(&result, &Ty::Unit);
            }
            let value = this.infer(body, Some(&result));
            (params, this.give_value(value, &result))
        })
    }

    /// Whether this is a part of a date or a duration, which Python reads without a call.
    pub(super) fn is_property(&self, callee: &Callee) -> bool {
        callee
            .receiver
            .as_ref()
            .is_some_and(|receiver| matches!(receiver.ty, Ty::Date | Ty::DateTime | Ty::Duration))
            && ["year", "month", "day", "hour", "minute", "second", "microsecond", "days", "seconds"]
                .contains(&callee.items[0].name(self.db).as_str())
    }

    /// The types of what a function must be called with, as far as its declaration tells them.
    pub(super) fn required_params(&mut self, function: &Meaning, span: Span) -> Vec<Ty> {
        let (signature, skipped) = match function {
            Meaning::Function(callee) if callee.items.len() == 1 => {
                let candidate = self.candidate(callee.items[0], callee, span);
                (
                    candidate.map(|found| found.signature).unwrap_or_default(),
                    usize::from(callee.receiver.is_some()),
                )
            }
            Meaning::Function(callee) => {
                let params = defs::function_def(self.db, callee.items[0])
                    .params
                    .iter()
                    .filter(|param| param.default.is_none());
                return params
                    .skip(usize::from(callee.receiver.is_some()))
                    .map(|_| self.table.fresh())
                    .collect();
            }
            _ => return vec![self.table.fresh()],
        };
        signature
            .slots
            .into_iter()
            .skip(skipped)
            .filter(|slot| slot.default.is_none())
            .map(|slot| slot.ty)
            .collect()
    }

    /// A function's name as a value: a lambda that calls it.
    pub(super) fn function_value(&mut self, mut function: Meaning, hint: Option<&Ty>, span: Span) -> Expr {
        let mut block = Block::new();
        if let Meaning::Function(callee) = &mut function {
            if self.is_property(callee) {
                return self.call_meaning(function, Vec::new(), None, span);
            }
            let is_mutating =
                defs::function_def(self.db, callee.items[0]).receiver == defs::Receiver::Mutable;
            if is_mutating {
                let message = format!(
                    "`{}` changes its receiver, so it can only be called",
                    callee.items[0].name(self.db)
                );
                return self.error("immutable", span, message, "add the parentheses and its arguments");
            }
            callee.receiver = callee.receiver.take().map(|receiver| self.stash(receiver, &mut block));
        }
        let wanted = self.wanted_function(hint);
        let types = wanted
            .as_ref()
            .map_or_else(|| self.required_params(&function, span), |wanted| wanted.params.clone());
        let result = wanted.map_or_else(|| self.table.fresh(), |wanted| wanted.result.clone());
        let lambda = self.enclose(result.clone(), span, |this| {
            if let Meaning::Function(Callee {
                receiver: Some(Expr { kind: ExprKind::Local(local), .. }),
                ..
            }) = &function
            {
                this.read(*local, span);
            }
            let params: Vec<LocalId> =
                types.into_iter().map(|ty| this.new_local("", ty, span, Role::Parameter)).collect();
            let args = params.iter().map(|param| Argument::typed(this.local_place(*param, span))).collect();
            let value = this.call_meaning(function, args, Some(&result), span);
            (params, this.give_value(value, &result))
        });
        after(block, lambda)
    }

    /// A `def` inside a body, which is a variable that holds a lambda.
    pub(super) fn nested_function(&mut self, written: &ast::Function, span: Span, out: &mut Block) {
        let limit = match written {
            _ if written.kind != ast::FunctionKind::Plain => Some("be a `simulate def`"),
            _ if !written.generics.is_empty() => Some("have type parameters"),
            _ if written.receiver.is_some() => Some("take `self`"),
            _ if written.params.iter().any(|param| param.default.is_some() || param.variadic) => {
                Some("have defaults")
            }
            _ if written.params.iter().any(|param| param.label.is_some())
                || written.result_label.is_some() =>
            {
                Some("have trust labels")
            }
            _ => None,
        };
        if let Some(limit) = limit {
            let message = format!("a `def` inside a body cannot {limit}");
            self.error("nested-function", written.name.span, message, "move it to the top of the file");
            self.declare(&written.name, Ty::Error, Role::Variable);
            return;
        }
        let item = self.item;
        self.resolver
            .distinct(written.params.iter().map(|param| (&param.name.text, item.at(param.name.span))));
        let types: Vec<Ty> = written.params.iter().map(|param| self.resolver.ty(&param.ty)).collect();
        let result = written.result.as_ref().map_or(Ty::Unit, |result| self.resolver.ty(result));
        let effects = written.effects.as_ref().map(|row| self.resolver.effects(&row.effects));
        let lambda = self.enclose(result.clone(), span, |this| {
            let itself = this.new_local(&written.name.text, Ty::Error, written.name.span, Role::Unfinished);
            this.flow.bind(&written.name.text, super::flow::Binding::Partly(itself));
            let params = written
                .params
                .iter()
                .zip(&types)
                .map(|(param, ty)| this.declare(&param.name, ty.clone(), Role::Parameter));
            (params.collect(), this.function_body(&written.body, written.name.span))
        });
        let local = self.declare(
            &written.name,
            Ty::Function(FnTy { params: types, result, effects }.into()),
            Role::Variable,
        );
        out.push(super::build::assign(self.local_place(local, written.name.span), lambda));
    }
}
