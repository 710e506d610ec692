//! Refuses code that nests too deeply for the compiler's recursion.

use crate::ast::{Expr, ExprKind};
use crate::lexer::Kind;
use crate::{Diagnostic, MAX_ERRORS, MAX_EXPRESSION_DEPTH, MAX_NESTING, Span};

/// The most operators that a line may stack up before it is parsed. Counting tokens overestimates a tree's
/// depth, so this only keeps the tree shallow enough to measure and drop; [`check_expr`] has the last word.
const MAX_OPERATORS: usize = 8 * MAX_EXPRESSION_DEPTH;

pub(crate) fn too_deep(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(
        "nesting-too-deep",
        span,
        format!("{what} nest more than {MAX_NESTING} levels deep here"),
    )
    .with_remedy("move the inner part into a variable or a function of its own")
}

fn too_long(span: Span) -> Diagnostic {
    let message = format!("this expression chains more than {MAX_EXPRESSION_DEPTH} operations");
    Diagnostic::error("nesting-too-deep", span, message).with_remedy("split it into several statements")
}

/// What has been seen inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// Since the last comma.
    operators: usize,
    /// The weight of the heaviest brackets since the last comma.
    inner: usize,
    heaviest: usize,
    in_lambda_params: bool,
}

pub(crate) fn check_line(kinds: &[Kind], spans: &[Span]) -> Option<Diagnostic> {
    if kinds.len() <= MAX_NESTING {
        return None;
    }
    let (mut outer, mut level) = (Vec::new(), Level::default());
    for (&kind, &span) in kinds.iter().zip(spans) {
        match kind {
            _ if kind.opens() && outer.len() == MAX_NESTING => return Some(too_deep(span, "brackets")),
            _ if kind.opens() => outer.push(std::mem::take(&mut level)),
            _ if kind.closes() => {
                let heaviest = std::mem::replace(&mut level, outer.pop().unwrap_or_default()).heaviest;
                level.inner = level.inner.max(heaviest);
                level.operators += usize::from(kind != Kind::HoleClose);
            }
            Kind::Comma | Kind::Semicolon if !level.in_lambda_params => {
                (level.operators, level.inner) = (0, 0)
            }
            Kind::Lambda | Kind::Colon => {
                level.in_lambda_params = kind == Kind::Lambda;
                level.operators += 1;
            }
            // Function types nest through their results, and nothing measures them later.
            Kind::Arrow => level.operators += MAX_OPERATORS / MAX_NESTING,
            _ => level.operators += usize::from(kind < Kind::Allow || kind == Kind::Is),
        }
        level.heaviest = level.heaviest.max(level.operators + level.inner);
        if level.heaviest > MAX_OPERATORS {
            return Some(too_long(span));
        }
    }
    None
}

/// Replaces an expression that is too deep by an error.
pub(crate) fn check_expr(expr: &mut Expr) -> Option<Diagnostic> {
    let mut pending = vec![(&*expr, 1)];
    while let Some((inner, depth)) = pending.pop() {
        if depth > MAX_EXPRESSION_DEPTH {
            expr.kind = ExprKind::Error;
            return Some(too_long(Span::at(expr.span.start)));
        }
        inner.for_each_child(&mut |child| pending.push((child, depth + 1)));
    }
    None
}

/// Puts diagnostics in source order, and says so if there are too many to show.
pub(crate) fn cap(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    let (mut errors, mut warnings) = (0, 0);
    diagnostics.retain(|diagnostic| {
        let count = if diagnostic.is_error() { &mut errors } else { &mut warnings };
        *count += 1;
        *count <= MAX_ERRORS
    });
    if let Some(last) = diagnostics.iter_mut().rfind(|last| errors > MAX_ERRORS && last.is_error()) {
        last.notes.push(format!("only the first {MAX_ERRORS} syntax errors of a file are shown"));
    }
    diagnostics
}
