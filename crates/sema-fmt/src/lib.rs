//! The formatter.
//!
//! It works on tokens, and changes only the space between them, commas that end a list, and semicolons.
//! `blocks` places lines, blank lines and the comments between them; `line` lays out one logical line.

mod blocks;
mod comments;
mod line;

use std::fmt;

use sema_syntax::lexer::{Kind, Tokens};
use sema_syntax::{Diagnostic, parse_concrete};

/// Lines are broken to fit in this many columns, where they can be.
const WIDTH: usize = 120;
const INDENT: usize = 4;

/// Why a file is left as it is.
#[derive(Debug)]
pub enum Refusal {
    /// The file's syntax errors.
    Syntax(Vec<Diagnostic>),
    /// The result did not read back as the same program.
    Unfaithful,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Refusal::Syntax(_) => "it has syntax errors",
            Refusal::Unfaithful => "formatting would change its meaning, which is a bug in `sema fmt`",
        })
    }
}

impl std::error::Error for Refusal {}

/// Formats one source file. It keeps its byte order mark, and the line ending of its first line.
pub fn format(text: &str) -> Result<String, Refusal> {
    let (mut parsed, concrete) = parse_concrete(text);
    parsed.diagnostics.retain(Diagnostic::is_error);
    if !parsed.diagnostics.is_empty() {
        return Err(Refusal::Syntax(parsed.diagnostics));
    }
    let formatted = in_convention_of(text, blocks::write(text, &concrete));
    if formatted != text {
        let (reparsed, after) = parse_concrete(&formatted);
        let is_same = words(text, &concrete.tokens).eq(words(&formatted, &after.tokens));
        if !is_same || reparsed.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Refusal::Unfaithful);
        }
    }
    Ok(formatted)
}

fn in_convention_of(original: &str, formatted: String) -> String {
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let uses_crlf = original.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let plain = formatted.replace("\r\n", "\n").replace('\r', "\n");
    format!("{mark}{}", if uses_crlf { plain.replace('\n', "\r\n") } else { plain })
}

/// All that formatting must keep: the tokens and then the comments, cut at line breaks.
fn words<'a>(text: &'a str, tokens: &'a Tokens) -> impl Iterator<Item = &'a str> {
    let kept = tokens
        .kinds
        .iter()
        .zip(&tokens.spans)
        .filter(|(kind, _)| !matches!(kind, Kind::Comma | Kind::Semicolon));
    let comments = tokens.comments.iter().map(|comment| comment.text.trim_end());
    let whole = kept.map(|(_, span)| &text[span.range()]).chain(comments);
    whole.flat_map(|word| word.split(['\r', '\n'])).filter(|part| !part.is_empty())
}
