use std::path::PathBuf;

use sema_driver::Roots;
use sema_runtime::{JournalMode, Runtime, Settings, Swap, World, block_on, printable};
use sema_wire::{Failure, read_json, report};

use crate::exit::{Exit, Outcome, output};
use crate::load;

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    path: PathBuf,
    /// The name of a `simulate def`
    function: String,
    /// Its arguments, as an object with a member for each parameter
    #[arg(long, value_name = "JSON", default_value = "{}")]
    args: String,
    /// Use another model in place of a declared one, as in `extractor=openai:gpt-6-luna`
    #[arg(long = "model", value_name = "NAME=PROVIDER:MODEL")]
    swaps: Vec<Swap>,
    /// Print the request as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let app = load::compiled(&args.path, &Roots { exports: true, ..Roots::default() }, &args.swaps)?;
    let name = &args.function;
    let function = app.function(name).map_err(Exit::misuse)?;
    if function.export.site.is_none() {
        return Err(Exit::misuse(format!(
            "`{name}` is not a `simulate def`, so it has no prompt of its own"
        )));
    }
    let settings = Settings { journal: JournalMode::Off, ..app.settings("prompt", args.swaps) };
    let runtime = Runtime::new(World::new(app.program.clone(), settings).map_err(Exit::misuse)?);
    let unfit = |failure: Box<Failure>| {
        Exit::misuse(format!(
            "--args does not fit `{name}`\n{}",
            report(&failure.defects, failure.more, None)
        ))
    };
    let arguments = read_json(&args.args).and_then(|json| function.decode(&runtime, &json)).map_err(unfit)?;
    let preview = block_on(runtime.preview(function.export.function, arguments)).map_err(Exit::failed)?;
    if args.json { output(preview.to_json()) } else { output(printable(&preview.to_string())) }
}
