//! Types as they are written.

use super::Path;
use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeExpr {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// `int`, `money.Money`, `dict[str, T]`, `tuple[A, B]`
    Named {
        path: Path,
        args: Vec<TypeExpr>,
    },
    /// `None`
    Unit,
    /// `def(A, B) -> R !{io}`
    Function {
        params: Vec<TypeExpr>,
        result: Option<Box<TypeExpr>>,
        effects: Option<EffectRow>,
    },
    Error,
}

/// `!{fs.read, io}`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EffectRow {
    pub effects: Vec<Path>,
    pub span: Span,
}

/// The word before the type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrustLabel {
    pub trust: Trust,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trust {
    Untrusted,
    Validated,
    Trusted,
}
