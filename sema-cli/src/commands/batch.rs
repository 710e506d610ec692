use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sema_base::counted;
use sema_batch::{Batch, Error, Identity, Input, Output, Reading, Resume};
use sema_driver::Roots;
use sema_runtime::{Console, Level, Runtime, Standard, World};
use sema_wire::Extra;

use crate::exit::{Exit, Outcome, note, output};
use crate::{flags, load};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    path: PathBuf,
    /// A public function of the entry file
    function: String,
    /// JSON Lines or CSV, with a key or a column for each parameter
    #[arg(long, value_name = "FILE")]
    input: PathBuf,
    /// JSON Lines, with a line for each row. If it is there already, the batch goes on from it
    #[arg(long, value_name = "FILE", required_unless_present = "replay", value_parser = flags::written(&["sema"]))]
    output: Option<PathBuf>,
    /// How many rows are under way at once
    #[arg(long, value_name = "N", default_value = "16", value_parser = flags::count)]
    jobs: usize,
    /// What to do about a key or a column that is no parameter
    #[arg(long, value_parser = flags::extra(), default_value = "deny")]
    extra: Extra,
    /// What parts the cells of a CSV file, if the first rows do not show it
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// Fail a row that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    models: flags::Models,
    /// Empty the output, and do every row again
    #[arg(long)]
    restart: bool,
    /// Keep the rows that are done, although the program has changed
    #[arg(long, conflicts_with = "restart")]
    keep: bool,
    /// Repeat one row from a batch's journal, and print its line
    #[arg(long, value_name = "JOURNAL", requires = "row", conflicts_with_all = ["cache", "restart", "keep"])]
    replay: Option<PathBuf>,
    /// The row to repeat
    #[arg(long, value_name = "N", requires = "replay")]
    row: Option<u64>,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        [mark] => Ok(*mark),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

pub fn run(args: Args) -> Outcome {
    let project = load::checked(&args.path)?;
    project.check_swaps(&args.models.swaps).map_err(Exit::misuse)?;
    let (file, refuse) = (project.roots[0], |reports: Vec<_>| load::refuse(&project, &reports));
    let untrusted = project.check_remote(file, &args.function);
    if !untrusted.is_empty() {
        return Err(refuse(untrusted));
    }
    let app = project.compile(file, &Roots { exports: true, ..Roots::default() }).map_err(refuse)?;
    let function = app.function(&args.function).map_err(Exit::misuse)?;
    let reading = Reading { ignore_extra: args.extra == Extra::Ignore, separator: args.delimiter };
    let input = Input::open(&args.input, function, reading).map_err(Exit::misuse)?;

    let screen = Arc::new(Screen { bar: ProgressBar::new(input.count), console: Standard::default() });
    let mut settings = args.models.settings(&app, "batch");
    (settings.console, settings.replay, settings.replay_call) = (screen.clone(), args.replay, args.row);
    let runtime = Runtime::new(World::new(app.program.clone(), settings).map_err(Exit::misuse)?);
    let batch =
        Batch { runtime: &runtime, function, input: &input, jobs: args.jobs, time_limit: args.timeout };
    if let Some(row) = args.row {
        let (line, is_ok) = batch.run_row(row).map_err(ended)?;
        return output(line.trim_end()).and(if is_ok { Ok(()) } else { Err(Exit::FINDING) });
    }
    let resume = match (args.restart, args.keep) {
        (true, _) => Resume::Never,
        (_, true) => Resume::EvenIfProgramChanged,
        _ => Resume::IfUnchanged,
    };
    let identity = Identity::new(&project, &args.function, &args.models.swaps, &input);
    let path = args.output.unwrap_or_default();
    let output = Output::open(&path, &input, &identity, resume).map_err(ended)?;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        note(format!("warn: {} will hold JSON Lines, whatever its name says", path.display()));
    }
    fill(&batch, output, &path, &screen.bar)
}

fn fill(batch: &Batch, mut output: Output, path: &Path, bar: &ProgressBar) -> Outcome {
    if output.damaged > 0 {
        note(format!(
            "warn: dropped {} of {}, cut off or damaged",
            counted(output.damaged, "line"),
            path.display()
        ));
    }
    if output.summary.done() > 0 {
        note(format!("Resuming: {} of {} rows are done.", output.summary.done(), output.summary.rows));
    }
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows{msg}, {eta} left");
    bar.set_style(style.expect("the template is valid"));
    bar.set_position(output.summary.done());
    bar.reset_eta();
    let mut shown = Vec::new();
    let finished = batch.run(&mut output, |row, failure, summary| {
        bar.inc(1);
        let Some(failure) = failure else { return };
        bar.set_message(format!(", {} failed", summary.failures()));
        // The first of each kind shows at once, so that a bad key is not found an hour later.
        if !shown.contains(&failure.kind) {
            shown.push(failure.kind.clone());
            bar.suspend(|| note(format!("row {row}: {}", failure.message.trim_end())));
        }
    });
    bar.finish_and_clear();
    let (world, is_clean) = (batch.runtime.world(), output.summary.ok == output.summary.rows);
    if let Ok(true) = finished {
        world.finish(is_clean).map_err(Exit::failed)?;
        output
            .sort()
            .unwrap_or_else(|error| note(format!("warn: the output is whole, but not in order: {error}")));
    }
    let finished = finished.map_err(|error| ended(error).printed());
    note(&output.summary);
    if let Some(journal) = world.journal_path().filter(|_| !shown.is_empty()) {
        note(format!("The journal of this run is {}; `sema journal --failed` shows it.", journal.display()));
    }
    if !world.totals().is_empty() {
        note(world.totals());
    }
    match finished? {
        false => Err(Exit::INTERRUPTED),
        true if is_clean => Ok(()),
        true => Err(Exit::FINDING),
    }
}

fn ended(error: Error) -> Exit {
    if let Error::Refused(_) = error { Exit::misuse(error) } else { Exit::failed(error) }
}

/// Keeps the program's output from running into the progress bar.
struct Screen {
    bar: ProgressBar,
    console: Standard,
}

impl Console for Screen {
    fn print(&self, text: &str) -> io::Result<()> {
        self.bar.suspend(|| self.console.print(text))
    }

    fn flush(&self) -> io::Result<()> {
        self.console.flush()
    }

    fn log(&self, level: Level, message: &str) {
        self.bar.suspend(|| self.console.log(level, message));
    }
}
