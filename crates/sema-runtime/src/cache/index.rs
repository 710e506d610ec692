//! Where each entry lies in one of the cache's files, so that a lookup reads one line and not the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use super::entry::FORMAT;
use super::{Key, Stored};
use crate::Unreadable;

/// Other processes add to the file too, so each lookup first takes in what has come since the last.
#[derive(Default)]
pub(super) struct Index {
    /// In the file's order.
    places: Vec<Place>,
    /// How long the file was.
    length: u64,
    /// Where its last line began, which may not have been whole yet.
    last_line: u64,
}

struct Place {
    key: u128,
    start: u64,
    length: usize,
}

impl Index {
    /// The newest whole entry for the key.
    pub fn find(
        &mut self,
        file: &mut File,
        key: &Key,
        report: impl Fn(&Unreadable),
    ) -> io::Result<Option<Stored>> {
        self.catch_up(file, &report)?;
        let wanted = number(key.as_str().as_bytes());
        for place in self.places.iter().rev().filter(|place| Some(place.key) == wanted) {
            let mut line = vec![0; place.length];
            file.seek(SeekFrom::Start(place.start))?;
            file.read_exact(&mut line)?;
            if let Some(entry) = Stored::parse(&line).inspect_err(&report).ok().filter(|it| it.key == *key) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn catch_up(&mut self, file: &mut File, report: impl Fn(&Unreadable)) -> io::Result<()> {
        let length = file.metadata()?.len();
        if length == self.length {
            return Ok(());
        }
        if length < self.length {
            *self = Index::default();
        }
        let mut start = file.seek(SeekFrom::Start(self.last_line))?;
        self.places.pop_if(|place| place.start == start);
        let opening = format!("{{\"{}\":{},\"key\":\"", FORMAT.member, FORMAT.version);
        let (mut input, mut line) = (BufReader::new(file), Vec::new());
        while input.read_until(b'\n', &mut line)? > 0 {
            let key = key_of(line.trim_ascii_end(), &opening).inspect_err(&report).ok().flatten();
            self.places.extend(key.map(|key| Place { key, start, length: line.len() }));
            self.last_line = start;
            start += line.len() as u64;
            line.clear();
        }
        self.length = start;
        Ok(())
    }
}

/// A line that looks as this release writes them is not parsed until it is asked for.
fn key_of(line: &[u8], opening: &str) -> Result<Option<u128>, Unreadable> {
    match line.strip_prefix(opening.as_bytes()).and_then(number) {
        Some(key) if line.ends_with(b"\"}") => Ok(Some(key)),
        _ if line.is_empty() => Ok(None),
        _ => Ok(number(Stored::parse(line)?.key.as_str().as_bytes())),
    }
}

/// The key that a text starts with.
fn number(text: &[u8]) -> Option<u128> {
    u128::from_str_radix(str::from_utf8(text.get(..32)?).ok()?, 16).ok()
}
