use std::path::PathBuf;

use sema_driver::{App, CommandLine, Function, Returned, Roots};
use sema_runtime::{CallOptions, Refusal, Runtime, Stop, World};
use sema_schema::{Field, Type};
use sema_value::Value;

use crate::exit::{Exit, Outcome, note, output};
use crate::{flags, load};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    models: flags::Models,
    /// Repeat a run from its journal, with no model, network or file write
    #[arg(long, value_name = "JOURNAL", conflicts_with = "cache")]
    replay: Option<PathBuf>,
    /// The arguments of `main`; `-- --help` lists them
    #[arg(last = true)]
    args: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let app = load::compiled(&args.path, &Roots { entry: true, ..Roots::default() }, &args.models.swaps)?;
    let nothing =
        || format!("{} has nothing to run: no top-level statement and no `main`", app.layout.entry.display());
    let entry = app.entry().ok_or_else(|| Exit::failed(nothing()))?;
    let mut settings = args.models.settings(&app, "run");
    (settings.args, settings.replay) = (args.args, args.replay);
    let world = World::new(app.program.clone(), settings).map_err(Exit::misuse)?;
    let runtime = Runtime::new(world.clone());
    let Some(arguments) = arguments(&app, entry, &runtime)? else { return Ok(()) };
    let ended =
        sema_runtime::block_on(runtime.call(entry.export.function, arguments, CallOptions::default()));
    let succeeded = ended.as_ref().is_ok_and(|value| matches!(entry.returned(value), Returned::Ok(..)));
    let finished = world.finish(succeeded);
    let outcome =
        finished.and(ended).map_err(stopped).and_then(|value| conclude(entry, &value)).map_err(Exit::printed);
    if let Some(journal) = world.journal_path().filter(|_| outcome.is_err()) {
        note(format!("The journal of this run is {}; `sema journal` shows it.", journal.display()));
    }
    if !world.totals().is_empty() {
        note(world.totals());
    }
    outcome
}

/// None if the help was asked for, and printed.
fn arguments(app: &App, entry: Function, runtime: &Runtime) -> Outcome<Option<Vec<Value>>> {
    let (types, words) = (app.types(), runtime.world().args());
    // Without parameters, the words are for `std.env.args`.
    if entry.parameters().is_empty() && words != ["--help"] {
        return Ok(Some(Vec::new()));
    }
    let program = app.layout.entry.to_string_lossy();
    let misuse =
        |problem: String| Exit::misuse(format!("{}\n\n{}", problem.trim_end(), entry.usage(&program)));
    match entry.read_command_line(words).map_err(misuse)? {
        CommandLine::Help => {
            let default = |field: &Field| {
                let value = runtime.vm().call_hook(field.default.as_ref()?.hook, &[]).ok()?;
                sema_wire::serialize(types, field.ty, &value, sema_wire::Format::Json).ok()
            };
            output(entry.help(&program, default).trim_end()).map(|()| None)
        }
        CommandLine::Arguments(json) => match sema_runtime::block_on(entry.admit(runtime, &json)) {
            Ok(arguments) => Ok(Some(arguments)),
            Err(Refusal::Unfit(failure)) => Err(misuse(format!(
                "the arguments do not fit `main`\n{}",
                sema_wire::report(&failure.defects, failure.more, None)
            ))),
            Err(Refusal::Unjudged(failure)) => Err(Exit::failed(failure.message)),
            Err(Refusal::Stopped(stop)) => Err(stopped(stop)),
        },
    }
}

fn stopped(stop: Stop) -> Exit {
    match stop {
        Stop::Output(error) => error.into(),
        stop => Exit::failed(stop),
    }
}

fn conclude(entry: Function, value: &Value) -> Outcome {
    match entry.returned(value) {
        Returned::Ok(ty, _) if *entry.types().base(ty) == Type::Unit => Ok(()),
        Returned::Ok(ty, value) => output(
            sema_wire::serialize(entry.types(), ty, value, sema_wire::Format::Json).map_err(Exit::failed)?,
        ),
        Returned::Err(ty, error) => Err(Exit::failed(entry.report(ty, error).trim_end())),
    }
}
