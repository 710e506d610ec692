//! A project's judged clauses: how each one stands, and calibrating one from labelled examples.

mod examples;
mod report;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sema_analysis::describe::{Reader, targets};
use sema_analysis::items::file_items;
use sema_analysis::{ItemKind, Report, defs, lints};
use sema_runtime::calibration::{self, Calibration, Example, JudgedSite, Level, Standing, Use};
use sema_runtime::{JournalMode, Runtime, Settings, World};

pub use self::report::calibration_report;
use crate::app::choices;
use crate::{App, Project, Roots};

impl Project {
    /// Compiles every function and struct that may have a judged clause, the entry file's first.
    pub fn compile_judged(&self) -> Result<App, Vec<Report>> {
        let db = &self.db;
        let mut roots = Roots { entry: true, exports: true, ..Roots::default() };
        for file in self.entry().into_iter().chain(self.files()) {
            let structs = file_items(db, file).iter().filter(|item| item.kind(db) == ItemKind::Struct);
            let declared = structs.map(|&item| defs::declared_ty(db, item));
            let types = declared.chain(targets(db, file).iter().map(|target| target.ty.clone()));
            roots.extra_types.extend(types.filter(|ty| !ty.is_generic()).map(|ty| (Default::default(), ty)));
            roots.extra_sites.extend(targets(db, file).iter().filter_map(|target| match target.reader {
                Reader::Simulate(item) if defs::generics(db, item).is_empty() => Some(item),
                _ => None,
            }));
        }
        self.compile(self.entry().unwrap_or(self.roots[0]), &roots)
    }

    /// How each judged clause stands. There are none to tell of until the project checks and has `calibration/`.
    pub fn judged_sites(&self) -> Vec<JudgedSite> {
        let checks = || !self.check().iter().any(|report| report.diagnostic.is_error());
        let has_any = self.layout.root.join(calibration::FOLDER).is_dir() && checks();
        let Some(Ok(app)) = has_any.then(|| self.compile_judged()) else { return Vec::new() };
        let settings = Settings { journal: JournalMode::Off, ..app.settings("check", Vec::new()) };
        let Ok(runtime) = World::new(app.program.clone(), settings).map(Runtime::new) else {
            return Vec::new();
        };
        let mut sites =
            Vec::from_iter(calibration::uses(&app.program).into_iter().map(|it| runtime.judged_site(it)));
        sites.dedup_by(|a, b| (&a.site, &a.claim, &a.standing) == (&b.site, &b.claim, &b.standing));
        sites
    }

    /// By site, for the lints and the artifacts. Where clauses share a site, the weaker one speaks for both.
    pub fn calibrations(&self) -> HashMap<String, lints::Calibration> {
        let mut sites = self.judged_sites();
        sites.sort_by_key(|site| site.standing != Standing::Statistical);
        let told = |JudgedSite { site, standing, .. }| {
            let calibration = match standing {
                Standing::Statistical => lints::Calibration::Valid,
                Standing::Uncalibrated => lints::Calibration::Absent,
                Standing::Void(why) | Standing::Unreadable(why) => lints::Calibration::Void(why),
                Standing::Decayed(why) => lints::Calibration::Decayed(why),
            };
            (site, calibration)
        };
        sites.into_iter().map(told).collect()
    }
}

impl App {
    /// A judged clause, by its site.
    pub fn judged(&self, site: &str) -> Result<Use<'_>, String> {
        let uses = calibration::uses(&self.program);
        if let Some(found) = uses.iter().find(|it| it.claim.judged.site == site) {
            return Ok(*found);
        }
        let within = uses.iter().filter(|it| it.claim.judged.site.starts_with(&format!("{site}.")));
        let within = within.map(|it| format!("\n  {}: {}", it.claim.judged.site, it.claim.clause.text));
        Err(match within.collect::<String>() {
            list if !list.is_empty() => {
                format!("`{site}` has several judged clauses; name one of them:{list}")
            }
            _ => {
                let sites = uses.iter().map(|it| it.claim.judged.site.as_str());
                format!("the program has no `semantics` clause at `{site}`{}", choices(site, sites))
            }
        })
    }
}

/// The labelled examples for one clause, read and not yet scored.
pub struct Calibrator<'a> {
    runtime: &'a Runtime,
    used: Use<'a>,
    tries: u32,
    path: &'a Path,
    examples: Vec<examples::Labelled>,
}

impl<'a> Calibrator<'a> {
    /// Refuses too few examples before any judge is paid. `retries` stands in for that of the clause's loops.
    pub fn new(
        runtime: &'a Runtime,
        used: Use<'a>,
        path: &'a Path,
        retries: Option<u32>,
    ) -> Result<Self, String> {
        let tries = retries.map_or(used.likely_tries, |retries| used.claim.tries(retries.saturating_add(1)));
        if tries < used.tries {
            return Err(format!("a `simulate def` applies this clause with retries={}", used.tries - 1));
        }
        let examples = examples::read(runtime, used.claim.judged, path)?;
        let (alpha, has) = (used.claim.alpha(), examples.iter().filter(|example| !example.holds).count());
        let needs = Level::new(alpha, tries).examples_needed();
        if has < needs {
            return Err(format!(
                "alpha={alpha} with retries={} needs {needs} or more false examples (\"holds\": false), and {} has \
                 {has}; add {}, or raise `alpha`{}",
                tries - 1,
                path.display(),
                needs - has,
                if tries > 1 { ", or lower `retries`" } else { "" },
            ));
        }
        Ok(Calibrator { runtime, used, tries, path, examples })
    }

    pub fn examples(&self) -> usize {
        self.examples.len()
    }

    /// Scores every example, and only then writes the calibration. `progress` is called for each.
    pub fn run(self, progress: impl Fn()) -> Result<(Calibration, PathBuf), String> {
        let Calibrator { runtime, used, tries, path, examples } = self;
        let subject = runtime.subject(used.claim).map_err(|stop| stop.to_string())?;
        let texts = Vec::from_iter(examples.iter().map(|example| example.text.as_str()));
        let scores = sema_runtime::block_on(runtime.score_examples(used.claim, &texts, progress))
            .map_err(|(at, why)| format!("{}, {}: {why}", path.display(), examples[at].place))?;
        let scored =
            |(it, score): (examples::Labelled, f64)| Example { holds: it.holds, score, text: it.text };
        let examples = examples.into_iter().zip(scores).map(scored).collect();
        let calibration = Calibration::new(subject, used.claim.alpha(), tries, examples);
        runtime.save_calibration(&calibration).map(|path| (calibration, path))
    }
}
