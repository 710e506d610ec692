//! The text around a value: reasoning blocks, fences, tags and sentences.

use std::ops::Range;

use super::trivia::is_space;

/// What models put before and after their reasoning. Case does not count.
const REASONING: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("[THINK]", "[/THINK]"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|channel|>final"),
];

pub(super) enum Reasoning {
    /// A whole block, which ends here.
    Block(usize),
    /// A block that is never closed.
    Unclosed,
    /// A closing tag, which ends here. The opening one was part of the prompt.
    Close(usize),
}

fn starts_with(text: &str, at: usize, tag: &str) -> bool {
    text.as_bytes().get(at..at + tag.len()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(tag.as_bytes()))
}

pub(super) fn reasoning_at(text: &str, at: usize) -> Option<Reasoning> {
    REASONING.iter().find_map(|(open, close)| {
        if starts_with(text, at, close) {
            return Some(Reasoning::Close(at + close.len()));
        }
        starts_with(text, at, open).then(|| {
            let mut tags =
                memchr::memchr_iter(close.as_bytes()[0], &text.as_bytes()[at..]).map(|tag| at + tag);
            let end = tags.find(|tag| starts_with(text, *tag, close));
            end.map_or(Reasoning::Unclosed, |end| Reasoning::Block(end + close.len()))
        })
    })
}

/// The next closing tag of reasoning from `from` on. It has to start or end a line, which it cannot do in a valid string.
pub(super) fn next_reasoning_close(text: &str, from: usize) -> Option<usize> {
    let mut tags = memchr::memchr2_iter(b'<', b'[', &text.as_bytes()[from..]).map(|tag| from + tag);
    let is_tag = |at: &usize| {
        REASONING.iter().any(|(open, close)| starts_with(text, *at, open) || starts_with(text, *at, close))
    };
    let at = tags.find(is_tag)?;
    let Reasoning::Close(end) = reasoning_at(text, at)? else { return None };
    (text[..at].ends_with('\n') || text[end..].starts_with(['\n', '\r'])).then_some(at)
}

/// How a bracketed piece of text sits among the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Setting {
    InSentence,
    /// It ends a line that introduces it with a colon.
    AfterColon,
    /// It has its lines to itself, but for fences and tags.
    Alone,
}

fn is_blank(letter: char) -> bool {
    letter != '\n' && letter != '\r' && is_space(letter)
}

pub(super) fn setting_before(text: &str, start: usize) -> Setting {
    let before = text[..start].trim_end_matches(is_blank);
    let is_fence = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric()).ends_with("```");
    let quoted = before.strip_suffix(['`', '\'', '"']).unwrap_or(before);
    if is_fence
        || quoted.is_empty()
        || quoted.ends_with(['\n', '\r'])
        || before.ends_with('>') && !before.ends_with("->")
    {
        Setting::Alone
    } else if quoted.trim_end_matches([' ', '*']).ends_with([':', '：', '=']) {
        Setting::AfterColon
    } else {
        Setting::InSentence
    }
}

pub(super) fn setting(text: &str, span: &Range<usize>) -> Setting {
    let after = text[span.end..].trim_start_matches(is_blank);
    let rest = after
        .strip_prefix(['`', '\'', '"', ';', ',', '.', ']', '}'])
        .unwrap_or(after)
        .trim_start_matches(is_blank);
    let ends_line = rest.is_empty()
        || rest.starts_with(['\n', '\r'])
        || ["``", "<", "//", "/*", "# "].iter().any(|mark| after.starts_with(mark));
    if ends_line { setting_before(text, span.start) } else { Setting::InSentence }
}

/// Whether the closing bracket at `at` is a word of a sentence or part of a smile, and so ends no data.
pub(super) fn is_mentioned(text: &str, at: usize) -> bool {
    let (before, after) = (&text[..at], &text[at + 1..]);
    let word = before
        .strip_suffix(' ')
        .map(|before| before.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default());
    let is_quoted = ['`', '"', '\''].iter().any(|mark| {
        after.starts_with(*mark) && before.strip_suffix(*mark).is_some_and(|it| it.ends_with(' '))
    });
    is_quoted
        || word.is_some_and(|word| !word.is_empty() && super::bare::literal(word).is_none())
        || before.strip_suffix('-').unwrap_or(before).ends_with([':', ';'])
}

/// Where the brackets that open at `start` are balanced again, whatever lies between them.
pub(super) fn balanced_end(text: &str, start: usize) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    let end = text.as_bytes()[start..].iter().position(|byte| {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'\n' => in_string = false,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    end.map(|end| start + end + 1)
}

/// Whether the text ends just after opening a fence, as it does when a second answer was cut off at once.
pub(super) fn ends_in_open_fence(text: &str) -> bool {
    let text = text.trim_end().as_bytes();
    text[text.len().saturating_sub(8)..].eq_ignore_ascii_case(b"\n```json")
}

/// A line without the tags, backticks and emphasis around it.
pub(super) fn undecorated(mut line: &str) -> &str {
    let is_tag = |tag: &str| {
        !tag.is_empty() && tag.chars().all(|letter| letter.is_ascii_alphanumeric() || "/|_-".contains(letter))
    };
    loop {
        let trimmed = line.trim_matches(|letter| is_space(letter) || letter == '`' || letter == '*');
        let opened =
            trimmed.strip_prefix('<').and_then(|rest| rest.split_once('>')).filter(|(tag, _)| is_tag(tag));
        let closed = || {
            trimmed.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).filter(|(_, tag)| is_tag(tag))
        };
        match opened.map(|(_, rest)| rest).or_else(|| closed().map(|(rest, _)| rest)) {
            Some(rest) if line.len() < 4096 => line = rest,
            _ => return trimmed,
        }
    }
}
