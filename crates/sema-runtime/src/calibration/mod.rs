//! What a judged clause's `alpha` rests on: scores of labelled examples, the threshold that they give, and the
//! monitor that keeps watch over them. docs/judges.md has the rules.

pub(crate) mod drift;
mod file;
mod monitors;
mod rendering;
mod sites;
mod threshold;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use file::{Calibration, Example, FOLDER, Subject};
use foldhash::HashMap;
pub use rendering::{label, render, subject_types};
use sema_base::counted;
pub use sites::{Claim, Use, uses};
pub use threshold::{Level, passes};

use self::monitors::Monitors;
use crate::lock;

/// A claim that was never calibrated, or a similarity, holds above this score.
pub const DEFAULT_THRESHOLD: f64 = 0.5;

/// Without a monitor, a calibration counts for this many days.
const LIFETIME_DAYS: i64 = 30;

/// Whether a clause's alpha holds. Each reason is a phrase about the claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Statistical,
    Uncalibrated,
    /// It has a calibration that does not fit it as it now is.
    Void(String),
    /// Its calibration is too old, or its judge has drifted. The threshold stays.
    Decayed(String),
    /// The clause cannot be applied, since its threshold is lost.
    Unreadable(String),
}

/// A judged clause as a project has it.
#[derive(Clone, Debug)]
pub struct JudgedSite {
    pub site: String,
    pub claim: String,
    pub judge: String,
    pub gates: bool,
    pub alpha: f64,
    pub tries: u32,
    pub is_monitored: bool,
    pub standing: Standing,
    pub calibration: Option<Arc<Calibration>>,
}

pub(crate) struct Assessment {
    pub threshold: f64,
    pub standing: Standing,
    pub calibration: Option<Arc<Calibration>>,
}

/// A project's calibrations, each read once.
pub(crate) struct Calibrations {
    root: PathBuf,
    known: Mutex<HashMap<Subject, Result<Arc<Loaded>, Standing>>>,
    pub monitors: Monitors,
}

struct Loaded {
    calibration: Arc<Calibration>,
    /// The scores of the false examples, the highest first.
    falses: Vec<f64>,
}

impl Calibrations {
    pub fn new(root: &Path) -> Calibrations {
        Calibrations { root: root.into(), known: Mutex::default(), monitors: Monitors::new(root) }
    }

    pub fn assess(&self, subject: &Subject, level: Level, is_monitored: bool) -> Assessment {
        let found = lock(&self.known).entry(subject.clone()).or_insert_with(|| self.load(subject)).clone();
        let loaded = match found {
            Ok(loaded) => loaded,
            Err(standing) => return Assessment { threshold: DEFAULT_THRESHOLD, standing, calibration: None },
        };
        let Loaded { calibration, falses } = &*loaded;
        let (threshold, standing) = match level.threshold(falses) {
            Some(threshold) => (
                threshold,
                self.decay(calibration, is_monitored).map_or(Standing::Statistical, Standing::Decayed),
            ),
            None => {
                let (has, needs) = (counted(falses.len(), "false example"), level.examples_needed());
                let why = format!("its calibration has {has}, and its alpha and retries now need {needs}");
                (falses[0], Standing::Void(why))
            }
        };
        Assessment { threshold, standing, calibration: Some(calibration.clone()) }
    }

    /// Puts a new calibration in place of any other of its subject, and starts its monitor afresh.
    pub fn save(&self, calibration: &Calibration) -> Result<PathBuf, String> {
        let path = calibration.write(&self.root)?;
        self.monitors.forget(calibration);
        lock(&self.known).clear();
        Ok(path)
    }

    fn decay(&self, calibration: &Calibration, is_monitored: bool) -> Option<String> {
        let days = jiff::Timestamp::now().duration_since(calibration.calibrated).as_hours() / 24;
        match self.monitors.read(calibration).map(|watch| watch.drifted) {
            Err(why) => Some(why),
            Ok(Some(time)) => Some(format!("its monitor found on {} that the judge has drifted", time.strftime("%F"))),
            Ok(None) => (!is_monitored && days >= LIFETIME_DAYS).then(|| {
                format!("it was calibrated {days} days ago, and without a `monitor` that counts for {LIFETIME_DAYS}")
            }),
        }
    }

    fn load(&self, subject: &Subject) -> Result<Arc<Loaded>, Standing> {
        let path = subject.path(&self.root);
        if !path.exists() {
            return Err(self.change(subject).map_or(Standing::Uncalibrated, Standing::Void));
        }
        let calibration = Calibration::read(&path).map_err(Standing::Unreadable)?;
        if calibration.subject.file_name() != subject.file_name() {
            let why = format!("{} holds the calibration of another claim or judge", path.display());
            return Err(Standing::Unreadable(why));
        }
        Ok(Arc::new(Loaded { falses: calibration.scores(false), calibration: Arc::new(calibration) }))
    }

    /// What has changed since the clause was last calibrated, if it ever was.
    fn change(&self, subject: &Subject) -> Option<String> {
        let prefix = format!("{}-", subject.owner());
        let files = std::fs::read_dir(self.root.join(FOLDER)).ok()?.flatten();
        let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix));
        let earlier = files.filter_map(|file| Calibration::read(&file.path()).ok());
        let earlier =
            earlier.filter(|it| it.subject.site == subject.site || it.subject.claim == subject.claim);
        let old = earlier.max_by_key(|it| (it.subject.claim == subject.claim, it.calibrated))?.subject;
        Some(if old.claim != subject.claim {
            format!("it was calibrated in other words, \"{}\"", old.claim)
        } else if old.judge != subject.judge {
            format!("it was calibrated with `{}`, and its judge is now `{}`", old.judge, subject.judge)
        } else {
            "the names or descriptors of its values, or the way that Sema shows them to a judge, have changed since it was calibrated".into()
        })
    }
}
