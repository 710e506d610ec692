//! Statements and clauses.

use super::{Arg, BinaryOp, Expr, Function, Name, Path, Pattern, Predicate, TypeExpr};
use crate::Span;

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StmtKind {
    Expr(Expr),
    /// `target = value` or `name: T = value`. A target is a name, field, index or slice, or a tuple of targets.
    Assign {
        target: Expr,
        ty: Option<Box<TypeExpr>>,
        value: Expr,
    },
    /// `target += value` and its kin.
    AugAssign {
        target: Expr,
        op: BinaryOp,
        value: Expr,
    },
    /// The `if` and each `elif`, then the `else`.
    If {
        branches: Vec<Branch>,
        otherwise: Option<Block>,
    },
    While(Branch),
    /// The pattern holds only bindings, `_` and tuples.
    For {
        pattern: Box<Pattern>,
        iterable: Expr,
        body: Block,
    },
    Match {
        subject: Expr,
        arms: Vec<Arm>,
    },
    /// `with a, b:` arrives as one inside the other.
    With {
        scope: Scope,
        body: Block,
    },
    Return(Option<Expr>),
    Assert {
        condition: Predicate,
        message: Option<Expr>,
    },
    Emit(Expr),
    Break,
    Continue,
    Pass,
    /// Parsed wherever a statement may stand, so that the checker can refuse a misplaced one by name.
    Clause(Box<Clause>),
    /// A `def` inside a body. It shares the anchor of that body.
    Function(Box<Function>),
    /// A statement that could not be read. It may have returned, and may have bound these names.
    Error(Vec<Name>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub condition: Expr,
    pub body: Block,
}

/// `case pattern if guard: body`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// `with policy P:`
    Policy(Path),
    /// `with budget(tokens=100):`; the span is that of the word.
    Budget { settings: Vec<Setting>, span: Span },
    /// `with trace() as t:`; the span is that of the word.
    Trace { binding: Option<Name>, span: Span },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
}

/// `ensure semantics(…)` and `check semantics(…)` are contracts whose predicate is a call of `semantics`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ClauseKind {
    /// A string or an f-string.
    Sem(Expr),
    Require(Contract),
    Ensure(Contract),
    Check(Contract),
    Invariant(Contract),
    Repair(Vec<Setting>),
    Budget(Vec<Setting>),
    Monitor(Vec<Setting>),
    /// `example (args) -> value`
    Example {
        args: Vec<Arg>,
        value: Expr,
    },
}

impl ClauseKind {
    /// The word that opens the clause.
    pub fn keyword(&self) -> &'static str {
        match self {
            ClauseKind::Sem(_) => "sem",
            ClauseKind::Require(_) => "require",
            ClauseKind::Ensure(_) => "ensure",
            ClauseKind::Check(_) => "check",
            ClauseKind::Invariant(_) => "invariant",
            ClauseKind::Repair(_) => "repair",
            ClauseKind::Budget(_) => "budget",
            ClauseKind::Monitor(_) => "monitor",
            ClauseKind::Example { .. } => "example",
        }
    }
}

/// `p` or `p, "why"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Contract {
    pub predicate: Predicate,
    /// A string or an f-string.
    pub reason: Option<Expr>,
}

/// `retries=3`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub name: Name,
    pub value: Expr,
}
