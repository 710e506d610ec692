//! The first steps of every command that needs a compiled program.

use std::io::Write;
use std::path::Path;

use sema_driver::{App, Project, Report, Roots};
use sema_runtime::Swap;
use sema_serve::Api;

use crate::exit::{Exit, Outcome, note};
use crate::render;

/// The program at `path`, if it checks. Warnings are left to `sema check`.
pub fn checked(path: &Path) -> Outcome<Project> {
    passing(Project::program(path)?)
}

/// The project, if it has no error.
pub fn passing(project: Project) -> Outcome<Project> {
    let mut reports = project.check();
    reports.retain(|report| report.diagnostic.is_error());
    if reports.is_empty() { Ok(project) } else { Err(refuse(&project, &reports)) }
}

pub fn compiled(path: &Path, roots: &Roots, swaps: &[Swap]) -> Outcome<App> {
    let project = checked(path)?;
    project.check_swaps(swaps).map_err(Exit::misuse)?;
    let app = project.compile(project.roots[0], roots).map_err(|reports| refuse(&project, &reports));
    // Freeing the database piece by piece would take longer than a short program runs.
    std::mem::forget(project);
    app
}

/// The functions that can be called over HTTP. Each one that cannot is named, with the reason.
pub fn api(path: &Path, swaps: &[Swap]) -> Outcome<Api> {
    let project = checked(path)?;
    project.check_swaps(swaps).map_err(Exit::misuse)?;
    let api = Api::of(&project).map_err(|reports| refuse(&project, &reports))?;
    for (name, reason) in &api.withheld {
        note(format!("note: `{name}` is not served: {reason}"));
    }
    Ok(api)
}

pub fn refuse(project: &Project, reports: &[Report]) -> Exit {
    print_reports(project, reports);
    Exit::FINDING
}

pub fn print_reports(project: &Project, reports: &[Report]) {
    _ = std::io::stderr().write_all(render::text(project, reports, render::stderr_has_colour()).as_bytes());
}
