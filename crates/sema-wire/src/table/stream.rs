//! The rows of a table of any length, a block of text at a time.

use std::collections::VecDeque;
use std::io::{self, BufRead, ErrorKind};

use csv::ByteRecord;

use super::{Misquoted, Row, Spacing, reader, rows, separated};
use crate::MAX_BYTES;

const BLOCK: usize = 256 << 10;

/// Gives the rows that [`Table::read_headed`](super::Table::read_headed) would, the header first.
pub struct Stream<R> {
    input: R,
    pub separator: u8,
    spacing: Option<Spacing>,
    /// Whole lines whose rows have not been read yet, and how many lines came before them.
    text: String,
    lines_before: u64,
    ready: VecDeque<Result<Row, Misquoted>>,
    is_exhausted: bool,
}

impl<R: BufRead> Stream<R> {
    pub fn new(input: R, separator: Option<u8>) -> io::Result<Stream<R>> {
        let (spacing, text, ready) = Default::default();
        let mut stream =
            Stream { input, separator: b',', spacing, text, lines_before: 0, ready, is_exhausted: false };
        stream.fill()?;
        let (separator, text) =
            separated(stream.text.trim_start_matches('\u{feff}'), separator).map_err(io::Error::other)?;
        (stream.separator, stream.spacing, stream.text) =
            (separator, Spacing::of(text, separator), text.into());
        stream.remove_spaces(0);
        Ok(stream)
    }

    pub fn next_row(&mut self) -> io::Result<Option<Result<Row, Misquoted>>> {
        while self.ready.is_empty() && !(self.is_exhausted && self.text.is_empty()) {
            self.fill()?;
            self.split();
        }
        Ok(self.ready.pop_front())
    }

    /// At least doubles the text, so that a long cell is not read again and again.
    fn fill(&mut self) -> io::Result<()> {
        if self.text.len() > MAX_BYTES {
            return Err(io::Error::other(
                Misquoted { line: self.lines_before + 1, runs_on: true }.to_string(),
            ));
        }
        let (held, wanted) = (self.text.len(), BLOCK.max(2 * self.text.len()));
        while self.text.len() < wanted && !self.is_exhausted {
            self.is_exhausted =
                self.input.read_line(&mut self.text).map_err(|error| self.explained(error))? == 0;
            if self.text.ends_with("\r\n") {
                self.text.remove(self.text.len() - 2);
            }
        }
        self.remove_spaces(held);
        Ok(())
    }

    fn remove_spaces(&mut self, from: usize) {
        if let Some(spacing) = &mut self.spacing {
            self.text.replace_range(from.., &spacing.removed(&self.text[from..]));
        }
    }

    fn explained(&self, error: io::Error) -> io::Error {
        if error.kind() != ErrorKind::InvalidData {
            return error;
        }
        let line = self.lines_before + line_breaks(&self.text) + 1;
        io::Error::other(format!("line {line} is not UTF-8; save the file as \"CSV UTF-8\""))
    }

    /// Holds the last record back, since a quoted cell may go on in the next block.
    fn split(&mut self) {
        let (mut records, mut record, mut last) = (reader(&self.text, self.separator), ByteRecord::new(), 0);
        while !self.is_exhausted && records.read_byte_record(&mut record).unwrap_or(false) {
            last = record.position().map_or(0, |position| position.byte() as usize);
        }
        let whole = if self.is_exhausted { &self.text[..] } else { &self.text[..last] };
        self.ready.extend(rows(whole, self.separator).map(|mut row| {
            let (Ok(Row { line, .. }) | Err(Misquoted { line, .. })) = &mut row;
            *line += self.lines_before;
            row
        }));
        self.lines_before += line_breaks(whole);
        self.text.drain(..whole.len());
    }
}

fn line_breaks(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}

#[cfg(test)]
mod tests {
    use super::super::Table;
    use super::*;

    #[test]
    fn a_stream_gives_the_rows_of_the_whole_table() {
        let row = |n: usize| {
            format!("{n};\"{}\"\r\n{}", "é \"\"x\"\"\r\n".repeat(n % 40), ";\r\n\r\n".repeat(n % 2))
        };
        let long = format!("0;\"{}\"\r\n", "line\r\n".repeat(BLOCK / 2));
        let text = format!("\u{feff}n;text\r\n{}{long}1;end", (0..5000).map(row).collect::<String>());
        let whole = Table::read(&text, None).unwrap().rows;
        for text in [text.replace(';', "; "), text] {
            let mut stream = Stream::new(text.as_bytes(), None).unwrap();
            assert!(std::iter::from_fn(|| stream.next_row().unwrap()).map(Result::unwrap).eq(whole.clone()));
        }
    }
}
