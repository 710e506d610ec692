//! Which quote ends a string.
//!
//! A quote ends it when what follows fits the containers around it. Any other is part of the text, as long as
//! it reads as part of a quotation or as an inch mark and the text swallows no key. A quote that could end both a
//! quotation and the string has two readings.

use super::flaw::{Flaw, Why};
use super::reader::{Frame, Reader};
use super::strings::Quote;
use crate::FixKind;

/// What has been seen inside a string.
#[derive(Default)]
struct Inside {
    quotes: usize,
    /// Quotations that are still open.
    open: usize,
    /// Brackets that are still open, as in a piece of JSON or code.
    brackets: isize,
    /// Whether a quote was kept only because of those brackets, which then have to close.
    relies_on_brackets: bool,
}

/// A key and its colon, seen from a distance.
pub(super) struct KeyAhead<'t> {
    pub name: &'t str,
    pub quoted: bool,
}

const TWO_READINGS: Why =
    Why::Said("this quote may or may not end the string; write each quote inside a string as `\\\"`");

fn opens_quotation(before: Option<char>) -> bool {
    before.is_none_or(|letter| letter.is_whitespace() || "([{<=:,/-—–*：，（、".contains(letter))
}

impl<'t> Reader<'t, '_> {
    /// The place and width of the mark that ends the string at the cursor.
    pub fn closing_quote(&mut self, quote: Quote, frame: Option<&Frame>) -> Result<(usize, usize), Flaw> {
        let start = self.at + quote.width();
        let (mut inside, mut from) = (Inside::default(), start);
        loop {
            let (at, width) = quote.next_closer(self.text, from).ok_or_else(|| self.unclosed())?;
            // A bracket that is quoted by itself opens and closes nothing.
            if inside.open == 0 || at - from > 1 {
                inside.count_brackets(&self.text[from..at]);
            }
            from = at + width;
            let may_close = self.may_close(at, width, frame, inside.quotes > 0);
            if may_close && inside.open == 0 && !(inside.relies_on_brackets && inside.brackets != 0) {
                return Ok((at, width));
            }
            self.spend(1)?;
            if may_close && inside.brackets <= 0 {
                return Err(self.give_up(at, TWO_READINGS));
            }
            inside.relies_on_brackets |= may_close;
            if inside.brackets <= 0 && self.swallows_key(start, at, frame) {
                return Err(self.give_up(at, Why::Said("the string before this key has no closing quote")));
            }
            if !inside.keep(quote, &self.text[start..at], &self.text[from..]) {
                // With no other reading in sight it is the end, and the container says what it expected next.
                return if inside.quotes == 0 {
                    Ok((at, width))
                } else {
                    Err(self.give_up(at, TWO_READINGS))
                };
            }
            inside.quotes += 1;
            self.fixes.add(FixKind::InnerQuote, at);
        }
    }

    fn give_up(&mut self, at: usize, why: Why) -> Flaw {
        self.at = at;
        Flaw::at(at, why)
    }

    /// Whether what follows the quote at `quote` can follow a value. It always can in valid JSON.
    #[inline]
    pub fn may_close(&mut self, quote: usize, width: usize, frame: Option<&Frame>, mended: bool) -> bool {
        let Some(frame) = frame else { return true };
        let end = quote + width;
        let first = self.after_trivia(end);
        let mut at = first;
        while let Some(width) = self.mark(at, b',', "，") {
            at = self.after_trivia(at + width);
        }
        // As in `"see "#4" now"`, where no comment starts.
        if matches!(self.byte(end), Some(b'#' | b'/'))
            && opens_quotation(self.text[..quote].chars().next_back())
        {
            return false;
        }
        match self.byte(at) {
            Some(b'}' | b']' | b')') => self.brackets_fit(at, frame),
            _ if self.ends_document(at) => at > end || !mended || self.byte(at).is_none(),
            _ if self.text[at..].starts_with("...") || self.text[at..].starts_with('…') => {
                at > first && !mended
            }
            _ => {
                let is_apart = at > first || self.text[end..at].contains('\n');
                self.starts_entry(at, frame, is_apart, mended)
                    && (at > end || frame.is_object() && self.byte(at) == Some(b'"'))
            }
        }
    }

    /// Whether the closing brackets from `at` on are those of the open containers.
    fn brackets_fit(&mut self, mut at: usize, mut frame: &Frame) -> bool {
        while self.byte(at) == Some(frame.close) {
            let end = at + 1;
            // As in `"the "}" sign"`.
            if self.byte(end) == Some(b'"') && self.text[..at].ends_with(" \"") {
                return false;
            }
            let Some(parent) = frame.parent else { return true };
            (at, frame) = (self.after_trivia(end), parent);
            if !matches!(self.byte(at), Some(b'}' | b']' | b')')) {
                return at > end
                    || !self.text[at..].starts_with(|next: char| next.is_alphanumeric() || next == '.');
            }
        }
        false
    }

    /// `is_apart` says that a comma or a line break comes before it.
    #[inline]
    fn starts_entry(&mut self, at: usize, frame: &Frame, is_apart: bool, mended: bool) -> bool {
        let quote = Quote::at(self.text, at);
        if !frame.is_object() {
            return quote.is_some()
                || matches!(self.byte(at), Some(b'{' | b'['))
                || is_apart && self.byte(self.bare_end(at, Some(frame))) != Some(b'"');
        }
        match self.key_ahead(at) {
            Some(KeyAhead { quoted: true, .. }) => true,
            Some(KeyAhead { name, .. }) => is_apart && !mended || frame.guide.admits(name),
            None => false,
        }
    }

    #[inline]
    pub fn key_ahead(&mut self, at: usize) -> Option<KeyAhead<'t>> {
        let quote = Quote::at(self.text, at);
        let (start, end, width) = match quote {
            Some(quote) => {
                let start = at + quote.width();
                if let Some(end) = self.plain_end(quote, at) {
                    (start, end, 1)
                } else {
                    let closer = quote.next_closer(self.text, start);
                    self.fuel -= (closer.map_or(self.text.len(), |(end, _)| end) - start) as isize;
                    closer.map(|(end, width)| (start, end, width))?
                }
            }
            None => (at, self.bare_key_end(at)?, 0),
        };
        let colon = self.after_trivia(end + width);
        self.mark(colon, b':', "：")
            .map(|_| KeyAhead { name: &self.text[start..end], quoted: quote.is_some() })
    }

    /// Whether the quote at `at` opens a key, or comes after one with no quotes, that the string would take in.
    fn swallows_key(&mut self, start: usize, at: usize, frame: Option<&Frame>) -> bool {
        let before = &self.text[start..at];
        let lead = before.trim_end_matches([' ', '\t']);
        let (name, lead) = match (self.key_ahead(at), lead.strip_suffix(':')) {
            (Some(key), _) => (key.name, lead),
            (None, Some(lead)) => {
                let name = lead.trim_end_matches(['"', '\'']);
                let lead = name.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
                (&name[lead.len()..], lead.trim_end_matches(['"', '\'']).trim_end_matches([' ', '\t']))
            }
            _ => return false,
        };
        let frames = || std::iter::successors(frame, |frame| frame.parent).filter(|frame| frame.is_object());
        self.fuel -= frames().count() as isize;
        let is_known = frames().any(|frame| frame.guide.admits(name));
        let is_apart = lead.ends_with([',', '\n', '}', ']']);
        if self.key_ahead(at).is_some() { is_known || is_apart } else { is_known && is_apart }
    }
}

impl Inside {
    fn count_brackets(&mut self, text: &str) {
        let step = |byte: u8| isize::from(byte | 0x20 == b'{') - isize::from(byte | 0x20 == b'}');
        self.brackets += text.bytes().map(step).sum::<isize>();
    }

    /// Whether a quote between these two parts of a string can be read as text.
    fn keep(&mut self, quote: Quote, before: &str, after: &str) -> bool {
        let (previous, next) = (before.chars().next_back(), after.chars().next());
        let is_word = |letter: Option<char>| letter.is_some_and(char::is_alphanumeric);
        let is_blank = |letter: Option<char>| letter.is_some_and(char::is_whitespace);
        let follows_digit = previous.is_some_and(|letter| letter.is_ascii_digit());
        let following = after.trim_start_matches(' ');
        let ends_part = following.starts_with(['}', ']', '+'])
            || following.starts_with(',') && Quote::at(following[1..].trim_start(), 0).is_some();
        if quote.is_single() && is_word(previous) && is_word(next) {
            // An apostrophe.
        } else if self.open > 0 {
            self.open = if is_blank(previous) && is_word(next) { self.open + 1 } else { self.open - 1 };
        } else if opens_quotation(previous) && !is_blank(next) || is_word(next) && !follows_digit {
            self.open = 1;
        } else {
            // An inch mark, a plural's apostrophe, or the end of a quotation that began with another mark.
            let stands_in_text = follows_digit
                || is_word(following.chars().next())
                || before
                    .chars()
                    .rev()
                    .take_while(|letter| *letter != '"')
                    .take(400)
                    .any(|letter| "“„".contains(letter));
            return stands_in_text && !ends_part && self.brackets >= 0;
        }
        self.brackets >= 0
    }
}
