//! What each monitor has seen, kept between runs in `.sema/monitors/` and shared by all processes.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Calibration;
use super::drift::DriftTest;
use crate::journal::to_text;
use crate::store::{Store, append_private, replace};
use crate::{Format, lock};

const FOLDER: &str = "monitors";
const FORMAT: Format = Format { member: "sema_monitor", version: 1 };

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    sema_monitor: u32,
    /// A new calibration starts a new watch.
    calibrated: jiff::Timestamp,
    pub calls: u64,
    pub probes: u64,
    pub test: DriftTest,
    pub drifted: Option<jiff::Timestamp>,
}

pub(crate) struct Monitors {
    store: Store,
    /// Those that could not be written, as in a read-only project. They last for this run.
    unsaved: Mutex<HashMap<PathBuf, Watch>>,
}

impl Monitors {
    pub fn new(root: &Path) -> Monitors {
        Monitors { store: Store::new(root), unsaved: Mutex::default() }
    }

    fn path(&self, calibration: &Calibration) -> PathBuf {
        self.store.folder().join(FOLDER).join(calibration.subject.file_name())
    }

    /// A damaged file is an error and no fresh start, since it may have held an alarm.
    pub fn read(&self, calibration: &Calibration) -> Result<Watch, String> {
        let path = self.path(calibration);
        let unreadable = |why: &dyn Display| {
            format!("the state of its monitor, {}, cannot be read: {why}", path.display())
        };
        if let Some(unsaved) = lock(&self.unsaved).get(&path) {
            return Ok(unsaved.clone());
        }
        let stored = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            Err(error) => return Err(unreadable(&error)),
            Ok(bytes) => Some(FORMAT.read::<Watch>(&bytes).map_err(|problem| unreadable(&problem))?),
        };
        let fresh =
            || Watch { sema_monitor: FORMAT.version, calibrated: calibration.calibrated, ..Watch::default() };
        Ok(stored.filter(|watch| watch.calibrated == calibration.calibrated).unwrap_or_else(fresh))
    }

    /// Changes a watch that can be read, under a lock. `unsaved` is told why the change lasts only for this run.
    pub fn update<T>(
        &self,
        calibration: &Calibration,
        unsaved: impl FnOnce(io::Error),
        change: impl FnOnce(&mut Watch) -> T,
    ) -> Option<T> {
        let guard = self.store.create(FOLDER).and_then(|folder| append_private(&folder.join("lock")));
        let guard = guard.and_then(|file| file.lock().map(|()| file));
        let (path, mut watch) = (self.path(calibration), self.read(calibration).ok()?);
        let result = change(&mut watch);
        match guard.and_then(|_held| replace(&path, &to_text(&watch))) {
            Ok(()) => _ = lock(&self.unsaved).remove(&path),
            Err(error) => {
                lock(&self.unsaved).insert(path, watch);
                unsaved(error);
            }
        }
        Some(result)
    }

    pub fn forget(&self, calibration: &Calibration) {
        _ = fs::remove_file(self.path(calibration));
    }
}
