//! Tokens with no quotes: numbers, literals, and words where the type wants text.

use std::borrow::Cow;

use super::flaw::{Flaw, Why};
use super::guide::Guide;
use super::reader::{Frame, Reader};
use super::trivia::{LEFT_OUT, comment_length, is_space};
use crate::FixKind;
use crate::scalar::{number_length, respell_number};
use crate::tape::Kind;

/// A longer run of words is a sentence.
const LONGEST_KEY: usize = 80;

const NO_VALUE: Why = Why::Token("is not a JSON value");

const UNCLEAR_END: Why = Why::Token("has no quotes, so its end is not clear");

pub(super) fn literal(word: &str) -> Option<Kind> {
    match word {
        "true" | "True" | "TRUE" => Some(Kind::True),
        "false" | "False" | "FALSE" => Some(Kind::False),
        "null" | "None" | "Null" | "NULL" => Some(Kind::Null),
        _ => None,
    }
}

/// Whether a word names a type, as the values in a template do.
pub(super) fn is_type_word(word: &str) -> bool {
    const WORDS: &[&str] = &[
        "string", "str", "integer", "int", "i32", "i64", "number", "float", "f64", "decimal", "boolean",
        "bool",
    ];
    WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

impl<'t> Reader<'t, '_> {
    pub fn bare_key_end(&self, at: usize) -> Option<usize> {
        let is_part = |letter: char| {
            letter.is_alphanumeric() || matches!(letter, '_' | '-' | '$' | '.' | ' ' | '[' | ']')
        };
        let rest = &self.text[at..self.text.floor_char_boundary(at + LONGEST_KEY)];
        let key = rest[..rest.find(|letter| !is_part(letter)).unwrap_or(rest.len())].trim_end();
        key.starts_with(|first: char| first.is_alphanumeric() || "_-$".contains(first))
            .then_some(at + key.len())
    }

    pub fn bare_key(&mut self) -> Result<&'t str, Flaw> {
        let start = self.at;
        if self.text[start..].starts_with("...") || self.text[start..].starts_with('…') {
            return Err(Flaw::new(start..start + 3, LEFT_OUT));
        }
        self.at = self.bare_key_end(start).ok_or_else(|| self.expected("a key or `}`"))?;
        self.fixes.add(FixKind::UnquotedKey, start);
        Ok(&self.text[start..self.at])
    }

    /// Where a run of words ends: at a comma, a bracket, a quote, a comment or the end of the line.
    pub fn bare_end(&self, start: usize, frame: Option<&Frame>) -> usize {
        let bytes = self.text.as_bytes();
        let mut parentheses = 0;
        let is_end = |at: &usize| match bytes[*at] {
            b',' | b'{' | b'}' | b'[' | b']' | b'"' | b'\n' | b'\r' => true,
            b'(' | b')' => {
                parentheses += if bytes[*at] == b'(' { 1 } else { -1 };
                parentheses < 0
            }
            b'/' => *at > start && bytes[at - 1] == b' ' && matches!(bytes.get(at + 1), Some(b'/' | b'*')),
            b'`' | b'<' => self.ends_document(*at),
            0xef => frame.is_some() && self.mark(*at, b',', "，").is_some(),
            _ => false,
        };
        (start..bytes.len()).find(is_end).unwrap_or(bytes.len())
    }

    pub fn bare(&mut self, guide: Guide, frame: Option<&Frame>) -> Result<(), Flaw> {
        let start = self.at;
        if let Some(end) = number_length(&self.text.as_bytes()[start..]).map(|length| start + length)
            && matches!(self.byte(end), None | Some(b',' | b'}' | b']' | b'\n'))
        {
            self.at = end;
            self.tape.push(Kind::Number, &self.text[start..end], start..end);
            return Ok(());
        }
        let end = self.lone_word_end(guide, frame).unwrap_or_else(|| self.bare_end(start, frame));
        let token = self.text[start..end].trim_end_matches(is_space);
        if token.is_empty() {
            return Err(self.expected("a value"));
        }
        self.at = start + token.len();
        match self.meaning(token, guide, frame) {
            Ok((kind, text, fix)) => {
                fix.into_iter().for_each(|fix| self.fixes.add(fix, start));
                // Words that run into a quote or a bracket are part of something else.
                if kind == Kind::String && matches!(self.byte(end), Some(b'"' | b'{' | b'[')) {
                    return Err(Flaw::new(start..end + 1, NO_VALUE));
                }
                self.tape.push(kind, text, start..self.at);
            }
            Err(why) => {
                self.flaw.get_or_insert(Flaw::new(start..self.at, why));
                self.tape.push(Kind::Unreadable, token, start..self.at);
            }
        }
        Ok(())
    }

    /// The end of a number, literal or variant at the cursor that something other than its own rest follows.
    fn lone_word_end(&mut self, guide: Guide, frame: Option<&Frame>) -> Option<usize> {
        let rest = &self.text[self.at..];
        let word = &rest[..rest
            .find(|letter: char| !letter.is_alphanumeric() && !"+-._".contains(letter))
            .unwrap_or(rest.len())];
        let is_value = |word: &str| literal(word).is_some() || respell_number(word).is_some();
        if !is_value(word) && !guide.declares(word) {
            return None;
        }
        let end = self.at + word.len();
        let after = rest[word.len()..].trim_start_matches([' ', '\t']);
        let next = self.text.len() - after.len();
        let is_over = match frame {
            None => true,
            Some(_) if after.starts_with([',', '}', ']', '\n', '\r']) => true,
            // In text, `12 #4` may be words.
            Some(_) if after.starts_with('#') && matches!(guide, Guide::Text) => literal(word).is_some(),
            Some(_) if after.starts_with(['/', '#']) => comment_length(after, false).is_some_and(|length| {
                self.fuel -= length as isize;
                !is_division(&after[..length])
            }),
            Some(frame) if frame.is_object() => {
                self.key_ahead(next).is_some_and(|key| key.quoted || frame.guide.declares(key.name))
            }
            // `1 200` may be one number, and `1 -2` a difference.
            Some(_) => {
                let other = after.split([' ', ',', ']', ')', '\n', '\r']).next().unwrap_or_default();
                let is_group = other
                    .split('.')
                    .next()
                    .is_some_and(|whole| whole.len() == 3 && whole.as_bytes()[0].is_ascii_digit());
                next > end
                    && !matches!(guide, Guide::Text)
                    && (is_value(other) || guide.declares(other))
                    && !is_group
                    && !other.starts_with(['-', '+'])
            }
        };
        is_over.then_some(end)
    }

    fn meaning(
        &self,
        token: &'t str,
        guide: Guide,
        frame: Option<&Frame>,
    ) -> Result<(Kind, Cow<'t, str>, Option<FixKind>), Why> {
        let text = Ok((Kind::String, token.into(), Some(FixKind::UnquotedValue)));
        let is_variant =
            matches!(guide, Guide::Choice { choice, .. } if choice.variants.find(token).is_some());
        if let Some(kind) = literal(token) {
            return match guide {
                Guide::Choice { optional: true, .. } if is_variant && token == "None" => {
                    Err(Why::Token("may be the variant or no value; write \"None\" or null"))
                }
                _ if is_variant && token != "null" => text,
                _ => Ok((
                    kind,
                    "".into(),
                    (!matches!(token, "true" | "false" | "null")).then_some(FixKind::Literal),
                )),
            };
        }
        match respell_number(token) {
            Some(Cow::Borrowed(number)) => return Ok((Kind::Number, number.into(), None)),
            Some(number) if !matches!(guide, Guide::Text) => {
                return Ok((Kind::Number, number, Some(FixKind::NumberSpelling)));
            }
            _ if is_variant => return text,
            _ => {}
        }
        if let Some(why) = no_text(token) {
            return Err(why);
        }
        let is_key = |word: &str| {
            word.split_once(':').zip(frame).is_some_and(|((key, _), frame)| frame.guide.admits(key))
        };
        if token.split([' ', ';', '\t']).skip(1).any(is_key) {
            return Err(UNCLEAR_END);
        }
        match guide {
            Guide::Text | Guide::Choice { .. } => {}
            Guide::Any if token.starts_with(char::is_alphabetic) => {}
            _ => return Err(NO_VALUE),
        }
        if frame.is_some_and(|frame| !frame.is_object() && token.contains([' ', '\t'])) {
            return Err(Why::Token("may be one item, several, or a remark; put each item in quotes"));
        }
        text
    }
}

/// Whether what looks like a comment is the rest of `7 // 2,`.
fn is_division(comment: &str) -> bool {
    let divisor = comment.trim_start_matches(['/', ' ']).split_once([',', '}']);
    divisor.is_some_and(|(number, _)| crate::scalar::is_number(number.trim()))
}

/// Why a run of words cannot be taken for text that lost its quotes, if it cannot.
fn no_text(token: &str) -> Option<Why> {
    const NOT_FINITE: &[&str] = &["nan", "inf", "infinity"];
    const NOTHING: &[&str] = &["undefined", "none", "nil", "null", "n/a"];
    const TO_DO: &[&str] = &["todo", "tbd", "etc", "etc.", "xxx"];
    let among = |word: &str, words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_sum = token.contains(['*', '+', ' ', '%', '^', '×']) || token.matches('/').count() == 1;
    let is_call = token.match_indices('(').any(|(at, _)| token[..at].ends_with(char::is_alphanumeric));
    Some(if among(token.trim_start_matches(['-', '+']), NOT_FINITE) {
        Why::Token("is not a JSON number; only finite numbers are")
    } else if token.contains("...")
        || token.contains('…')
        || token.starts_with(['<', '('])
        || among(token, TO_DO)
        || is_type_word(token)
    {
        LEFT_OUT
    } else if !token.contains(char::is_alphanumeric)
        || among(token, NOTHING)
        || is_call
        || token.starts_with([':', '=', '#'])
    {
        NO_VALUE
    } else if is_sum && token.chars().all(|letter| letter.is_ascii_digit() || " .+-*/%^×()".contains(letter))
    {
        Why::Token("is not one JSON number; write the result itself")
    } else if [": ", " #", " + ", " * ", " | ", "\\", " '"].iter().any(|mark| token.contains(mark))
        || token.ends_with([':', ';', '\'', '”', '’', '`'])
    {
        UNCLEAR_END
    } else {
        return None;
    })
}
