//! Expressions.

use std::time::Duration;

use ecow::EcoString;

use super::{Name, Path, Pattern, TypeExpr, TypeKind};
use crate::Span;

/// Grouping parentheses leave no node, but are inside the span of the expression around them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    None,
    Bool(bool),
    /// Never negative: `-1` is a negation.
    Int(u128),
    /// The digits as written, without underscores, so that a `Decimal` keeps its scale.
    Float(EcoString),
    Duration(Duration),
    /// Escapes are resolved, a `"""` string is dedented, and adjacent literals are joined.
    Str(EcoString),
    FString(Vec<FStringPart>),
    /// Also `self`, `result`, `value` and `_`.
    Name(EcoString),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// Never empty: `{}` is a dict.
    Set(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Comprehension(Box<Comprehension>),
    Field {
        target: Box<Expr>,
        name: Name,
    },
    /// `xs[i]`, and also type arguments, `parse[Bill]`: see [`Expr::to_type_args`]. `a[x, y]` has a tuple index.
    Index {
        target: Box<Expr>,
        index: Box<Expr>,
    },
    Slice {
        target: Box<Expr>,
        start: Option<Box<Expr>>,
        stop: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
    },
    /// No positional argument follows a keyword one.
    Call {
        callee: Box<Expr>,
        args: Vec<Arg>,
    },
    /// `operand?`
    Try(Box<Expr>),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `a < b`, and chains such as `0 <= x <= 9`.
    Compare {
        first: Box<Expr>,
        rest: Vec<(CompareOp, Expr)>,
    },
    /// `then if condition else otherwise`
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Lambda {
        params: Vec<Name>,
        body: Box<Expr>,
    },
    /// A function type among type arguments, the one type that does not also read as an expression.
    Type(Box<TypeExpr>),
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FStringPart {
    Text(EcoString),
    /// `{value}`, `{value:.2f}`, `{value!r}`. The spec may have holes of its own, as in `{name:<{width}}`,
    /// and is empty if there is none. `{x=}` arrives as the text `x=` and a hole.
    Hole {
        value: Expr,
        repr: bool,
        spec: Vec<FStringPart>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arg {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comprehension {
    pub element: Element,
    /// At least one, outermost first.
    pub loops: Vec<ComprehensionLoop>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// In square brackets, in parentheses, or bare as a call's only argument.
    List(Expr),
    Set(Expr),
    Dict(Expr, Expr),
}

/// `for pattern in iterable if condition`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ComprehensionLoop {
    pub pattern: Pattern,
    pub iterable: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Plus,
    Not,
    /// `~`
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    And,
    Or,
    /// `~=`
    Similar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    In,
    NotIn,
}

impl Expr {
    /// Reads the index of `parse[dict[str, int]]` or `Pair[A, B]` as type arguments.
    pub fn to_type_args(&self) -> Option<Vec<TypeExpr>> {
        match &self.kind {
            ExprKind::Tuple(items) => items.iter().map(Expr::to_type).collect(),
            _ => Some(vec![self.to_type()?]),
        }
    }

    /// The type that is spelled like this expression, if there is one.
    pub fn to_type(&self) -> Option<TypeExpr> {
        let kind = match &self.kind {
            ExprKind::None => TypeKind::Unit,
            ExprKind::Error => TypeKind::Error,
            ExprKind::Type(ty) => ty.kind.clone(),
            ExprKind::Index { target, index } => {
                TypeKind::Named { path: target.to_path()?, args: index.to_type_args()? }
            }
            _ => TypeKind::Named { path: self.to_path()?, args: Vec::new() },
        };
        Some(TypeExpr { kind, span: self.span })
    }

    /// The path that is spelled like this expression, if it is only names and dots.
    pub fn to_path(&self) -> Option<Path> {
        match &self.kind {
            ExprKind::Name(text) => {
                Some(Path { segments: vec![Name { text: text.clone(), span: self.span }] })
            }
            ExprKind::Field { target, name } => {
                let mut path = target.to_path()?;
                path.segments.push(name.clone());
                Some(path)
            }
            _ => None,
        }
    }
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            UnaryOp::Neg => "-",
            UnaryOp::Plus => "+",
            UnaryOp::Not => "not",
            UnaryOp::Invert => "~",
        }
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::FloorDiv => "//",
            BinaryOp::Mod => "%",
            BinaryOp::Pow => "**",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitOr => "|",
            BinaryOp::BitXor => "^",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::And => "and",
            BinaryOp::Or => "or",
            BinaryOp::Similar => "~=",
        }
    }
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        match self {
            CompareOp::Eq => "==",
            CompareOp::Ne => "!=",
            CompareOp::Lt => "<",
            CompareOp::Le => "<=",
            CompareOp::Gt => ">",
            CompareOp::Ge => ">=",
            CompareOp::In => "in",
            CompareOp::NotIn => "not in",
        }
    }
}
