//! A YAML or TOML document as a model hands it over: perhaps after reasoning, perhaps in a fence.

use super::Document;
use super::flaw::{Flaw, Why};
use super::prose::{Reasoning, reasoning_at};
use crate::FixKind;
use crate::tape::Tape;

type Read = for<'t> fn(&'t str) -> Result<Tape<'t>, Flaw>;

pub(crate) fn read_fenced(text: &str, read: Read) -> Result<Document<'_>, Flaw> {
    let mut document = Document::default();
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    let first = text.len() - text[start..].trim_start().len();
    match reasoning_at(text, first).filter(|_| text[first..].starts_with('<')) {
        Some(Reasoning::Block(end) | Reasoning::Close(end)) => {
            document.fixes.add(FixKind::Reasoning, first);
            start = end;
        }
        Some(Reasoning::Unclosed) => {
            return Err(Flaw::at(first, Why::Said("the text is cut off inside this block of reasoning")));
        }
        None => {}
    }
    let whole = read_part(text, start..text.len(), read);
    let fences = fence_lines(text, start);
    document.tape = match fences[..] {
        [] => whole?,
        _ if whole.as_ref().is_ok_and(|tape| tape.root().is_container()) => whole?,
        [(open, inside), (close, _)] => {
            document.fixes.add(FixKind::Surroundings, open);
            read_part(text, inside..close, read)?
        }
        // Neither format shows where a document ends, so only its fence can.
        [_] => return Err(Flaw::at(text.trim_end().len(), Why::CutOff("the closing fence"))),
        [_, _, (third, _), ..] => {
            return Err(Flaw::at(third, Why::Said("this is a second fenced block; give exactly one")));
        }
    };
    Ok(document)
}

/// The start and end of each line that starts with a fence.
fn fence_lines(text: &str, from: usize) -> Vec<(usize, usize)> {
    let starts = memchr::memmem::find_iter(&text.as_bytes()[from..], b"```").map(|at| from + at);
    let lines = starts.filter(|at| *at == from || text[..*at].ends_with('\n'));
    lines.take(3).map(|at| (at, text[at..].find('\n').map_or(text.len(), |end| at + end + 1))).collect()
}

fn read_part(text: &str, part: std::ops::Range<usize>, read: Read) -> Result<Tape<'_>, Flaw> {
    let offset = part.start;
    let mut tape = read(&text[part])
        .map_err(|flaw| Flaw::new(flaw.span.start + offset..flaw.span.end + offset, flaw.why))?;
    for node in &mut tape.0 {
        (node.start, node.end) = (node.start + offset as u32, node.end + offset as u32);
    }
    Ok(tape)
}
