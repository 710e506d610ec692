//! Puts lines together into a tree.
//!
//! The first tokens of a line choose its rule in `grammar`. A line that its rule cannot read becomes an error
//! node, and the next line is read as if nothing had happened, so one mistake gives one error.

mod blocks;
mod docs;
mod explain;
mod habits;
mod items;
mod members;
mod opening;

use std::ops::Range;

use chumsky::Parser as _;
use chumsky::inspector::SimpleState;

use crate::ast::{Module, Name};
use crate::grammar::{Grammar, Header, Problem, Rule, State};
use crate::lexer::{Kind, Line, Tokens};
use crate::{Diagnostic, MAX_ERRORS, Roles, Span};

/// Returns the tree without its comments, and how the tokens were read.
pub(crate) fn parse(text: &str, tokens: &Tokens, diagnostics: &mut Vec<Diagnostic>) -> (Module, Roles) {
    let grammar = Grammar::new();
    let state = SimpleState(State { text, spans: &[], anchor: 0, keywords: Vec::new() });
    let mut parser = Parser {
        text,
        tokens,
        grammar: &grammar,
        state,
        diagnostics,
        warnings: Vec::new(),
        inline_bodies: Vec::new(),
    };
    let module = parser.module();
    parser.diagnostics.append(&mut parser.warnings);
    let mut keywords = parser.state.0.keywords;
    keywords.sort_unstable();
    (module, Roles { keywords, inline_bodies: parser.inline_bodies })
}

struct Parser<'a, 't> {
    text: &'t str,
    tokens: &'t Tokens,
    grammar: &'a Grammar<'t>,
    state: SimpleState<State<'t>>,
    /// Only errors, until the end.
    diagnostics: &'a mut Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    inline_bodies: Vec<usize>,
}

/// A logical line, or the part of one that follows a block's colon or a semicolon.
#[derive(Clone, Copy)]
struct Row<'t> {
    first: usize,
    kinds: &'t [Kind],
    spans: &'t [Span],
    children: &'t [Line],
    /// It has had its error.
    damaged: bool,
}

impl<'t> Row<'t> {
    fn part(self, tokens: Range<usize>) -> Row<'t> {
        let (kinds, spans) = (&self.kinds[tokens.clone()], &self.spans[tokens.clone()]);
        Row { first: self.first + tokens.start, kinds, spans, ..self }
    }

    fn span(self) -> Span {
        self.spans[0].to(self.spans[self.spans.len() - 1])
    }
}

impl<'t> Parser<'_, 't> {
    fn rows(&self, lines: &'t [Line]) -> Vec<Row<'t>> {
        let row = |line: &'t Line| Row {
            first: line.tokens.start,
            kinds: &self.tokens.kinds[line.tokens.clone()],
            spans: &self.tokens.spans[line.tokens.clone()],
            children: &line.children,
            damaged: line.damaged,
        };
        lines.iter().map(row).collect()
    }

    /// Runs a rule over the whole row, and reports what goes wrong.
    fn run<T>(&mut self, rule: &Rule<'t, T>, row: Row<'t>) -> Option<T> {
        if self.diagnostics.len() > MAX_ERRORS {
            return None;
        }
        self.state.spans = row.spans;
        let (value, problems) = rule.parse_with_state(row.kinds, &mut self.state).into_output_errors();
        let mut was_stuck = false;
        for problem in problems {
            match problem {
                Problem::Known(diagnostic) => self.report(row, diagnostic.shifted(self.state.anchor)),
                // A second place to get stuck mostly follows from the first.
                Problem::Stuck { .. } if was_stuck => {}
                Problem::Stuck { at, wanted } => {
                    was_stuck = true;
                    self.report(row, explain::stuck(self.text, row, at, wanted));
                }
            }
        }
        value
    }

    /// Reads a line that opens a block, and returns the block's rows with it. Those are empty only after an error.
    fn open<T>(&mut self, rule: &Header<'t, T>, row: Row<'t>) -> (Option<T>, Vec<Row<'t>>) {
        let errors = self.diagnostics.len();
        let (value, after_colon) = self.run(rule, row).unzip();
        let count = row.kinds.len();
        if let Some(inline @ 1..) = after_colon {
            return (value, self.inline_body(row.part(count - inline..count)));
        }
        if row.children.is_empty() && self.diagnostics.len() == errors {
            let error = Diagnostic::error(
                "missing-block",
                row.spans[count - 1],
                "no indented block follows this `:`",
            );
            self.report(
                row,
                error.with_remedy("indent the lines that belong to it; an empty block holds `pass`"),
            );
        }
        (value, self.rows(row.children))
    }

    /// The rows of a block that stands on the line of its header.
    fn inline_body(&mut self, body: Row<'t>) -> Vec<Row<'t>> {
        if opening::opens_block(body) {
            let message = "a block cannot open on the line of another";
            let error = Diagnostic::error("misplaced-keyword", body.spans[0], message);
            self.report(body, error.with_remedy("start a new, indented line here"));
            return Vec::new();
        }
        self.inline_bodies.push(body.first);
        vec![body]
    }

    /// The rows under a line that opens no block, to be read as if they stood level with it.
    fn strays(&mut self, row: Row<'t>, is_sound: bool) -> Vec<Row<'t>> {
        let rows = self.rows(row.children);
        if let Some(first) = rows.first().filter(|_| is_sound) {
            let error = Diagnostic::error(
                "unexpected-indent",
                first.spans[0],
                "this line is indented, but no block opens above it",
            );
            self.report(
                row,
                error.with_remedy("line it up with the line above; to break a long line, put it in brackets"),
            );
        }
        rows
    }

    fn report(&mut self, row: Row<'t>, diagnostic: Diagnostic) {
        if !diagnostic.is_error() {
            self.warnings.push(diagnostic);
        } else if !row.damaged {
            self.diagnostics.push(diagnostic);
        }
    }

    /// The span of a row and all under it, from the start of the file.
    fn extent(&self, row: Row<'t>) -> Span {
        row.children.last().map_or(row.span(), |last| row.span().to(self.tokens.spans[last.last_token()]))
    }

    fn anchored(&self, span: Span) -> Span {
        Span::new(span.start - self.state.anchor, span.end - self.state.anchor)
    }

    /// Runs `read` with spans counting from `anchor`.
    fn anchor_at<T>(&mut self, anchor: u32, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.state.anchor, anchor);
        let value = read(self);
        self.state.anchor = outer;
        value
    }

    fn name_at(&self, row: Row<'t>, index: usize) -> Option<Name> {
        let span = row.spans[row.kinds.get(index).filter(|kind| kind.is_name()).map(|_| index)?];
        Some(Name { text: self.text[span.range()].into(), span: self.anchored(span) })
    }
}
