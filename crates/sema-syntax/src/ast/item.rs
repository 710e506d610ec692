//! Declarations.

use ecow::EcoString;

use super::{Anchored, Block, Clause, EffectRow, Expr, Name, Path, Text, TrustLabel, TypeExpr};
use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Import(Import),
    Function(Function),
    /// A `struct` or an `event`.
    Struct(Struct),
    Enum(Enum),
    Alias(Alias),
    /// A `const` or a `model`.
    Const(Const),
    Policy(Policy),
    Handler(Handler),
    Test(Test),
    Law(Law),
    Extend(Extend),
    /// A declaration whose first line could not be read. Uses of its name need no further error.
    Error(Option<Name>),
}

impl Item {
    /// The name that the item declares, unless it is an import.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Item::Function(Function { name, .. })
            | Item::Struct(Struct { name, .. })
            | Item::Enum(Enum { name, .. })
            | Item::Alias(Alias { name, .. })
            | Item::Const(Const { name, .. })
            | Item::Policy(Policy { name, .. })
            | Item::Law(Law { name, .. }) => Some(name),
            Item::Error(name) => name.as_ref(),
            Item::Import(_) | Item::Handler(_) | Item::Test(_) | Item::Extend(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Import {
    pub module: Path,
    pub kind: ImportKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ImportKind {
    /// `import a.b`, `import a.b as c`
    Module { alias: Option<Name> },
    /// `from a.b import X, y as z`
    Names(Vec<ImportedName>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImportedName {
    pub name: Name,
    pub alias: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub kind: FunctionKind,
    pub name: Name,
    pub generics: Vec<Generic>,
    pub receiver: Option<Receiver>,
    /// Without the receiver.
    pub params: Vec<Param>,
    pub result_label: Option<TrustLabel>,
    pub result: Option<TypeExpr>,
    pub effects: Option<EffectRow>,
    /// `by extractor`; the parser allows it only on a `simulate def`.
    pub by: Option<Expr>,
    /// Clauses are among the statements. Empty for a `native def`.
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    Plain,
    Simulate,
    Native,
}

/// `T`, or in the standard library `T: Number`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Generic {
    pub name: Name,
    pub bounds: Vec<Name>,
}

/// `self` or `mut self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Receiver {
    pub mutable: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub name: Name,
    /// `*values: T`, for the standard library.
    pub variadic: bool,
    pub label: Option<TrustLabel>,
    pub ty: TypeExpr,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub is_event: bool,
    pub name: Name,
    pub generics: Vec<Generic>,
    pub fields: Vec<Field>,
    pub members: Members,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    pub name: Name,
    pub generics: Vec<Generic>,
    pub variants: Vec<Variant>,
    pub members: Members,
}

/// What the body of a struct or an enum holds beside its fields or variants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Members {
    /// Any clause parses here; the checker refuses those that do not belong.
    pub clauses: Vec<Clause>,
    pub methods: Vec<Anchored<Function>>,
    pub laws: Vec<Law>,
    /// A line could not be read, so a field, variant or method may be missing.
    pub has_errors: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub doc: Option<EcoString>,
    pub name: Name,
    pub ty: TypeExpr,
    pub default: Option<Expr>,
    /// `as "wire name"`
    pub wire_name: Option<Text>,
    pub refinement: Refinement,
    pub span: Span,
}

/// The clauses that a field and a `type` share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Refinement {
    pub sem: Option<Text>,
    /// `coerce by trim, lower`, in order.
    pub normalizers: Vec<Expr>,
    /// One for each `where`.
    pub predicates: Vec<Predicate>,
}

/// A condition with its source text, which models and reports show.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub expr: Expr,
    /// On one line and without comments.
    pub text: EcoString,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub doc: Option<EcoString>,
    pub name: Name,
    pub fields: Vec<Field>,
    pub wire_name: Option<Text>,
    pub sem: Option<Text>,
    pub span: Span,
}

/// `type Name = T sem "…" coerce by f where p`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    pub name: Name,
    pub generics: Vec<Generic>,
    pub ty: TypeExpr,
    pub refinement: Refinement,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    pub is_model: bool,
    pub name: Name,
    pub ty: Option<TypeExpr>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Policy {
    pub name: Name,
    /// The effects of all `allow` lines; `None` if there is no such line.
    pub allow: Option<Vec<Path>>,
    /// The models of all `models` lines; `None` if there is no such line.
    pub models: Option<Vec<Path>>,
}

/// `on Escalated as e:`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handler {
    pub event: TypeExpr,
    pub binding: Option<Name>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub name: Text,
    pub body: Block,
}

/// `law name(s: str): p`. Inside a struct it has no parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Law {
    pub name: Name,
    pub params: Vec<Param>,
    /// The last statement is the claim: an expression, unless the block only asserts.
    pub body: Block,
}

/// `extend list[T]:`, for the standard library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extend {
    pub name: Name,
    pub generics: Vec<Generic>,
    pub methods: Vec<Anchored<Function>>,
}
