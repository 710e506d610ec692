//! An answer with no brackets: a variant, a number or a string on a line of its own.

use std::ops::Range;

use super::Document;
use super::flaw::{Flaw, Why};
use super::guide::{Guide, Target};
use super::prose::undecorated;
use super::reader::Reader;
use super::strings::Quote;
use crate::FixKind;
use crate::build::expected;
use crate::tape::{Item, Kind, Tape};

/// What may stand before the colon in `Answer: High`, beside the type's name.
const LABELS: &[&str] = &["answer", "result", "value", "output", "response", "is"];

/// The answer outside the `hidden` parts of the text, which are in order, or else the lines that hold none.
pub(super) fn read<'t>(
    text: &'t str,
    hidden: &[Range<usize>],
    target: Target,
) -> Result<Result<Document<'t>, Vec<&'t str>>, Flaw> {
    let lines = visible_lines(text, hidden);
    let mut answer: Option<Document> = None;
    let mut prose = Vec::new();
    for line in &lines {
        match (value_of(text, line, target, lines.len() == 1), &answer) {
            (None, _) => prose.push(*line),
            (Some(value), None) => answer = Some(value),
            (Some(value), Some(first)) if value.item().same(first.item()) => {}
            (Some(value), Some(_)) => {
                let why = Why::Said("this is a second answer that differs from the first; give exactly one");
                return Err(Flaw::new(value.item().span(), why));
            }
        }
    }
    let stands = |answer: &Document| {
        let span = answer.item().span();
        let is_enclosed = ["</", "```"].iter().any(|mark| text[span.end..].trim_start().starts_with(mark));
        let is_marked = is_enclosed || Quote::at(text, span.start).is_some();
        // Beside an answer that is marked as one, only another in quotes is a rival.
        !prose
            .iter()
            .any(|line| (!is_marked || line.contains('"')) && disputes(line, answer.item(), target.guide))
    };
    match answer.filter(stands) {
        Some(mut answer) => {
            if answer.item().span().len() < text.trim().len() {
                answer.fixes.add(FixKind::Surroundings, 0);
            }
            Ok(Ok(answer))
        }
        None => Ok(Err(lines)),
    }
}

fn span_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn visible_lines<'t>(text: &'t str, hidden: &[Range<usize>]) -> Vec<&'t str> {
    let starts = [0].into_iter().chain(hidden.iter().map(|block| block.end));
    let ends = hidden.iter().map(|block| block.start).chain([text.len()]);
    let is_fence = |line: &str| {
        line.trim().strip_prefix("```").is_some_and(|language| language.chars().all(char::is_alphanumeric))
    };
    let lines = starts.zip(ends).flat_map(|(start, end)| text[start..end].lines());
    lines.filter(|line| !is_fence(line)).map(undecorated).filter(|line| !line.is_empty()).collect()
}

/// The value that a line consists of, but for a label and a full stop.
fn value_of<'t>(text: &'t str, line: &'t str, target: Target, is_only_line: bool) -> Option<Document<'t>> {
    let is_label = |(label, rest): &(&str, &str)| {
        let last = undecorated(label).rsplit(' ').next().unwrap_or_default();
        rest.starts_with(" \"") && !label.contains('"')
            || target.is_type_name(last)
            || LABELS.iter().any(|known| known.eq_ignore_ascii_case(last))
    };
    let token = line.split_once(':').filter(is_label).map_or(line, |(_, rest)| undecorated(rest));
    let is_text = matches!(target.guide, Guide::Text);
    let keeps_stop = is_text && Quote::at(token, 0).is_none() || target.guide.declares(token);
    let token = if keeps_stop { token } else { undecorated(token.strip_suffix('.').unwrap_or(token)) };
    let span = span_in(text, token);

    let mut reader = Reader::new(&text[..span.end], target);
    reader.fuel = 16 * token.len() as isize + 64;
    let mut document =
        if target.guide.declares(token) && matches!(target.guide, Guide::Choice { .. }) && token != "null" {
            reader.tape.push(Kind::String, token, span.clone());
            reader.fixes.add(FixKind::UnquotedValue, span.start);
            Document::new(reader.tape)
        } else {
            reader.read_at(span.start).ok().filter(|()| reader.at == span.end && reader.flaw.is_none())?;
            Document::new(reader.tape)
        };
    document.fixes = reader.fixes;
    let is_quoted = Quote::at(token, 0).is_some();
    let fits = match (document.item().kind(), target.guide) {
        (Kind::Null, guide) => target.is_optional() || matches!(guide, Guide::Any),
        (Kind::String, Guide::Choice { .. }) => is_quoted || target.guide.declares(token),
        (Kind::String, Guide::Text) => is_quoted || is_only_line && !token.contains(' '),
        (Kind::String, Guide::Scalar | Guide::Any) => is_quoted,
        (Kind::Number | Kind::True | Kind::False, Guide::Scalar | Guide::Any | Guide::Text) => true,
        _ => false,
    };
    fits.then_some(document)
}

/// Whether a line of prose names another value, so that the answer may be that one.
fn disputes(line: &str, answer: Item, guide: Guide) -> bool {
    let words: Vec<&str> = line
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .collect();
    match (guide, answer.kind()) {
        (Guide::Choice { choice, .. }, _) => {
            let chosen = choice.variants.find(answer.text());
            let mut phrases = (1..=3).flat_map(|length| words.windows(length));
            phrases.any(|phrase| {
                choice.variants.find(&phrase.join(" ")).is_some_and(|other| Some(other) != chosen)
            })
        }
        (_, Kind::Number) => line.contains(|letter: char| letter.is_ascii_digit()),
        (_, Kind::True) => words.iter().any(|word| word.eq_ignore_ascii_case("false")),
        (_, Kind::False) => words.iter().any(|word| word.eq_ignore_ascii_case("true")),
        _ => line.contains('"'),
    }
}

/// Words where a variant was asked for are an answer, though a wrong one. For any other type there is none.
pub(super) fn no_value<'t>(text: &'t str, lines: &[&'t str], target: Target) -> Result<Document<'t>, Flaw> {
    let wanted = target.ty.map_or_else(|| "a JSON object".into(), |ty| expected(target.types, ty));
    let (Some(first), Some(last)) = (lines.first(), lines.last()) else {
        return Err(Flaw::at(
            text.len(),
            Why::Message(format!("the text holds no answer; expected {wanted}")),
        ));
    };
    let span = span_in(text, first).start..span_in(text, last).end;
    let is_open = Quote::at(first, 0).is_some_and(|quote| quote.next_closer(first, quote.width()).is_none());
    match target.guide {
        _ if is_open && lines.len() == 1 => {
            Err(Flaw::at(span.end, Why::CutOff("the string's closing quote")))
        }
        Guide::Choice { .. } if !first.starts_with(['{', '[']) => {
            let mut tape = Tape::default();
            tape.push(Kind::String, &text[span.clone()], span);
            Ok(Document::new(tape))
        }
        _ => Err(Flaw::new(span, Why::Message(format!("the text holds no JSON value; expected {wanted}")))),
    }
}
