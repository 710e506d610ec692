use std::path::PathBuf;

use indicatif::ProgressBar;
use sema_driver::{Calibrator, calibration_report};
use sema_runtime::{Runtime, World, printable};

use crate::exit::{Exit, Outcome, note, output};
use crate::{flags, load};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    path: PathBuf,
    /// The function or struct with the clause, as in `extract`, or `extract.2` where it has several
    site: String,
    /// JSON Lines, a JSON array or CSV; each row has the clause's values and "holds": true or false
    #[arg(long, value_name = "FILE")]
    examples: PathBuf,
    /// The `retries` to calibrate for, where a `decode` applies the clause
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    #[command(flatten)]
    models: flags::Models,
}

pub fn run(args: Args) -> Outcome {
    let project = load::checked(&args.path)?;
    project.check_swaps(&args.models.swaps).map_err(Exit::misuse)?;
    let app = project.compile_judged().map_err(|reports| load::refuse(&project, &reports))?;
    let used = app.judged(&args.site).map_err(Exit::misuse)?;
    let settings = args.models.settings(&app, "calibrate");
    let world = World::new(app.program.clone(), settings).map_err(Exit::misuse)?;
    let runtime = Runtime::new(world.clone());
    let refusal = if args.examples.exists() { Exit::failed } else { Exit::misuse };
    let calibrator = Calibrator::new(&runtime, used, &args.examples, args.retries).map_err(refusal)?;
    let bar = ProgressBar::new(calibrator.examples() as u64);
    let calibrated = calibrator.run(|| bar.inc(1));
    bar.finish_and_clear();
    _ = world.finish(calibrated.is_ok());
    let (calibration, path) = calibrated.map_err(Exit::failed)?;
    output(printable(&calibration_report(&calibration)))?;
    note(format!("Wrote {}, which holds the examples' text; commit it with the program.", path.display()));
    note(world.totals());
    Ok(())
}
