use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::exit::Outcome;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "sema", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
