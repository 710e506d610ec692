//! `match`: the arms are tried in order, each as a run of tests that jump to the next arm.

use sema_analysis::tree::{Arm, CompareOp, Expr, Pattern, PatternKind};
use sema_analysis::{Node, Ty};
use sema_base::with_stack;
use sema_bytecode::{Hop, Op, Operation, Scalar, V};

use crate::builder::{Builder, Label, Reg};

impl<'db> Builder<'_, 'db> {
    pub(crate) fn match_statement(&mut self, subject: &'db Expr, arms: &'db [Arm]) {
        let mut value = self.operand_before(subject, arms.iter().filter_map(|arm| arm.guard.as_ref()));
        if self.is_variable(value) && arms.iter().any(|arm| self.binds(&arm.pattern, value)) {
            value = self.duplicate(value);
        }
        let end = self.label();
        for (index, arm) in arms.iter().enumerate() {
            // Some arm matches, so the last one needs no tests.
            let next = (index + 1 < arms.len()).then(|| self.label());
            self.scoped(|this| this.test(&arm.pattern, value, next));
            if let Some(guard) = &arm.guard {
                self.branch(guard, false, next.unwrap_or(end));
            }
            self.block(&arm.body);
            if let Some(next) = next {
                self.emit(Op::Jump { to: end });
                self.bind(next);
            }
        }
        self.bind(end);
    }

    fn binds(&self, pattern: &Pattern, register: Reg) -> bool {
        let mut found = false;
        Node::Pattern(pattern).walk(&mut |node| {
            if let Node::Pattern(Pattern { kind: PatternKind::Bind(local, _), .. }) = node {
                found |= self.locals.get(local) == Some(&register);
            }
        });
        found
    }

    /// Binds the pattern's variables, or jumps to `miss`. With no `miss`, the value is known to match.
    fn test(&mut self, pattern: &'db Pattern, value: Reg, miss: Option<Label>) {
        with_stack(|| match &pattern.kind {
            PatternKind::Any => {}
            PatternKind::Bind(local, inner) => {
                self.test(inner, value, miss);
                self.copy(self.locals[local], value);
            }
            PatternKind::Equals(expected) => {
                miss.into_iter().for_each(|miss| self.compare(CompareOp::Eq, value, expected, false, miss));
            }
            PatternKind::Construct { variant, fields } => {
                let record = self.boxed(value);
                self.test_fields(&self.concrete(&pattern.ty).base(self.db), *variant, fields, record, miss);
            }
            PatternKind::List { first, rest, last } => {
                let list = self.boxed(value);
                self.test_items(first, rest.as_deref(), last, list, miss);
            }
            PatternKind::Or(alternatives) => {
                let Some((last, others)) = alternatives.split_last() else { return };
                let matched = self.label();
                for alternative in others {
                    let next = self.label();
                    self.scoped(|this| this.test(alternative, value, Some(next)));
                    self.emit(Op::Jump { to: matched });
                    self.bind(next);
                }
                self.test(last, value, miss);
                self.bind(matched);
            }
        });
    }

    /// Tests a part of the value, which `read` puts in the register that it is given.
    fn test_part(&mut self, pattern: &'db Pattern, miss: Option<Label>, read: impl FnOnce(&mut Self, Reg)) {
        self.scoped(|this| match &pattern.kind {
            PatternKind::Any => {}
            PatternKind::Bind(local, inner) if inner.kind == PatternKind::Any => {
                read(this, this.locals[local])
            }
            _ => {
                let part = this.temporary(this.bank(&pattern.ty));
                read(this, part);
                this.test(pattern, part, miss);
            }
        });
    }

    fn test_fields(&mut self, ty: &Ty, variant: u32, fields: &'db [Pattern], record: V, miss: Option<Label>) {
        if let Some(miss) = miss.filter(|_| ty.variant_count(self.db) > 1) {
            self.branch_on_variant(record.into(), ty, variant, false, miss);
        }
        // Tests come before bindings, so that an arm that misses changes as few variables as it can.
        let mut fields: Vec<(usize, &Pattern)> = fields.iter().enumerate().collect();
        fields.sort_by_key(|(_, field)| matches!(field.kind, PatternKind::Bind(..)));
        for (slot, field) in fields {
            self.test_part(field, miss, |this, dst| match ty {
                Ty::Option(_) => this.unwrap(dst, record),
                _ => {
                    let hop = Hop::Field(this.slot(slot));
                    this.read(dst, record.into(), hop);
                }
            });
        }
    }

    fn test_items(
        &mut self,
        first: &'db [Pattern],
        rest: Option<&'db Pattern>,
        last: &'db [Pattern],
        list: V,
        miss: Option<Label>,
    ) {
        let (before, after) = (first.len() as i64, last.len() as i64);
        let (a, b) = (self.new_scalar(), before + after);
        self.emit(Op::Len { dst: a, container: list.into() });
        if let Some(to) = miss {
            self.emit(if rest.is_some() {
                Op::JumpLessImm { a, b, to }
            } else {
                Op::JumpNotEqImm { a, b, to }
            });
        }
        for (item, index) in first.iter().zip(0..).chain(last.iter().zip(-after..)) {
            self.test_part(item, miss, |this, dst| {
                let hop = Hop::Item(this.constant(index));
                this.read(dst, list.into(), hop);
            });
        }
        let Some(rest) = rest else { return };
        self.test_part(rest, miss, |this, dst| {
            let (start, stop) = (this.constant(before), this.new_scalar());
            this.emit(Op::AddImm { dst: stop, a, b: -after });
            let args = this.args_from(&[Reg::V(list), Reg::S(start, Scalar::Int), Reg::S(stop, Scalar::Int)]);
            this.via_value(dst, |this, dst| {
                this.emit(Op::Operate { dst, operation: Operation::Slice, args })
            });
        });
    }

    /// What is inside an `Option` that is known to be `Some`.
    pub(crate) fn unwrap(&mut self, dst: Reg, option: V) {
        match dst {
            Reg::S(..) => self.copy(dst, Reg::V(option)),
            Reg::V(dst) => self.emit(Op::Unwrap { dst, src: option.into() }),
        }
    }
}
