//! The methods of `str` that cut, join, search and pad.

use std::ops::Range;

use memchr::memmem;
use sema_value::{Str, Value};

use super::args::{Args, Outcome, check_text, count, limit, strings, text_of};
use super::format::template;
use super::patterns::{Anchor, compiled};
use super::show::quote;
use super::text_case::{self, is_space};
use super::{Builtin, Context};

pub(super) fn lookup(method: &str) -> Option<Builtin> {
    Some(match method {
        "strip" => |_, a| strip(a, true, true),
        "lstrip" => |_, a| strip(a, true, false),
        "rstrip" => |_, a| strip(a, false, true),
        "removeprefix" => |_, a| Ok(part(a.text(0)?, a.text(0)?.strip_prefix(a.text(1)?.as_str()))),
        "removesuffix" => |_, a| Ok(part(a.text(0)?, a.text(0)?.strip_suffix(a.text(1)?.as_str()))),
        "split" => split,
        "rsplit" => rsplit,
        "splitlines" => |_, a| strings(lines(a.text(0)?, a.flag(1)?)),
        "partition" => partition,
        "rpartition" => rpartition,
        "join" => join,
        "replace" => replace,
        "startswith" => startswith,
        "endswith" => |_, a| any_affix(&a[1], |suffix| a.text(0).is_ok_and(|text| text.ends_with(suffix))),
        "find" => find,
        "rfind" => rfind,
        "count" => occurrences,
        "matches" => |cx, a| Ok(Value::Bool(compiled(cx, a.text(1)?, Anchor::Whole)?.is_match(a.text(0)?))),
        "ljust" => |_, a| pad(a, |_, _| 0),
        "rjust" => |_, a| pad(a, |missing, _| missing),
        "center" => |_, a| pad(a, |missing, width| missing / 2 + (missing & width & 1)),
        "zfill" => zfill,
        "expandtabs" => expandtabs,
        "format" => |cx, a| template(cx.types, a.text(0)?, cx.type_args, &a[1..]).map(Value::str),
        _ => return text_case::lookup(method),
    })
}

/// A piece of `whole`, which is shared and not copied if the piece is all of it.
fn part(whole: &Str, piece: Option<&str>) -> Value {
    piece.filter(|piece| piece.len() < whole.len()).map_or_else(|| Value::Str(whole.clone()), Value::str)
}

fn strip(a: &[Value], start: bool, end: bool) -> Outcome {
    let text = a.text(0)?;
    let stripped = match a.get(1).and_then(Value::as_str) {
        None => trim(text, start, end, |byte| is_space(byte.into()), is_space),
        Some(chars) => {
            let mut among = [false; 256];
            chars.bytes().for_each(|byte| among[usize::from(byte)] = true);
            trim(text, start, end, |byte| among[usize::from(byte)], |character| chars.contains(character))
        }
    };
    Ok(part(text, Some(stripped)))
}

/// `ascii` is the test of `any` for a character of one byte, which is many times as quick.
fn trim(
    mut text: &str,
    start: bool,
    end: bool,
    ascii: impl Fn(u8) -> bool,
    any: impl Fn(char) -> bool,
) -> &str {
    let stays = |byte: u8| !byte.is_ascii() || !ascii(byte);
    if start {
        text = text[text.bytes().position(stays).unwrap_or(text.len())..].trim_start_matches(&any);
    }
    if end {
        text = text[..text.bytes().rposition(stays).map_or(0, |last| last + 1)].trim_end_matches(&any);
    }
    text
}

fn separator(a: &[Value]) -> Result<&str, String> {
    let separator = a.text(1)?;
    if separator.is_empty() {
        return Err("the separator is empty; `list(text)` gives the characters".into());
    }
    Ok(separator)
}

fn split(_: &mut Context, a: &mut [Value]) -> Outcome {
    let text = a.text(0)?;
    if a.len() == 3 {
        return strings(parts(text, separator(a)?, limit(a.int(2)?)));
    }
    // Most text can be split byte by byte. Python also splits at five controls that Rust's ASCII rule does not.
    let is_plain = |byte: u8| byte.is_ascii() & !matches!(byte, 0x0b | 0x1c..=0x1f);
    if a.int(1)? < 0 && text.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
        return strings(text.split_ascii_whitespace());
    }
    strings(words(
        text,
        limit(a.int(1)?),
        |rest| rest.trim_start_matches(is_space),
        |rest| rest.split_once(is_space),
    ))
}

/// Where each `wanted` starts, without overlaps.
fn places<'a>(text: &'a str, wanted: &'a str) -> impl Iterator<Item = usize> {
    // The empty string is found between any two bytes, and so inside characters too.
    memmem::find_iter(text.as_bytes(), wanted).filter(|at| text.is_char_boundary(*at))
}

/// What lies around the first `cuts` separators.
fn parts<'a>(text: &'a str, separator: &'a str, cuts: usize) -> impl Iterator<Item = &'a str> {
    let mut start = 0;
    places(text, separator).take(cuts).chain([text.len()]).map(move |end| {
        let part = &text[start..end];
        start = end + separator.len();
        part
    })
}

fn rsplit(_: &mut Context, a: &mut [Value]) -> Outcome {
    let text = a.text(0)?;
    let backwards: Vec<&str> = if a.len() == 3 {
        text.rsplitn(limit(a.int(2)?).saturating_add(1), separator(a)?).collect()
    } else {
        let cut = |rest| str::rsplit_once(rest, is_space).map(|(before, word)| (word, before));
        words(text, limit(a.int(1)?), |rest| rest.trim_end_matches(is_space), cut).collect()
    };
    strings(backwards.into_iter().rev())
}

/// The words from one end. `cut` gives the next one and what is left, which is the last after `cuts` of them.
fn words<'a>(
    mut rest: &'a str,
    cuts: usize,
    trim: impl Fn(&'a str) -> &'a str,
    cut: impl Fn(&'a str) -> Option<(&'a str, &'a str)>,
) -> impl Iterator<Item = &'a str> {
    (0..).map_while(move |done| {
        let left = Some(trim(rest)).filter(|left| !left.is_empty())?;
        let word;
        (word, rest) = cut(left).filter(|_| done < cuts).unwrap_or((left, ""));
        Some(word)
    })
}

fn lines(mut rest: &str, keep_ends: bool) -> impl Iterator<Item = &str> {
    let ends_line = |c| matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    std::iter::from_fn(move || {
        let (at, end) = rest.match_indices(ends_line).next().unwrap_or((rest.len(), ""));
        let next = at + if rest[at..].starts_with("\r\n") { 2 } else { end.len() };
        let line = &rest[..if keep_ends { next } else { at }];
        rest = &rest[next..];
        (next > 0).then_some(line)
    })
}

fn partition(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (text, separator) = (a.text(0)?.as_str(), separator(a)?);
    let found = memmem::find(text.as_bytes(), separator.as_bytes());
    let parts = found.map_or([text, "", ""], |at| [&text[..at], separator, &text[at + separator.len()..]]);
    Ok(Value::record(parts.map(Value::str)))
}

fn rpartition(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (text, separator) = (a.text(0)?.as_str(), separator(a)?);
    let found = memmem::rfind(text.as_bytes(), separator.as_bytes());
    let parts = found.map_or(["", "", text], |at| [&text[..at], separator, &text[at + separator.len()..]]);
    Ok(Value::record(parts.map(Value::str)))
}

fn join(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (separator, parts) = (a.text(0)?, a.list(1)?);
    let length: usize = parts.iter().map(|part| part.as_str().map_or(0, str::len) + separator.len()).sum();
    let mut joined = String::with_capacity(check_text(length.saturating_sub(separator.len()))?);
    for (position, part) in parts.iter().enumerate() {
        if position > 0 {
            joined.push_str(separator);
        }
        joined.push_str(text_of(part)?);
    }
    Ok(Value::str(joined))
}

fn replace(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (text, old, new, most) = (a.text(0)?.as_str(), a.text(1)?.as_str(), a.text(2)?, limit(a.int(3)?));
    // The standard library swaps one byte for another in a single pass.
    if old.len() == 1 && new.len() == 1 && most == usize::MAX {
        return Ok(Value::str(text.replace(old, new)));
    }
    let mut result = String::with_capacity(text.len());
    for (position, part) in parts(text, old, most).enumerate() {
        if position > 0 {
            result.push_str(new);
        }
        result.push_str(part);
        check_text(result.len())?;
    }
    Ok(Value::str(result))
}

fn startswith(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let text =
        if a.len() == 3 { Window::new(cx, a)?.map(|window| window.text) } else { Some(a.text(0)?.as_str()) };
    any_affix(&a[1], |prefix| text.is_some_and(|text| text.starts_with(prefix)))
}

/// `affixes` is a string, or a list or tuple of them.
fn any_affix(affixes: &Value, test: impl Fn(&str) -> bool) -> Outcome {
    let all = affixes.as_list().or(affixes.as_record()).unwrap_or(std::slice::from_ref(affixes));
    Ok(Value::Bool(all.iter().filter_map(Value::as_str).any(test)))
}

/// `self[start:end]`, for a method whose third and fourth arguments are those.
struct Window<'a> {
    text: &'a str,
    characters: Range<usize>,
}

impl Window<'_> {
    /// `None` if it starts after its end, where not even the empty string is found.
    fn new<'a>(cx: &Context, a: &'a [Value]) -> Result<Option<Window<'a>>, String> {
        let text = a.text(0)?;
        let length = cx.char_count(text);
        let position = |index: i64| if index < 0 { (index + length as i64).max(0) } else { index } as usize;
        let start = position(a.int(2)?);
        let end = a.get(3).and_then(Value::as_int).map_or(length, position).min(length);
        let offset =
            |character| if character == length { text.len() } else { cx.byte_offset(text, character) };
        Ok((start <= end).then(|| Window { text: &text[offset(start)..offset(end)], characters: start..end }))
    }
}

fn find(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let Some(Window { text, characters }) = Window::new(cx, a)? else { return Ok(Value::NONE) };
    let found = memmem::find(text.as_bytes(), a.text(1)?.as_bytes());
    Ok(Value::option(found.map(|at| count(characters.start + text[..at].chars().count()))))
}

fn rfind(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let Some(Window { text, characters }) = Window::new(cx, a)? else { return Ok(Value::NONE) };
    let found = memmem::rfind(text.as_bytes(), a.text(1)?.as_bytes());
    Ok(Value::option(found.map(|at| count(characters.end - text[at..].chars().count()))))
}

fn occurrences(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let wanted = a.text(1)?.as_str();
    Ok(count(Window::new(cx, a)?.map_or(0, |Window { text, .. }| match wanted.as_bytes() {
        [only] => memchr::memchr_iter(*only, text.as_bytes()).count(),
        _ => places(text, wanted).count(),
    })))
}

/// How many characters the text lacks of the width that is its method's second argument.
fn missing(a: &[Value]) -> Result<usize, String> {
    check_text((a.int(1)?.max(0) as usize).saturating_sub(a.text(0)?.chars().count()))
}

/// `before` tells how many of the missing characters go in front, given the width.
fn pad(a: &[Value], before: fn(usize, usize) -> usize) -> Outcome {
    let (fill, missing) = (a.text(2)?.as_str(), missing(a)?);
    if fill.chars().count() != 1 {
        return Err(format!("the fill must be one character, not {}", quote(fill)));
    }
    let before = before(missing, a.int(1)? as usize);
    Ok(Value::str(fill.repeat(before) + a.text(0)? + &fill.repeat(missing - before)))
}

fn zfill(_: &mut Context, a: &mut [Value]) -> Outcome {
    let text = a.text(0)?;
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    Ok(Value::str(format!("{sign}{}{digits}", "0".repeat(missing(a)?))))
}

fn expandtabs(_: &mut Context, a: &mut [Value]) -> Outcome {
    let size = a.int(1)?.max(0) as usize;
    let (mut result, mut column) = (String::new(), 0_usize);
    for character in a.text(0)?.chars() {
        if character == '\t' {
            let spaces = column.checked_rem(size).map_or(0, |past| size - past);
            check_text(result.len() + spaces)?;
            result.extend(std::iter::repeat_n(' ', spaces));
            column += spaces;
        } else {
            result.push(character);
            column = if matches!(character, '\n' | '\r') { 0 } else { column + 1 };
        }
    }
    Ok(Value::str(result))
}
