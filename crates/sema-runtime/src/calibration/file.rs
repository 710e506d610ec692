//! A calibration as it is kept in `calibration/`, to be committed.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Level;
use crate::Format;
use crate::journal::to_text;
use crate::store::hash;

/// The folder in a project's root.
pub const FOLDER: &str = "calibration";

const FORMAT: Format = Format { member: "sema_calibration", version: 1 };

/// All that a score depends on, but for the value that is judged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub site: String,
    pub claim: String,
    /// The provider, endpoint, name and settings.
    pub judge: String,
    /// A hash of the way in which values are shown to the judge.
    pub rendering: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    sema_calibration: u32,
    #[serde(flatten)]
    pub subject: Subject,
    pub calibrated: jiff::Timestamp,
    /// What it was made for. A call works out its own threshold, from its own `alpha` and `retries`.
    pub alpha: f64,
    pub tries: u32,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub holds: bool,
    pub score: f64,
    /// As the judge saw it. A monitor shows it again.
    pub text: String,
}

impl Subject {
    /// The function or struct. A clause keeps its calibration when others are added beside it.
    pub(super) fn owner(&self) -> &str {
        self.site.split('.').next().unwrap_or_default()
    }

    pub(super) fn file_name(&self) -> String {
        let key = hash(to_text(&(self.owner(), &self.claim, &self.judge, &self.rendering)));
        format!("{}-{}.json", self.owner(), &key[..12])
    }

    pub fn path(&self, root: &Path) -> PathBuf {
        root.strip_prefix(".").unwrap_or(root).join(FOLDER).join(self.file_name())
    }
}

impl Calibration {
    pub fn new(subject: Subject, alpha: f64, tries: u32, examples: Vec<Example>) -> Calibration {
        let calibrated = jiff::Timestamp::now();
        Calibration { sema_calibration: FORMAT.version, subject, calibrated, alpha, tries, examples }
    }

    pub fn level(&self) -> Level {
        Level::new(self.alpha, self.tries)
    }

    /// Those of the true or of the false examples, the highest first.
    pub fn scores(&self, holds: bool) -> Vec<f64> {
        let mut scores =
            Vec::from_iter(self.examples.iter().filter(|it| it.holds == holds).map(|it| it.score));
        scores.sort_by(|a, b| b.total_cmp(a));
        scores
    }

    pub fn read(path: &Path) -> Result<Calibration, String> {
        let bytes = fs::read(path).map_err(|error| error.to_string());
        bytes
            .and_then(|bytes| Calibration::parse(&bytes))
            .map_err(|why| format!("cannot read {}: {why}", path.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Calibration, String> {
        let calibration: Calibration = FORMAT.read(bytes).map_err(|problem| problem.to_string())?;
        if !calibration.examples.iter().all(|example| (0.0..=1.0).contains(&example.score)) {
            return Err("it has a score that is not from 0 to 1".into());
        }
        if calibration.examples.iter().all(|example| example.holds) {
            return Err("it has no false example".into());
        }
        Ok(calibration)
    }

    /// An example a line, so that a review shows which scores moved. Gives the file's path.
    pub fn write(&self, root: &Path) -> Result<PathBuf, String> {
        let head = Calibration { examples: Vec::new(), ..self.clone() };
        let head = serde_json::to_string_pretty(&head).map_err(|error| error.to_string())?;
        let lines: Vec<String> = self.examples.iter().map(|it| format!("    {}", to_text(it))).collect();
        let text = format!("{}\n{}\n  ]\n}}\n", head.trim_end_matches([']', '\n', '}']), lines.join(",\n"));
        let path = self.subject.path(root);
        FORMAT.write(&path, &text).map(|()| path)
    }
}
