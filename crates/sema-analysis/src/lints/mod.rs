//! Warnings about programs that check, shared by `sema check`, `sema doctor` and the editor.

mod allow;
mod budgets;
mod contracts;
mod judges;
mod models;
mod weak;

pub use contracts::broken_default;
pub use judges::assurance;

use std::collections::{BTreeMap, HashMap};

use foldhash::HashSet;
use sema_syntax::Severity;
use serde::Deserialize;

use crate::describe::{Target, targets};
use crate::items::file_items;
use crate::trust::{self, Endorsement};
use crate::{Db, File, ItemId, Problem, Report, check_project, project_files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By name. A level other than `Allow` also turns on a lint that only `sema doctor` would show.
    pub levels: BTreeMap<String, Level>,
    /// Whether to run the noisier lints too, as `sema doctor` does.
    pub thorough: bool,
    /// By the site of a judged clause. One that is left out has none.
    pub calibrations: HashMap<String, Calibration>,
}

/// Whether a judged clause's alpha holds and, if not, why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Calibration {
    Valid,
    #[default]
    Absent,
    /// There is one, but it does not fit the clause.
    Void(String),
    Decayed(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Always,
    ByDoctor,
}

type Pass = fn(&Context) -> Vec<Problem>;

const LINTS: &[(&str, Shown, Pass)] = &[
    ("all-optional-target", Shown::Always, weak::all_optional),
    ("unsatisfiable-refinement", Shown::Always, contracts::unsatisfiable),
    ("default-breaks-where", Shown::Always, contracts::broken_defaults),
    ("uncalibrated-judge", Shown::Always, judges::uncalibrated),
    ("stale-calibration", Shown::Always, judges::stale),
    ("schema-mode-misfit", Shown::Always, models::misfits),
    ("target-without-rule", Shown::ByDoctor, weak::without_rule),
    ("field-without-sem", Shown::ByDoctor, weak::without_sem),
    ("bare-json-value", Shown::ByDoctor, weak::bare_json),
    ("unbudgeted-loop", Shown::ByDoctor, budgets::unbudgeted_loops),
    ("unmonitored-judge", Shown::ByDoctor, judges::unmonitored),
    ("endorsed-value", Shown::ByDoctor, endorsements),
    ("unhandled-repair-exhausted", Shown::ByDoctor, models::unhandled_exhaustion),
];

/// Warnings that come from elsewhere, and take a level all the same.
const OTHER_WARNINGS: &[&str] = &[
    "unknown-escape",
    "no-effect",
    "unreachable-case",
    "unused-result",
    "unfilled-hole",
    allow::UNKNOWN_LINT,
    "low-first-try-rate",
    "failing-field",
];

/// Every name that `sema.toml` and `# sema: allow(…)` take.
pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    LINTS.iter().map(|(name, ..)| *name).chain(OTHER_WARNINGS.iter().copied())
}

/// What [`check_project`] finds and, if that holds no error, what the lints do; each warning at its level.
pub fn check(db: &dyn Db, roots: &[File], options: &Options) -> Vec<Report> {
    let mut reports = check_project(db, roots);
    let files = project_files(db, roots);
    if !reports.iter().any(|report| report.diagnostic.is_error()) {
        let context = Context { db, files: &files, options };
        for &(_, _, pass) in LINTS.iter().filter(|(name, shown, _)| options.runs(name, *shown)) {
            reports.extend(pass(&context).iter().map(|problem| problem.report(db)));
        }
    }
    let allowed = allow::Allowed::read(db, &files, &mut reports);
    apply_levels(db, &options.levels, &allowed, &mut reports);
    crate::project::sort_reports(&files, &mut reports);
    reports
}

/// Adds to what [`check`] gave the warnings that it takes more than the source to find, each at its level.
pub fn extend(
    db: &dyn Db,
    files: &[File],
    levels: &BTreeMap<String, Level>,
    reports: &mut Vec<Report>,
    more: &[Problem],
) {
    let place = |report: &Report| (report.file, report.diagnostic.code, report.diagnostic.span);
    let mut known: HashSet<_> = reports.iter().map(place).collect();
    let mut new: Vec<Report> =
        more.iter().map(|it| it.report(db)).filter(|it| known.insert(place(it))).collect();
    apply_levels(db, levels, &allow::Allowed::read(db, files, &mut Vec::new()), &mut new);
    reports.extend(new);
    crate::project::sort_reports(files, reports);
}

fn apply_levels(
    db: &dyn Db,
    levels: &BTreeMap<String, Level>,
    allowed: &allow::Allowed,
    reports: &mut Vec<Report>,
) {
    reports.retain_mut(|report| {
        let level = levels.get(report.diagnostic.code).copied();
        if report.diagnostic.is_error() {
            return true;
        } else if level == Some(Level::Deny) {
            report.diagnostic.severity = Severity::Error;
            report.diagnostic.notes.push("sema.toml sets this lint to `deny`".into());
        }
        level != Some(Level::Allow) && !allowed.covers(db, report)
    });
}

impl Options {
    fn runs(&self, name: &str, shown: Shown) -> bool {
        self.levels.get(name).map_or(self.thorough || shown == Shown::Always, |level| *level != Level::Allow)
    }
}

struct Context<'a> {
    db: &'a dyn Db,
    files: &'a [File],
    options: &'a Options,
}

impl<'a> Context<'a> {
    fn items(&self) -> impl Iterator<Item = ItemId> + use<'a> {
        let db = self.db;
        self.files.iter().flat_map(move |&file| file_items(db, file)).copied()
    }

    /// The concrete targets.
    fn targets(&self) -> impl Iterator<Item = &'a Target> + use<'a> {
        let db = self.db;
        self.files.iter().flat_map(move |&file| targets(db, file)).filter(|target| !target.ty.is_generic())
    }
}

fn endorsements(context: &Context) -> Vec<Problem> {
    let warning = |Endorsement { loc, reason }| {
        Problem::warning("endorsed-value", loc, format!("this value is trusted on your word alone: {reason}"))
            .with_remedy("make sure that the reason still holds, then add `# sema: allow(endorsed-value)`")
    };
    trust::endorsements(context.db, context.files).into_iter().map(warning).collect()
}
