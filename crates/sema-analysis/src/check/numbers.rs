//! Numeric literals, which take the type that their place needs, and widening.

use std::cmp::Ordering;

use rust_decimal::Decimal;
use sema_base::with_stack;

use super::Checker;
use super::build::{after, convert};
use crate::Ty;
use crate::tree::{BinaryOp, Block, CompareOp, Conversion, Expr, ExprKind, Literal, UnaryOp};

/// The type in which two numbers meet. An integer meets a float as a `float`, as it does under `/`.
pub(super) fn common_number(a: &Ty, b: &Ty) -> Option<Ty> {
    let exact = [b, a, &Ty::INT].into_iter().find(|to| a.widens_to(to) && b.widens_to(to));
    let is_mixed = matches!((a, b), (Ty::Int(_), Ty::F32 | Ty::F64) | (Ty::F32 | Ty::F64, Ty::Int(_)));
    exact.cloned().or(is_mixed.then_some(Ty::F64))
}

pub(super) fn is_decimal(digits: &str) -> bool {
    if digits.contains(['e', 'E']) {
        Decimal::from_scientific(digits).is_ok()
    } else {
        Decimal::from_str_exact(digits).is_ok()
    }
}

pub(super) fn literal_fits(literal: &Literal, ty: &Ty) -> bool {
    match (literal, ty) {
        (Literal::Int(value), Ty::Int(int)) => int.range().contains(value),
        (Literal::Int(value), Ty::Decimal) => value.unsigned_abs() < 1 << 96,
        (Literal::Float(digits), Ty::Decimal) => is_decimal(digits),
        (Literal::Float(digits), Ty::F32) => digits.parse().is_ok_and(f32::is_finite),
        (Literal::Float(digits), Ty::F64) => digits.parse().is_ok_and(f64::is_finite),
        _ => true,
    }
}

/// The prelude's `_untied` for a literal, which may be wider than any integer type.
fn untied(value: i128) -> f64 {
    let near = value as f64;
    match value.cmp(&(near as i128)) {
        Ordering::Less => near.next_down(),
        Ordering::Equal => near,
        Ordering::Greater => near.next_up(),
    }
}

impl Expr {
    /// Whether this is a number of literals alone, whose type nothing has settled yet.
    pub(crate) fn is_plain_number(&self) -> bool {
        use BinaryOp::*;
        match (&self.kind, &self.ty) {
            (ExprKind::Literal(Literal::Int(_)), &Ty::INT)
            | (ExprKind::Literal(Literal::Float(_)), Ty::F64) => true,
            (ExprKind::Unary(UnaryOp::Neg, operand), _) => operand.is_plain_number(),
            (ExprKind::Binary(Pow, _, exponent), Ty::F64) if !exponent.is_whole() => false,
            (ExprKind::Binary(Add | Sub | Mul | Div | FloorDiv | Mod | Pow, left, right), _)
            | (ExprKind::If { then: left, otherwise: right, .. }, _) => {
                right.is_plain_number() && with_stack(|| left.is_plain_number())
            }
            _ => false,
        }
    }

    /// The exact value of a plain integer, unless it has a condition in it or is beyond 128 bits.
    fn exact(&self) -> Option<i128> {
        match &self.kind {
            _ if self.ty != Ty::INT => None,
            ExprKind::Literal(Literal::Int(value)) => Some(*value),
            ExprKind::Unary(UnaryOp::Neg, operand) => operand.exact()?.checked_neg(),
            ExprKind::Binary(op, left, right) => op.on_integers(with_stack(|| left.exact())?, right.exact()?),
            _ => None,
        }
    }

    fn is_whole(&self) -> bool {
        matches!(&self.kind, ExprKind::Literal(Literal::Float(digits)) if digits.parse::<i64>().is_ok())
    }

    /// Whether this is a plain number that may be read as a `ty`, if it is not too large.
    pub(super) fn can_become(&self, ty: &Ty) -> bool {
        let suits = ty.is_float() || *ty == Ty::Decimal || (matches!(ty, Ty::Int(_)) && self.ty == Ty::INT);
        suits && self.is_plain_number()
    }

    /// Like [`Expr::can_become`], and it is not too large.
    pub(super) fn suits(&self, ty: &Ty) -> bool {
        self.can_become(ty)
            && match &self.kind {
                ExprKind::Literal(literal) => literal_fits(literal, ty),
                // `1000 * 1000` may overflow a small integer, so arithmetic on integers stays as wide as it is.
                _ => !matches!(ty, Ty::Int(_)) || *ty == Ty::INT || matches!(self.kind, ExprKind::If { .. }),
            }
    }

    /// Gives a plain number another type.
    pub(super) fn retype(&mut self, ty: &Ty) {
        // Arithmetic on integers is exact, so only its result may be rounded.
        if let Some(value) = ty.is_float().then(|| self.exact()).flatten() {
            self.kind = ExprKind::Literal(Literal::Int(value));
        }
        match &mut self.kind {
            ExprKind::Literal(Literal::Int(value)) if *ty == Ty::F64 => {
                self.kind = ExprKind::Literal(Literal::Float(value.to_string().into()));
            }
            ExprKind::Unary(_, operand) => operand.retype(ty),
            ExprKind::Binary(BinaryOp::Pow, base, exponent) if *ty == Ty::Decimal => {
                base.retype(ty);
                if let ExprKind::Literal(Literal::Float(digits)) = &exponent.kind {
                    exponent.kind = ExprKind::Literal(Literal::Int(digits.parse().unwrap_or_default()));
                    exponent.ty = Ty::INT;
                }
            }
            ExprKind::Binary(_, left, right) | ExprKind::If { then: left, otherwise: right, .. } => {
                with_stack(|| left.retype(ty));
                right.retype(ty);
            }
            _ => {}
        }
        self.ty = ty.clone();
    }
}

impl Checker<'_> {
    /// Converts a number to any numeric type, with a check when it runs.
    pub(super) fn cast(&self, mut value: Expr, to: &Ty) -> Expr {
        if self.table.shallow(&value.ty) == *to {
            return value;
        }
        if value.suits(to) || (matches!(to, Ty::Param(..)) && value.is_plain_number()) {
            value.retype(to);
            return value;
        }
        convert(value, Conversion::Number, to.clone())
    }

    /// Whether `int` is an integer that could round to the float `float` without being equal to it.
    pub(super) fn may_round(&self, int: &Expr, float: &Expr) -> bool {
        if !matches!(int.ty, Ty::Int(_)) || !float.ty.is_float() {
            return false;
        }
        let is_wide = match int.exact() {
            Some(value) if float.ty == Ty::F32 => value as f32 as i128 != value,
            Some(value) => value as f64 as i128 != value,
            None if int.is_plain_number() => matches!(int.kind, ExprKind::If { .. }),
            None => !int.ty.widens_to(&Ty::F64),
        };
        let is_small = matches!(&float.kind, ExprKind::Literal(Literal::Float(digits))
            if digits.parse().is_ok_and(|value: f64| value.abs() < 2f64.powi(53)));
        is_wide && !is_small
    }

    /// Two floats that compare as an integer and a float do, in either order. Rounding keeps their order
    /// unless it makes them equal, so only then is the integer looked at again.
    pub(super) fn comparable_floats(&mut self, left: Expr, right: Expr) -> [Expr; 2] {
        let (mut block, place) = (Block::new(), usize::from(left.ty.is_float()));
        let sides = [left, right].map(|side| match side.exact() {
            Some(_) => side,
            None => self.stash(side, &mut block),
        });
        let mut floats = sides.clone().map(|side| self.cast(side, &Ty::F64));
        let (span, [left, right]) = (sides[place].span(), floats.clone());
        let is_tie = self.node(ExprKind::Compare(CompareOp::Eq, left.into(), right.into()), Ty::Bool, span);
        let untied = match sides[place].exact() {
            Some(value) => {
                let digits = format!("{:e}", untied(value));
                self.node(ExprKind::Literal(Literal::Float(digits.into())), Ty::F64, span)
            }
            None => self.call_prelude("_untied", vec![sides[place].clone()], span),
        };
        let (condition, otherwise) = (is_tie.into(), floats[place].clone().into());
        floats[place] = self.node(ExprKind::If { condition, then: untied.into(), otherwise }, Ty::F64, span);
        let [left, right] = floats;
        [after(block, left), right]
    }

    /// The type in which an operator takes two numbers. `hint` decides what `count * 0.5` is.
    pub(super) fn meeting_type(&self, left: &Expr, right: &Expr, hint: Option<&Ty>) -> Option<Ty> {
        let (a, b) = (self.base(&left.ty), self.base(&right.ty));
        let is_fraction = |value: &Expr| value.ty == Ty::F64 && value.is_plain_number();
        if a == b || right.suits(&a) {
            return Some(a);
        }
        if left.suits(&b) {
            return Some(b);
        }
        if (is_fraction(left) || is_fraction(right))
            && hint.is_some_and(|hint| self.base(hint) == Ty::Decimal)
        {
            return Some(Ty::Decimal);
        }
        common_number(&a, &b)
    }
}
