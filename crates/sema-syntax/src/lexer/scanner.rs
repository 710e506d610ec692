//! Finds tokens and comments, and reports text that is neither.

use logos::Logos;
use unicode_ident::{is_xid_continue, is_xid_start};

use super::brackets::Pairing;
use super::{Kind, Token};
use crate::ast::Comment;
use crate::{Diagnostic, MAX_ERRORS, Span};

pub(super) fn scan(text: &str, diagnostics: &mut Vec<Diagnostic>) -> (Vec<Token>, Vec<Comment>) {
    let at = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let tokens = Vec::with_capacity(text.len() / 4);
    let mut scanner = Scanner { text, at, line_start: Some(at as u32), tokens, diagnostics };
    let mut comments = Vec::new();
    while scanner.at < text.len() && scanner.diagnostics.len() <= MAX_ERRORS {
        let start = scanner.at;
        match scanner.advance() {
            Kind::Space | Kind::Continuation => {}
            Kind::Newline => scanner.line_start = Some(scanner.at as u32),
            Kind::Comment => comments.push(scanner.comment(start)),
            Kind::Str => scanner.string(start),
            kind => scanner.push(kind, start),
        }
    }
    (scanner.tokens, comments)
}

pub(super) struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    /// Where the line of text starts, until it has a token.
    pub line_start: Option<u32>,
    pub tokens: Vec<Token>,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Scanner<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn since(&self, start: usize) -> Span {
        (start..self.at).into()
    }

    pub fn push(&mut self, kind: Kind, start: usize) {
        let (span, line_start) = (self.since(start), self.line_start.take());
        self.tokens.push(Token { kind, span, line_start, pairing: Pairing::Sound });
    }

    /// Moves past one token; of a string or a comment, only past its opening mark.
    pub fn advance(&mut self) -> Kind {
        let start = self.at;
        let mut lexer = Kind::lexer(self.rest());
        let Some(Ok(kind)) = lexer.next() else { return self.unusual() };
        self.at += lexer.span().end;
        if kind == Kind::Number {
            self.finish_number(start);
        } else if (kind.is_name() || kind.is_reserved()) && self.skip_while(is_xid_continue) {
            return Kind::Name;
        }
        kind
    }

    /// Returns whether there was anything to skip.
    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) -> bool {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        length > 0
    }

    /// Takes in letters too, so that `12px` is one bad number and not a number and a name.
    fn finish_number(&mut self, start: usize) {
        loop {
            self.skip_while(is_xid_continue);
            let so_far = &self.text[start..self.at];
            let is_decimal =
                so_far.trim_end_matches(['e', 'E']).bytes().all(|b| b"0123456789_.".contains(&b));
            let mut rest = self.rest().chars();
            let goes_on = match (rest.next(), rest.next()) {
                (Some('.'), Some('e' | 'E')) if rest.next().is_some_and(|c| c.is_ascii_digit()) => {
                    !so_far.contains('.')
                }
                (Some('.'), next) => {
                    !so_far.contains(['.', 'e', 'E']) && !next.is_some_and(|c| c == '.' || is_xid_start(c))
                }
                (Some('+' | '-'), Some('0'..='9')) => so_far.ends_with(['e', 'E']),
                _ => false,
            };
            if !(is_decimal && goes_on) {
                return;
            }
            self.at += 1;
        }
    }

    fn comment(&mut self, start: usize) -> Comment {
        self.skip_while(|c| c != '\n' && c != '\r');
        let text = self.text[start..self.at].into();
        Comment { span: self.since(start), text, own_line: self.line_start.is_some() }
    }

    /// A name that starts outside ASCII, or a character that has no place in code.
    fn unusual(&mut self) -> Kind {
        let start = self.at;
        let Some(first) = self.rest().chars().next() else { return Kind::Newline };
        self.at += first.len_utf8();
        if is_xid_start(first) {
            self.skip_while(is_xid_continue);
            return Kind::Name;
        }
        if let Some(diagnostic) = self.foreign_string(first, start) {
            self.diagnostics.push(diagnostic);
            return Kind::Invalid;
        }
        self.skip_while(|c| c == first);
        self.diagnostics.push(invalid_character(first, self.since(start)));
        if is_invisible(first) { Kind::Space } else { Kind::Invalid }
    }

    /// A string between backticks, or between the curly quotes that a word processor puts in.
    fn foreign_string(&mut self, open: char, start: usize) -> Option<Diagnostic> {
        let (_, close) = [('“', '”'), ('‘', '’'), ('`', '`')].into_iter().find(|pair| pair.0 == open)?;
        let (inner, after) = self.rest().split_at(self.rest().find([close, '\n', '\r'])?);
        after.starts_with(close).then(|| {
            self.at += inner.len() + close.len_utf8();
            Diagnostic::error(
                "invalid-character",
                self.since(start),
                format!("{open} does not open a string"),
            )
            .with_remedy("use straight quotes: `\"…\"`")
            .with_fix(self.since(start), format!("\"{}\"", inner.replace('"', "\\\"")))
        })
    }
}

fn is_invisible(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn invalid_character(c: char, span: Span) -> Diagnostic {
    let is_printable = c.is_ascii_graphic() || c.escape_debug().len() == 1;
    let shown =
        if is_printable && !is_invisible(c) { format!("`{c}`") } else { format!("U+{:04X}", c as u32) };
    let error =
        Diagnostic::error("invalid-character", span, format!("the character {shown} has no meaning here"));
    let spelling = match c {
        '–' | '—' | '−' => "-",
        '≤' => "<=",
        '≥' => ">=",
        '≠' => "!=",
        '×' => "*",
        '→' => "->",
        '，' => ",",
        '：' => ":",
        '\\' => return error.with_remedy("a `\\` joins two lines only as the last character of the first"),
        _ if c.is_whitespace() => return error.with_remedy("use a plain space").with_fix(span, " "),
        _ if is_invisible(c) => {
            return error.with_remedy("remove this invisible character").with_fix(span, "");
        }
        _ => return error.with_remedy("remove it, or put it in a string or a comment"),
    };
    error.with_remedy(format!("write `{spelling}`")).with_fix(span, spelling)
}
