//! Strings are UTF-8 but are measured and indexed by character. Remembering the length of the last few long
//! ones, and where some of their characters start, keeps `while i < len(text)` and `text[i]` linear.

use std::cell::RefCell;

use sema_value::Str;

/// A string up to this many bytes is quicker to scan than to look up.
const SHORT: usize = 48;
const REMEMBERED: usize = 8;
/// How many characters lie between two marks.
const STRIDE: usize = 16;

#[derive(Default)]
pub(crate) struct TextIndex(RefCell<Vec<Entry>>);

struct Entry {
    /// Holding the string keeps it from changing, so its address tells it apart.
    text: Str,
    length: usize,
    /// The byte at which every `STRIDE`th character starts, as far as anyone has asked.
    marks: Vec<usize>,
}

impl TextIndex {
    pub(crate) fn length(&self, text: &Str) -> usize {
        if text.len() <= SHORT { count(text) } else { self.with(text, |entry| entry.length) }
    }

    /// Where a character starts, in bytes; the position may be the string's length.
    pub(crate) fn offset(&self, text: &Str, character: usize) -> usize {
        if text.len() > SHORT {
            self.with(text, |entry| entry.seek(character))
        } else if text.is_ascii() {
            character
        } else {
            forward(text, character)
        }
    }

    /// Appends in place, even to a string that is remembered here.
    pub(crate) fn append(&self, text: &mut Str, suffix: &str) {
        let mut entries = self.0.borrow_mut();
        let Some(entry) = entries.iter_mut().find(|entry| entry.is(text)) else {
            return text.push_str(suffix);
        };
        entry.text = Str::new();
        text.push_str(suffix);
        entry.text = text.clone();
        entry.length += count(suffix);
    }

    fn with<R>(&self, text: &Str, read: impl FnOnce(&mut Entry) -> R) -> R {
        let mut entries = self.0.borrow_mut();
        let at = entries.iter().position(|entry| entry.is(text)).unwrap_or_else(|| {
            entries.truncate(REMEMBERED - 1);
            entries.push(Entry { text: text.clone(), length: count(text), marks: Vec::new() });
            entries.len() - 1
        });
        // The one used longest ago ends up last, and is the next to go.
        if at > 0 {
            entries[..=at].rotate_right(1);
        }
        read(&mut entries[0])
    }
}

impl Entry {
    fn is(&self, text: &Str) -> bool {
        std::ptr::eq(self.text.as_str(), text.as_str())
    }

    fn seek(&mut self, character: usize) -> usize {
        if self.length == self.text.len() {
            return character;
        }
        let mark = character / STRIDE;
        while self.marks.len() <= mark {
            let next = self.marks.last().map_or(0, |last| last + forward(&self.text[*last..], STRIDE));
            self.marks.push(next);
        }
        self.marks[mark] + forward(&self.text[self.marks[mark]..], character % STRIDE)
    }
}

fn count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

fn forward(text: &str, characters: usize) -> usize {
    text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at)
}
