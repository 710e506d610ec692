//! String literals: escapes, dedenting and the holes of f-strings.

use chumsky::prelude::*;

use super::Thing;
use super::rules::*;
use crate::ast::{Expr, ExprKind, FStringPart, Text};
use crate::lexer::{Kind, Quote};
use crate::{Diagnostic, Span};

/// Part of a string as it is written.
enum Piece {
    Text(Span),
    /// `echo` is the `x=` of `{x=}`.
    Hole {
        value: Box<Expr>,
        echo: Option<Span>,
        repr: bool,
        spec: Vec<Piece>,
    },
}

struct Literal {
    quote: Quote,
    pieces: Vec<Piece>,
}

/// Adjacent strings and f-strings, as one.
pub(super) fn strings<'t>(expr: Rule<'t, Expr>) -> Rule<'t, ExprKind> {
    let formatted = maybe(Kind::FStart)
        .map_with(|(), read| Quote::of(read.text()))
        .then(pieces(expr))
        .then_ignore(maybe(Kind::FEnd))
        .map(|(quote, pieces)| Literal { quote, pieces });
    let literals = plain().or(formatted).repeated().at_least(1).collect::<Vec<_>>();
    let joined = literals.map_with(|literals, read| {
        let is_formatted = literals.iter().any(|literal| literal.quote.formatted);
        let parts = join(literals, read);
        if is_formatted { ExprKind::FString(parts) } else { ExprKind::Str(only_text(parts)) }
    });
    joined.boxed()
}

/// Adjacent strings without holes, as one.
pub(super) fn maybe_text<'t>() -> Rule<'t, Text> {
    let literals = plain().repeated().at_least(1).collect::<Vec<_>>();
    literals
        .map_with(|literals, read| Text { value: only_text(join(literals, read)), span: read.here() })
        .boxed()
}

pub(super) fn text<'t>() -> Rule<'t, Text> {
    maybe_text().or(missing(Thing::Text)).boxed()
}

fn plain<'t>() -> impl Part<'t, Literal> {
    maybe(Kind::Str).map_with(|(), read| {
        let (quote, span) = (Quote::of(read.text()), read.here());
        if quote.bytes {
            let prefix = Span::new(span.start, span.start + 1);
            let error = Diagnostic::error("python-syntax", prefix, "Sema has no byte strings");
            read.report(error.with_remedy("remove the `b` to make it a `str`").with_fix(prefix, ""));
        }
        let inner = Span::new(span.start + quote.opening as u32, span.end - quote.mark.len() as u32);
        Literal { quote, pieces: vec![Piece::Text(inner)] }
    })
}

fn pieces<'t>(expr: Rule<'t, Expr>) -> impl Part<'t, Vec<Piece>> {
    recursive(|pieces| {
        let conversion = maybe(Kind::Bang).ignore_then(name()).map_with(|name, read| {
            if name.text != "r" && name.text != "s" {
                let error = Diagnostic::error(
                    "invalid-f-string",
                    read.here(),
                    "a hole converts only with `!r` or `!s`",
                );
                read.report(error.with_remedy("write `!r` for the value as `repr` shows it"));
            }
            name.text == "r"
        });
        let head = maybe(Kind::HoleOpen).ignore_then(expr).then(maybe(Kind::Eq).or_not()).map_with(
            |(value, echo), read| {
                let (start, next) = (read.here().start + 1, read.span().end);
                let state = read.state();
                (Box::new(value), echo.map(|()| Span::new(start, state.spans[next].start - state.anchor)))
            },
        );
        let hole = head
            .then(conversion.or_not())
            .then(maybe(Kind::Colon).ignore_then(pieces).or_not())
            .then_ignore(just(Kind::HoleClose))
            .map(|(((value, echo), repr), spec): ((_, Option<bool>), Option<Vec<Piece>>)| {
                let echo: Option<Span> = echo;
                let repr = repr.unwrap_or(echo.is_some() && spec.is_none());
                Piece::Hole { value, echo, repr, spec: spec.unwrap_or_default() }
            });
        maybe(Kind::FText).map_with(|(), read| Piece::Text(read.here())).or(hole).repeated().collect().boxed()
    })
}

fn only_text(mut parts: Vec<FStringPart>) -> ecow::EcoString {
    match parts.pop() {
        Some(FStringPart::Text(text)) => text,
        _ => ecow::EcoString::new(),
    }
}

fn join(literals: Vec<Literal>, read: &mut Read<'_, '_>) -> Vec<FStringPart> {
    let mut parts = Vec::new();
    for Literal { quote, pieces } in literals {
        let margin = if quote.is_triple() { margin(&pieces, read) } else { 0 };
        Cook { quote, margin, read }.pieces(pieces, &mut parts);
    }
    parts
}

const BLANKS: [char; 2] = [' ', '\t'];
const BREAKS: [char; 2] = ['\n', '\r'];

/// The indentation of the line that `rest` starts, or `None` if the line is blank.
fn indentation(rest: &str, is_last: bool) -> Option<usize> {
    let content = rest.trim_start_matches(BLANKS);
    let is_blank = content.starts_with(BREAKS) || content.is_empty() && is_last;
    (!is_blank).then_some(rest.len() - content.len())
}

/// The least indentation of the lines after the first.
fn margin(pieces: &[Piece], read: &mut Read<'_, '_>) -> usize {
    let least = pieces.iter().enumerate().filter_map(|(index, piece)| {
        let Piece::Text(span) = piece else { return None };
        let text = read.state().source(*span);
        text.match_indices(BREAKS)
            .filter_map(|(at, _)| indentation(&text[at + 1..], index + 1 == pieces.len()))
            .min()
    });
    least.min().unwrap_or(0)
}

/// Turns the pieces of one literal into its value.
struct Cook<'a, 't: 'r, 'r> {
    quote: Quote,
    margin: usize,
    read: &'a mut Read<'t, 'r>,
}

impl Cook<'_, '_, '_> {
    fn pieces(&mut self, pieces: Vec<Piece>, parts: &mut Vec<FStringPart>) {
        let count = pieces.len();
        for (index, piece) in pieces.into_iter().enumerate() {
            match piece {
                Piece::Text(span) => self.text(span, index == 0, index + 1 == count, parts),
                Piece::Hole { value, echo, repr, spec: written } => {
                    push_text(parts, echo.map_or("", |span| self.read.state().source(span)));
                    let mut spec = Vec::new();
                    self.pieces(written, &mut spec);
                    parts.push(FStringPart::Hole { value: *value, repr, spec });
                }
            }
        }
    }

    fn text(&mut self, span: Span, is_first: bool, is_last: bool, parts: &mut Vec<FStringPart>) {
        let mut rest = self.read.state().source(span);
        if is_first && self.quote.is_triple() && indentation(rest, false).is_none() {
            rest = self.next_line(rest.trim_start_matches(BLANKS), is_last);
        }
        while let Some(at) = rest.bytes().position(|b| matches!(b, b'\\' | b'\n' | b'\r' | b'{' | b'}')) {
            push_text(parts, &rest[..at]);
            rest = &rest[at..];
            rest = match rest.as_bytes() {
                [b'\n' | b'\r', ..] => {
                    push_text(parts, "\n");
                    self.next_line(rest, is_last)
                }
                [b'\\', b'\n' | b'\r', ..] if !self.quote.raw => self.next_line(&rest[1..], is_last),
                [b'\\', ..] if !self.quote.raw => {
                    &rest[self.escape(rest, span.end - rest.len() as u32, parts)..]
                }
                [first, ..] => {
                    push_text(parts, &rest[..1]);
                    let is_doubled = self.quote.formatted && *first != b'\\';
                    rest.get(1 + usize::from(is_doubled)..).unwrap_or("")
                }
                [] => rest,
            };
        }
        push_text(parts, rest);
    }

    /// Skips the line break that starts `rest`, and the margin after it.
    fn next_line<'s>(&self, rest: &'s str, is_last: bool) -> &'s str {
        let line = rest.strip_prefix("\r\n").unwrap_or(&rest[1..]);
        match indentation(line, is_last) {
            None if self.quote.is_triple() => line.trim_start_matches(BLANKS),
            width => &line[width.unwrap_or(0).min(self.margin)..],
        }
    }

    /// Reads the escape that starts `rest`, and returns its length.
    fn escape(&mut self, rest: &str, offset: u32, parts: &mut Vec<FStringPart>) -> usize {
        let Some((value, length)) = escape(&rest[1..]) else {
            let span = Span::new(offset, offset + 1);
            let letter = rest[1..].chars().next().unwrap_or('{').escape_debug();
            let message = format!("`\\{letter}` is not an escape, so the backslash stays in the string");
            let warning = Diagnostic::warning("unknown-escape", span, message).with_fix(span, "\\\\");
            self.read.report(warning.with_remedy("write `\\\\`, or use a raw string: `r\"…\"`"));
            push_text(parts, "\\");
            return 1;
        };
        match value {
            Some(value) => push_text(parts, value.encode_utf8(&mut [0; 4])),
            None => {
                let span = Span::new(offset, offset + 1 + length as u32);
                let error = Diagnostic::error("invalid-escape", span, "this escape names no character");
                let remedy =
                    "write it like `\\xe9`, `\\u00e9` or `\\U0001f600`; for a backslash, write `\\\\`";
                self.read.report(error.with_remedy(remedy));
            }
        }
        1 + length
    }
}

/// The character and length of the escape after a backslash, if `text` starts with one.
fn escape(text: &str) -> Option<(Option<char>, usize)> {
    let digits = |from: usize, most: usize, radix: u32| {
        let count = text[from..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        (u32::from_str_radix(&text[from..from + count], radix).ok().and_then(char::from_u32), from + count)
    };
    let exactly = |count: usize| {
        let (value, length) = digits(1, count, 16);
        (value.filter(|_| length == count + 1), length)
    };
    let simple = match text.as_bytes() {
        [b'x', ..] => return Some(exactly(2)),
        [b'u', ..] => return Some(exactly(4)),
        [b'U', ..] => return Some(exactly(8)),
        [b'N', b'{', ..] => return Some((None, 1)),
        [b'0'..=b'7', ..] => return Some(digits(0, 3, 8)),
        [same @ (b'\\' | b'"' | b'\''), ..] => char::from(*same),
        [b'n', ..] => '\n',
        [b'r', ..] => '\r',
        [b't', ..] => '\t',
        [b'a', ..] => '\x07',
        [b'b', ..] => '\x08',
        [b'f', ..] => '\x0c',
        [b'v', ..] => '\x0b',
        _ => return None,
    };
    Some((Some(simple), 1))
}

fn push_text(parts: &mut Vec<FStringPart>, text: &str) {
    match parts.last_mut() {
        _ if text.is_empty() => {}
        Some(FStringPart::Text(last)) => last.push_str(text),
        _ => parts.push(FStringPart::Text(text.into())),
    }
}
