//! Unary and binary operators, and conversions between numbers.

use sema_analysis::tree::{BinaryOp, Expr, UnaryOp};
use sema_analysis::{IntType, Ty};
use sema_bytecode::{Arithmetic, Bank, Float, Number, Op, Operation, S, Scalar};

use crate::builder::{Builder, Reg};

/// The right side of an operator on scalars.
#[derive(Clone, Copy)]
pub(crate) enum Right {
    Register(S),
    Literal(i64),
}

impl<'db> Builder<'_, 'db> {
    pub(crate) fn binary(&mut self, dst: Reg, op: BinaryOp, left: &'db Expr, right: &'db Expr) {
        let ty = self.base(left);
        let operation = match (self.bank(&ty), &ty, op) {
            (Bank::Scalar(kind), ..) => {
                return self.via_scalar(dst, kind, |this, dst| {
                    let commutes = matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::BitAnd);
                    let swap = commutes && this.literal_bits(left).is_some();
                    let (left, right) = if swap { (right, left) } else { (left, right) };
                    let a = this.left_scalar(Reg::S(dst, kind), left, right);
                    let b = this.right_scalar(right);
                    this.calculate(dst, op, &ty, a, b);
                });
            }
            _ if extends(&ty, op) => return self.concatenate(dst, left, right),
            (_, Ty::Str | Ty::List(_), _) => Operation::Repeat,
            (_, Ty::Set(_), _) => set_operation(op),
            _ => Operation::Arithmetic(arithmetic(op)),
        };
        self.operate(dst, operation, [left, right]);
    }

    fn concatenate(&mut self, dst: Reg, left: &'db Expr, right: &'db Expr) {
        self.via_value(dst, |this, dst| {
            this.build(dst, |this, whole| {
                this.evaluate(left, Reg::V(whole));
                let src = this.value(right).into();
                this.emit(Op::Extend { container: whole.into(), src });
            });
        });
    }

    /// Uses `dst` for the left side where it can, so that a long sum needs few registers.
    fn left_scalar(&mut self, dst: Reg, left: &'db Expr, right: &'db Expr) -> S {
        let register = if self.is_variable(dst) || self.variable(left).is_some() {
            self.operand_before(left, [right])
        } else {
            self.evaluate(left, dst);
            dst
        };
        self.unboxed(register)
    }

    pub(crate) fn right_scalar(&mut self, expr: &'db Expr) -> Right {
        self.literal_bits(expr).map_or_else(|| Right::Register(self.scalar(expr)), Right::Literal)
    }

    pub(crate) fn in_register(&mut self, right: Right) -> S {
        match right {
            Right::Register(register) => register,
            Right::Literal(bits) => self.constant(bits),
        }
    }

    pub(crate) fn calculate(&mut self, dst: S, op: BinaryOp, ty: &Ty, a: S, b: Right) {
        use BinaryOp::*;
        let ty = number(ty);
        // A narrow integer is worked on as an `int` and checked afterwards, unless that could overflow first.
        let int = match (ty, op) {
            (Number::Int(IntType::U64), _) | (Number::Int(IntType::U32), Mul) => None,
            (Number::Int(int), _) => Some(int),
            _ => None,
        };
        let with_literal = match b {
            Right::Literal(bits) if int.is_some() => int_with_literal(dst, op, a, bits),
            Right::Literal(bits) if ty == Number::F64 => {
                float_with_literal(dst, op, a, f64::from_bits(bits as u64))
            }
            _ => None,
        };
        let instruction = with_literal.unwrap_or_else(|| {
            let b = self.in_register(b);
            match (op, int, ty) {
                (BitAnd, ..) => Op::And { dst, a, b },
                (BitOr, ..) => Op::Or { dst, a, b },
                (BitXor, ..) => Op::Xor { dst, a, b },
                (Add, Some(_), _) => Op::Add { dst, a, b },
                (Sub, Some(_), _) => Op::Sub { dst, a, b },
                (Mul, Some(_), _) => Op::Mul { dst, a, b },
                (FloorDiv, Some(_), _) => Op::FloorDiv { dst, a, b },
                (Mod, Some(_), _) => Op::Mod { dst, a, b },
                (Shl, Some(IntType::I64), _) => Op::ShiftLeft { dst, a, b },
                (Shr, Some(_), _) => Op::ShiftRight { dst, a, b },
                (Add, _, Number::F64) => Op::FloatAdd { dst, a, b },
                (Sub, _, Number::F64) => Op::FloatSub { dst, a, b },
                (Mul, _, Number::F64) => Op::FloatMul { dst, a, b },
                (Div, _, Number::F64) => Op::FloatDiv { dst, a, b },
                _ => Op::Calculate { dst, a, b, operation: arithmetic(op), ty },
            }
        });
        let instruction = self.fused(instruction);
        self.emit(instruction);
        if let (Some(ty), Add | Sub | Mul | FloorDiv) = (int.filter(|int| *int != IntType::I64), op) {
            self.emit(Op::Fit { src: dst, ty });
        }
    }

    /// Merges a sum of floats with the product before it, if only the sum reads that.
    fn fused(&mut self, op: Op) -> Op {
        let (Op::FloatAdd { dst, a: x, b: y }, Some(Op::FloatMul { dst: product, a, b })) =
            (op, self.previous())
        else {
            return op;
        };
        if (x == product) == (y == product) || self.is_variable(Reg::S(product, Scalar::Float)) {
            return op;
        }
        self.retract();
        Op::FloatMulAdd { dst, a, b, addend: if x == product { y } else { x } }
    }

    pub(crate) fn unary(&mut self, dst: Reg, op: UnaryOp, operand: &'db Expr) {
        let ty = self.base(operand);
        let Bank::Scalar(kind) = self.bank(&ty) else {
            return self.operate(dst, Operation::Negate, [operand]);
        };
        self.via_scalar(dst, kind, |this, dst| {
            let a = this.scalar(operand);
            match (op, &ty) {
                (UnaryOp::Invert, Ty::Int(int)) => {
                    let ones = if *int.range().start() < 0 { -1 } else { *int.range().end() as i64 };
                    this.calculate(dst, BinaryOp::BitXor, &ty, a, Right::Literal(ones));
                }
                _ => this.negate(dst, &ty, a),
            }
        });
    }

    pub(crate) fn negate(&mut self, dst: S, ty: &Ty, a: S) {
        if ty.is_float() {
            return self.emit(Op::FloatMulImm { dst, a, b: Float((-1.0_f64).to_bits()) });
        }
        let zero = self.constant(0);
        self.calculate(dst, BinaryOp::Sub, ty, zero, Right::Register(a));
    }

    pub(crate) fn convert_number(&mut self, dst: Reg, operand: &'db Expr, target: &Ty) {
        let source = self.base(operand);
        let (from, to) = (number(&source), number(target));
        let kind = match self.bank(target) {
            _ if source == *target => return self.evaluate(operand, dst),
            Bank::Value => return self.operate(dst, Operation::ToDecimal(from), [operand]),
            _ if source == Ty::Decimal => return self.operate(dst, Operation::FromDecimal(to), [operand]),
            Bank::Scalar(kind) => kind,
        };
        self.via_scalar(dst, kind, |this, dst| {
            let src = this.scalar(operand);
            this.emit(match (from, to) {
                (Number::Int(from), Number::Int(to)) if holds(to, from) => Op::Copy { dst, src },
                (Number::Int(from), Number::F64) if from != IntType::U64 => Op::IntToFloat { dst, src },
                _ => Op::Convert { dst, src, from, to },
            });
        });
    }
}

/// Whether the operator adds its right side to the end of its left one.
pub(crate) fn extends(ty: &Ty, op: BinaryOp) -> bool {
    matches!((ty, op), (Ty::Str | Ty::List(_), BinaryOp::Add) | (Ty::Set(_), BinaryOp::BitOr))
}

pub(crate) fn set_operation(op: BinaryOp) -> Operation {
    match op {
        BinaryOp::BitAnd => Operation::Intersection,
        BinaryOp::BitXor => Operation::SymmetricDifference,
        _ => Operation::Difference,
    }
}

fn holds(wide: IntType, narrow: IntType) -> bool {
    wide.range().contains(narrow.range().start()) && wide.range().contains(narrow.range().end())
}

/// A `bool` counts as the smallest unsigned integer.
fn number(ty: &Ty) -> Number {
    match ty {
        Ty::Int(int) => Number::Int(*int),
        Ty::F32 => Number::F32,
        Ty::F64 => Number::F64,
        _ => Number::Int(IntType::U8),
    }
}

fn int_with_literal(dst: S, op: BinaryOp, a: S, b: i64) -> Option<Op> {
    let is_power_of_two = b > 0 && b.count_ones() == 1;
    Some(match op {
        BinaryOp::Add => Op::AddImm { dst, a, b },
        BinaryOp::Sub => Op::AddImm { dst, a, b: b.checked_neg()? },
        BinaryOp::Mul => Op::MulImm { dst, a, b },
        BinaryOp::FloorDiv if is_power_of_two => Op::ShiftRightImm { dst, a, b: b.ilog2().into() },
        BinaryOp::FloorDiv if b > 0 => Op::FloorDivImm { dst, a, b },
        BinaryOp::Mod if is_power_of_two => Op::AndImm { dst, a, b: b - 1 },
        BinaryOp::Mod if b > 0 => Op::ModImm { dst, a, b },
        BinaryOp::BitAnd => Op::AndImm { dst, a, b },
        BinaryOp::Shr if (0..64).contains(&b) => Op::ShiftRightImm { dst, a, b },
        _ => return None,
    })
}

fn float_with_literal(dst: S, op: BinaryOp, a: S, b: f64) -> Option<Op> {
    Some(match op {
        BinaryOp::Add => Op::FloatAddImm { dst, a, b: Float(b.to_bits()) },
        BinaryOp::Sub => Op::FloatAddImm { dst, a, b: Float((-b).to_bits()) },
        BinaryOp::Mul => Op::FloatMulImm { dst, a, b: Float(b.to_bits()) },
        _ => return None,
    })
}

/// The bit operators have instructions of their own, and never get here.
fn arithmetic(op: BinaryOp) -> Arithmetic {
    match op {
        BinaryOp::Add | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => Arithmetic::Add,
        BinaryOp::Sub => Arithmetic::Sub,
        BinaryOp::Mul => Arithmetic::Mul,
        BinaryOp::Div => Arithmetic::Div,
        BinaryOp::FloorDiv => Arithmetic::FloorDiv,
        BinaryOp::Mod => Arithmetic::Mod,
        BinaryOp::Pow => Arithmetic::Pow,
        BinaryOp::Shl => Arithmetic::ShiftLeft,
        BinaryOp::Shr => Arithmetic::ShiftRight,
    }
}
