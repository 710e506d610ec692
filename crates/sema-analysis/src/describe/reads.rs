//! The fields that a clause reads, which are those that a repair round opens when the clause fails.

use ecow::EcoString;
use indexmap::IndexSet;

use crate::tree::{Expr, ExprKind, LocalId};
use crate::{BodyId, Db, ItemId, Node, Ty, body, defs};

/// How many calls deep a value is followed. Past that, all of it counts as read.
const CALL_DEPTH: usize = 3;

type Path = Vec<EcoString>;

/// Paths of wire names, none of them inside another. The empty path is the whole value.
pub(super) fn of_first_parameter(db: &dyn Db, id: BodyId) -> Vec<Path> {
    let mut found = IndexSet::new();
    Reads { db, root: LocalId(0), prefix: &[], depth: 0 }.body(id, &mut found);
    let is_outermost = |path: &&Path| (0..path.len()).all(|length| !found.contains(&path[..length]));
    found.iter().filter(is_outermost).cloned().collect()
}

/// A walk of one body, in which the variable `root` holds the part of the value at `prefix`.
#[derive(Clone, Copy)]
struct Reads<'a> {
    db: &'a dyn Db,
    root: LocalId,
    prefix: &'a [EcoString],
    depth: usize,
}

impl Reads<'_> {
    fn body(self, id: BodyId, found: &mut IndexSet<Path>) {
        body(self.db, id).block.iter().for_each(|stmt| self.node(Node::Stmt(stmt), found));
    }

    fn node(self, node: Node, found: &mut IndexSet<Path>) {
        if let Node::Expr(expr) = node {
            if let Some(path) = self.path(expr) {
                found.insert(path);
                return;
            }
            if let ExprKind::Call { function, args, .. } = &expr.kind {
                return self.call(*function, args, found);
            }
        }
        node.each_child(|child| self.node(child, found));
    }

    /// Follows a struct into the function that it is handed to, so that `self.subtotal()` opens only what it sums.
    fn call(self, function: ItemId, args: &[Expr], found: &mut IndexSet<Path>) {
        let callee = defs::function_def(self.db, function).body.filter(|_| self.depth < CALL_DEPTH);
        for (arg, index) in args.iter().zip(0..) {
            match (callee, self.path(arg)) {
                (Some(callee), Some(path)) if matches!(arg.ty, Ty::Struct(..)) => {
                    Reads { root: LocalId(index), prefix: &path, depth: self.depth + 1, ..self }
                        .body(callee, found);
                }
                _ => self.node(Node::Expr(arg), found),
            }
        }
    }

    /// The path of `root`, or of a chain of struct fields that starts from it.
    fn path(self, expr: &Expr) -> Option<Path> {
        match &expr.unforgotten().kind {
            ExprKind::Local(local) if *local == self.root => Some(self.prefix.to_vec()),
            ExprKind::Field(owner, index) => {
                let Ty::Struct(item, _) = &owner.ty else { return None };
                let mut path = self.path(owner)?;
                path.push(defs::struct_def(self.db, *item).fields.get(*index as usize)?.wire_name.clone());
                Some(path)
            }
            _ => None,
        }
    }
}
