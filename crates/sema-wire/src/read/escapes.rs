//! Backslashes in strings.

use std::borrow::Cow;

use sema_value::plain_run;

use super::flaw::{Flaw, Why};
use super::strings::Quote;
use crate::FixKind;
use crate::outcome::Fixes;

/// Decodes the valid JSON string whose text starts at `start`, and gives the position after it.
pub(crate) fn strict_string(text: &str, mut at: usize) -> Option<(String, usize)> {
    let mut out = String::with_capacity(128);
    loop {
        let end = at + plain_run(&text.as_bytes()[at..]);
        out.push_str(&text[at..end]);
        match text.as_bytes().get(end)? {
            b'"' => return Some((out, end + 1)),
            b'\\' => {
                let (letter, width) = json_escape(&text.as_bytes()[end..])?;
                out.push(letter);
                at = end + width;
            }
            _ => return None,
        }
    }
}

fn hex(bytes: &[u8], count: usize) -> Option<u32> {
    bytes.get(..count)?.iter().try_fold(0, |sum, digit| Some(sum << 4 | char::from(*digit).to_digit(16)?))
}

/// The character that the escape at the start of `bytes` stands for, and the escape's length.
#[inline]
fn json_escape(bytes: &[u8]) -> Option<(char, usize)> {
    let letter = match bytes.get(1)? {
        byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'u' => {
            let high = hex(&bytes[2..], 4)?;
            if !(0xd800..0xdc00).contains(&high) {
                return Some((char::from_u32(high)?, 6));
            }
            let low =
                hex(bytes[6..].strip_prefix(b"\\u")?, 4).filter(|low| (0xdc00..0xe000).contains(low))?;
            return Some((char::from_u32(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00))?, 12));
        }
        _ => return None,
    };
    Some((letter, 2))
}

const MAYBE_LITERAL: Why = Why::Token(
    "is in a string that also has backslashes that are no escapes, so it may be part of a path or a formula; write each literal backslash as `\\\\`",
);

/// Decodes the text of a string that starts at `offset`. A backslash that starts no escape stays.
pub(super) fn unescape<'t>(
    raw: &'t str,
    offset: usize,
    quote: Quote,
    fixes: &mut Fixes,
) -> Result<Cow<'t, str>, Flaw> {
    let bytes = raw.as_bytes();
    let mut out = String::new();
    let (mut copied, mut at) = (0, 0);
    // The first escape that could as well be a backslash and a letter, and whether any other backslash was one.
    let (mut doubtful, mut has_literal) = (None, false);
    loop {
        at += plain_run(&bytes[at..]);
        let Some(byte) = bytes.get(at) else { break };
        if *byte != b'\\' {
            if *byte != b'"' {
                fixes.add(FixKind::RawControl, offset + at);
            }
            at += 1;
            continue;
        }
        let escape = json_escape(&bytes[at..]);
        if escape.is_none() {
            fixes.add(FixKind::BadEscape, offset + at);
        }
        let other =
            || other_escape(&raw[at..], quote).map_err(|why| Flaw::new(offset + at..offset + at + 2, why));
        let Some((letter, width)) = escape.map_or_else(other, |escape| Ok(Some(escape)))? else {
            has_literal = true;
            at += 1;
            continue;
        };
        if b"bfnrt".contains(&bytes[at + 1]) || is_network_path(raw, at) {
            doubtful.get_or_insert(offset + at);
        }
        out.push_str(&raw[copied..at]);
        out.push(letter);
        at += width;
        copied = at;
    }
    match doubtful {
        Some(at) if has_literal => Err(Flaw::new(at..at + 2, MAYBE_LITERAL)),
        _ if copied == 0 => Ok(raw.into()),
        _ => Ok((out + &raw[copied..]).into()),
    }
}

/// Whether this is the start of `\\server\share`, which may be one backslash or two.
fn is_network_path(raw: &str, at: usize) -> bool {
    let Some(rest) = raw[at..].strip_prefix("\\\\") else { return false };
    let after_host =
        rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || "-_.".contains(letter));
    let starts_word = at == 0 || raw[..at].ends_with(' ');
    starts_word
        && rest.len() - after_host.len() > 1
        && after_host.starts_with('\\')
        && !after_host.starts_with("\\\\")
}

/// An escape that JSON does not have: what it stands for, or `None` if it is a backslash and nothing more.
fn other_escape(rest: &str, quote: Quote) -> Result<Option<(char, usize)>, Why> {
    let digits = rest.as_bytes().get(2..).unwrap_or_default();
    let coded = |count: usize| match hex(digits, count).and_then(char::from_u32) {
        Some(letter) if quote == Quote::Single => Ok(Some((letter, 2 + count))),
        Some(_) => {
            Err(Why::Token("may be an escape of another language or a backslash; use `\\u` or `\\\\`"))
        }
        None => Ok(None),
    };
    match rest[1..].chars().next() {
        Some('\'') => Ok(Some(('\'', 2))),
        Some(mark) if Quote::at(rest, 1) == Some(quote) => Ok(Some((mark, 1 + mark.len_utf8()))),
        Some('x') => coded(2),
        Some('U') => coded(8),
        Some('u') if hex(digits, 4).is_some() => {
            Err(Why::Token("starts half of a surrogate pair, which is no character"))
        }
        Some('u')
            if digits.first().is_some_and(|first| first.is_ascii_digit() || *first == b'{')
                || hex(digits, 3).is_some() =>
        {
            Err(Why::Token("needs four hexadecimal digits"))
        }
        Some('\n' | '\r') => {
            Err(Why::Said("a backslash ends this line, so it may or may not join it to the next"))
        }
        _ => Ok(None),
    }
}
