use std::path::PathBuf;
use std::time::Duration;

use sema_assure::{Options, Suite};
use sema_base::counted;
use sema_driver::Project;

use crate::exit::{Exit, Outcome, note, output};
use crate::{flags, load, render};

const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Run only the checks whose title holds this text, as in `law` or `roundtrip Invoice`
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The same seed gives the same report
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many values each property is tried on
    #[arg(long, value_name = "N", default_value = "256", value_parser = flags::count)]
    cases: usize,
    /// Ask the models where there is no recording, and keep their answers in recordings/
    #[arg(long)]
    record: bool,
    /// The time limit of a test, and of one case of a law [default: 30, and none with --record]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    timeout: Option<Duration>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write the report to a file, as JUnit XML
    #[arg(long, value_name = "FILE", value_parser = flags::written(&["sema"]))]
    junit: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let project = load::passing(Project::whole(&args.path)?)?;
    let Args { seed, record, json, .. } = args;
    let options = Options {
        filter: args.filter.clone().unwrap_or_default(),
        cases: args.cases,
        time_limit: args.timeout.or((!record).then_some(TIME_LIMIT)),
        seed,
        record,
    };
    let suite = Suite::new(&project, options).map_err(|reports| load::refuse(&project, &reports))?;
    if let (0, Some(filter)) = (suite.count(), &args.filter) {
        note(format!("warning: no check has `{filter}` in its title"));
    }
    let colour = render::has_colour(&std::io::stdout());
    if !json {
        output(format!("running {}", counted(suite.count(), "check")))?;
    }
    // A reader that has left is met again by the last write.
    let report = suite.run(|check| _ = (!json).then(|| output(check.line(colour))));
    let shown = if json { output(format!("{:#}", report.json())) } else { output(report.conclusion(colour)) };
    if record {
        note(report.totals);
    }
    if let Some(path) = &args.junit {
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(path, report.junit()));
        written.map_err(|error| Exit::failed(format!("cannot write {}: {error}", path.display())))?;
    }
    shown.and(if report.is_ok() { Ok(()) } else { Err(Exit::FINDING) })
}
