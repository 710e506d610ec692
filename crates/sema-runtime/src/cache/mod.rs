//! Answers stored by the hash of their request.
//!
//! `.sema/cache/` spreads them over 256 files of JSON Lines, since adding a line costs a sixth of making a file.
//! `recordings/` has a file for each, since people review and merge those.

mod entry;
mod index;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) use entry::Keys;
pub use entry::{Key, Stored};

use self::entry::FORMAT;
use self::index::Index;
use crate::journal::{Request, to_text};
use crate::store::{Store, append_private};
use crate::{Console, Level, lock};

/// The folder in a project's root that `sema assure --record` fills.
pub const RECORDINGS: &str = "recordings";

/// Where a run gets its answers. A `scripted` model always plays its script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answers {
    /// From the models.
    #[default]
    Live,
    /// From the cache, and from the models where it has none.
    Cached,
    /// From the recordings, then from the cache. A request that neither has is a fault.
    Recorded,
    /// As `Recorded`, but from the models where there is none, and all of them go into the recordings.
    Recording,
}

impl Answers {
    pub(crate) fn reads_recordings(self) -> bool {
        matches!(self, Answers::Recorded | Answers::Recording)
    }
}

/// The file of each recording that has been asked for, whether or not there is one, and whether its answer was used
/// for a request in other words.
pub type Sought = BTreeMap<PathBuf, bool>;

pub(crate) struct Cache {
    pub answers: Answers,
    /// None where the project keeps no cache.
    store: Option<Store>,
    indexes: Mutex<HashMap<PathBuf, Index>>,
    recordings: PathBuf,
    console: Arc<dyn Console>,
    is_writable: AtomicBool,
    /// The files whose damage has been reported.
    reported: Mutex<HashSet<PathBuf>>,
    pub sought: Mutex<Sought>,
}

impl Cache {
    pub fn new(answers: Answers, root: &Path, keeps_cache: bool, console: Arc<dyn Console>) -> Cache {
        let (store, recordings) = (keeps_cache.then(|| Store::new(root)), root.join(RECORDINGS));
        Cache {
            answers,
            store,
            recordings,
            console,
            indexes: Mutex::default(),
            is_writable: true.into(),
            reported: Mutex::default(),
            sought: Mutex::default(),
        }
    }

    pub fn is_used(&self) -> bool {
        self.store.is_some() || self.answers != Answers::Live
    }

    /// `is_current` says whether a recording's request is worded as it would be now.
    pub fn find(&self, keys: &Keys, is_current: impl Fn(&Request) -> bool) -> Option<Stored> {
        match self.answers {
            Answers::Live => None,
            Answers::Cached => self.cached(&keys.cached),
            Answers::Recorded | Answers::Recording => {
                self.recorded(&keys.recorded, is_current).or_else(|| self.cached(&keys.cached))
            }
        }
    }

    fn cached(&self, key: &Key) -> Option<Stored> {
        let path = bucket(self.store.as_ref()?, key);
        let mut indexes = lock(&self.indexes);
        // One that is not put back, since its file has gone or failed, starts anew.
        let mut index = indexes.remove(&path).unwrap_or_default();
        let find = |mut file| index.find(&mut file, key, |problem| self.report(&path, problem));
        let found = self.present(&path, File::open(&path).and_then(find))?;
        indexes.insert(path, index);
        found
    }

    /// One in other words still answers, unless it can be recorded anew.
    fn recorded(&self, key: &Key, is_current: impl Fn(&Request) -> bool) -> Option<Stored> {
        let path = self.recording(key);
        let is_reworded = |entry: &Stored| !entry.request.iter().all(&is_current);
        let parse =
            |bytes: Vec<u8>| Stored::parse(&bytes).inspect_err(|problem| self.report(&path, problem)).ok();
        let found = self.present(&path, fs::read(&path)).and_then(parse).filter(|entry| entry.key == *key);
        let found = found.filter(|entry| self.answers == Answers::Recorded || !is_reworded(entry));
        *lock(&self.sought).entry(path).or_default() |= found.as_ref().is_some_and(is_reworded);
        found
    }

    fn recording(&self, key: &Key) -> PathBuf {
        self.recordings.join(format!("{key}.json"))
    }

    /// What was read of a file, if that is there.
    fn present<T>(&self, path: &Path, read: io::Result<T>) -> Option<T> {
        match read {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            read => read.inspect_err(|error| self.report(path, error)).ok(),
        }
    }

    fn report(&self, path: &Path, problem: &dyn std::fmt::Display) {
        if lock(&self.reported).insert(path.into()) {
            self.console
                .log(Level::Warn, &format!("an answer in {} is passed over: {problem}", path.display()));
        }
    }

    /// A cache that cannot be written is reported once, and the run goes on.
    pub fn keep(&self, entry: &Stored) {
        let Some(store) = self.store.as_ref().filter(|_| self.is_writable.load(Ordering::Relaxed)) else {
            return;
        };
        if let Err(error) = append(store, entry)
            && self.is_writable.swap(false, Ordering::Relaxed)
        {
            self.console
                .log(Level::Warn, &format!("cannot write the cache, so the run goes on without: {error}"));
        }
    }

    pub fn record(&self, entry: &Stored) -> Result<(), String> {
        let text = serde_json::to_string_pretty(entry).map_err(|error| error.to_string())?;
        FORMAT.write(&self.recording(&entry.key), &(text + "\n"))
    }
}

fn bucket(store: &Store, key: &Key) -> PathBuf {
    store.folder().join(format!("{}/{}.jsonl", Store::CACHE, &key.as_str()[..2]))
}

/// One write in append mode, which the system does not mix with another process's. The line break in front parts
/// the entry from any line that a crash or a full disk has torn.
fn append(store: &Store, entry: &Stored) -> io::Result<()> {
    let path = bucket(store, &entry.key);
    let mut file = match append_private(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            store.create(Store::CACHE).and_then(|_| append_private(&path))?
        }
        opened => opened?,
    };
    file.write_all(format!("\n{}", to_text(entry)).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Reply;
    use crate::{Captured, Usage};

    fn entry(repeat: u32, text: &str) -> Stored {
        Stored::new(Key::new(blake3::hash(b""), repeat), "site", Reply::Text(text.into()), Usage::default())
    }

    fn open(root: &Path, answers: Answers) -> (Cache, Arc<Captured>) {
        let console = Arc::new(Captured::default());
        (Cache::new(answers, root, true, console.clone()), console)
    }

    fn text(cache: &Cache, repeat: u32) -> Option<Reply> {
        cache.find(&Keys::same(entry(repeat, "").key), |_| true).map(|found| found.reply)
    }

    #[test]
    fn rival_writers_lose_nothing_and_the_newest_answer_wins() {
        let root = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for half in [0..1000, 1000..2000] {
                let (cache, _) = open(root.path(), Answers::Live);
                scope.spawn(move || half.for_each(|repeat| cache.keep(&entry(repeat, "old"))));
            }
        });
        let (cache, console) = open(root.path(), Answers::Cached);
        cache.keep(&entry(0, "new"));
        assert_eq!(text(&cache, 0), Some(Reply::Text("new".into())));
        assert!((1..2000).all(|repeat| text(&cache, repeat) == Some(Reply::Text("old".into()))));
        assert_eq!(console.take(), "");
    }

    #[test]
    fn a_reader_follows_what_others_add_and_delete() {
        let root = tempfile::tempdir().unwrap();
        let ((reader, console), (writer, _)) =
            (open(root.path(), Answers::Cached), open(root.path(), Answers::Live));
        for answer in ["a first and long answer", "second", "third"] {
            writer.keep(&entry(0, answer));
            assert_eq!(text(&reader, 0), Some(Reply::Text(answer.into())));
        }
        Store::new(root.path()).remove(Store::CACHE).unwrap();
        writer.keep(&entry(0, "anew"));
        assert_eq!(text(&reader, 0), Some(Reply::Text("anew".into())));
        assert_eq!(console.take(), "");
    }

    #[test]
    fn a_torn_or_altered_entry_is_reported_and_spoils_no_other() {
        let root = tempfile::tempdir().unwrap();
        let path = bucket(&Store::new(root.path()), &entry(0, "").key);
        open(root.path(), Answers::Live).0.keep(&entry(0, "first"));
        let whole = fs::read_to_string(&path).unwrap();
        let torn = (2..whole.len()).map(|length| whole[..length].to_owned());
        for damaged in torn.chain([whole.replace("first", "worst")]) {
            fs::write(&path, damaged).unwrap();
            let (cache, console) = open(root.path(), Answers::Cached);
            assert_eq!(text(&cache, 0), None);
            assert!(console.take().contains("is passed over: it is damaged"));
            cache.keep(&entry(0, "second"));
            assert_eq!(text(&cache, 0), Some(Reply::Text("second".into())));
        }
    }

    #[test]
    fn a_recording_comes_before_the_cache_however_git_saved_it() {
        let root = tempfile::tempdir().unwrap();
        let (cache, _) = open(root.path(), Answers::Recorded);
        cache.keep(&entry(0, "cached"));
        cache.record(&entry(0, "recorded")).unwrap();
        let path = cache.recording(&entry(0, "").key);
        fs::write(&path, format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n")))
            .unwrap();
        assert_eq!(text(&cache, 0), Some(Reply::Text("recorded".into())));
    }
}
