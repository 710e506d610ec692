//! Reads a journal line by line, in constant memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{FORMAT, Header, Line};
use crate::Unreadable;

/// Yields each entry after the header. A line that cannot be read is yielded as [`Damage`], and passed over.
pub struct Reader {
    pub header: Header,
    path: PathBuf,
    input: Option<BufReader<File>>,
    number: usize,
    text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot read {path}: {1}", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    #[error("{} is not a journal, or its first line is damaged", .0.display())]
    NotAJournal(PathBuf),
    #[error("cannot read {path}: {1}", path = .0.display())]
    Newer(PathBuf, Unreadable),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of {} is {}, and is passed over", path.display(), if *is_torn { "cut off" } else { "damaged" })]
pub struct Damage {
    pub path: PathBuf,
    pub line: usize,
    /// Whether it is a last line whose writing never finished.
    pub is_torn: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Reader, OpenError> {
        let unreadable = |error| OpenError::Unreadable(path.into(), error);
        let mut input = BufReader::new(File::open(path).map_err(unreadable)?);
        let mut first = Vec::new();
        input.read_until(b'\n', &mut first).map_err(unreadable)?;
        let header = FORMAT.read(&first).map_err(|problem| match problem {
            Unreadable::Damaged(_) => OpenError::NotAJournal(path.into()),
            newer => OpenError::Newer(path.into(), newer),
        })?;
        Ok(Reader { header, path: path.into(), input: Some(input), number: 1, text: String::new() })
    }

    /// The number and the text of the line that was yielded last.
    pub(super) fn current(&self) -> (usize, &str) {
        (self.number, self.text.trim_end())
    }

    fn damage(&self, is_torn: bool) -> Damage {
        Damage { path: self.path.clone(), line: self.number, is_torn }
    }
}

impl Iterator for Reader {
    type Item = Result<Line, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            self.number += 1;
            match self.input.as_mut()?.read_until(b'\n', &mut bytes) {
                Ok(0) => return None,
                Ok(_) => {}
                Err(_) => {
                    self.input = None;
                    return Some(Err(self.damage(false)));
                }
            }
        }
        let is_torn = !bytes.ends_with(b"\n");
        self.text = String::from_utf8(bytes).unwrap_or_default();
        Some(Line::parse(&self.text).map_err(|_| self.damage(is_torn)))
    }
}
