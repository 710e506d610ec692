//! The `sema` command. It is a library so that the Python package can install the same command.

mod commands;
mod exit;
mod flags;
mod load;
pub mod render;

use std::ffi::OsString;

use clap::Parser;

/// Typed, validated data from language models.
#[derive(Parser)]
#[command(name = "sema", bin_name = "sema", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs one command and gives its exit code. The first argument is the command's own name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command.run().map_or_else(exit::Exit::print, |()| 0),
        Err(error) => {
            _ = error.print();
            error.exit_code() as u8
        }
    }
}
