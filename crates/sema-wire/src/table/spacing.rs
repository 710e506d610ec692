//! Tables with a space after each separator. The CSV reader would take such a space for text, and a quote after it
//! too, so the spaces go before it sees them.

use super::rows;

/// Where the text so far has ended.
#[derive(Clone, Copy)]
enum Within {
    /// A quote would open the cell, or go on with one whose quote it doubles.
    Start,
    Plain,
    Quotes,
}

pub(super) struct Spacing {
    separator: char,
    within: Within,
}

impl Spacing {
    /// None unless the header has such spaces.
    pub fn of(text: &str, separator: u8) -> Option<Spacing> {
        let header = rows(text, separator).next()?.ok()?;
        let mut names = header.cells.iter().skip(1).filter(|name| !name.is_empty()).peekable();
        (names.peek().is_some() && names.all(|name| name.starts_with(' ')))
            .then_some(Spacing { separator: separator.into(), within: Within::Start })
    }

    /// The next whole lines without those spaces. A cell keeps any further ones, unless its quote follows them.
    pub fn removed(&mut self, mut text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        while let Some(next) = text.chars().next() {
            out.push(next);
            text = &text[next.len_utf8()..];
            self.within = match (self.within, next) {
                (Within::Start, '"') => Within::Quotes,
                (Within::Quotes, '"') => Within::Start,
                (Within::Quotes, _) => Within::Quotes,
                (_, '\n' | '\r') => Within::Start,
                _ if next == self.separator => {
                    let cell = text.trim_start_matches(' ');
                    text = if cell.starts_with('"') { cell } else { text.strip_prefix(' ').unwrap_or(text) };
                    Within::Start
                }
                _ => Within::Plain,
            };
        }
        out
    }
}
