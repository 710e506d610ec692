//! Unary and binary operators.

use sema_syntax::{Span, ast};

use super::Checker;
use super::build::{after, evaluate, not};
use super::mismatch::unwrap_remedy;
use crate::Ty;
use crate::defs::Bound;
use crate::tree::{BinaryOp, Block, Expr, ExprKind, Literal, LogicalOp, UnaryOp};

fn lowered(op: ast::BinaryOp) -> Option<BinaryOp> {
    use ast::BinaryOp as Written;
    Some(match op {
        Written::Add => BinaryOp::Add,
        Written::Sub => BinaryOp::Sub,
        Written::Mul => BinaryOp::Mul,
        Written::Div => BinaryOp::Div,
        Written::FloorDiv => BinaryOp::FloorDiv,
        Written::Mod => BinaryOp::Mod,
        Written::Pow => BinaryOp::Pow,
        Written::BitAnd => BinaryOp::BitAnd,
        Written::BitOr => BinaryOp::BitOr,
        Written::BitXor => BinaryOp::BitXor,
        Written::Shl => BinaryOp::Shl,
        Written::Shr => BinaryOp::Shr,
        Written::And | Written::Or | Written::Similar => return None,
    })
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: ast::UnaryOp, operand: &ast::Expr, span: Span) -> Expr {
        let value = self.infer(operand, None);
        if op == ast::UnaryOp::Not {
            let value = self.try_condition(value).unwrap_or_else(|value| self.not_a_condition(*value, true));
            return not(value).placed(span);
        }
        let value = self.operand(value);
        let (ty, is_negation) = (value.ty.clone(), op == ast::UnaryOp::Neg);
        let kind = match (&value.kind, &ty) {
            (_, Ty::Error) => return value,
            (_, Ty::Var(_)) => return self.unknown_type(operand.span),
            (ExprKind::Literal(Literal::Int(number)), _) if is_negation => {
                ExprKind::Literal(Literal::Int(-number))
            }
            (ExprKind::Literal(Literal::Float(digits)), _) if is_negation && !digits.starts_with('-') => {
                ExprKind::Literal(Literal::Float(format!("-{digits}").into()))
            }
            (_, Ty::Int(_)) if op == ast::UnaryOp::Invert => ExprKind::Unary(UnaryOp::Invert, value.into()),
            _ if op != ast::UnaryOp::Invert
                && (ty.is_number() || matches!(ty, Ty::Duration | Ty::Param(..))) =>
            {
                if matches!(ty, Ty::Param(..)) {
                    self.require(&ty, Bound::Number, span);
                }
                if is_negation { ExprKind::Unary(UnaryOp::Neg, value.into()) } else { value.kind }
            }
            _ => {
                let remedy = match ty {
                    Ty::Bool => "write `not`",
                    Ty::Option(_) | Ty::Result(..) => unwrap_remedy(&ty),
                    _ => "it is for numbers; to sort in falling order, pass `reverse=true`",
                };
                return self.error(
                    "invalid-operands",
                    span,
                    format!("`{}` does not apply to `{}`", op.symbol(), self.show(&ty)),
                    remedy,
                );
            }
        };
        self.node(kind, ty, span)
    }

    pub(super) fn binary(
        &mut self,
        op: ast::BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        if matches!(op, ast::BinaryOp::And | ast::BinaryOp::Or) {
            return self.logical(op, left, right, span);
        }
        // A literal takes its type from the other operand, so only a larger operand hears of the hint.
        let hint = hint.map(|hint| self.erased(hint));
        let hint_for = |side: &ast::Expr| match (&hint, &side.kind) {
            (Some(Ty::List(_)), _) => hint.as_ref(),
            (Some(Ty::Decimal), ast::ExprKind::Binary { .. }) if op != ast::BinaryOp::Pow => hint.as_ref(),
            _ => None,
        };
        let (left, right) = (self.infer(left, hint_for(left)), self.infer(right, hint_for(right)));
        self.arithmetic(op, left, right, hint.as_ref(), span)
    }

    fn logical(&mut self, op: ast::BinaryOp, left: &ast::Expr, right: &ast::Expr, span: Span) -> Expr {
        let (left, right) = (self.infer(left, None), self.infer(right, None));
        if let Some(remedy) = self.default_remedy(&left, &right).filter(|_| op == ast::BinaryOp::Or) {
            let message = "`or` joins conditions; it does not pick a default";
            return self.error("not-a-condition", span, message, remedy);
        }
        let left = self.as_condition(left);
        if left.ty == Ty::Error {
            return left;
        }
        let op = if op == ast::BinaryOp::And { LogicalOp::And } else { LogicalOp::Or };
        let kind = ExprKind::Logical(op, left.into(), self.as_condition(right).into());
        self.node(kind, Ty::Bool, span)
    }

    /// What to write for `left or right`, if that is meant to give one of the two.
    fn default_remedy(&self, left: &Expr, right: &Expr) -> Option<String> {
        let [value, default] = [left, right].map(|side| self.quote(side.span(), "…"));
        match (self.base(&left.ty), self.base(&right.ty)) {
            (_, Ty::Bool) => None,
            (Ty::Option(_), _) => Some(format!("write `{value}.unwrap_or({default})`")),
            (Ty::Str, Ty::Str) | (Ty::List(_), Ty::List(_)) | (Ty::Int(_), Ty::Int(_)) => {
                Some(format!("write `{value} if {} else {default}`", self.truth_test(left, false)))
            }
            _ => None,
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        written: ast::BinaryOp,
        left: Expr,
        right: Expr,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        use BinaryOp::*;
        let Some(op) = lowered(written) else {
            let texts = [left, right].map(|side| self.flattened(side));
            return self.call_prelude("_similar", texts.into(), span);
        };
        let (left, right) = match self.operands(left, right) {
            Ok(both) => both,
            Err(invalid) => return *invalid,
        };
        let (a, b) = (left.ty.clone(), right.ty.clone());
        let is_numeric = |ty: &Ty| ty.is_number() || matches!(ty, Ty::Param(..));
        let ty = match (op, &a, &b) {
            _ if is_numeric(&a) && is_numeric(&b) => {
                return self.numeric(written, op, left, right, hint, span);
            }
            (Mul, Ty::Int(_), Ty::Str | Ty::List(_) | Ty::Duration)
            | (Mul, Ty::F64, Ty::Duration)
            | (Add, Ty::Duration, Ty::Date | Ty::DateTime) => {
                let mut block = Block::new();
                let left = self.repeatable(left, &mut block);
                return after(block, self.arithmetic(written, right, left, hint, span));
            }
            (Mul, Ty::Str | Ty::List(_) | Ty::Duration, Ty::Int(_)) | (Div, Ty::Duration, Ty::Int(_)) => {
                let kind = ExprKind::Binary(op, left.into(), self.position(right).into());
                return self.node(kind, a, span);
            }
            (Mul | Div, Ty::Duration, Ty::F64) => return self.scaled_duration(written, left, right, span),
            (Add, Ty::List(_), Ty::List(_)) | (Sub | BitAnd | BitOr | BitXor, Ty::Set(_), Ty::Set(_)) => {
                let right = self.set_operand(op, &left, right);
                // The hint of an operand has no aliases, and would take those that both sides share.
                let is_shared = matches!(a, Ty::Set(_)) && left.ty == right.ty && self.erased(&a) != a;
                let (ty, mut both) = self.unite(vec![left, right], hint.filter(|_| !is_shared));
                let (right, left) = (both.remove(1).into(), both.remove(0).into());
                return self.node(ExprKind::Binary(op, left, right), ty, span);
            }
            (BitOr, Ty::Dict(..), Ty::Dict(..)) => {
                let mut block = Block::new();
                let merged = self.stash(left, &mut block);
                block.push(evaluate(self.call_method(merged.clone(), "update", vec![right], span)));
                return after(block, merged).placed(span);
            }
            (Add, Ty::Str, Ty::Str) | (BitAnd | BitOr | BitXor, Ty::Bool, Ty::Bool) => a,
            (Add | Sub, Ty::Duration | Ty::Date | Ty::DateTime, Ty::Duration) => a,
            (Sub, Ty::Date, Ty::Date) | (Sub, Ty::DateTime, Ty::DateTime) => Ty::Duration,
            (Div, Ty::Duration, Ty::Duration) => Ty::F64,
            _ => return self.invalid_operands(written.symbol(), &left, &right, span),
        };
        self.node(ExprKind::Binary(op, left.into(), right.into()), ty, span)
    }

    /// A duration times or over a float, to the nearest microsecond as in Python.
    fn scaled_duration(&mut self, op: ast::BinaryOp, duration: Expr, factor: Expr, span: Span) -> Expr {
        let microsecond = self.node(
            ExprKind::Literal(Literal::Duration(std::time::Duration::from_micros(1))),
            Ty::Duration,
            span,
        );
        let count = self.arithmetic(ast::BinaryOp::Div, duration, microsecond.clone(), None, span);
        let scaled = self.arithmetic(op, count, factor, None, span);
        let whole = self.call_prelude("round", vec![scaled], span);
        self.arithmetic(ast::BinaryOp::Mul, microsecond, whole, None, span)
    }

    /// Two operands with no alias. One whose type is not known yet takes the other's.
    pub(super) fn operands(&mut self, left: Expr, right: Expr) -> Result<(Expr, Expr), Box<Expr>> {
        match (self.base(&left.ty), self.base(&right.ty)) {
            (Ty::Error, _) | (_, Ty::Error) => {
                let invalid = self.invalid(left.span().to(right.span()));
                return Err(after(vec![evaluate(left), evaluate(right)], invalid).into());
            }
            (Ty::Var(_), Ty::Var(_)) => return Err(self.unknown_type(left.span()).into()),
            (unknown @ Ty::Var(_), known) | (known, unknown @ Ty::Var(_)) => {
                _ = self.table.unify(&unknown, &known)
            }
            _ => {}
        }
        Ok((self.operand(left), self.operand(right)))
    }

    fn numeric(
        &mut self,
        written: ast::BinaryOp,
        op: BinaryOp,
        left: Expr,
        right: Expr,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        use BinaryOp::*;
        if op == Pow && left.ty == Ty::Decimal && matches!(right.ty, Ty::Int(_)) {
            let kind = ExprKind::Binary(Pow, left.into(), self.position(right).into());
            return self.node(kind, Ty::Decimal, span);
        }
        let bound = if op == Add && left.ty == right.ty { Bound::Addable } else { Bound::Number };
        let is_fraction =
            op == Div || (op == Pow && matches!(right.kind, ExprKind::Literal(Literal::Int(..0))));
        let is_bitwise = matches!(op, BitAnd | BitOr | BitXor | Shl | Shr);
        let ty = match self.number_type(&left, &right, bound, hint) {
            _ if is_fraction && matches!((&left.ty, &right.ty), (Ty::Int(_), Ty::Int(_))) => Ty::F64,
            Some(Ty::Param(..)) if is_fraction => Ty::F64,
            Some(ty @ Ty::Int(_)) => ty,
            Some(ty) if !(is_bitwise || (op == Pow && ty == Ty::Decimal)) => ty,
            _ => return self.invalid_operands(written.symbol(), &left, &right, span),
        };
        let kind = ExprKind::Binary(op, self.cast(left, &ty).into(), self.cast(right, &ty).into());
        self.node(kind, ty, span)
    }

    /// The type in which two numbers meet. A type parameter meets only itself or a whole literal.
    pub(super) fn number_type(
        &mut self,
        left: &Expr,
        right: &Expr,
        bound: Bound,
        hint: Option<&Ty>,
    ) -> Option<Ty> {
        let (generic, other) = match (&left.ty, &right.ty) {
            (Ty::Param(..), _) => (left, right),
            (_, Ty::Param(..)) => (right, left),
            _ => return self.meeting_type(left, right, hint),
        };
        self.require(&generic.ty, bound, generic.span());
        (generic.ty == other.ty || other.can_become(&Ty::INT)).then(|| generic.ty.clone())
    }

    pub(super) fn invalid_operands(&mut self, symbol: &str, left: &Expr, right: &Expr, span: Span) -> Expr {
        self.wish_number(left, &right.ty);
        self.wish_number(right, &left.ty);
        if self.has_error(&left.ty) || self.has_error(&right.ty) {
            return self.invalid(span);
        }
        let is_equality = matches!(symbol, "==" | "!=");
        let remedy = match (&left.ty, &right.ty) {
            _ if left.is_none_literal() || right.is_none_literal() => "only an `Option` can be `None`",
            (outcome @ (Ty::Option(_) | Ty::Result(..)), _)
            | (_, outcome @ (Ty::Option(_) | Ty::Result(..))) => unwrap_remedy(outcome),
            (Ty::Json, _) | (_, Ty::Json) => {
                "turn the `JsonValue` into a typed value first, with `parse[T](value)`"
            }
            (Ty::Enum(..), Ty::Str) | (Ty::Str, Ty::Enum(..)) if is_equality => {
                "compare with a variant, as in `Urgency.Routine`"
            }
            (Ty::Str, _) if symbol == "%" => "write an f-string: `f\"{value}\"`",
            (Ty::Str, _) | (_, Ty::Str) if symbol == "+" => {
                "write an f-string, or turn the other value into text with `str(…)`"
            }
            (Ty::List(_), Ty::Set(_) | Ty::List(_)) | (Ty::Set(_), Ty::List(_))
                if matches!(symbol, "&" | "|" | "^" | "-") =>
            {
                "that is for two sets; make one of a list with `set(…)`"
            }
            (Ty::List(_), _) if symbol == "+" => "put the item in a list, `items + [item]`, or call `append`",
            (Ty::Decimal, Ty::F32 | Ty::F64) | (Ty::F32 | Ty::F64, Ty::Decimal) => {
                "a float is not exact; convert one side with `Decimal(…)` or `float(…)`"
            }
            (Ty::Date | Ty::DateTime | Ty::Duration, Ty::Int(_)) => {
                "give the number a unit, as in `30s` or `Duration(days=1)`"
            }
            (Ty::Bool, other) | (other, Ty::Bool) if other.is_number() => {
                "count a `bool` as 0 or 1 with `int(…)`"
            }
            (Ty::Struct(..), _) if !is_equality => {
                "operators are not defined for structs; use a field or a method"
            }
            _ => "convert one side, so that the operator has two values of a type that it takes",
        };
        let message =
            format!("`{symbol}` does not apply to `{}` and `{}`", self.describe(left), self.describe(right));
        self.error("invalid-operands", span, message, remedy)
    }

    pub(super) fn flattened(&mut self, value: Expr) -> Expr {
        let span = value.span();
        self.call_prelude("flatten", vec![value], span)
    }
}
