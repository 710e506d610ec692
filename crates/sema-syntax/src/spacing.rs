//! Where one space stands between two tokens of a line.
//!
//! The formatter and the text of a [`Predicate`](crate::ast::Predicate) share these rules, so formatting a
//! file changes nothing that a model is shown.

use crate::Span;
use crate::lexer::Kind;

/// A token, or a whole f-string, with what its neighbours make of it.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub kind: Kind,
    pub span: Span,
    pub space_before: bool,
    /// It comes right after an operand: a `-` that subtracts, a `(` that calls.
    pub follows_operand: bool,
}

/// What has been seen inside one pair of brackets.
#[derive(Default)]
struct Level {
    opener: Option<Kind>,
    /// A `name:` since the last comma, which puts spaces around a default's `=`.
    annotated: bool,
    open_lambdas: usize,
}

/// Spaces out part of a logical line. `is_keyword` tells whether the word at a span, which could be a name,
/// was read as a keyword.
pub fn pieces(kinds: &[Kind], spans: &[Span], is_keyword: impl Fn(Span) -> bool) -> Vec<Piece> {
    let mut pieces = join_f_strings(kinds, spans);
    let (mut outer, mut level) = (Vec::new(), Level::default());
    let (mut after_operand, mut glued, mut previous) = (false, true, Kind::Space);
    let has_settings = pieces.first().is_some_and(|first| {
        matches!(first.kind, Kind::Repair | Kind::Budget | Kind::Monitor) && is_keyword(first.span)
    });
    let declares = matches!(
        kinds,
        [Kind::Def, ..] | [_, Kind::Def, ..] | [Kind::Extend | Kind::Struct | Kind::Enum, Kind::Name, ..]
    );
    for piece in &mut pieces {
        let kind = piece.kind;
        let (glued_before, glued_after) = match kind {
            Kind::LParen => (after_operand || previous == Kind::Def, true),
            Kind::LBracket => (after_operand, true),
            Kind::LBrace | Kind::Bang | Kind::Tilde => (false, true),
            Kind::Dot => (true, true),
            Kind::Comma | Kind::Semicolon | Kind::Question => (true, false),
            Kind::Colon => {
                (true, level.open_lambdas == 0 && level.opener == Some(Kind::LBracket) && !level.annotated)
            }
            Kind::Eq if has_settings || level.opener.is_some() && !level.annotated => (true, true),
            Kind::Plus | Kind::Minus | Kind::Star => (false, !after_operand),
            _ => (kind.closes(), false),
        };
        piece.space_before = !glued && !glued_before;
        piece.follows_operand = after_operand;
        glued = glued_after;
        match kind {
            _ if kind.opens() => {
                // The colons among the generic parameters of a declaration are not those of a slice.
                let annotated = kind == Kind::LBracket && outer.is_empty() && declares;
                outer.push(std::mem::replace(
                    &mut level,
                    Level { opener: Some(kind), annotated, open_lambdas: 0 },
                ));
            }
            _ if kind.closes() => level = outer.pop().unwrap_or_default(),
            Kind::Lambda => level.open_lambdas += 1,
            Kind::Colon if level.open_lambdas > 0 => level.open_lambdas -= 1,
            Kind::Colon | Kind::Comma if level.opener != Some(Kind::LBracket) => {
                level.annotated = kind == Kind::Colon
            }
            _ => {}
        }
        after_operand =
            kind.closes() || kind == Kind::Question || kind.starts_atom() && !is_keyword(piece.span);
        previous = kind;
    }
    pieces
}

fn join_f_strings(kinds: &[Kind], spans: &[Span]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::with_capacity(kinds.len());
    let mut depth = 0;
    for (&kind, &span) in kinds.iter().zip(spans) {
        match pieces.last_mut() {
            Some(string) if depth > 0 => string.span.end = span.end,
            _ => pieces.push(Piece { kind, span, space_before: false, follows_operand: false }),
        }
        depth += i32::from(kind == Kind::FStart) - i32::from(kind == Kind::FEnd);
    }
    pieces
}

/// An expression on one line, without the commas that only end a list.
pub(crate) fn one_line(text: &str, kinds: &[Kind], spans: &[Span]) -> String {
    let pieces = pieces(kinds, spans, |_| false);
    let mut line = String::new();
    // For each open bracket, whether a comma at its end would be all that makes it a tuple.
    let mut needs_comma = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        if piece.kind.opens() {
            needs_comma
                .push((piece.kind == Kind::LParen) != piece.follows_operand && piece.kind != Kind::LBrace);
        } else if piece.kind.closes() {
            needs_comma.pop();
        } else if piece.kind == Kind::Comma {
            let is_needed = needs_comma.last_mut().is_some_and(std::mem::take);
            if !is_needed && pieces.get(index + 1).is_some_and(|next| next.kind.closes()) {
                continue;
            }
        }
        if piece.space_before {
            line.push(' ');
        }
        let written = &text[piece.span.range()];
        match written.contains(['\n', '\r']) {
            true => line.push_str(&written.split_whitespace().collect::<Vec<_>>().join(" ")),
            false => line.push_str(written),
        }
    }
    line
}
