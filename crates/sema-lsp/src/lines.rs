//! Between byte offsets and the protocol's positions, whose columns count UTF-16 code units.

use gen_lsp_types::{Position, Range};
use sema_syntax::Span;

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        let bytes = text.as_bytes();
        let ends_line =
            |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        Lines {
            text,
            starts: [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect(),
        }
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        Position {
            line: line as u32,
            character: self.text[self.starts[line]..offset].encode_utf16().count() as u32,
        }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let is_there = |letter: char| {
            units += letter.len_utf16();
            units > position.character as usize || letter == '\n' || letter == '\r'
        };
        self.text[start..].find(is_there).map_or(self.text.len(), |at| start + at)
    }
}
