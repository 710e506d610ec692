use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use sema_base::counted;
use sema_driver::{CONFIG_FILE, Layout, Project};
use sema_runtime::calibration::{self, Standing};
use serde_json::json;

use crate::exit::{Exit, Outcome, note, output, tally};
use crate::{load, render};

/// How often `--watch` looks at the files. Looking works on every file system, network mounts included.
const WATCH_PERIOD: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a folder to check every file of
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Check again whenever a file changes
    #[arg(long)]
    watch: bool,
    /// Print the diagnostics as JSON, on one line
    #[arg(long)]
    json: bool,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut project = Project::whole(&args.path)?;
    let mut seen = args.watch.then(|| stamps(&project));
    let outcome = check(&project, &args);
    while let Some(before) = seen {
        while stamps(&project) == before {
            std::thread::sleep(WATCH_PERIOD);
        }
        seen = Some(stamps(&project));
        match Layout::of(&args.path).map(|layout| project.layout = layout).and_then(|()| project.reload()) {
            Ok(()) => _ = check(&project, &args).map_err(Exit::print),
            Err(error) => _ = Exit::from(error).print(),
        }
    }
    // Freeing the database piece by piece would take a good part of a check's time.
    std::mem::forget(project);
    outcome
}

fn check(project: &Project, args: &Args) -> Outcome {
    let reports = project.lint(false);
    let errors = reports.iter().filter(|report| report.diagnostic.is_error()).count();
    let warnings = reports.len() - errors;
    let passes = errors == 0 && (warnings == 0 || !args.deny_warnings);
    if let Some(Err(error)) = (errors == 0).then(|| project.write_artifacts()) {
        note(format!("warning: the artifacts are not up to date: {error}"));
    }
    let mut sound = project.judged_sites();
    sound.retain(|site| site.gates && site.standing == Standing::Statistical);
    if args.json {
        let diagnostics = render::json(project, &reports);
        let statistical = Vec::from_iter(sound.iter().map(|it| json!({"site": it.site, "alpha": it.alpha})));
        output(json!({
            "ok": passes, "errors": errors, "warnings": warnings, "diagnostics": diagnostics, "statistical": statistical,
        }))?;
    } else {
        load::print_reports(project, &reports);
        for site in &sound {
            note(format!("`{}` is statistical({}): \"{}\"", site.site, site.alpha, site.claim));
        }
        let found = tally(errors, warnings);
        note(format!("Checked {}: {found}.", counted(project.files().len(), "file")));
        if let Some(first) = reports.first() {
            note(format!("`sema explain {}` says more.", first.diagnostic.code));
        }
    }
    if passes { Ok(()) } else { Err(Exit::FINDING) }
}

/// The size and the time of change of every file that the project has or may come to import.
fn stamps(project: &Project) -> Vec<(PathBuf, Option<(u64, SystemTime)>)> {
    let layout = &project.layout;
    let imports = project.files().into_iter().flat_map(|file| sema_analysis::imports(&project.db, file));
    let paths =
        layout.sources().unwrap_or_default().into_iter().chain(imports.map(|module| layout.path_of(&module)));
    let stamp = |path: PathBuf| {
        let stamp = path.metadata().ok().and_then(|file| Some((file.len(), file.modified().ok()?)));
        (path, stamp)
    };
    paths.chain([CONFIG_FILE, calibration::FOLDER].map(|name| layout.root.join(name))).map(stamp).collect()
}
