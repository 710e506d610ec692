//! Giving registers to variables. One that a single outermost statement uses has its register for that long.

use foldhash::HashMap;
use sema_analysis::tree::{Expr, ExprKind, LocalId, PatternKind, Stmt, StmtKind};
use sema_analysis::{Node, Ty};

use crate::builder::Builder;

/// How one function uses one variable.
struct Usage {
    /// The outermost statement that has every use, if one does.
    within: Option<usize>,
    /// How many uses need the value in one piece.
    whole: i64,
}

impl<'db> Builder<'_, 'db> {
    /// Compiles the outermost block of the function.
    pub(crate) fn outer_block(&mut self, block: &'db [Stmt]) {
        let mut usages: Vec<(LocalId, Usage)> = usages(block).into_iter().collect();
        usages.retain(|(local, _)| !self.locals.contains_key(local));
        usages.sort_by_key(|(local, usage)| (usage.within, *local));
        let mut usages = usages.into_iter().peekable();
        let mut declare = |this: &mut Self, within| {
            while let Some((local, usage)) = usages.next_if(|(_, usage)| usage.within == within) {
                this.declare(local, usage.whole == 0);
            }
            this.floor = this.top;
        };
        declare(self, None);
        for (index, stmt) in block.iter().enumerate() {
            self.scoped(|this| {
                declare(this, Some(index));
                this.statement(stmt);
            });
        }
        self.floor = self.top;
    }

    /// Compiles a function that gives one expression of the body.
    pub(crate) fn outer_expression(&mut self, before: &[&'db Stmt], expr: &'db Expr) {
        (self.body.param_count..self.body.locals.len())
            .for_each(|id| self.declare(LocalId(id as u32), false));
        self.floor = self.top;
        before.iter().for_each(|stmt| self.statement(stmt));
        self.return_value(expr);
    }

    /// A temporary tuple that is only taken apart, as in `a, b = b, a`, gets a register for each field.
    fn declare(&mut self, id: LocalId, only_in_parts: bool) {
        let local = self.body.local(id);
        match &local.ty {
            Ty::Tuple(fields) if only_in_parts && local.name.is_empty() => {
                let registers = fields.iter().map(|field| self.temporary(self.bank(field))).collect();
                self.split.insert(id, registers);
            }
            ty => {
                let register = self.temporary(self.bank(ty));
                self.locals.insert(id, register);
            }
        }
    }
}

fn usages(block: &[Stmt]) -> HashMap<LocalId, Usage> {
    let mut usages: HashMap<LocalId, Usage> = HashMap::default();
    for (index, stmt) in block.iter().enumerate() {
        let mut note = |local: &LocalId, whole: i64| {
            let usage = usages.entry(*local).or_insert(Usage { within: Some(index), whole: 0 });
            usage.within = usage.within.filter(|within| *within == index);
            usage.whole += whole;
        };
        // Every mention counts as a whole use, and a parent that needs only the parts takes that back.
        Node::Stmt(stmt).walk(&mut |node| match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::For { local, .. } => note(local, 0),
                StmtKind::Assign { place, .. } => match (&place.kind, place.place_root()) {
                    (ExprKind::Local(local), _) => note(local, -1),
                    (_, root) => root.iter().for_each(|root| note(root, 1)),
                },
                _ => {}
            },
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Local(local) => note(local, 1),
                ExprKind::Field(record, _) => {
                    if let ExprKind::Local(local) = &record.kind {
                        note(local, -1);
                    }
                }
                ExprKind::Lambda(lambda) => lambda.captures.iter().for_each(|local| note(local, 1)),
                _ => {}
            },
            Node::Pattern(pattern) => {
                if let PatternKind::Bind(local, _) = &pattern.kind {
                    note(local, 1);
                }
            }
        });
    }
    usages
}
