//! Values that are known while compiling.

use sema_analysis::tree::{self, Expr, ExprKind};
use sema_analysis::{Ty, body, defs};
use sema_bytecode::{Bank, Literal, Op, S, V};
use sema_value::{Decimal, Duration};

use crate::builder::{Builder, Reg};

impl<'db> Builder<'_, 'db> {
    /// What a constant or a default stands for, where that needs no code and no types of its own to build.
    /// Any other expression stands for itself.
    pub(crate) fn known(&self, expr: &'db Expr) -> &'db Expr {
        let id = match &expr.kind {
            ExprKind::Const(item) => defs::main_body(self.db, *item),
            ExprKind::Default { body, .. } => *body,
            _ => return expr,
        };
        let is_simple = |value: &&Expr| match &value.kind {
            ExprKind::Literal(_) => true,
            ExprKind::Construct { fields: parts, .. } | ExprKind::Collection(parts) => parts.is_empty(),
            _ => false,
        };
        body(self.db, id).value().filter(is_simple).unwrap_or(expr)
    }

    /// The bits that a scalar register would hold, if the expression is a scalar literal.
    pub(crate) fn literal_bits(&self, expr: &'db Expr) -> Option<i64> {
        let ExprKind::Literal(literal) = &self.known(expr.unforgotten()).kind else { return None };
        scalar_bits(literal, &self.base(expr))
    }

    pub(crate) fn int_literal(&self, expr: &'db Expr) -> Option<i64> {
        self.literal_bits(expr).filter(|_| !self.base(expr).is_float())
    }

    /// A new register that holds these bits.
    pub(crate) fn constant(&mut self, bits: i64) -> S {
        let dst = self.new_scalar();
        self.emit(Op::Const { dst, bits });
        dst
    }

    pub(crate) fn load(&mut self, dst: V, literal: Literal) {
        let literal = self.linker.literal(literal);
        self.emit(Op::Literal { dst, literal });
    }

    pub(crate) fn literal(&mut self, dst: Reg, literal: &tree::Literal, ty: &Ty) {
        match (self.bank(ty), scalar_bits(literal, ty), boxed_literal(literal)) {
            // Nothing reads the bits of a `None`.
            (Bank::Scalar(kind), ..) if *ty == Ty::Unit => self.via_scalar(dst, kind, |_, _| {}),
            (Bank::Scalar(kind), Some(bits), _) => {
                self.via_scalar(dst, kind, |this, dst| this.emit(Op::Const { dst, bits }));
            }
            (Bank::Value, _, Some(literal)) => self.via_value(dst, |this, dst| this.load(dst, literal)),
            // Only generic code gets here, since the checker refuses what it can see does not fit.
            _ => self.fail(&format!("overflow: this number does not fit `{}`", ty.show(self.db))),
        }
    }
}

fn scalar_bits(literal: &tree::Literal, ty: &Ty) -> Option<i64> {
    let float = match (literal, ty) {
        (tree::Literal::Bool(flag), _) => return Some(i64::from(*flag)),
        (tree::Literal::Int(number), Ty::Int(int)) => {
            return int.range().contains(number).then_some(*number as i64);
        }
        (tree::Literal::Int(number), Ty::F32) => f64::from(*number as f32),
        (tree::Literal::Int(number), Ty::F64) => *number as f64,
        (tree::Literal::Float(text), Ty::F32) => text.replace("_", "").parse::<f32>().ok()?.into(),
        (tree::Literal::Float(text), Ty::F64) => text.replace("_", "").parse().ok()?,
        _ => return None,
    };
    Some(float.to_bits() as i64)
}

/// A number is read as a `Decimal`, the one type of number that is no scalar.
fn boxed_literal(literal: &tree::Literal) -> Option<Literal> {
    match literal {
        tree::Literal::Str(text) => Some(Literal::Str(text.clone())),
        tree::Literal::Duration(span) => Duration::try_from(*span).ok().map(Literal::Duration),
        tree::Literal::Int(number) => {
            Decimal::try_from_i128_with_scale(*number, 0).ok().map(Literal::Decimal)
        }
        tree::Literal::Float(text) => decimal(&text.replace("_", "")).map(Literal::Decimal),
        tree::Literal::Unit | tree::Literal::Bool(_) => None,
    }
}

fn decimal(text: &str) -> Option<Decimal> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let digits = Decimal::from_str_exact(digits).ok()?;
    let scale = i64::from(digits.scale()) - i64::from(exponent.parse::<i32>().ok()?);
    let zeros = 10_i128.checked_pow(u32::try_from((-scale).max(0)).ok()?)?;
    Decimal::try_from_i128_with_scale(digits.mantissa().checked_mul(zeros)?, scale.max(0).try_into().ok()?)
        .ok()
}
