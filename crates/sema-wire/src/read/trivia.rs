//! Spaces and comments between tokens.

use super::flaw::{Flaw, Why};
use super::reader::Reader;
use crate::FixKind;

pub(super) fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

/// The first byte from `at` on that is not one of JSON's own spaces.
#[inline]
pub(super) fn after_blanks(text: &str, mut at: usize) -> usize {
    while matches!(text.as_bytes().get(at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
        at += 1;
    }
    at
}

#[inline]
fn may_start_trivia(byte: Option<u8>) -> bool {
    matches!(byte, Some(b'/' | b'#' | 0x0b | 0x0c | 0x80..))
}

/// The length of the comment that `rest` starts with; all of it if the comment is never closed.
/// Where a value could stand, `#fff` is not a comment.
pub(super) fn comment_length(rest: &str, before_value: bool) -> Option<usize> {
    let line = || memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
    match rest.as_bytes() {
        [b'/', b'*', inside @ ..] => {
            Some(memchr::memmem::find(inside, b"*/").map_or(rest.len(), |end| end + 4))
        }
        [b'/', b'/', ..] => Some(line()),
        [b'#', next, ..] if before_value && !next.is_ascii_whitespace() && *next != b'#' => None,
        [b'#', ..] => Some(line()),
        _ => None,
    }
}

impl Reader<'_, '_> {
    #[inline]
    pub fn skip_trivia(&mut self, before_value: bool) -> Result<(), Flaw> {
        self.at = after_blanks(self.text, self.at);
        if may_start_trivia(self.byte(self.at)) { self.skip_unusual(before_value) } else { Ok(()) }
    }

    fn skip_unusual(&mut self, before_value: bool) -> Result<(), Flaw> {
        loop {
            let (start, rest) = (self.at, &self.text[self.at..]);
            if let Some(length) = comment_length(rest, before_value) {
                self.at += length;
                if rest.starts_with("/*") && !rest[2..length].ends_with("*/") {
                    return Err(self.expected("`*/`"));
                }
                if stands_for_data(&rest[..length]) {
                    self.flaw.get_or_insert(Flaw::new(start..self.at, LEFT_OUT));
                }
                self.fixes.add(FixKind::Comment, start);
            } else if let Some(space) = rest.chars().next().filter(|letter| is_space(*letter)) {
                self.at += space.len_utf8();
                self.fixes.add(FixKind::Spacing, start);
            } else {
                return Ok(());
            }
            self.at = after_blanks(self.text, self.at);
        }
    }

    /// Where the next token after `at` starts, without reading anything.
    #[inline]
    pub fn after_trivia(&mut self, mut at: usize) -> usize {
        loop {
            at = after_blanks(self.text, at);
            if !may_start_trivia(self.byte(at)) {
                return at;
            }
            let rest = &self.text[at..];
            let space = || rest.chars().next().filter(|letter| is_space(*letter)).map(char::len_utf8);
            let Some(length) = comment_length(rest, false).or_else(space) else { return at };
            self.fuel -= length as isize;
            at += length;
        }
    }
}

pub(super) const LEFT_OUT: Why = Why::Token("stands for data that was left out; write every value in full");

/// Whether a comment says that more belongs in its place.
pub(super) fn stands_for_data(comment: &str) -> bool {
    const OPENERS: &[&str] = &[
        "more",
        "other",
        "others",
        "additional",
        "remaining",
        "rest",
        "further",
        "etc",
        "repeat",
        "similarly",
        "snip",
        "continue",
        "insert",
    ];
    const ANYWHERE: &[&str] = &[
        "omitted",
        "truncated",
        "elided",
        "brevity",
        "abridged",
        "continues",
        "continued",
        "placeholder",
        "snipped",
    ];
    const PHRASES: &[[&str; 2]] = &[
        ["so", "on"],
        ["so", "forth"],
        ["the", "rest"],
        ["the", "remaining"],
        ["go", "here"],
        ["goes", "here"],
        ["not", "shown"],
        ["and", "more"],
        ["and", "others"],
        ["add", "more"],
        ["add", "other"],
        ["add", "additional"],
        ["many", "more"],
        ["several", "more"],
        ["few", "more"],
        ["two", "more"],
        ["three", "more"],
        ["to", "follow"],
        ["fill", "in"],
        ["left", "out"],
        ["same", "for"],
    ];
    let text = comment.trim_matches(|letter: char| is_space(letter) || "/*#()[]<>".contains(letter));
    if ["...", "…"].iter().any(|dots| text.starts_with(dots) || text.ends_with(dots)) {
        return true;
    }
    let among = |word: &str, words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let starts_with_count =
        text.trim_start_matches(['+', ' ']).starts_with(|first: char| first.is_ascii_digit());
    let mut previous = "";
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).any(|word| {
        let before = std::mem::replace(&mut previous, word);
        let is_count = before.starts_with(|first: char| first.is_ascii_digit());
        among(word, ANYWHERE)
            || before.is_empty() && among(word, OPENERS)
            || is_count && among(word, &OPENERS[..7])
            || starts_with_count && among(word, &OPENERS[..1])
            || PHRASES.iter().any(|[a, b]| a.eq_ignore_ascii_case(before) && b.eq_ignore_ascii_case(word))
    })
}
