//! `std.re`, and the compiled expressions that it shares with `str.matches`.

use std::rc::Rc;

use foldhash::HashMap;
use regex::{Captures, Match, Regex};
use sema_value::{Str, Value};

use super::args::{Args, Outcome, check_text, count, list_of, strings, text_of};
use super::show::quote;
use super::{Builtin, Context};

/// A program that makes patterns from its data must not keep them all.
const KEPT_PATTERNS: usize = 512;

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "search" => |cx, a| first(cx, a, Anchor::None),
        "match" => |cx, a| first(cx, a, Anchor::Start),
        "fullmatch" => |cx, a| first(cx, a, Anchor::Whole),
        "finditer" => finditer,
        "findall" => findall,
        "sub" => sub,
        "_splice" => splice,
        "split" => split,
        "escape" => |_, a| Ok(Value::str(regex::escape(a.text(0)?))),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    None,
    Start,
    Whole,
}

/// The patterns that have been compiled, for each [`Anchor`].
pub(crate) type Patterns = [HashMap<Str, Rc<Regex>>; 3];

pub(super) fn compiled(cx: &Context, pattern: &str, anchor: Anchor) -> Result<Rc<Regex>, String> {
    let known = &mut cx.vm.patterns.borrow_mut()[anchor as usize];
    if let Some(regex) = known.get(pattern) {
        return Ok(regex.clone());
    }
    let regex = compile(pattern, anchor)
        .map_err(|why| format!("{} is not a valid regular expression: {why}", quote(pattern)))?;
    if known.len() == KEPT_PATTERNS {
        known.clear();
    }
    Ok(known.entry(pattern.into()).or_insert(Rc::new(regex)).clone())
}

fn compile(pattern: &str, anchor: Anchor) -> Result<Regex, String> {
    // Anchors could balance a pattern such as `a)(b`, so it is first read alone.
    regex_syntax::ast::parse::Parser::new().parse(pattern).map_err(|error| error.kind().to_string())?;
    let source = match anchor {
        Anchor::None => pattern.to_owned(),
        Anchor::Start => format!(r"\A(?:{pattern})"),
        Anchor::Whole => format!(r"\A(?:{pattern})\z"),
    };
    let reason =
        |error: regex::Error| error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned();
    Regex::new(&source).map_err(reason)
}

/// One match. Finding groups costs several times as much, so a pattern with none does not look for them.
struct Found<'a> {
    whole: Match<'a>,
    groups: Option<Captures<'a>>,
}

impl<'a> Found<'a> {
    fn at(regex: &Regex, text: &'a str, from: usize) -> Option<Found<'a>> {
        if regex.captures_len() == 1 {
            return Some(Found { whole: regex.find_at(text, from)?, groups: None });
        }
        regex.captures_at(text, from).map(|groups| Found { whole: groups.get_match(), groups: Some(groups) })
    }

    /// The number of groups, with the whole match as group 0.
    fn len(&self) -> usize {
        self.groups.as_ref().map_or(1, Captures::len)
    }

    fn get(&self, number: usize) -> Option<&'a str> {
        let group = if number == 0 { Some(self.whole) } else { self.groups.as_ref()?.get(number) };
        group.map(|group| group.as_str())
    }
}

/// Every match. As in Python, and unlike the library's own iterator, an empty one may directly follow another.
fn matches<'a>(regex: &'a Regex, text: &'a str) -> impl Iterator<Item = Found<'a>> {
    let mut from = Some(0);
    std::iter::from_fn(move || {
        let found = Found::at(regex, text, from?)?;
        let end = found.whole.end();
        let next_character = || text[end..].chars().next().map(|next| end + next.len_utf8());
        from = if found.whole.is_empty() { next_character() } else { Some(end) };
        Some(found)
    })
}

/// Makes `Match` values in the order of the text, so that characters are counted once.
struct MatchMaker<'a> {
    text: &'a str,
    names: Value,
    byte: usize,
    character: usize,
}

impl<'a> MatchMaker<'a> {
    fn new(regex: &Regex, text: &'a str) -> MatchMaker<'a> {
        let named = regex.capture_names().enumerate();
        let names = named.filter_map(|(number, name)| Some((Value::str(name?), count(number))));
        MatchMaker { text, names: Value::Dict(names.collect()), byte: 0, character: 0 }
    }

    fn make(&mut self, found: &Found) -> Value {
        let (start, end) = (self.position(found.whole.start()), self.position(found.whole.end()));
        let groups = (0..found.len()).map(|number| Value::option(found.get(number).map(Value::str)));
        Value::record([start, end, Value::list(groups), self.names.clone()])
    }

    fn position(&mut self, byte: usize) -> Value {
        self.character += self.text[self.byte..byte].chars().count();
        self.byte = byte;
        count(self.character)
    }
}

fn first(cx: &Context, a: &[Value], anchor: Anchor) -> Outcome {
    let (regex, text) = (compiled(cx, a.text(0)?, anchor)?, a.text(1)?);
    Ok(Value::option(Found::at(&regex, text, 0).map(|found| MatchMaker::new(&regex, text).make(&found))))
}

fn finditer(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let (regex, text) = (compiled(cx, a.text(0)?, Anchor::None)?, a.text(1)?);
    let mut maker = MatchMaker::new(&regex, text);
    list_of(matches(&regex, text).map(|found| maker.make(&found)))
}

fn group<'a>(found: &Found<'a>, number: usize) -> &'a str {
    found.get(number).unwrap_or_default()
}

fn findall(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let regex = compiled(cx, a.text(0)?, Anchor::None)?;
    match regex.captures_len() - 1 {
        number @ (0 | 1) => strings(matches(&regex, a.text(1)?).map(|found| group(&found, number))),
        groups => Err(format!(
            "`findall` gives one text a match, but {} has {groups} groups; use `finditer`, or write `(?:…)`",
            quote(a.text(0)?)
        )),
    }
}

/// A count of matches, where 0 stands for all.
fn at_most(count: i64) -> usize {
    if count == 0 { usize::MAX } else { count.max(0) as usize }
}

fn split(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let (regex, text) = (compiled(cx, a.text(0)?, Anchor::None)?, a.text(1)?);
    let (mut parts, mut copied) = (Vec::new(), 0);
    for found in matches(&regex, text).take(at_most(a.int(2)?)) {
        parts.push(&text[copied..found.whole.start()]);
        parts.extend((1..found.len()).map(|number| group(&found, number)));
        copied = found.whole.end();
    }
    strings(parts.into_iter().chain([&text[copied..]]))
}

fn sub(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let regex = compiled(cx, a.text(0)?, Anchor::None)?;
    let pieces = replacement(a.text(1)?, &regex)?;
    rewrite(&regex, a.text(2)?, at_most(a.int(3)?), |found, out| {
        pieces.iter().try_for_each(|piece| {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Group(number) => out.push_str(group(found, *number)),
            }
            check_text(out.len()).map(drop)
        })
    })
}

fn splice(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let (regex, replacements) = (compiled(cx, a.text(0)?, Anchor::None)?, a.list(1)?);
    let mut next = replacements.iter();
    rewrite(&regex, a.text(2)?, replacements.len(), |_, out| {
        out.push_str(next.next().map(text_of).transpose()?.map_or("", Str::as_str));
        check_text(out.len()).map(drop)
    })
}

fn rewrite(
    regex: &Regex,
    text: &str,
    most: usize,
    mut replace: impl FnMut(&Found, &mut String) -> Result<(), String>,
) -> Outcome {
    let (mut result, mut copied) = (String::new(), 0);
    for found in matches(regex, text).take(most) {
        result.push_str(&text[copied..found.whole.start()]);
        replace(&found, &mut result)?;
        copied = found.whole.end();
    }
    Ok(Value::str(result + &text[copied..]))
}

enum Piece<'a> {
    Text(&'a str),
    Group(usize),
}

fn replacement<'a>(template: &'a str, regex: &Regex) -> Result<Vec<Piece<'a>>, String> {
    let group = |name: &str| {
        let number =
            name.parse().ok().or_else(|| regex.capture_names().position(|known| known == Some(name)));
        let known = number.filter(|number| *number < regex.captures_len());
        known.map(Piece::Group).ok_or_else(|| format!("the pattern has no group {}", quote(name)))
    };
    let (mut pieces, mut rest) = (Vec::new(), template);
    while let Some((before, escape)) = rest.split_once('\\') {
        let digits = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let named = escape.strip_prefix("g<").and_then(|name| name.split_once('>'));
        let (piece, length) = match (escape.chars().next(), named) {
            (_, Some((name, _))) => (group(name)?, name.len() + 3),
            (Some('0'..='9'), _) => (group(&escape[..digits])?, digits),
            (Some('n'), _) => (Piece::Text("\n"), 1),
            (Some('r'), _) => (Piece::Text("\r"), 1),
            (Some('t'), _) => (Piece::Text("\t"), 1),
            (Some('\\'), _) => (Piece::Text("\\"), 1),
            (Some(other), _) if !other.is_ascii_alphabetic() => (Piece::Text("\\"), 0),
            _ => {
                return Err(format!(
                    r"the replacement {} has a bad escape; write `\\` for `\`",
                    quote(template)
                ));
            }
        };
        pieces.extend([Piece::Text(before), piece]);
        rest = &escape[length..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}
