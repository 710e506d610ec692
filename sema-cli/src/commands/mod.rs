//! One file for each command.

mod assure;
mod batch;
mod calibrate;
mod check;
mod clean;
mod completions;
mod doctor;
mod explain;
mod fmt;
mod init;
mod journal;
mod lsp;
mod parse;
mod prompt;
mod run;
mod schema;
mod serve;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check types, effects, trust and lints, and write the schema artifacts. Calls no model
    Check(check::Args),
    /// Check, compile and run a program
    Run(run::Args),
    /// Run tests and laws, and try every decode target on generated values. Reaches no model unless --record
    Assure(assure::Args),
    /// Find weak contracts, costly repairs, and what this machine lacks to run the project
    Doctor(doctor::Args),
    /// Call a function for each row of a JSON Lines or CSV file. The same command resumes
    Batch(batch::Args),
    /// Show a run: each call, round, defect and patch
    Journal(journal::Args),
    /// Print the first request of a `simulate def`, and send nothing
    Prompt(prompt::Args),
    /// Set a judged clause's threshold from labelled examples
    Calibrate(calibrate::Args),
    /// Delete a project's journals, cached answers and artifacts
    Clean(clean::Args),
    /// Read a text as a type, and print the value or what is wrong with it
    Parse(parse::Args),
    /// Print, export, compare or import the schemas of the targets
    Schema(schema::Args),
    /// Serve the public functions of a program over HTTP
    Serve(serve::Args),
    /// Format source files in the one style
    Fmt(fmt::Args),
    /// Serve an editor over the Language Server Protocol, on standard input and output
    Lsp(lsp::Args),
    /// Start a project
    Init(init::Args),
    /// Explain an error or a warning, or list them all
    Explain(explain::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Command::Check(args) => check::run(args),
            Command::Run(args) => run::run(args),
            Command::Assure(args) => assure::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Batch(args) => batch::run(args),
            Command::Journal(args) => journal::run(args),
            Command::Prompt(args) => prompt::run(args),
            Command::Calibrate(args) => calibrate::run(args),
            Command::Clean(args) => clean::run(args),
            Command::Parse(args) => parse::run(args),
            Command::Schema(args) => schema::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Fmt(args) => fmt::run(args),
            Command::Lsp(args) => lsp::run(args),
            Command::Init(args) => init::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
