//! Quoted strings and keys.

use std::borrow::Cow;

use sema_value::plain_run;

use super::escapes::unescape;
use super::flaw::{Flaw, Why};
use super::reader::{Frame, Reader};
use crate::FixKind;
use crate::tape::Kind;

/// The mark that opened a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quote {
    Double,
    Single,
    CurlyDouble,
    CurlySingle,
    Backtick,
}

impl Quote {
    #[inline]
    pub fn at(text: &str, at: usize) -> Option<Quote> {
        match text.as_bytes().get(at..)? {
            [b'"', ..] => Some(Quote::Double),
            [b'\'', ..] => Some(Quote::Single),
            [b'`', ..] => Some(Quote::Backtick),
            [0xe2, 0x80, 0x9c..=0x9e, ..] => Some(Quote::CurlyDouble),
            [0xe2, 0x80, 0x98 | 0x99, ..] => Some(Quote::CurlySingle),
            _ => None,
        }
    }

    pub fn width(self) -> usize {
        if matches!(self, Quote::CurlyDouble | Quote::CurlySingle) { 3 } else { 1 }
    }

    pub fn is_single(self) -> bool {
        matches!(self, Quote::Single | Quote::CurlySingle)
    }

    /// The next unescaped mark that could close a string that this one opened: its place and its width.
    pub fn next_closer(self, text: &str, mut at: usize) -> Option<(usize, usize)> {
        let (straight, curly) = match self {
            Quote::Double => (b'"', b'"'),
            Quote::Single => (b'\'', b'\''),
            Quote::Backtick => (b'`', b'`'),
            Quote::CurlyDouble => (b'"', 0xe2),
            Quote::CurlySingle => (b'\'', 0xe2),
        };
        loop {
            at += memchr::memchr3(straight, curly, b'\\', text.as_bytes().get(at..)?)?;
            match text.as_bytes()[at] {
                b'\\' => at += 2,
                0xe2 if Quote::at(text, at) == Some(self) => return Some((at, 3)),
                0xe2 => at += 1,
                _ => return Some((at, 1)),
            }
        }
    }
}

impl<'t> Reader<'t, '_> {
    /// The end of the text of a double-quoted string at `at`, if its first quote comes before any escape.
    #[inline]
    pub fn plain_end(&self, quote: Quote, at: usize) -> Option<usize> {
        // A plain run goes on past any other kind of quote, perhaps to the end of the text.
        let end = (quote == Quote::Double).then(|| at + 1 + plain_run(&self.text.as_bytes()[at + 1..]))?;
        (self.byte(end) == Some(b'"')).then_some(end)
    }

    pub fn string(&mut self, quote: Quote, frame: Option<&Frame>) -> Result<(), Flaw> {
        let start = self.at;
        let text = match self.plain_end(quote, self.at) {
            Some(end) if self.may_close(end, 1, frame, false) && !self.is_triple(start) => {
                self.at = end + 1;
                self.text[start + 1..end].into()
            }
            _ if self.is_triple(start) => self.triple()?,
            _ => {
                let (end, width) = self.closing_quote(quote, frame)?;
                self.contents(quote, start + quote.width()..end, width)
            }
        };
        self.tape.push(Kind::String, text, start..self.at);
        Ok(())
    }

    pub fn quoted_key(&mut self, quote: Quote) -> Result<Cow<'t, str>, Flaw> {
        let start = self.at + quote.width();
        if let Some(end) = self.plain_end(quote, self.at) {
            self.at = end + 1;
            return Ok(self.text[start..end].into());
        }
        let (end, width) = quote.next_closer(self.text, start).ok_or_else(|| self.unclosed())?;
        let raw = &self.text[start..end];
        if raw.contains('\n') {
            self.spend(raw.len())?;
            return Err(Flaw::at(self.at, Why::Said("this key has no closing quote on its line")));
        }
        let key = self.contents(quote, start..end, width);
        // Markdown's escape of an underscore; a backslash has no other business in a name.
        Ok(if raw.contains("\\_") && !raw.contains("\\\\") { key.replace("\\_", "_").into() } else { key })
    }

    fn is_triple(&self, at: usize) -> bool {
        matches!(self.text.as_bytes()[at..], [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..])
    }

    /// Python's long string.
    fn triple(&mut self) -> Result<Cow<'t, str>, Flaw> {
        let start = self.at + 3;
        let marks = &self.text[self.at..start];
        let end = start + self.text[start..].find(marks).ok_or_else(|| self.unclosed())?;
        Ok(self.contents(Quote::Single, start..end, 3))
    }

    pub fn unclosed(&mut self) -> Flaw {
        self.at = self.text.len();
        self.expected("the string's closing quote")
    }

    /// Decodes a string's text, and moves past its closing mark.
    fn contents(&mut self, quote: Quote, span: std::ops::Range<usize>, closer: usize) -> Cow<'t, str> {
        if quote != Quote::Double {
            self.fixes.add(FixKind::Quotes, self.at);
        }
        self.at = span.end + closer;
        unescape(&self.text[span.clone()], span.start, quote, &mut self.fixes).unwrap_or_else(|flaw| {
            self.flaw.get_or_insert(flaw);
            self.text[span].into()
        })
    }
}
