//! Documents from a stream, in memory that does not grow with it.

use std::io::{self, Read};

use crate::parse::{refusal, too_large};
use crate::{Failure, MAX_BYTES};

/// A document's text, or why its bytes are none.
pub type Text<'a> = Result<&'a str, Box<Failure>>;

pub fn text_of(bytes: &[u8]) -> Text<'_> {
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    str::from_utf8(bytes)
        .map_err(|error| refusal(format!("the text is not UTF-8 at byte {}", error.valid_up_to())))
}

/// Splits a stream into lines, a block at a time, so that a caller can write its results before it waits.
/// A line ends with LF, CRLF or CR.
pub struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
    /// The bytes that have not been handed out are `start..end`. Those before `searched` hold no line break.
    start: usize,
    searched: usize,
    end: usize,
    number: usize,
    /// Whether the start of the current line was dropped for its size.
    overflowed: bool,
    follows_cr: bool,
    exhausted: bool,
}

impl<R: Read> Lines<R> {
    const BLOCK: usize = 64 << 10;

    pub fn new(input: R) -> Lines<R> {
        Lines {
            input,
            buffer: Vec::new(),
            start: 0,
            searched: 0,
            end: 0,
            number: 0,
            overflowed: false,
            follows_cr: false,
            exhausted: false,
        }
    }

    /// Waits for more input. False once every line has been handed out.
    pub fn refill(&mut self) -> io::Result<bool> {
        if self.exhausted {
            return Ok(false);
        }
        if self.end - self.start > MAX_BYTES {
            (self.start, self.overflowed) = (self.end, true);
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.searched, self.end) = (0, self.searched - self.start, self.end - self.start);
        }
        self.buffer.resize(self.end + Self::BLOCK, 0);
        let count = self.input.read(&mut self.buffer[self.end..])?;
        (self.end, self.exhausted) = (self.end + count, count == 0);
        Ok(true)
    }

    /// The next line that has arrived whole and is not blank, with its number.
    pub fn next_line(&mut self) -> Option<(usize, Text<'_>)> {
        loop {
            let start = self.start;
            let end = match memchr::memchr2(b'\n', b'\r', &self.buffer[self.searched..self.end]) {
                Some(length) => self.searched + length,
                None if self.exhausted && (start < self.end || self.overflowed) => self.end,
                None => {
                    self.searched = self.end;
                    return None;
                }
            };
            self.start = self.end.min(end + 1);
            let ending = &self.buffer[end..self.start];
            let completes_crlf = self.follows_cr && start == end && ending == b"\n" && !self.overflowed;
            (self.searched, self.follows_cr) = (self.start, ending == b"\r");
            self.number += usize::from(!completes_crlf);
            if std::mem::take(&mut self.overflowed) {
                return Some((self.number, Err(too_large())));
            }
            let line = &self.buffer[start..end];
            if !line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).iter().all(u8::is_ascii_whitespace) {
                return Some((self.number, text_of(&self.buffer[start..end])));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_across_blocks_and_blank_lines() {
        let long = "x".repeat(200_000);
        let input = [b"a\r\n\r\n", long.as_bytes(), b"\n\xff\r\rlast"].concat();
        let (mut lines, mut seen) = (Lines::new(&input[..]), Vec::new());
        while lines.refill().unwrap() {
            while let Some((number, text)) = lines.next_line() {
                seen.push((number, text.ok().map(str::len)));
            }
        }
        assert_eq!(seen, [(1, Some(1)), (3, Some(200_000)), (4, None), (6, Some(4))]);
    }
}
