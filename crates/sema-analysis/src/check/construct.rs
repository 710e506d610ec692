//! Calls of a type: building structs and variants, `try_new`, and conversions such as `i32(x)`.

use sema_syntax::Span;

use super::Checker;
use super::arguments::{Argument, Pending, Signature, Slot};
use super::build::convert;
use super::names::Callee;
use super::numbers::is_decimal;
use super::table::{has_variables, same_head};
use crate::tree::{Conversion, Expr, ExprKind, FieldPlace, Literal};
use crate::{Problem, Ty, defs, stdlib};

impl Checker<'_> {
    /// `has_args` says whether the type's arguments are written.
    pub(super) fn call_type(
        &mut self,
        ty: Ty,
        has_args: bool,
        args: Vec<Argument>,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let name = ty.name(self.db).to_owned();
        let remedy = match &ty {
            Ty::Error => return self.abandon(args, self.invalid(span)),
            Ty::Struct(..) => return self.build(ty, 0, args, hint, span),
            Ty::Alias(..) => {
                let (base, is_whole) = (self.base(&ty), matches!(&args[..], [only] if only.name.is_none()));
                let value = match base {
                    _ if is_whole && !base.is_number() => self.only_argument(&name, args, Some(&ty), span),
                    _ => self.call_type(base, true, args, None, span),
                };
                return self.coerce(value, &ty).placed(span);
            }
            Ty::List(_) | Ty::Set(_) | Ty::Dict(..) | Ty::Date | Ty::DateTime | Ty::Duration => {
                let type_args = has_args.then(|| ty.parts().cloned().collect());
                let callee =
                    Callee { items: stdlib::prelude_items(self.db, &name), type_args, ..Callee::default() };
                return self.call_function(callee, args, hint, span);
            }
            Ty::Str => {
                let value = self.only_argument(&name, args, None, span);
                return self.shown(value).placed(span);
            }
            _ if ty.is_number() => {
                let value = self.only_argument(&name, args, None, span);
                return self.number_from(self.operand(value), ty, span);
            }
            Ty::Enum(..) => {
                format!("name a variant, `{name}.…`, or read one from JSON with `parse[{name}](text)`")
            }
            Ty::Bool => "there is no truthiness; write a comparison, such as `x != 0`".into(),
            Ty::Tuple(_) => {
                "a tuple has a fixed length, and is written `(a, b)`; for any length use a list".into()
            }
            Ty::Json => "write `to_json(value)`, or `parse[JsonValue](text)`".into(),
            Ty::Image | Ty::Pdf => format!("write `{name}.load(path)`"),
            Ty::Option(_) | Ty::Result(..) => "write `Some(x)` or `None`, `Ok(x)` or `Err(e)`".into(),
            _ => "take a function that makes the value as a parameter".into(),
        };
        let invalid = self.error("not-callable", span, format!("the type `{name}` cannot be called"), remedy);
        self.abandon(args, invalid)
    }

    fn only_argument(
        &mut self,
        callee: &str,
        mut args: Vec<Argument>,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let signature = Signature { slots: vec![Slot::new("value", Ty::Error)], ..Signature::default() };
        if let Err(misfit) = signature.arrange(&args) {
            return self.misfit(misfit, &signature, &args, (callee, "parameter"), span);
        }
        match args.remove(0).value {
            Pending::Typed(value) => value,
            Pending::Written(written) => self.infer(written, hint),
            Pending::Named(meaning) => self.value_of(*meaning, hint, span),
        }
    }

    fn number_from(&mut self, value: Expr, ty: Ty, span: Span) -> Expr {
        match (&value.kind, &value.ty) {
            (ExprKind::Literal(Literal::Str(digits)), _)
                if ty == Ty::Decimal && !digits.contains(['_', '+']) && is_decimal(digits) =>
            {
                self.node(ExprKind::Literal(Literal::Float(digits.clone())), ty, span)
            }
            (_, Ty::Var(_)) => self.unknown_type(value.span()),
            (_, from @ Ty::Param(..)) => {
                self.require(from, defs::Bound::Number, value.span());
                convert(value, Conversion::Number, ty).placed(span)
            }
            (_, from) if from.is_number() || *from == Ty::Bool => self.cast(value, &ty).placed(span),
            _ => Expr { ty: ty.clone(), ..self.coerce(value, &ty) },
        }
    }

    /// Builds a struct or a variant.
    pub(super) fn build(
        &mut self,
        ty: Ty,
        variant: u32,
        args: Vec<Argument>,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let hints = self.part_hints(hint, |hint| same_head(hint, &ty));
        let hint = (!hints.is_empty()).then(|| {
            let mut hints = hints.into_iter();
            ty.map_parts(|_| hints.next().unwrap_or(Ty::Error))
        });
        // A declared type does not convert afterwards, so its arguments must be right from the start.
        if let Some(hint) = hint.as_ref().filter(|_| matches!(ty, Ty::Struct(..) | Ty::Enum(..))) {
            self.table.unify(&ty, hint);
        }
        let signature = self.field_signature(&ty, variant, span);
        self.fill((&ty, variant), signature, args, hint.as_ref(), span, |this, fields| {
            this.construct(this.table.resolve(&ty), variant, fields, span)
        })
    }

    pub(super) fn try_new(&mut self, ty: Ty, variant: u32, args: Vec<Argument>, span: Span) -> Expr {
        let mut signature = self.field_signature(&ty, variant, span);
        signature.slots.iter_mut().for_each(|slot| slot.ty = slot.ty.erased(self.db));
        let result = Ty::result(ty.clone(), self.prelude_ty("DecodeError"));
        self.fill((&ty, variant), signature, args, None, span, |this, fields| {
            this.node(ExprKind::TryConstruct { variant, fields }, result, span)
        })
    }

    pub(super) fn field_signature(&mut self, ty: &Ty, variant: u32, span: Span) -> Signature {
        let (db, ty) = (self.db, self.table.resolve(ty));
        let unknowns =
            ty.parts().filter(|part| has_variables(part)).map(|part| (part.clone(), Vec::new())).collect();
        let slots = match &ty {
            Ty::Struct(item, args) | Ty::Enum(item, args) => {
                let slot = |field: &defs::Field| {
                    let ty = field.ty.substitute(args);
                    let default = match (field.default, field.ty.base(self.db)) {
                        (Some(body), _) => Some(self.node(
                            ExprKind::Default { body, type_args: args.clone() },
                            ty.clone(),
                            span,
                        )),
                        (None, Ty::Option(_)) => Some(self.construct(self.base(&ty), 0, Vec::new(), span))
                            .map(|none| self.coerce(none, &ty)),
                        (None, _) => None,
                    };
                    Slot { default, loc: Some(field.loc), ..Slot::new(field.name.clone(), ty) }
                };
                defs::fields_of(db, *item, variant).iter().map(slot).collect()
            }
            Ty::Alias(..) => vec![Slot::new("value", self.base(&ty))],
            _ => ty.fields(self.db, variant).into_iter().map(|ty| Slot::new("value", ty)).collect(),
        };
        Signature { slots, unknowns, receiver: None }
    }

    pub(super) fn variant_name(&self, ty: &Ty, variant: u32) -> String {
        match ty {
            Ty::Enum(item, _) => defs::enum_def(self.db, *item).variants[variant as usize].name.to_string(),
            Ty::Option(_) => ["None", "Some"][variant as usize].to_owned(),
            Ty::Result(..) => ["Ok", "Err"][variant as usize].to_owned(),
            _ => ty.name(self.db).to_owned(),
        }
    }

    fn fill(
        &mut self,
        (ty, variant): (&Ty, u32),
        signature: Signature,
        mut args: Vec<Argument>,
        hint: Option<&Ty>,
        span: Span,
        make: impl FnOnce(&mut Self, Vec<Expr>) -> Expr,
    ) -> Expr {
        if args.is_empty() && matches!(ty, Ty::Result(..)) && variant == 0 {
            let problem = Problem::error("wrong-arguments", self.at(span), "`Ok` needs a value");
            return self.report(
                problem.with_remedy("with nothing to give, write `Ok(None)`").with_fix(span, "Ok(None)"),
            );
        }
        let places = match signature.arrange(&args) {
            Ok(places) => places,
            Err(_) if self.is_incomplete(ty) => return self.abandon(args, self.invalid(span)),
            Err(misfit) => {
                let invalid =
                    self.misfit(misfit, &signature, &args, (&self.variant_name(ty, variant), "field"), span);
                return self.abandon(args, invalid);
            }
        };
        if let Ty::Struct(item, _) | Ty::Enum(item, _) = ty {
            for (name, place) in args.iter().zip(&places).filter_map(|(arg, place)| Some((arg.name?, *place)))
            {
                self.mention_field(*item, FieldPlace { variant, field: place as u32 }, name);
            }
        }
        if matches!(ty, Ty::Struct(..)) && !ty.is_prelude(self.db, "Error") {
            self.require_keywords(ty, &signature, &args);
        }
        let hints: Vec<Option<Ty>> = match hint.filter(|_| matches!(ty, Ty::Option(_) | Ty::Result(..))) {
            Some(hint) => hint.fields(self.db, variant).into_iter().map(Some).collect(),
            None => places.iter().map(|place| Some(signature.slots[*place].ty.clone())).collect(),
        };
        args.iter_mut().zip(hints).for_each(|(arg, hint)| self.prepare_field(arg, hint.as_ref()));
        self.complete(signature, &places, args, span, make)
    }

    /// A field's function does not wait for the other fields if its type is known already.
    fn prepare_field(&mut self, arg: &mut Argument, hint: Option<&Ty>) {
        match arg.value {
            Pending::Written(written)
                if hint.is_some_and(|hint| !has_variables(&self.table.resolve(hint))) =>
            {
                arg.value = Pending::Typed(self.infer(written, hint));
            }
            _ => self.prepare(arg, hint, false),
        }
    }

    fn require_keywords(&mut self, ty: &Ty, signature: &Signature, args: &[Argument]) {
        let is_positional =
            |(arg, _): &(&Argument, &Slot)| arg.name.is_none() && matches!(arg.value, Pending::Written(_));
        let positional: Vec<_> = args.iter().zip(&signature.slots).filter(is_positional).collect();
        let Some((first, slot)) = positional.first() else { return };
        let name = ty.name(self.db);
        let problem = Problem::error(
            "wrong-arguments",
            self.at(first.span),
            format!("the struct `{name}` is built by keyword"),
        )
        .with_remedy(format!("name each field: `{name}({}=…)`", slot.name));
        let add_keyword = |problem: Problem, (arg, slot): &(&Argument, &Slot)| {
            problem.with_fix(Span::at(arg.span.start), format!("{}=", slot.name))
        };
        self.report(positional.iter().fold(problem, add_keyword));
    }
}
