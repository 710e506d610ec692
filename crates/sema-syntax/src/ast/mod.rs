//! The syntax tree: plain owned data.
//!
//! Spans inside a declaration count from its start (see [`Anchored`]), so a declaration that only moved
//! compares equal. An `Error` node stands where a syntax error has already been reported: later passes
//! say nothing more about it.

mod expr;
mod item;
mod pattern;
mod stmt;
mod types;
mod walk;

use ecow::EcoString;

pub use expr::*;
pub use item::*;
pub use pattern::*;
pub use stmt::*;
pub use types::*;

use crate::Span;

/// One source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Module {
    /// The `##` lines that open the file, if a blank line follows them.
    pub doc: Option<EcoString>,
    pub items: Vec<Anchored<Item>>,
    /// All top-level statements as one body, anchored at the first of them.
    pub script: Option<Anchored<Block>>,
    pub comments: Vec<Comment>,
}

/// A declaration with its place. Every span in `node` counts from `span.start`.
///
/// For an item, `span` counts from the start of the file. For a method it counts from the start of the
/// enclosing item, so a span in a method is at `item.span.start + method.span.start + span.start`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Anchored<T> {
    pub span: Span,
    /// The `##` lines right above, without their markers.
    pub doc: Option<EcoString>,
    pub node: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comment {
    /// Counts from the start of the file.
    pub span: Span,
    /// From the `#` to the end of the line.
    pub text: EcoString,
    /// False if code comes before it on its line.
    pub own_line: bool,
}

/// An identifier. Its text is empty only after a syntax error, as in a half-typed `patient.`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: EcoString,
    pub span: Span,
}

/// Names joined by dots, at least one: `std.fs`, `model.invoke`, `Urgency.Routine`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub segments: Vec<Name>,
}

impl Path {
    pub fn last(&self) -> &Name {
        &self.segments[self.segments.len() - 1]
    }

    pub fn span(&self) -> Span {
        self.segments[0].span.to(self.last().span)
    }

    pub fn dotted(&self) -> String {
        self.segments.iter().map(|name| name.text.as_str()).collect::<Vec<_>>().join(".")
    }
}

/// A string literal without holes, with its escapes resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    pub value: EcoString,
    pub span: Span,
}
