//! Runs the checks: the tests first, since the values that they are given by models feed the others.

use std::time::Duration;

use rayon::prelude::*;
use sema_driver::{Layout, Project};

use crate::checks::{Bench, Evidence, vocabulary};
use crate::generate::Vocabulary;
use crate::plan::{Job, Unit, units};
use crate::{Check, Kind, Report, recordings};

/// How many generated checks run between two reports of progress.
const BATCH: usize = 32;

#[derive(Clone, Debug)]
pub struct Options {
    /// Only the checks whose title holds this text run.
    pub filter: String,
    pub seed: u64,
    pub cases: usize,
    /// Whether a request with no recording goes to its model.
    pub record: bool,
    /// For a test, and for one case of a law.
    pub time_limit: Option<Duration>,
}

pub struct Suite {
    layout: Layout,
    units: Vec<Unit>,
    options: Options,
    filtered_out: usize,
}

impl Suite {
    /// Compiles a project that checks.
    pub fn new(project: &Project, options: Options) -> Result<Suite, Vec<sema_driver::Report>> {
        let (mut units, mut filtered_out) = (units(project)?, 0);
        for Unit { jobs, .. } in &mut units {
            let is_left_out =
                |job: &mut Job| !format!("{} {}", job.kind(), job.name).contains(&options.filter);
            filtered_out += jobs.extract_if(.., is_left_out).count();
        }
        units.retain(|unit| !unit.jobs.is_empty());
        Ok(Suite { layout: project.layout.clone(), units, options, filtered_out })
    }

    /// How many checks will run.
    pub fn count(&self) -> usize {
        self.units.iter().map(|unit| unit.jobs.len()).sum()
    }

    /// Hands each check to `progress` in the order of the report, which is the same on any number of threads.
    pub fn run(&self, mut progress: impl FnMut(&Check)) -> Report {
        let jobs =
            self.units.iter().enumerate().flat_map(|(unit, it)| it.jobs.iter().map(move |job| (unit, job)));
        let (tests, others): (Vec<_>, Vec<_>) = jobs.partition(|(_, job)| job.kind() == Kind::Test);
        let (mut checks, mut evidence) = (Vec::new(), Evidence::default());
        for (stage, batch) in [(tests, 1), (others, if self.options.record { 1 } else { BATCH })] {
            let accepted = std::mem::take(&mut evidence.accepted);
            let vocabularies: Vec<Vocabulary> =
                self.units.iter().map(|unit| vocabulary(unit, &accepted)).collect();
            let run = |&(unit, job): &(usize, &Job)| {
                Bench::run(&self.units[unit], job, &self.options, &vocabularies[unit], &accepted)
            };
            for jobs in stage.chunks(batch) {
                let ran: Vec<_> =
                    if let [only] = jobs { vec![run(only)] } else { jobs.par_iter().map(run).collect() };
                for (check, found) in ran {
                    progress(&check);
                    checks.push(check);
                    evidence.add(found);
                }
            }
        }
        let is_whole = self.filtered_out == 0 && self.layout.folder.as_ref() == Some(&self.layout.root);
        Report {
            seed: self.options.seed,
            cases: self.options.cases,
            filtered_out: self.filtered_out,
            warnings: recordings::review(&self.layout.root, &evidence.sought, is_whole),
            checks,
            totals: evidence.totals,
        }
    }
}
