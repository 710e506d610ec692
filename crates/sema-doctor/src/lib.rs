//! Whether a project is sound, and whether this machine can run it.
//!
//! The lints are those of `sema check`. This crate adds what takes more than the source to see: the VM for
//! defaults, the journals for each site's record, and the machine.

mod blame;
mod defaults;
mod health;
mod machine;
mod models;
mod probe;
mod sites;
mod store;

use sema_analysis::lints;
use sema_driver::{Project, Report};

pub use health::{Fact, Finding, Health};
pub use sites::{FieldRecord, SiteRecord};

pub struct Diagnosis {
    /// What has a place in the source.
    pub reports: Vec<Report>,
    pub sites: Vec<SiteRecord>,
    pub health: Health,
}

/// Changes nothing in the project. Only `online` uses the network.
pub fn examine(project: &Project, online: bool) -> Diagnosis {
    let (db, files) = (&project.db, project.files());
    let mut reports = project.lint(true);
    let mut health = Health::default();
    let checks = !project.check().iter().any(|report| report.diagnostic.is_error());
    let mut weights = None;
    let mut sites = sites::Sites::new(project, checks);
    if checks {
        weights = models::examine(project, online, &mut health);
    } else {
        health.fact("models", "not examined until the project has no errors");
    }
    machine::examine(weights, &mut health);
    store::examine(&project.layout.root, &mut sites, &mut health);
    let (sites, mut problems) = sites.finish();
    if checks {
        match defaults::broken(project) {
            Ok(broken) => problems.extend(broken),
            Err(errors) => reports.extend(errors),
        }
    }
    lints::extend(db, &files, &project.layout.config.lints, &mut reports, &problems);
    Diagnosis { reports, sites, health }
}

impl Diagnosis {
    /// How many errors, and how many warnings.
    pub fn counts(&self) -> (usize, usize) {
        let errors = self.reports.iter().filter(|report| report.diagnostic.is_error()).count()
            + self.health.findings.iter().filter(|finding| finding.is_error).count();
        (errors, self.reports.len() + self.health.findings.len() - errors)
    }
}
