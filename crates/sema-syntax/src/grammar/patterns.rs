//! The patterns of `case` and the targets of `for`.

use chumsky::prelude::*;

use super::Thing;
use super::exprs::{constant, python_bool};
use super::rules::*;
use super::strings::maybe_text;
use crate::ast::{Expr, ExprKind, Name, Path, Pattern, PatternArg, PatternKind, UnaryOp};
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

/// What follows `for`: names, `_` and tuples of those.
pub(super) fn target<'t>() -> Rule<'t, Pattern> {
    let target = recursive(|target| {
        let bound = name().map(|name| Pattern { span: name.span, kind: binding(name) });
        one_or_tuple(bound.or(parenthesized(target.boxed())).boxed(), tuple)
    });
    target.boxed()
}

/// What follows `case`.
pub(super) fn pattern<'t>() -> Rule<'t, Pattern> {
    let pattern = recursive(|pattern| {
        let pattern: Rule<'t, Pattern> = pattern.boxed();
        let arg =
            keyword_name().or_not().then(pattern.clone()).map(|(name, pattern)| PatternArg { name, pattern });
        let named = path().then(list(Kind::LParen, arg.boxed()).or_not()).map_with(named);
        let rest = maybe(Kind::Star).ignore_then(name()).map_with(|name, read| Pattern {
            kind: PatternKind::Rest(Some(name).filter(|name| name.text != "_")),
            span: read.here(),
        });
        let items = list(Kind::LBracket, rest.or(pattern.clone()).boxed()).map_with(items);
        let unit = maybe(Kind::LParen).then(maybe(Kind::RParen)).to(PatternKind::Tuple(Vec::new()));
        let single = choice((named, literal().map(PatternKind::Literal), items, unit))
            .map_with(|kind, read| Pattern { kind, span: read.here() })
            .or(parenthesized(one_or_tuple(pattern, tuple)))
            .or(missing(Thing::Pattern))
            .boxed();
        let alternatives = single.separated_by(maybe(Kind::Pipe)).at_least(1).collect::<Vec<_>>();
        let either = alternatives.map_with(|mut patterns, read| match patterns.len() {
            1 => patterns.remove(0),
            _ => Pattern { kind: PatternKind::Or(patterns), span: read.here() },
        });
        let renamed =
            either.then(maybe(Kind::As).ignore_then(name()).or_not()).map_with(|(pattern, name), read| {
                match name {
                    Some(name) => Pattern {
                        kind: PatternKind::As { pattern: Box::new(pattern), name },
                        span: read.here(),
                    },
                    None => pattern,
                }
            });
        renamed.boxed()
    });
    one_or_tuple(pattern.boxed(), tuple)
}

fn tuple(patterns: Vec<Pattern>, span: Span) -> Pattern {
    Pattern { kind: PatternKind::Tuple(patterns), span }
}

fn parenthesized<'t>(inner: Rule<'t, Pattern>) -> impl Part<'t, Pattern> {
    inner.delimited_by(maybe(Kind::LParen), just(Kind::RParen)).map_with(|pattern, read| match pattern.kind {
        PatternKind::Tuple(patterns) => tuple(patterns, read.here()),
        _ => pattern,
    })
}

fn binding(name: Name) -> PatternKind {
    if name.text == "_" { PatternKind::Wildcard } else { PatternKind::Binding(name) }
}

fn named((mut path, args): (Path, Option<Vec<PatternArg>>), read: &mut Read<'_, '_>) -> PatternKind {
    if let ([name], None) = (&path.segments[..], &args) {
        if let Some(kind) = python_bool(&name.text, read) {
            return PatternKind::Literal(Expr { kind, span: name.span });
        }
        if !name.text.trim_start_matches('_').starts_with(char::is_uppercase) {
            return binding(path.segments.remove(0));
        }
    }
    PatternKind::Constructor { path, args }
}

fn items(patterns: Vec<Pattern>, read: &mut Read<'_, '_>) -> PatternKind {
    let second = patterns.iter().filter(|pattern| matches!(pattern.kind, PatternKind::Rest(_))).nth(1);
    let Some(second) = second else { return PatternKind::List(patterns) };
    let error = Diagnostic::error("unexpected-token", second.span, "a list pattern has at most one `*`");
    read.report(error.with_remedy("match the other items one by one"));
    PatternKind::Error
}

fn literal<'t>() -> Rule<'t, Expr> {
    let plain = constant().map_with(|kind, read| Expr { kind, span: read.here() });
    let negative = ahead(|rest| matches!(rest, [Kind::Minus, Kind::Number, ..]))
        .ignore_then(maybe(Kind::Minus))
        .ignore_then(plain)
        .map(|operand| ExprKind::Unary { op: UnaryOp::Neg, operand: Box::new(operand) });
    choice((constant(), negative, maybe_text().map(|text| ExprKind::Str(text.value))))
        .map_with(|kind, read| Expr { kind, span: read.here() })
        .boxed()
}
