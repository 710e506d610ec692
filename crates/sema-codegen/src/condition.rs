//! Conditions, which compile to jumps.

use sema_analysis::tree::{CompareOp, Expr, ExprKind, Literal, LogicalOp, UnaryOp};
use sema_analysis::{IntType, Ty};
use sema_bytecode::{Comparison, Float, Op, Place, S, Scalar};

use crate::arithmetic::Right;
use crate::builder::{Builder, Label, Reg};

/// Up to this many literals after `in` are compared one by one, and no list is built.
const FEW_CHOICES: usize = 8;

impl<'db> Builder<'_, 'db> {
    /// Jumps if the condition comes out as `when`.
    pub(crate) fn branch(&mut self, condition: &'db Expr, when: bool, to: Label) {
        let condition = self.known(condition.unforgotten());
        self.at(condition.loc, |this| match (&condition.kind, this.as_native(condition)) {
            (ExprKind::Literal(Literal::Bool(flag)), _) if *flag == when => this.emit(Op::Jump { to }),
            (ExprKind::Literal(_), _) => {}
            (ExprKind::Unary(UnaryOp::Not, inner), _) => this.branch(inner, !when, to),
            (ExprKind::Logical(op, left, right), _) => {
                let (decides, skip) = (*op == LogicalOp::Or, this.label());
                this.branch(left, decides, if decides == when { to } else { skip });
                this.branch(right, when, to);
                this.bind(skip);
            }
            (ExprKind::Compare(CompareOp::In, item, container), _) => {
                this.contains(item, container, when, to)
            }
            (ExprKind::Compare(op, left, right), _) => {
                let left = this.operand_before(left, [&**right]);
                this.compare(*op, left, right, when, to);
            }
            (_, Some((name @ ("Option.is_none" | "Option.is_some"), [option]))) => {
                let src = this.place(option);
                this.emit(Op::JumpNone { src, when: when == (name == "Option.is_none"), to });
            }
            _ => {
                let src = this.scalar(condition);
                this.emit(Op::JumpIf { src, when, to });
            }
        });
    }

    /// A condition as a `bool`.
    pub(crate) fn truth(&mut self, dst: Reg, condition: &'db Expr) {
        self.via_scalar(dst, Scalar::Bool, |this, dst| {
            let (no, end) = (this.label(), this.label());
            this.branch(condition, false, no);
            this.emit(Op::Const { dst, bits: 1 });
            this.emit(Op::Jump { to: end });
            this.bind(no);
            this.emit(Op::Const { dst, bits: 0 });
            this.bind(end);
        });
    }

    pub(crate) fn compare(&mut self, op: CompareOp, left: Reg, right: &'db Expr, when: bool, to: Label) {
        let ty = self.base(right);
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        match (&ty, &self.known(right.unforgotten()).kind) {
            (Ty::Option(_) | Ty::Enum(..), ExprKind::Construct { variant, fields })
                if is_equality && fields.is_empty() =>
            {
                let src = self.boxed(left).into();
                self.branch_on_variant(src, &ty, *variant, when == (op == CompareOp::Eq), to);
            }
            (Ty::Bool | Ty::Int(_), _) if is_equality || ty != Ty::Int(IntType::U64) => {
                let (a, b) = (self.unboxed(left), self.right_scalar(right));
                self.compare_ints(if when { op } else { opposite(op) }, a, b, to);
            }
            (Ty::F32 | Ty::F64, _) => {
                let (a, b) = (self.unboxed(left), self.right_scalar(right));
                self.compare_floats(op, a, b, when, to);
            }
            (Ty::Str, ExprKind::Literal(Literal::Str(text))) if is_equality => {
                let (a, b) =
                    (self.boxed(left), self.linker.literal(sema_bytecode::Literal::Str(text.clone())));
                self.emit(Op::JumpLiteral { a, b, when: when == (op == CompareOp::Eq), to });
            }
            _ if is_equality => {
                let (b, a) = (self.boxed(left), self.place(right));
                self.emit(Op::JumpEqual { a, b, when: when == (op == CompareOp::Eq), to });
            }
            _ => {
                let (a, b) = (self.boxed(left), self.value(right));
                let comparison = match op {
                    CompareOp::Lt => Comparison::Less,
                    CompareOp::Le => Comparison::LessOrEqual,
                    CompareOp::Gt => Comparison::Greater,
                    _ => Comparison::GreaterOrEqual,
                };
                self.emit(Op::JumpOrdered { a, b, comparison, when, to });
            }
        }
    }

    pub(crate) fn branch_on_variant(&mut self, src: Place, ty: &Ty, variant: u32, when: bool, to: Label) {
        let op = match ty {
            Ty::Option(_) => Op::JumpNone { src, when: when == (variant == 0), to },
            _ => Op::JumpTag { src, tag: self.slot(variant as usize), when, to },
        };
        self.emit(op);
    }

    fn compare_ints(&mut self, op: CompareOp, a: S, b: Right, to: Label) {
        use CompareOp::*;
        let instruction = match (op, b) {
            (Eq, Right::Literal(b)) => Op::JumpEqImm { a, b, to },
            (Ne, Right::Literal(b)) => Op::JumpNotEqImm { a, b, to },
            (Lt, Right::Literal(b)) => Op::JumpLessImm { a, b, to },
            (Gt, Right::Literal(b)) => Op::JumpGreaterImm { a, b, to },
            (Le, Right::Literal(b)) if b < i64::MAX => Op::JumpLessImm { a, b: b + 1, to },
            (Ge, Right::Literal(b)) if b > i64::MIN => Op::JumpGreaterImm { a, b: b - 1, to },
            _ => {
                let b = self.in_register(b);
                match op {
                    Lt => Op::JumpLess { a, b, to },
                    Le => Op::JumpLessEq { a, b, to },
                    Gt => Op::JumpLess { a: b, b: a, to },
                    Ge => Op::JumpLessEq { a: b, b: a, to },
                    Ne => Op::JumpNotEq { a, b, to },
                    Eq | In => Op::JumpEq { a, b, to },
                }
            }
        };
        self.emit(instruction);
    }

    fn compare_floats(&mut self, op: CompareOp, a: S, b: Right, when: bool, to: Label) {
        use CompareOp::*;
        let instruction = match (op, b) {
            (Lt, Right::Literal(bits)) => Op::JumpFloatLessImm { a, b: Float(bits as u64), when, to },
            (Gt, Right::Literal(bits)) => Op::JumpFloatGreaterImm { a, b: Float(bits as u64), when, to },
            _ => {
                let b = self.in_register(b);
                match op {
                    Eq | In => Op::JumpFloatEq { a, b, when, to },
                    Ne => Op::JumpFloatEq { a, b, when: !when, to },
                    Lt => Op::JumpFloatLess { a, b, when, to },
                    Le => Op::JumpFloatLessEq { a, b, when, to },
                    Gt => Op::JumpFloatLess { a: b, b: a, when, to },
                    Ge => Op::JumpFloatLessEq { a: b, b: a, when, to },
                }
            }
        };
        self.emit(instruction);
    }

    fn contains(&mut self, item: &'db Expr, container: &'db Expr, when: bool, to: Label) {
        let item = self.operand_before(item, [container]);
        let is_literal = |choice: &Expr| matches!(choice.kind, ExprKind::Literal(_));
        let counts_by_one =
            |args: &'db [Expr]| args.get(2).is_none_or(|step| self.int_literal(step) == Some(1));
        match (&container.kind, self.as_native(container)) {
            (_, Some(("range", args))) if counts_by_one(args) => {
                let (item, (start, stop)) = (self.unboxed(item), self.range_bounds(args));
                let outside = if when { self.label() } else { to };
                self.emit(Op::JumpLess { a: item, b: start, to: outside });
                let test = if when { CompareOp::Lt } else { CompareOp::Ge };
                self.compare_ints(test, item, Right::Register(stop), to);
                if when {
                    self.bind(outside);
                }
            }
            (ExprKind::Collection(choices), _)
                if choices.len() <= FEW_CHOICES && choices.iter().all(is_literal) =>
            {
                let found = if when { to } else { self.label() };
                choices.iter().for_each(|choice| self.compare(CompareOp::Eq, item, choice, true, found));
                if !when {
                    self.emit(Op::Jump { to });
                    self.bind(found);
                }
            }
            _ => {
                let (item, container) = (self.boxed(item), self.place(container));
                self.emit(Op::JumpContains { container, item, when, to });
            }
        }
    }
}

pub(crate) fn is_false(expr: &Expr) -> bool {
    expr.kind == ExprKind::Literal(Literal::Bool(false))
}

/// Right for integers only: no comparison holds for a float that is not a number.
fn opposite(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Eq | CompareOp::In => CompareOp::Ne,
        CompareOp::Ne => CompareOp::Eq,
        CompareOp::Lt => CompareOp::Ge,
        CompareOp::Le => CompareOp::Gt,
        CompareOp::Gt => CompareOp::Le,
        CompareOp::Ge => CompareOp::Lt,
    }
}
