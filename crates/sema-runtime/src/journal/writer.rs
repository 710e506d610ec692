//! Appends lines to a journal file, which is made only once a model is called.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use crate::store::{Store, create_private};

/// Lines are held back up to this size, so that a run of small entries is one write.
const BUFFER: usize = 64 * 1024;

pub(super) struct Writer {
    store: Store,
    pending: Vec<u8>,
    /// Before the first model call, a nameless temporary file that takes what outgrows the buffer.
    file: Option<File>,
    /// The size of the whole lines in `file`.
    written: u64,
    path: Option<PathBuf>,
}

impl Writer {
    pub fn new(store: Store) -> Writer {
        Writer { store, pending: Vec::new(), file: None, written: 0, path: None }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn append(&mut self, line: &str) -> io::Result<()> {
        self.pending.extend_from_slice(line.as_bytes());
        self.pending.push(b'\n');
        if self.pending.len() >= BUFFER { self.write_pending() } else { Ok(()) }
    }

    /// Gives the journal its file, if it has none yet, and moves the earlier lines there.
    pub fn keep(&mut self) -> io::Result<()> {
        if self.path.is_some() {
            return Ok(());
        }
        let time = jiff::Timestamp::now();
        let name = format!("{}-{}.jsonl", time.strftime("%Y-%m-%dT%H-%M-%S%.6f"), std::process::id());
        let path = self.store.create(Store::JOURNAL)?.join(name);
        let mut file = create_private(&path)?;
        self.path = Some(path);
        if let Some(mut earlier) = self.file.take() {
            earlier.rewind()?;
            io::copy(&mut earlier, &mut file)?;
        }
        self.file = Some(file);
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.path.is_some() && !self.pending.is_empty() { self.write_pending() } else { Ok(()) }
    }

    fn write_pending(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(&self.pending)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        self.pending.shrink_to(2 * BUFFER);
        Ok(())
    }

    /// After a failed write, cuts the file back to its last whole line. Gives its path if anything is left.
    pub fn abandon(self) -> Option<PathBuf> {
        let path = self.path?;
        match self.file {
            Some(file) if self.written > 0 => {
                // If even this fails, readers pass over the torn line.
                let _ = file.set_len(self.written);
                Some(path)
            }
            _ => {
                let _ = std::fs::remove_file(path);
                None
            }
        }
    }
}
