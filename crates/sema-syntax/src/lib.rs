//! Sema source text to a syntax tree, and the [`Span`] and [`Diagnostic`] that the whole compiler shares.

pub mod ast;
mod diagnostic;
mod span;

pub use diagnostic::{Diagnostic, Edit, Fix, Label, Severity};
pub use span::Span;

/// The largest source file, in bytes.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// How deeply blocks and brackets may nest.
pub const MAX_NESTING: usize = 256;

/// No expression in a tree is deeper than this, counting each link of a chain such as `a + b + c` or
/// `a.b().c()` as a level. It bounds the recursion of every later pass.
pub const MAX_EXPRESSION_DEPTH: usize = 512;

/// A file's tree and its syntax errors. There is a tree whatever the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parsed {
    pub module: ast::Module,
    /// In source order, with spans counted from the start of the file.
    pub diagnostics: Vec<Diagnostic>,
}
