//! Statements.

use sema_analysis::tree::{Expr, Stmt, StmtKind};
use sema_bytecode::Op;

use crate::builder::Builder;

impl<'db> Builder<'_, 'db> {
    pub(crate) fn block(&mut self, block: &'db [Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    pub(crate) fn statement(&mut self, stmt: &'db Stmt) {
        self.at(stmt.loc, |this| match &stmt.kind {
            StmtKind::Expr(expr) => _ = this.operand(expr),
            StmtKind::Assign { place, value } => this.assign(place, value),
            StmtKind::If { condition, then, otherwise } => this.if_statement(condition, then, otherwise),
            StmtKind::While { condition, body } => this.while_loop(condition, body),
            StmtKind::For { local, items, body } => this.for_loop(*local, items, body),
            StmtKind::Match { subject, arms } => this.match_statement(subject, arms),
            StmtKind::With { enter, body, leave, .. } => {
                this.operand(enter);
                this.leaves.push(leave);
                this.block(body);
                this.leaves.pop();
                this.statement(leave);
            }
            StmtKind::Return(value) => this.return_value(value),
            StmtKind::Break => this.leave_iteration(|innermost| innermost.end),
            StmtKind::Continue => this.leave_iteration(|innermost| innermost.next),
            StmtKind::Fault(message) => {
                let message = this.value(message);
                this.emit(Op::Fault { message });
            }
        });
    }

    fn if_statement(&mut self, condition: &'db Expr, then: &'db [Stmt], otherwise: &'db [Stmt]) {
        let (skip, end) = (self.label(), self.label());
        self.branch(condition, false, skip);
        self.block(then);
        if !otherwise.is_empty() {
            self.emit(Op::Jump { to: end });
        }
        self.bind(skip);
        self.block(otherwise);
        self.bind(end);
    }

    /// Ends the open `with` blocks but for the outermost `kept`, on the way to a jump out of them.
    pub(crate) fn leave_blocks(&mut self, kept: usize) {
        for index in (kept..self.leaves.len()).rev() {
            self.statement(self.leaves[index]);
        }
    }
}
