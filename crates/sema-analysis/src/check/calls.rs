//! Calls of functions, methods and function values.

use ecow::EcoVec;
use sema_base::counted;
use sema_syntax::{Span, ast};

use super::Checker;
use super::arguments::{Argument, Misfit, Pending, Signature, Slot};
use super::names::{Callee, Meaning};
use super::table::same_head;
use crate::defs::{self, FunctionKind, Passing, Receiver};
use crate::tree::{Block, Expr, ExprKind, Mention};
use crate::{ItemId, Problem, Ty, bounds, stdlib};

/// One overload, with unknowns for its type arguments.
pub(super) struct Candidate {
    function: ItemId,
    type_args: EcoVec<Ty>,
    result: Ty,
    pub signature: Signature,
}

/// A candidate whose parameters line up with the arguments, and the slot of each argument.
type Arranged = (Candidate, Vec<usize>);

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        args: &[ast::Arg],
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let meaning = self.callee(callee, hint);
        self.quantifier(&meaning, args, span)
            .unwrap_or_else(|| self.call_meaning(meaning, Argument::written(args), hint, span))
    }

    pub(super) fn call_meaning(
        &mut self,
        callee: Meaning,
        args: Vec<Argument>,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        match callee {
            Meaning::Function(callee) => self.call_function(callee, args, hint, span),
            Meaning::Type(ty, head) => self.call_type(ty, head.is_none(), args, hint, span),
            Meaning::Variant(ty, variant) => self.build(ty, variant, args, hint, span),
            Meaning::TryNew(ty, variant) => self.try_new(ty, variant, args, span),
            Meaning::Semantics => self.semantics(args, span),
            Meaning::Value(_) | Meaning::Module(_) => {
                let value = self.value_of(callee, None, span);
                self.apply(self.operand(value), args, span)
            }
        }
    }

    /// A call of the prelude's function, whatever the program has named so.
    pub(super) fn call_prelude(&mut self, name: &str, args: Vec<Expr>, span: Span) -> Expr {
        let callee = Callee { items: stdlib::prelude_items(self.db, name), ..Callee::default() };
        self.call_function(callee, args.into_iter().map(Argument::typed).collect(), None, span)
    }

    pub(super) fn call_method(&mut self, receiver: Expr, name: &str, args: Vec<Expr>, span: Span) -> Expr {
        let callee = Callee {
            items: self.methods(&self.base(&receiver.ty), name),
            receiver: Some(receiver),
            ..Callee::default()
        };
        self.call_function(callee, args.into_iter().map(Argument::typed).collect(), None, span)
    }

    pub(super) fn candidate(&mut self, function: ItemId, callee: &Callee, span: Span) -> Option<Candidate> {
        let (db, parent) = (self.db, function.parent(self.db));
        let (def, generics) = (defs::function_def(db, function), defs::generics(db, function));
        let inherited = parent.map_or(0, |parent| defs::generics(db, parent).len());
        let mut type_args: EcoVec<Ty> = callee.owner.iter().flat_map(Ty::parts).cloned().collect();
        while type_args.len() < generics.len() {
            type_args.push(self.table.fresh());
        }
        if let Some(written) = &callee.type_args {
            (written.len() + inherited == generics.len()).then_some(())?;
            type_args.make_mut()[inherited..].clone_from_slice(written);
        }
        let is_inferred_function = def.receiver == Receiver::None && callee.type_args.is_none();
        let is_bounded =
            |ty: &Ty| matches!(ty, Ty::Param(at, _) if !generics[*at as usize].bounds.is_empty());
        let mut is_keyword_only = false;
        let slots = def.params.iter().enumerate().map(|(index, param)| {
            let ty = param.ty.substitute(&type_args);
            is_keyword_only |= def.kind == FunctionKind::Simulate && index + 1 == def.params.len();
            let default = param.default.map(|body| {
                self.node(ExprKind::Default { body, type_args: type_args.clone() }, ty.clone(), span)
            });
            let ty = if param.variadic { ty.parts().next().cloned().unwrap_or(Ty::Error) } else { ty };
            let slot = Slot {
                passing: param.passing,
                is_variadic: param.variadic,
                is_operand: is_inferred_function && is_bounded(&param.ty),
                is_keyword_only,
                default,
                loc: Some(param.loc),
                ..Slot::new(param.name.clone(), ty)
            };
            is_keyword_only |= param.variadic;
            slot
        });
        let signature = Signature {
            slots: slots.collect(),
            unknowns: type_args
                .iter()
                .zip(generics)
                .map(|(ty, generic)| (ty.clone(), generic.bounds.clone()))
                .collect(),
            receiver: (def.receiver != Receiver::None).then_some(def.receiver == Receiver::Mutable),
        };
        Some(Candidate { function, result: def.result.substitute(&type_args), type_args, signature })
    }

    pub(super) fn call_function(
        &mut self,
        mut callee: Callee,
        mut args: Vec<Argument>,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        self.narrow_by_variable(&mut callee, &args);
        let candidates: Vec<Candidate> =
            callee.items.iter().filter_map(|item| self.candidate(*item, &callee, span)).collect();
        let Some(first) = candidates.first() else {
            let invalid = self.wrong_type_arguments(&callee, span);
            return self.abandon(args, invalid);
        };
        let (named, mut block) = (first.function, Block::new());
        let has_receiver = callee.receiver.is_some();
        if let Some(receiver) = callee.receiver.take() {
            if first.signature.receiver.is_none() {
                let message =
                    format!("`{}` takes no `self`, so it is not called on a value", named.name(self.db));
                let remedy = format!(
                    "write `{}(…)`, or give it `self` as its first parameter",
                    named.qualified_name(self.db)
                );
                let invalid = self.error("wrong-arguments", callee.name.unwrap_or(span), message, remedy);
                return self.abandon(args, invalid);
            }
            args.insert(0, Argument::typed(receiver));
        }
        let (candidate, places) = match self.choose_overload(candidates, &mut args, has_receiver, hint, span)
        {
            Ok(chosen) => chosen,
            Err(invalid) => {
                callee.name.inspect(|name| self.mention(*name, Mention::Item(named)));
                return self.abandon(args, *invalid);
            }
        };
        let Candidate { function, type_args, result, signature } = candidate;
        callee.name.inspect(|name| self.mention(*name, Mention::Item(function)));
        for (name, place) in args.iter().zip(&places).filter_map(|(arg, place)| Some((arg.name?, *place))) {
            self.mention(name.span, Mention::Param(function, place as u32));
        }
        self.look_up(function, &places, &mut args);
        let is_mutating = signature.receiver == Some(true);
        let call = self.complete(signature, &places, args, span, |this, mut args| {
            if is_mutating {
                let receiver = args.remove(0);
                args.insert(0, this.changed_receiver(receiver, function, &result, &mut block));
            }
            this.node(ExprKind::Call { function, type_args, args }, this.table.resolve(&result), span)
        });
        super::build::after(block, call)
    }

    /// Settles the commonest overloaded call, `len(variable)`, without trying each form: a lone variable goes
    /// to the form whose lone parameter is of its kind.
    fn narrow_by_variable(&self, callee: &mut Callee, args: &[Argument]) {
        let [
            Argument {
                name: None,
                value: Pending::Written(ast::Expr { kind: ast::ExprKind::Name(name), .. }),
                ..
            },
        ] = args
        else {
            return;
        };
        let Some(ty) = self.peek(name).filter(|_| callee.items.len() > 1 && callee.receiver.is_none()) else {
            return;
        };
        let takes = |item: &&ItemId| matches!(&defs::function_def(self.db, **item).params[..], [only] if only.passing == Passing::Plain && same_head(&only.ty, &ty));
        if let Some(&only) = callee.items.iter().find(takes) {
            callee.items = [only].into();
        }
    }

    fn wrong_type_arguments(&mut self, callee: &Callee, span: Span) -> Expr {
        let (Some(function), Some(written)) = (callee.items.first(), &callee.type_args) else {
            return self.invalid(span);
        };
        let inherited = function.parent(self.db).map_or(0, |parent| defs::generics(self.db, parent).len());
        let wanted = counted(defs::generics(self.db, *function).len() - inherited, "type argument");
        let message = format!("`{}` takes {wanted}, not {}", function.name(self.db), written.len());
        self.error(
            "wrong-type-arguments",
            span,
            message,
            "write one for each type parameter, or leave them all out",
        )
    }

    /// Picks the first candidate that suits the arguments, and infers those on the way.
    fn choose_overload(
        &mut self,
        candidates: Vec<Candidate>,
        args: &mut [Argument],
        has_receiver: bool,
        hint: Option<&Ty>,
        span: Span,
    ) -> Result<Arranged, Box<Expr>> {
        let functions: Vec<ItemId> = candidates.iter().map(|candidate| candidate.function).collect();
        let (mut arranged, mut misfits): (Vec<Arranged>, Vec<(Candidate, Misfit)>) = Default::default();
        for candidate in candidates {
            match candidate.signature.arrange(args) {
                Ok(places) => arranged.push((candidate, places)),
                Err(misfit) => misfits.push((candidate, misfit)),
            }
        }
        if arranged.is_empty() {
            // The overload that takes most of the arguments is the likeliest to be meant.
            let reach = |misfit: &Misfit| match misfit {
                Misfit::TooMany(index) | Misfit::Unknown(index) | Misfit::Repeated(index) => *index,
                Misfit::Missing(missing) => usize::MAX - missing.len(),
            };
            misfits.sort_by_key(|(candidate, misfit)| {
                std::cmp::Reverse((reach(misfit), candidate.signature.slots.len()))
            });
            let (mut candidate, misfit) = misfits.swap_remove(0);
            candidate.signature.receiver = candidate.signature.receiver.filter(|_| has_receiver);
            return Err(self
                .misfit(misfit, &candidate.signature, args, (functions[0].name(self.db), "parameter"), span)
                .into());
        }
        if let [(only, places)] = &arranged[..] {
            self.prepare_all(&only.signature, places, args, hint.map(|hint| (&only.result, hint)));
            return Ok(arranged.remove(0));
        }
        self.prepare_overloaded(&arranged, args, hint);
        // With none whose bounds hold, the first that suits gives the best error.
        let mut best = None;
        for (index, one) in arranged.iter().enumerate() {
            let (suits, is_bounded) = self.try_overload(one, args);
            if suits && (is_bounded || best.is_none()) {
                best = Some(index);
                if is_bounded {
                    break;
                }
            }
        }
        match best {
            Some(index) => Ok(arranged.swap_remove(index)),
            None => Err(self.no_overload(&functions, &args[usize::from(has_receiver)..], span).into()),
        }
    }

    /// Infers each argument with the hint that all candidates agree on.
    fn prepare_overloaded(&mut self, arranged: &[Arranged], args: &mut [Argument], hint: Option<&Ty>) {
        let hints = arranged.iter().map(|(one, places)| {
            self.argument_hints(&one.signature, places, args, hint.map(|hint| (&one.result, hint)))
        });
        let hints: Vec<Vec<Option<Ty>>> = hints.collect();
        for (index, arg) in args.iter_mut().enumerate() {
            let shared = hints[0][index]
                .as_ref()
                .filter(|_| hints.iter().all(|other| other[index] == hints[0][index]));
            let is_iterable = arranged
                .iter()
                .any(|(one, places)| one.signature.slots[places[index]].passing == Passing::Iterable);
            self.prepare(arg, shared, is_iterable);
        }
    }

    /// Whether the arguments suit an overload, and whether its bounds hold too.
    fn try_overload(&mut self, (candidate, places): &Arranged, args: &[Argument]) -> (bool, bool) {
        let (mark, signature) = (self.table.mark(), &candidate.signature);
        self.solve(signature, places, args);
        let suits = self.accepts(signature, places, args);
        let holds = |ty, bound| bounds::holds(self.db, &self.table.resolve(ty), bound, &mut |_| true);
        let is_bounded =
            signature.unknowns.iter().all(|(ty, bounds)| bounds.iter().all(|bound| holds(ty, *bound)));
        self.table.rewind(mark);
        (suits, is_bounded)
    }

    fn no_overload(&mut self, functions: &[ItemId], args: &[Argument], span: Span) -> Expr {
        let values = || args.iter().filter_map(Argument::expr);
        if values().any(|value| self.has_error(&value.ty)) {
            return self.invalid(span);
        }
        if let Some(widest) =
            values().find(|value| matches!(self.base(&value.ty), Ty::F32 | Ty::F64 | Ty::Decimal))
        {
            values().for_each(|value| self.wish_number(value, &widest.ty));
        }
        let (db, name) = (self.db, functions[0].name(self.db));
        let is_type = |arg: &&Argument| matches!(&arg.value, Pending::Named(meaning) if matches!(**meaning, Meaning::Type(..)));
        if let Some(arg) = args.first().filter(is_type) {
            let ty = self.quote(arg.span, "T");
            let remedy = format!("a type argument goes in brackets: `{name}[{ty}](…)`");
            return self.error(
                "wrong-kind-of-name",
                arg.span,
                format!("`{ty}` is a type, not a value"),
                remedy,
            );
        }
        let given: Vec<String> =
            args.iter().map(|arg| arg.expr().map_or("def".into(), |value| self.describe(value))).collect();
        let outcome = values()
            .map(|value| self.base(&value.ty))
            .find(|ty| matches!(ty, Ty::Option(_) | Ty::Result(..)));
        let problem = Problem::error(
            "type-mismatch",
            self.at(span),
            format!("`{name}` does not take `({})`", given.join(", ")),
        );
        let forms = functions.iter().map(|function| defs::function_def(db, *function).show(db, name));
        self.report(match outcome {
            Some(outcome) => problem.with_remedy(super::mismatch::unwrap_remedy(&outcome)),
            None if args.len() > 1 && values().all(|value| self.base(&value.ty).is_number()) => {
                problem.with_remedy("convert the numbers to one type, as with `float(n)` or `Decimal(x)`")
            }
            None => problem
                .with_note(format!("its forms are\n{}", forms.collect::<Vec<_>>().join("\n")))
                .with_remedy("pass what one of its forms takes"),
        })
    }

    fn apply(&mut self, callee: Expr, mut args: Vec<Argument>, span: Span) -> Expr {
        let function = match &callee.ty {
            Ty::Function(function) => function.clone(),
            Ty::Var(_) => {
                let invalid = self.unknown_type(callee.span());
                return self.abandon(args, invalid);
            }
            _ => {
                let problem = Problem::error(
                    "not-callable",
                    callee.loc,
                    format!("`{}` is not a function", self.describe(&callee)),
                );
                let remedy = if args.is_empty() {
                    "remove the parentheses"
                } else {
                    "to index it, write brackets: `value[…]`"
                };
                let invalid = self.refuse(callee, problem.with_remedy(remedy));
                return self.abandon(args, invalid);
            }
        };
        if args.len() != function.params.len() || args.iter().any(|arg| arg.name.is_some()) {
            let wanted = counted(function.params.len(), "argument");
            let message =
                format!("`{}` takes {wanted}, by position", self.quote(callee.span(), "this function"));
            let invalid = self.error(
                "wrong-arguments",
                span,
                message,
                format!("its type is `{}`", self.show(&callee.ty)),
            );
            return self.abandon(args, invalid);
        }
        let signature = Signature {
            slots: function.params.iter().map(|ty| Slot::new("", ty.clone())).collect(),
            ..Signature::default()
        };
        let places: Vec<usize> = (0..args.len()).collect();
        self.prepare_all(&signature, &places, &mut args, None);
        self.complete(signature, &places, args, span, |this, args| {
            this.node(ExprKind::Apply { callee: callee.into(), args }, function.result.clone(), span)
        })
    }

    /// `semantics("claim", x, …, alpha=, judge=)` as an expression.
    fn semantics(&mut self, mut args: Vec<Argument>, span: Span) -> Expr {
        let optional = |this: &mut Self, name: &str, ty: Ty| {
            let default = Some(this.construct(Ty::option(ty.clone()), 0, Vec::new(), span));
            Slot { is_keyword_only: true, default, ..Slot::new(name, Ty::option(ty)) }
        };
        let judge = if args.iter().any(|arg| arg.name.is_some_and(|name| name.text == "by")) {
            "by"
        } else {
            "judge"
        };
        let subjects = Slot { is_variadic: true, ..Slot::new("subjects", Ty::Str) };
        let model = self.prelude_ty("Model");
        let slots = vec![
            Slot::new("claim", Ty::Str),
            subjects,
            optional(self, "alpha", Ty::F64),
            optional(self, judge, model),
        ];
        let signature = Signature { slots, ..Signature::default() };
        let places = match signature.arrange(&args) {
            Ok(places) => places,
            Err(misfit) => return self.misfit(misfit, &signature, &args, ("semantics", "parameter"), span),
        };
        for (arg, _) in args.iter_mut().zip(&places).filter(|(_, place)| **place == 1) {
            if let Pending::Written(written) = arg.value {
                let subject = self.infer(written, None);
                *arg = Argument::typed(self.flattened(subject));
            }
        }
        self.complete(signature, &places, args, span, |this, args| {
            this.call_prelude("_semantics", args, span)
        })
    }
}
