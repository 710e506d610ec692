//! Expressions: where each kind is sent, and the ways to ask for a value.

use sema_analysis::tree::{Conversion, Expr, ExprKind, UnaryOp};
use sema_analysis::{ItemId, Ty, defs};
use sema_bytecode::{Args, Literal, Op, Operation, S, Scalar, V};

use crate::builder::{Builder, Reg};

impl<'db> Builder<'_, 'db> {
    /// Puts the value in `dst`, which is written only after everything else has been read.
    pub(crate) fn evaluate(&mut self, expr: &'db Expr, dst: Reg) {
        if let Some(src) = self.variable(expr) {
            return self.copy(dst, src);
        }
        let ty = self.base(expr);
        self.at(expr.loc, |this| this.compute(expr, &ty, dst));
        if let Reg::V(dst) = dst {
            self.wrote(dst, &ty);
        }
    }

    fn compute(&mut self, expr: &'db Expr, ty: &Ty, dst: Reg) {
        match &self.known(expr).kind {
            ExprKind::Literal(literal) => self.literal(dst, literal, ty),
            ExprKind::Const(item) => self.via_value(dst, |this, dst| this.named_constant(dst, *item)),
            ExprKind::Default { body, type_args } => {
                self.call_body_into(dst, *body, self.all_concrete(type_args), &[]);
            }
            ExprKind::Site => {
                let bits = self.linker.site(self.item, &self.type_args) as i64;
                self.via_scalar(dst, Scalar::Int, |this, dst| this.emit(Op::Const { dst, bits }));
            }
            ExprKind::Format(parts) => self.via_value(dst, |this, dst| this.format(dst, parts)),
            ExprKind::Collection(items) => self.via_value(dst, |this, dst| this.collection(dst, ty, items)),
            ExprKind::Dict(entries) => self.via_value(dst, |this, dst| this.dict(dst, entries)),
            ExprKind::Construct { variant, fields } => {
                self.via_value(dst, |this, dst| this.construct(dst, ty, *variant, fields));
            }
            ExprKind::TryConstruct { variant, fields } => {
                self.via_value(dst, |this, dst| this.try_construct(dst, ty, *variant, fields));
            }
            ExprKind::Field(record, slot) => self.field(dst, record, *slot),
            ExprKind::Index(container, index) => self.index(dst, container, index),
            ExprKind::Slice { target, start, stop, step } => self.slice(dst, target, [start, stop, step]),
            ExprKind::Compare(..) | ExprKind::Logical(..) | ExprKind::Unary(UnaryOp::Not, _) => {
                self.truth(dst, expr);
            }
            ExprKind::Unary(op, operand) => self.unary(dst, *op, operand),
            ExprKind::Binary(op, left, right) => self.binary(dst, *op, left, right),
            ExprKind::If { condition, then, otherwise } => {
                let (skip, end) = (self.label(), self.label());
                self.branch(condition, false, skip);
                self.evaluate(then, dst);
                self.emit(Op::Jump { to: end });
                self.bind(skip);
                self.evaluate(otherwise, dst);
                self.bind(end);
            }
            ExprKind::Convert(Conversion::Number, operand) => self.convert_number(dst, operand, ty),
            ExprKind::Convert(Conversion::Forget, operand) => self.evaluate(operand, dst),
            ExprKind::Convert(Conversion::Items, operand) => {
                self.operate(dst, Operation::ToList, [&**operand])
            }
            ExprKind::Convert(Conversion::Refine, operand) => {
                let value = self.temporary(self.bank(ty));
                self.evaluate(operand, value);
                self.refine(value, &self.concrete(&expr.ty));
                self.copy(dst, value);
            }
            ExprKind::Call { function, type_args, args } => {
                self.call(dst, expr, *function, type_args, args, None)
            }
            ExprKind::Apply { callee, args } => self.apply(dst, ty, callee, args),
            ExprKind::Lambda(lambda) => self.via_value(dst, |this, dst| this.lambda(dst, lambda, ty)),
            ExprKind::Block(block, value) => {
                self.block(block);
                self.evaluate(value, dst);
            }
            ExprKind::Local(_) | ExprKind::Error => self.fail("internal error: unchecked code was compiled"),
        }
    }

    /// The register that already holds the value, if one does.
    pub(crate) fn variable(&self, expr: &Expr) -> Option<Reg> {
        match &expr.unforgotten().kind {
            ExprKind::Local(local) => self.locals.get(local).copied(),
            ExprKind::Field(record, slot) => match &record.kind {
                ExprKind::Local(local) => self.split.get(local).map(|fields| fields[*slot as usize]),
                _ => None,
            },
            _ => None,
        }
    }

    /// The value in its own bank: a variable's register, or a new temporary.
    pub(crate) fn operand(&mut self, expr: &'db Expr) -> Reg {
        self.variable(expr).unwrap_or_else(|| {
            let dst = self.temporary(self.bank(&expr.ty));
            self.evaluate(expr, dst);
            dst
        })
    }

    /// Like [`Builder::operand`], for a value that has to last while `later` is evaluated.
    pub(crate) fn operand_before(
        &mut self,
        expr: &'db Expr,
        later: impl IntoIterator<Item = &'db Expr>,
    ) -> Reg {
        let operand = self.operand(expr);
        let at_risk = self.is_variable(operand) && later.into_iter().any(|later| self.disturbs(later, expr));
        if at_risk { self.duplicate(operand) } else { operand }
    }

    pub(crate) fn scalar(&mut self, expr: &'db Expr) -> S {
        let operand = self.operand(expr);
        self.unboxed(operand)
    }

    /// The value in the value bank, boxed if it is a scalar.
    pub(crate) fn value(&mut self, expr: &'db Expr) -> V {
        if let Some(Reg::V(register)) = self.variable(expr) {
            return register;
        }
        let dst = self.new_value();
        self.evaluate(expr, Reg::V(dst));
        dst
    }

    pub(crate) fn args(
        &mut self,
        exprs: impl IntoIterator<Item = &'db Expr, IntoIter: ExactSizeIterator>,
    ) -> Args {
        let exprs = exprs.into_iter();
        let args = self.new_args(exprs.len());
        exprs.zip(args.registers()).for_each(|(expr, dst)| self.evaluate(expr, Reg::V(dst)));
        args
    }

    pub(crate) fn args_from(&mut self, sources: &[Reg]) -> Args {
        let args = self.new_args(sources.len());
        sources.iter().zip(args.registers()).for_each(|(src, dst)| self.copy(Reg::V(dst), *src));
        args
    }

    pub(crate) fn operate<const N: usize>(
        &mut self,
        dst: Reg,
        operation: Operation,
        operands: [&'db Expr; N],
    ) {
        self.via_value(dst, |this, dst| {
            let args = this.args(operands);
            this.emit(Op::Operate { dst, operation, args });
        });
    }

    fn slice(&mut self, dst: Reg, target: &'db Expr, bounds: [&'db Option<Box<Expr>>; 3]) {
        self.via_value(dst, |this, dst| {
            // The VM takes a bound that is missing at the end for `None`.
            let written = bounds.iter().rposition(|bound| bound.is_some()).map_or(0, |last| last + 1);
            let args = this.new_args(1 + written);
            this.evaluate(target, Reg::V(args.start));
            for (bound, register) in bounds.into_iter().zip(args.registers().skip(1)) {
                match bound {
                    Some(bound) => this.evaluate(bound, Reg::V(register)),
                    None => this.load(register, Literal::Nothing),
                }
            }
            this.emit(Op::Operate { dst, operation: Operation::Slice, args });
        });
    }

    /// A constant is evaluated where it is first needed.
    fn named_constant(&mut self, dst: V, item: ItemId) {
        let (constant, known) = (self.linker.constant(item), self.label());
        self.emit(Op::Constant { dst, constant, to: known });
        self.call_body_into(Reg::V(dst), defs::main_body(self.db, item), Default::default(), &[]);
        self.emit(Op::SetConstant { constant, src: dst });
        self.bind(known);
    }
}
