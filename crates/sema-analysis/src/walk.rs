//! Walks over the typed tree.

use sema_base::with_stack;

use crate::tree::{Body, Expr, ExprKind, FormatPart, Pattern, PatternKind, Stmt, StmtKind};

/// Any node of the typed tree.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
    Pattern(&'a Pattern),
}

pub(crate) enum NodeMut<'a> {
    Stmt(&'a mut Stmt),
    Expr(&'a mut Expr),
    Pattern(&'a mut Pattern),
}

/// The children of each node, stated once for both kinds of reference.
macro_rules! each_child {
    ($Node:ident, $node:expr, $visit:ident, $($borrow:tt)+) => {
        match $node {
            $Node::Stmt(stmt) => match $($borrow)+ stmt.kind {
                StmtKind::Expr(value) | StmtKind::Return(value) | StmtKind::Fault(value) => $visit($Node::Expr(value)),
                StmtKind::Assign { place, value } => [value, place].into_iter().map($Node::Expr).for_each($visit),
                StmtKind::If { condition, then, otherwise } => {
                    $visit($Node::Expr(condition));
                    [then, otherwise].into_iter().flatten().map($Node::Stmt).for_each($visit);
                }
                StmtKind::While { condition: head, body } | StmtKind::For { items: head, body, .. } => {
                    $visit($Node::Expr(head));
                    body.into_iter().map($Node::Stmt).for_each($visit);
                }
                StmtKind::Match { subject, arms } => {
                    $visit($Node::Expr(subject));
                    for arm in arms {
                        $visit($Node::Pattern($($borrow)+ arm.pattern));
                        ($($borrow)+ arm.guard).into_iter().map($Node::Expr).for_each(&mut $visit);
                        ($($borrow)+ arm.body).into_iter().map($Node::Stmt).for_each(&mut $visit);
                    }
                }
                StmtKind::With { enter, body, leave, .. } => {
                    $visit($Node::Expr(enter));
                    body.into_iter().chain([$($borrow)+ **leave]).map($Node::Stmt).for_each($visit);
                }
                StmtKind::Break | StmtKind::Continue => {}
            },
            $Node::Pattern(pattern) => match $($borrow)+ pattern.kind {
                PatternKind::Any => {}
                PatternKind::Bind(_, inner) => $visit($Node::Pattern(inner)),
                PatternKind::Equals(value) => $visit($Node::Expr(value)),
                PatternKind::Construct { fields: all, .. } | PatternKind::Or(all) => {
                    all.into_iter().map($Node::Pattern).for_each($visit);
                }
                PatternKind::List { first, rest, last } => {
                    let rest = rest.into_iter().map(|rest| $($borrow)+ **rest);
                    first.into_iter().chain(rest).chain(last).map($Node::Pattern).for_each($visit);
                }
            },
            $Node::Expr(expr) => match $($borrow)+ expr.kind {
                ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Const(_) => {}
                ExprKind::Default { .. } | ExprKind::Site | ExprKind::Error => {}
                ExprKind::Format(parts) => {
                    for part in parts {
                        if let FormatPart::Value { value, spec, .. } = part {
                            [value].into_iter().chain(spec).map($Node::Expr).for_each(&mut $visit);
                        }
                    }
                }
                ExprKind::Collection(all)
                | ExprKind::Construct { fields: all, .. }
                | ExprKind::TryConstruct { fields: all, .. }
                | ExprKind::Call { args: all, .. } => all.into_iter().map($Node::Expr).for_each($visit),
                ExprKind::Dict(entries) => {
                    entries.into_iter().flat_map(|(key, value)| [key, value]).map($Node::Expr).for_each($visit);
                }
                ExprKind::Field(only, _) | ExprKind::Unary(_, only) | ExprKind::Convert(_, only) => {
                    $visit($Node::Expr(only));
                }
                ExprKind::Index(left, right)
                | ExprKind::Binary(_, left, right)
                | ExprKind::Compare(_, left, right)
                | ExprKind::Logical(_, left, right) => {
                    $visit($Node::Expr(left));
                    $visit($Node::Expr(right));
                }
                ExprKind::Slice { target, start, stop, step } => {
                    $visit($Node::Expr(target));
                    [start, stop, step].into_iter().flatten().for_each(|bound| $visit($Node::Expr(bound)));
                }
                ExprKind::If { condition, then, otherwise } => {
                    [condition, then, otherwise].into_iter().for_each(|part| $visit($Node::Expr(part)));
                }
                ExprKind::Apply { callee, args } => {
                    $visit($Node::Expr(callee));
                    args.into_iter().map($Node::Expr).for_each($visit);
                }
                ExprKind::Lambda(lambda) => ($($borrow)+ lambda.block).into_iter().map($Node::Stmt).for_each($visit),
                ExprKind::Block(block, value) => {
                    block.into_iter().map($Node::Stmt).for_each(&mut $visit);
                    $visit($Node::Expr(value));
                }
            },
        }
    };
}

impl<'a> Node<'a> {
    /// Visits the direct children, in the order in which they run. A lambda's statements are its children.
    pub fn each_child(self, mut visit: impl FnMut(Node<'a>)) {
        with_stack(|| each_child!(Node, self, visit, &));
    }

    /// Visits this node and then all below it.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        self.each_child(|child| child.walk(visit));
    }
}

impl NodeMut<'_> {
    pub(crate) fn each_child(self, mut visit: impl FnMut(NodeMut)) {
        with_stack(|| each_child!(NodeMut, self, visit, &mut));
    }
}

impl Body {
    /// Visits every node, parents first.
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(Node<'a>)) {
        self.block.iter().for_each(|stmt| Node::Stmt(stmt).walk(&mut visit));
    }

    /// Visits every expression, parents first.
    pub fn each_expr<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        self.walk(|node| {
            if let Node::Expr(expr) = node {
                visit(expr);
            }
        });
    }
}
