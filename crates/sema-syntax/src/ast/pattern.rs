//! Patterns of `case`, and the targets of `for`.

use super::{Expr, Name, Path};
use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PatternKind {
    /// `_`
    Wildcard,
    /// A lone name that is not capitalized, or any name after `for`. The checker may find that it names a
    /// lower-case variant.
    Binding(Name),
    /// A number (perhaps negated), duration, string, `true`, `false` or `None`.
    Literal(Expr),
    /// A variant, struct or constant: `Urgent`, `Urgency.Urgent`, `Some(x)`, `Referred(to=who)`.
    /// `args` is `None` without parentheses.
    Constructor {
        path: Path,
        args: Option<Vec<PatternArg>>,
    },
    Tuple(Vec<Pattern>),
    /// `[first, *rest]`, with at most one [`PatternKind::Rest`].
    List(Vec<Pattern>),
    /// `*rest` or `*_`, only directly inside a list pattern.
    Rest(Option<Name>),
    Or(Vec<Pattern>),
    /// `pattern as name`
    As {
        pattern: Box<Pattern>,
        name: Name,
    },
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PatternArg {
    pub name: Option<Name>,
    pub pattern: Pattern,
}
