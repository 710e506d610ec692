//! Source text to tokens, grouped into logical lines that nest by indentation.
//!
//! The scanner finds the tokens, `brackets` pairs the brackets and `layout` cuts the lines. Brackets always
//! balance in the result: a missing one is reported and supplied, with an empty span.

mod brackets;
mod kind;
mod layout;
mod scanner;
mod strings;

use std::ops::Range;

pub use kind::Kind;
pub(crate) use strings::Quote;

use crate::ast::Comment;
use crate::{Diagnostic, Span};

/// The tokens of a file. `kinds` and `spans` run in parallel.
#[derive(Debug, Default)]
pub struct Tokens {
    pub kinds: Vec<Kind>,
    pub spans: Vec<Span>,
    /// The lines that are not indented.
    pub lines: Vec<Line>,
    pub comments: Vec<Comment>,
}

/// A logical line, which brackets may spread over many lines of text, and the lines indented under it.
#[derive(Debug)]
pub struct Line {
    /// Never empty.
    pub tokens: Range<usize>,
    pub children: Vec<Line>,
    /// The line has had its error, so the parser adds none.
    pub damaged: bool,
}

impl Line {
    /// The index of the last token of the line or of those under it.
    pub fn last_token(&self) -> usize {
        self.children.last().map_or(self.tokens.end - 1, Line::last_token)
    }
}

pub(crate) fn lex(text: &str, diagnostics: &mut Vec<Diagnostic>) -> Tokens {
    let (mut tokens, comments) = scanner::scan(text, diagnostics);
    brackets::pair(&mut tokens);
    Tokens { comments, ..layout::lay_out(text, &tokens, diagnostics) }
}

/// The tokens of a line that are outside its brackets, with their indices. The outermost brackets are among them.
pub fn outside_brackets(kinds: &[Kind]) -> impl Iterator<Item = (usize, Kind)> {
    let mut depth = 0usize;
    kinds.iter().copied().enumerate().filter(move |(_, kind)| {
        depth = depth.saturating_sub(usize::from(kind.closes()));
        let outside = depth == 0;
        depth += usize::from(kind.opens());
        outside
    })
}

/// A token as the scanner found it.
#[derive(Clone, Copy)]
struct Token {
    kind: Kind,
    span: Span,
    /// Where its line of text starts, if it is the first token there.
    line_start: Option<u32>,
    pairing: brackets::Pairing,
}
