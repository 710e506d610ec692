//! Sema source text to a syntax tree, and the [`Span`] and [`Diagnostic`] that the whole compiler shares.

pub mod ast;
mod diagnostic;
mod grammar;
pub mod lexer;
mod limits;
mod parser;
pub mod spacing;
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

/// A file with more syntax problems than this is not read to its end.
const MAX_ERRORS: usize = 100;

/// A file's tree and its syntax errors. There is a tree whatever the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parsed {
    pub module: ast::Module,
    /// In source order, with spans counted from the start of the file.
    pub diagnostics: Vec<Diagnostic>,
}

/// What a tool that rewrites a file needs beside its tree.
#[derive(Debug, Default)]
pub struct Concrete {
    pub tokens: lexer::Tokens,
    pub roles: Roles,
}

/// What the parser made of tokens that can be read in two ways.
#[derive(Debug, Default)]
pub struct Roles {
    keywords: Vec<u32>,
    inline_bodies: Vec<usize>,
}

impl Roles {
    /// Whether the word at `span` could be a name, but is a keyword that an expression or a type may follow.
    pub fn is_keyword(&self, span: Span) -> bool {
        self.keywords.binary_search(&span.start).is_ok()
    }

    /// The token at which a body starts on the line of its header, if these tokens have one.
    pub fn inline_body(&self, tokens: &std::ops::Range<usize>) -> Option<usize> {
        let next = self.inline_bodies.get(self.inline_bodies.partition_point(|start| *start < tokens.start));
        next.copied().filter(|start| tokens.contains(start))
    }
}

/// Parses one source file.
pub fn parse(text: &str) -> Parsed {
    let (mut parsed, concrete) = parse_concrete(text);
    parsed.module.comments = concrete.tokens.comments;
    parsed
}

/// Parses one source file and keeps its tokens. The comments are with those, and not in the tree.
pub fn parse_concrete(text: &str) -> (Parsed, Concrete) {
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!("this file is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        let error = Diagnostic::error("file-too-large", Span::at(0), message)
            .with_remedy("split it into modules, and read data from files with `std.fs`");
        return (Parsed { diagnostics: vec![error], ..Parsed::default() }, Concrete::default());
    }
    let mut diagnostics = Vec::new();
    let tokens = lexer::lex(text, &mut diagnostics);
    let (module, roles) = parser::parse(text, &tokens, &mut diagnostics);
    (Parsed { module, diagnostics: limits::cap(diagnostics) }, Concrete { tokens, roles })
}
