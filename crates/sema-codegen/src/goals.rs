//! Takes a predicate apart into a [`Goal`], with a function for each condition and each side of a comparison.

use ecow::EcoVec;
use sema_analysis::tree::{Body, CompareOp, Expr, ExprKind, LocalId, LogicalOp, Stmt, StmtKind, UnaryOp};
use sema_analysis::{BodyId, Node, Ty, body, defs};
use sema_base::with_stack;
use sema_bytecode::{Condition, FieldChain, FunctionId, Goal, Relation, Side};

use crate::linker::{Linker, Source};

/// How many helper functions deep a predicate is followed.
const HELPER_DEPTH: usize = 3;

/// None unless the body is one `bool` expression over one value.
pub(crate) fn of_predicate(linker: &mut Linker, id: BodyId, type_args: EcoVec<Ty>) -> Option<Goal> {
    Predicate::of(linker, id, type_args, Vec::new(), 0)?.whole(linker, true)
}

/// The expression at a position of the body's walk, after the statements outside it that give it temporaries,
/// as the first half of `a <= f(b) <= c` does for the second.
pub(crate) fn part(body: &Body, position: usize) -> (Vec<&Stmt>, &Expr) {
    let expr = expressions(body)[position];
    let (mut read, mut inside, mut before) = (Vec::new(), Vec::new(), Vec::new());
    Node::Expr(expr).walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => read.push(*local),
        Node::Stmt(stmt) => inside.extend(assignment(stmt).map(|(local, _)| local)),
        _ => {}
    });
    body.walk(|node| {
        if let Node::Stmt(stmt) = node
            && assignment(stmt).is_some_and(|(local, _)| read.contains(&local) && !inside.contains(&local))
        {
            before.push(stmt);
        }
    });
    (before, expr)
}

fn expressions(body: &Body) -> Vec<&Expr> {
    let mut all = Vec::new();
    body.each_expr(|expr| all.push(expr));
    all
}

fn assignment(stmt: &Stmt) -> Option<(LocalId, &Expr)> {
    match &stmt.kind {
        StmtKind::Assign { place: Expr { kind: ExprKind::Local(local), .. }, value } => Some((*local, value)),
        _ => None,
    }
}

struct Predicate<'db> {
    id: BodyId,
    body: &'db Body,
    expressions: Vec<&'db Expr>,
    type_args: EcoVec<Ty>,
    argument: FieldChain,
    depth: usize,
}

impl<'db> Predicate<'db> {
    fn of(
        linker: &Linker<'db>,
        id: BodyId,
        type_args: EcoVec<Ty>,
        argument: FieldChain,
        depth: usize,
    ) -> Option<Predicate<'db>> {
        let body = body(linker.db, id);
        let fits = body.param_count == 1 && body.result == Ty::Bool && depth <= HELPER_DEPTH;
        fits.then(|| Predicate { id, body, expressions: expressions(body), type_args, argument, depth })
    }

    fn whole(&self, linker: &mut Linker<'db>, wanted: bool) -> Option<Goal> {
        Some(self.goal(linker, self.body.value()?, wanted))
    }

    fn goal(&self, linker: &mut Linker<'db>, expr: &'db Expr, wanted: bool) -> Goal {
        with_stack(|| match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.goal(linker, inner, !wanted),
            ExprKind::Logical(op, left, right) => {
                let both = vec![self.goal(linker, left, wanted), self.goal(linker, right, wanted)];
                if (*op == LogicalOp::And) == wanted { Goal::All(both) } else { Goal::Any(both) }
            }
            ExprKind::If { condition, then, otherwise } => {
                let mut branch = |taken, value| {
                    Goal::All(vec![self.goal(linker, condition, taken), self.goal(linker, value, wanted)])
                };
                Goal::Any(vec![branch(true, then), branch(false, otherwise)])
            }
            ExprKind::Block(block, value)
                if matches!(value.kind, ExprKind::Compare(..) | ExprKind::Logical(..))
                    && block.iter().all(|stmt| assignment(stmt).is_some()) =>
            {
                self.goal(linker, value, wanted)
            }
            _ => self.helper(linker, expr, wanted).unwrap_or_else(|| self.condition(linker, expr, wanted)),
        })
    }

    /// The goal of a function that is handed a part of the subject, such as `self.is_balanced()`.
    fn helper(&self, linker: &mut Linker<'db>, expr: &'db Expr, wanted: bool) -> Option<Goal> {
        let ExprKind::Call { function, type_args, args } = &expr.kind else { return None };
        let type_args = type_args.iter().map(|ty| ty.substitute(&self.type_args)).collect();
        let (id, argument) = (defs::function_def(linker.db, *function).body?, self.place(args.first()?)?);
        Predicate::of(linker, id, type_args, argument, self.depth + 1)?.whole(linker, wanted)
    }

    fn condition(&self, linker: &mut Linker<'db>, expr: &'db Expr, wanted: bool) -> Goal {
        let relation = relation(linker, expr, wanted).map(|(relation, left, right)| {
            let mut side = |expr| Side { value: self.function(linker, expr), place: self.place(expr) };
            (relation, side(left), side(right))
        });
        let mut reads = Vec::new();
        let position = self.position(expr);
        part(self.body, position).0.into_iter().for_each(|stmt| self.reads(Node::Stmt(stmt), &mut reads));
        self.reads(Node::Expr(expr), &mut reads);
        let (argument, test) = (self.argument.clone(), self.function(linker, expr));
        Goal::Condition(Box::new(Condition { argument, test, wanted, reads, relation }))
    }

    fn position(&self, expr: &Expr) -> usize {
        let position = self.expressions.iter().position(|known| std::ptr::eq(*known, expr));
        position.expect("the expression is one of this body's")
    }

    fn function(&self, linker: &mut Linker<'db>, expr: &Expr) -> FunctionId {
        linker.function(Source::Part(self.id, self.position(expr)), self.type_args.clone())
    }

    fn place(&self, expr: &Expr) -> Option<FieldChain> {
        match &expr.unforgotten().kind {
            ExprKind::Local(LocalId(0)) => Some(self.argument.clone()),
            ExprKind::Field(owner, index) => Some([self.place(owner)?, vec![*index as usize]].concat()),
            _ => None,
        }
    }

    fn reads(&self, node: Node<'db>, found: &mut Vec<FieldChain>) {
        match if let Node::Expr(expr) = node { self.place(expr) } else { None } {
            Some(place) => found.push(place),
            None => node.each_child(|child| self.reads(child, found)),
        }
    }
}

/// What makes the expression give `wanted`.
fn relation<'db>(linker: &Linker, expr: &'db Expr, wanted: bool) -> Option<(Relation, &'db Expr, &'db Expr)> {
    use CompareOp::*;
    match &expr.kind {
        ExprKind::Compare(op, left, right) => Some(match (op, wanted) {
            (Eq, true) | (Ne, false) => (Relation::Equal, left, right),
            (Lt, true) | (Ge, false) => (Relation::Below, left, right),
            (Le, true) | (Gt, false) => (Relation::AtMost, left, right),
            (Gt, true) | (Le, false) => (Relation::Below, right, left),
            (Ge, true) | (Lt, false) => (Relation::AtMost, right, left),
            (In, true) => (Relation::In, left, right),
            _ => return None,
        }),
        ExprKind::Call { function, args, .. } if wanted && args.len() == 2 => {
            let relation = match function.qualified_name(linker.db).as_str() {
                "str.startswith" => Relation::StartsWith,
                "str.endswith" => Relation::EndsWith,
                "str.matches" => Relation::Matches,
                _ => return None,
            };
            Some((relation, &args[0], &args[1]))
        }
        _ => None,
    }
}
