//! The output file, which is also the record that a batch resumes from.
//!
//! It changes in two ways only: a line is added, or a finished copy is renamed over it. So after a crash it is whole
//! but for its last line. A small file beside it says which program and rows it belongs to, and holds the lock.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sema_driver::Project;
use sema_runtime::{Format, Unreadable};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::row::{self, Outcome};
use crate::{Error, Input, Summary};

/// That of the file beside the output, whose version stands for the output's lines too.
const FORMAT: Format = Format { member: "sema_batch", version: 1 };

/// How many rows one pass of the sort places, which bounds its memory.
const SORTED_AT_ONCE: u64 = 1 << 20;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    sema_batch: u32,
    function: String,
    /// A hash of the sources and the `--model` swaps.
    program: String,
    rows: String,
}

/// What to do with an output that is there already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    IfUnchanged,
    EvenIfProgramChanged,
    Never,
}

pub struct Output {
    pub summary: Summary,
    /// How many lines of an earlier run could not be read, so that their rows are done again.
    pub damaged: u64,
    path: PathBuf,
    file: File,
    /// The size of the whole lines.
    length: u64,
    /// A bit for each row that is done.
    done: Vec<u64>,
    last_row: u64,
    is_sorted: bool,
    /// None for a pipe or a device, which is only written.
    lock: Option<File>,
}

#[derive(Deserialize)]
struct Line {
    row: u64,
    error: Option<Failed>,
    #[serde(default, deserialize_with = "present")]
    ok: bool,
}

#[derive(Deserialize)]
struct Failed {
    kind: String,
    #[serde(default)]
    transient: bool,
}

fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

impl Identity {
    pub fn new(project: &Project, function: &str, swaps: &[sema_runtime::Swap], input: &Input) -> Identity {
        let sources = project.files().into_iter().map(|file| file.text(&project.db).replace("\r\n", "\n"));
        let mut hasher = blake3::Hasher::new();
        sources
            .chain(swaps.iter().map(ToString::to_string))
            .for_each(|text| _ = hasher.update(text.as_bytes()).update(&[0xff]));
        Identity {
            sema_batch: FORMAT.version,
            function: function.into(),
            program: hasher.finalize().to_string(),
            rows: input.hash.clone(),
        }
    }

    /// Why this batch cannot go on from the one that `state` describes.
    fn mismatch(&self, state: &str, resume: Resume) -> Option<String> {
        let earlier: Identity = match FORMAT.read(state.as_bytes()) {
            Ok(earlier) => earlier,
            Err(Unreadable::Damaged(_)) => {
                return Some("is not empty, and no record beside it says that a batch wrote it".into());
            }
            Err(newer) => return Some(format!("cannot be resumed: {newer}")),
        };
        if earlier.function != self.function {
            Some(format!("holds the results of `{}`", earlier.function))
        } else if earlier.rows != self.rows {
            Some("holds the results of other rows: the input has changed".into())
        } else if earlier.program != self.program && resume == Resume::IfUnchanged {
            Some("was written before the program or its `--model` changed; `--keep` goes on from it all the same".into())
        } else {
            None
        }
    }
}

impl Output {
    pub fn open(path: &Path, input: &Input, identity: &Identity, resume: Resume) -> Result<Output, Error> {
        let unwritable = |error| Error::Write(path.into(), error);
        let is_stream = path.metadata().is_ok_and(|found| !found.is_file());
        // A rename has to replace the file that a link points to, and not the link.
        let real = path.canonicalize().ok().filter(|_| !is_stream);
        if real.is_some() && same_file::is_same_file(path, &input.path).unwrap_or(false) {
            return Err(Error::Refused("the output cannot be the input file".into()));
        }
        let target = real.filter(|_| path.is_symlink()).unwrap_or_else(|| path.into());
        target.parent().map_or(Ok(()), fs::create_dir_all).map_err(unwritable)?;
        let lock = if is_stream { None } else { Some(claim(&target, identity, resume)?) };
        let mut output = Output {
            summary: Summary { rows: input.count, ..Summary::default() },
            damaged: 0,
            file: append_to(&target).map_err(unwritable)?,
            path: target,
            length: 0,
            done: vec![0; input.count as usize / 64 + 1],
            last_row: 0,
            is_sorted: true,
            lock,
        };
        if !is_stream {
            output.take_up().map_err(unwritable)?;
        }
        Ok(output)
    }

    /// Counts the lines that stand, and drops the others: torn, damaged, repeated, or a transient failure.
    fn take_up(&mut self) -> io::Result<()> {
        // A copy is begun only at the first line to drop.
        let mut copy: Option<BufWriter<File>> = None;
        let path = self.path.clone();
        each_line(&path, |offset, text, line| {
            let line =
                line.filter(|line| (1..=self.summary.rows).contains(&line.row) && !self.is_done(line.row));
            self.damaged += u64::from(line.is_none() && !text.trim_ascii().is_empty());
            let line = line.filter(|line| !line.error.as_ref().is_some_and(|error| error.transient));
            if copy.is_none() && (line.is_none() || !text.ends_with(b"\n")) {
                let mut draft = self.draft()?;
                io::copy(&mut io::Read::take(File::open(&path)?, offset), &mut draft)?;
                copy = Some(draft);
            }
            let Some(line) = line else { return Ok(()) };
            self.mark(line.row, line.error.as_ref().map(|error| (error.kind.as_str(), false)));
            copy.as_mut().map_or(Ok(()), |copy| write_line(copy, text))
        })
        .and_then(|()| copy.map_or(Ok(()), |copy| self.replace_with(copy)))
        .inspect_err(|_| _ = fs::remove_file(beside(&path, "draft")))?;
        self.length = self.file.metadata()?.len();
        Ok(())
    }

    pub(crate) fn is_done(&self, row: u64) -> bool {
        self.done[row as usize / 64] & (1 << (row % 64)) != 0
    }

    fn mark(&mut self, row: u64, failure: Option<(&str, bool)>) {
        self.done[row as usize / 64] |= 1 << (row % 64);
        self.is_sorted &= row > self.last_row;
        self.last_row = row;
        self.summary.count(failure);
    }

    pub(crate) fn add(&mut self, row: u64, outcome: &Outcome) -> Result<(), Error> {
        let line = row::line(row, outcome);
        if let Err(error) = self.file.write_all(line.as_bytes()) {
            // If even this fails, the next run drops the torn line.
            let _ = self.file.set_len(self.length);
            return Err(Error::Write(self.path.clone(), error));
        }
        self.length += line.len() as u64;
        self.mark(row, outcome.as_ref().err().map(|failure| (failure.kind.as_str(), failure.is_transient)));
        Ok(())
    }

    /// Puts the lines in the order of their rows. If that fails, they stay as they were.
    pub fn sort(&mut self) -> Result<(), Error> {
        if self.is_sorted || self.lock.is_none() {
            return Ok(());
        }
        self.write_sorted().map_err(|error| {
            let _ = fs::remove_file(beside(&self.path, "draft"));
            Error::Write(self.path.clone(), error)
        })
    }

    fn write_sorted(&mut self) -> io::Result<()> {
        let (mut draft, mut source, mut text) = (self.draft()?, File::open(&self.path)?, Vec::new());
        for first in (1..=self.summary.rows).step_by(SORTED_AT_ONCE as usize) {
            let mut places = vec![(0, 0); SORTED_AT_ONCE.min(self.summary.rows + 1 - first) as usize];
            each_line(&self.path, |offset, text, line| {
                let index = line.and_then(|line| line.row.checked_sub(first));
                if let Some(place) = index.and_then(|index| places.get_mut(index as usize)) {
                    *place = (offset, text.len());
                }
                Ok(())
            })?;
            for (offset, length) in places {
                text.resize(length, 0);
                source.seek(SeekFrom::Start(offset))?;
                io::Read::read_exact(&mut source, &mut text)?;
                write_line(&mut draft, &text)?;
            }
        }
        self.replace_with(draft)
    }

    fn draft(&self) -> io::Result<BufWriter<File>> {
        let draft = File::create(beside(&self.path, "draft"))?;
        draft.set_permissions(self.file.metadata()?.permissions())?;
        Ok(BufWriter::new(draft))
    }

    fn replace_with(&mut self, draft: BufWriter<File>) -> io::Result<()> {
        draft.into_inner()?.sync_all()?;
        fs::rename(beside(&self.path, "draft"), &self.path)?;
        self.file = append_to(&self.path)?;
        Ok(())
    }
}

/// Locks the output for this process, and makes sure that it is empty or this batch's own.
fn claim(path: &Path, identity: &Identity, resume: Resume) -> Result<File, Error> {
    let (state_path, shown) = (beside(path, "batch"), path.display());
    let unwritable = |error| Error::Write(path.into(), error);
    let mut state = OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(&state_path)
        .map_err(unwritable)?;
    match state.try_lock() {
        Err(TryLockError::WouldBlock) => {
            return Err(Error::Refused(format!("another batch is writing {shown}")));
        }
        // Some network file systems have no locks.
        Ok(()) | Err(TryLockError::Error(_)) => {}
    }
    if resume == Resume::Never {
        File::create(path).map_err(unwritable)?;
    }
    if path.metadata().is_ok_and(|found| found.len() > 0)
        && let Some(mismatch) = identity.mismatch(&io::read_to_string(&state).unwrap_or_default(), resume)
    {
        if state.metadata().is_ok_and(|found| found.len() == 0) {
            let _ = fs::remove_file(state_path);
        }
        return Err(Error::Refused(format!(
            "{shown} {mismatch}\nName another output, or overwrite it with `--restart`."
        )));
    }
    // It is written over in place, and not emptied first, so that a kill cannot leave it blank.
    let text = serde_json::json!(identity).to_string() + "\n";
    state.rewind().and_then(|()| state.write_all(text.as_bytes())).map_err(unwritable)?;
    state.set_len(text.len() as u64).and_then(|()| state.sync_all()).map_err(unwritable)?;
    Ok(state)
}

/// Such as `out.jsonl.sema-batch`.
fn beside(path: &Path, purpose: &str) -> PathBuf {
    path.with_added_extension(format!("sema-{purpose}"))
}

fn append_to(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

fn write_line(out: &mut impl Write, text: &[u8]) -> io::Result<()> {
    out.write_all(text)?;
    if text.last().is_none_or(|end| *end == b'\n') { Ok(()) } else { out.write_all(b"\n") }
}

/// Visits each line with its offset, and with what it says if it is whole.
fn each_line(
    path: &Path,
    mut visit: impl FnMut(u64, &[u8], Option<Line>) -> io::Result<()>,
) -> io::Result<()> {
    let (mut input, mut text, mut offset) = (BufReader::new(File::open(path)?), Vec::new(), 0);
    while input.read_until(b'\n', &mut text)? > 0 {
        let line = serde_json::from_slice::<Line>(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
        visit(offset, &text, line.ok().filter(|line| line.ok != line.error.is_some()))?;
        offset += text.len() as u64;
        text.clear();
    }
    Ok(())
}
