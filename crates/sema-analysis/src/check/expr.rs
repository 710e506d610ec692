//! Expressions: the entry point, literals and text.

use sema_base::with_stack;
use sema_syntax::{Span, ast};

use super::Checker;
use super::build::field;
use super::names::Meaning;
use crate::tree::{Expr, ExprKind, FormatPart, Literal};
use crate::{Ty, defs};

impl Checker<'_> {
    pub(super) fn check_expr(&mut self, expr: &ast::Expr, ty: &Ty) -> Expr {
        let value = self.infer(expr, Some(ty));
        self.coerce(value, ty)
    }

    /// Finds the type of an expression. `hint` is what its place wants; the result need not be of that type.
    pub(super) fn infer(&mut self, expr: &ast::Expr, hint: Option<&Ty>) -> Expr {
        let mut value = with_stack(|| self.infer_unadapted(expr, hint));
        self.has_met_error |= value.ty == Ty::Error;
        if let Some(wanted) = hint.map(|hint| self.base(hint))
            && value.suits(&wanted)
        {
            value.retype(&wanted);
        }
        value
    }

    fn infer_unadapted(&mut self, expr: &ast::Expr, hint: Option<&Ty>) -> Expr {
        use ast::ExprKind as E;
        let span = expr.span;
        let literal = |literal, ty| self.node(ExprKind::Literal(literal), ty, span);
        match &expr.kind {
            E::None if hint.is_some_and(|hint| self.base(hint) == Ty::Unit) => self.unit(span),
            E::None => self.none(span),
            E::Bool(value) => literal(Literal::Bool(*value), Ty::Bool),
            E::Int(value) => literal(Literal::Int(i128::try_from(*value).unwrap_or(i128::MAX)), Ty::INT),
            E::Float(digits) => literal(Literal::Float(digits.clone()), Ty::F64),
            E::Duration(time) => literal(Literal::Duration(*time), Ty::Duration),
            E::Str(text) => self.text(text.clone(), span),
            E::FString(parts) => self.format(parts, span),
            E::Name(_) | E::Field { .. } | E::Index { .. } => {
                let meaning = self.meaning(expr, hint);
                self.value_of(meaning, hint, span)
            }
            E::List(items) => self.collection(items, Ty::List, hint, span),
            E::Set(members) => self.collection(members, Ty::Set, hint, span),
            E::Dict(entries) => self.dict(entries, hint, span),
            E::Tuple(items) => {
                let hints =
                    self.part_hints(hint, |ty| matches!(ty, Ty::Tuple(parts) if parts.len() == items.len()));
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| self.infer(item, hints.get(index)))
                    .collect();
                self.tuple(items, span)
            }
            E::Comprehension(comprehension) => self.comprehension(comprehension, hint, span),
            E::Slice { target, start, stop, step } => self.slice(target, [start, stop, step], span),
            E::Call { callee, args } => self.call(callee, args, hint, span),
            E::Try(operand) => self.question(operand, hint, span),
            E::Unary { op, operand } => self.unary(*op, operand, span),
            E::Binary { op, left, right } => self.binary(*op, left, right, hint, span),
            E::Compare { first, rest } => self.comparisons(first, rest).placed(span),
            E::Conditional { condition, then, otherwise } => {
                self.conditional(condition, [then, otherwise], hint, span)
            }
            E::Lambda { params, body } => self.lambda(params, body, hint, span),
            E::Type(_) => self.value_of(Meaning::Type(Ty::Unit, None), None, span),
            E::Error => self.invalid(span),
        }
    }

    /// A `bool`, or a `Sim`, which stands for its verdict.
    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Expr {
        let value = self.infer(expr, None);
        self.as_condition(value)
    }

    pub(super) fn as_condition(&mut self, value: Expr) -> Expr {
        self.try_condition(value).unwrap_or_else(|value| self.not_a_condition(*value, false))
    }

    pub(super) fn try_condition(&mut self, value: Expr) -> Result<Expr, Box<Expr>> {
        let value = self.operand(value);
        match &value.ty {
            Ty::Struct(item, _) if item.is_prelude(self.db, "Sim") => {
                let holds = defs::positions(self.db, *item)["holds"];
                Ok(field(value, holds as usize, Ty::Bool))
            }
            ty if self.table.unify(ty, &Ty::Bool) => Ok(value),
            _ => Err(value.into()),
        }
    }

    fn conditional(
        &mut self,
        condition: &ast::Expr,
        values: [&ast::Expr; 2],
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let condition = self.condition(condition).into();
        let then = self.infer(values[0], hint);
        let otherwise = self.infer(values[1], hint.or(matches!(then.ty, Ty::Enum(..)).then_some(&then.ty)));
        let (ty, mut both) = self.unite(vec![then, otherwise], hint);
        let (otherwise, then) = (both.remove(1).into(), both.remove(0).into());
        self.node(ExprKind::If { condition, then, otherwise }, self.table.shallow(&ty), span)
    }

    fn format(&mut self, parts: &[ast::FStringPart], span: Span) -> Expr {
        if let [ast::FStringPart::Text(text)] = parts {
            return self.text(text.clone(), span);
        }
        let parts = parts.iter().map(|part| match part {
            ast::FStringPart::Text(text) => FormatPart::Text(text.clone()),
            ast::FStringPart::Hole { value, repr, spec } => {
                let value = self.infer(value, None);
                let value = self.operand(value);
                if let Some(ast::FStringPart::Text(spec)) = spec.last() {
                    self.check_format(if *repr { &Ty::Str } else { &value.ty }, spec, value.span());
                }
                let spec = (!spec.is_empty()).then(|| self.format(spec, value.span()));
                FormatPart::Value { value, repr: *repr, spec }
            }
        });
        let parts = parts.collect();
        self.node(ExprKind::Format(parts), Ty::Str, span)
    }

    /// Refuses a format that is only for numbers, or only for integers, on a value that is none.
    fn check_format(&mut self, ty: &Ty, spec: &str, span: Span) {
        let wanted = match (spec.chars().next_back(), ty) {
            (_, Ty::Int(_) | Ty::Bool | Ty::Date | Ty::DateTime | Ty::Param(..) | Ty::Var(_) | Ty::Error) => {
                return;
            }
            (Some('b' | 'c' | 'd' | 'o' | 'x' | 'X'), _) => "an integer",
            (Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' | ','), _) if !ty.is_number() => "a number",
            _ => return,
        };
        let remedy = match ty {
            Ty::Option(_) | Ty::Result(..) => super::mismatch::unwrap_remedy(ty),
            _ if ty.is_number() => "write `.0f` to show it with no decimals",
            _ => "convert the value first, or leave the format out",
        };
        let message = format!("the format `{spec}` is for {wanted}, but this is `{}`", self.show(ty));
        self.error("type-mismatch", span, message, remedy);
    }
}
