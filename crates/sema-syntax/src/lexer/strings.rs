//! Finds where strings end, and the tokens inside the holes of f-strings.

use super::Kind;
use super::scanner::Scanner;
use crate::{Diagnostic, MAX_NESTING, Span};

/// How a string is written.
#[derive(Clone, Copy)]
pub(crate) struct Quote {
    pub raw: bool,
    pub formatted: bool,
    pub bytes: bool,
    /// One quote or three.
    pub mark: &'static str,
    /// The length of the prefix and the mark.
    pub opening: usize,
}

impl Quote {
    /// Reads the start of a string token.
    pub fn of(text: &str) -> Quote {
        let (prefix, rest) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
        let mark = ["\"\"\"", "'''", "'"].into_iter().find(|mark| rest.starts_with(mark)).unwrap_or("\"");
        let has = |letter: u8| prefix.bytes().any(|b| b.to_ascii_lowercase() == letter);
        Quote {
            raw: has(b'r'),
            formatted: has(b'f'),
            bytes: has(b'b'),
            mark,
            opening: prefix.len() + mark.len(),
        }
    }

    pub fn is_triple(self) -> bool {
        self.mark.len() == 3
    }
}

type Scanned = Result<(), Box<Diagnostic>>;

impl Scanner<'_> {
    /// Scans the string at `start`. A bad one becomes a single invalid token.
    pub(super) fn string(&mut self, start: usize) {
        let (tokens, diagnostics, line_start) = (self.tokens.len(), self.diagnostics.len(), self.line_start);
        let Err(error) = self.nested_string(start, 0) else { return };
        self.tokens.truncate(tokens);
        self.diagnostics.truncate(diagnostics);
        self.line_start = line_start;
        let quote = Quote { formatted: false, ..Quote::of(&self.text[start..]) };
        self.at = start + quote.opening;
        self.skip_text(quote, false);
        let is_closed = self.eat(quote.mark);
        self.diagnostics.push(if is_closed { *error } else { unterminated(quote, start) });
        self.push(Kind::Invalid, start);
    }

    fn nested_string(&mut self, start: usize, depth: usize) -> Scanned {
        let quote = Quote::of(&self.text[start..]);
        self.at = start + quote.opening;
        if quote.formatted {
            self.push(Kind::FStart, start);
            self.parts(quote, false, depth)?;
        } else {
            self.skip_text(quote, false);
        }
        let end = self.at;
        if !self.eat(quote.mark) {
            return Err(unterminated(quote, start).into());
        }
        if quote.formatted {
            self.push(Kind::FEnd, end)
        } else {
            self.push(Kind::Str, start)
        }
        Ok(())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    /// Stops at the closing quotes, at a brace that is not text, or where the string is cut off.
    fn skip_text(&mut self, quote: Quote, in_spec: bool) {
        let bytes = self.text.as_bytes();
        loop {
            self.at += match &bytes[self.at..] {
                [] => return,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', b'{' | b'}', ..] => 1,
                [b'\\', _, ..] => 2,
                [b'\n' | b'\r', ..] if !quote.is_triple() => return,
                [b'{', b'{', ..] | [b'}', b'}', ..] if !in_spec => 2,
                [b'{' | b'}', ..] if quote.formatted => return,
                rest @ [b'"' | b'\'', ..] if rest.starts_with(quote.mark.as_bytes()) => return,
                _ => 1,
            };
        }
    }

    /// The text and holes of an f-string or of a format spec.
    fn parts(&mut self, quote: Quote, in_spec: bool, depth: usize) -> Scanned {
        loop {
            let start = self.at;
            self.skip_text(quote, in_spec);
            if self.at > start {
                self.push(Kind::FText, start);
            }
            if self.eat("{") {
                self.hole(quote, depth + 1)?;
            } else if !in_spec && self.eat("}") {
                let span = self.since(self.at - 1);
                let error = Diagnostic::error("invalid-f-string", span, "this `}` closes no hole");
                return Err(error.with_remedy("write `}}` for the brace itself").with_fix(span, "}}").into());
            } else {
                return Ok(());
            }
        }
    }

    fn hole(&mut self, quote: Quote, depth: usize) -> Scanned {
        let open = self.since(self.at - 1);
        if depth > MAX_NESTING {
            return Err(crate::limits::too_deep(open, "f-strings").into());
        }
        self.push(Kind::HoleOpen, self.at - 1);
        let mut closers = Vec::new();
        while self.at < self.text.len() {
            let start = self.at;
            match self.advance() {
                Kind::Space | Kind::Continuation => {}
                Kind::Newline if quote.is_triple() || !closers.is_empty() => {}
                Kind::Newline | Kind::Comment => break,
                Kind::Str => match self.nested_string(start, depth) {
                    Err(error) if error.code == "unterminated-string" => break,
                    other => other?,
                },
                Kind::RBrace if closers.is_empty() => {
                    self.push(Kind::HoleClose, start);
                    return Ok(());
                }
                Kind::Colon if closers.is_empty() => {
                    self.push(Kind::Colon, start);
                    self.parts(quote, true, depth)?;
                    if !self.rest().starts_with('}') {
                        break;
                    }
                }
                kind if kind.closes() && closers.pop() != Some(kind) => break,
                kind => {
                    closers.extend(kind.closer());
                    self.push(kind, start);
                }
            }
        }
        let error = Diagnostic::error("invalid-f-string", open, "this hole of an f-string is never closed");
        Err(error.with_remedy("close it with `}`, or write `{{` for the brace itself").into())
    }
}

fn unterminated(quote: Quote, start: usize) -> Diagnostic {
    let span = Span::from(start..start + quote.opening);
    let error = Diagnostic::error("unterminated-string", span, "this string is never closed");
    if quote.is_triple() {
        return error.with_remedy(format!("close it with `{}`", quote.mark));
    }
    error.with_remedy(format!(
        "close it with `{}` on the same line, or use `\"\"\"` for several lines",
        quote.mark
    ))
}
