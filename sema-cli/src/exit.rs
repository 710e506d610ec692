//! How a command ends when it does not succeed, and how it writes to the standard streams.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use sema_base::counted;
use sema_driver::ProjectError;
use sema_runtime::printable;

pub type Outcome<T = ()> = Result<T, Exit>;

pub struct Exit {
    code: u8,
    message: Option<String>,
}

impl Exit {
    /// Exit code 1, for a finding that the command has printed itself.
    pub const FINDING: Exit = Exit { code: 1, message: None };

    /// Exit code 130, which shells expect after Ctrl-C.
    pub const INTERRUPTED: Exit = Exit { code: 130, message: None };

    /// Exit code 1: the call was right, and the work failed.
    pub fn failed(message: impl Display) -> Exit {
        Exit { code: 1, message: Some(message.to_string()) }
    }

    /// Exit code 2: a wrong call.
    pub fn misuse(message: impl Display) -> Exit {
        Exit { code: 2, message: Some(message.to_string()) }
    }

    /// Prints the message, and gives the exit code.
    pub fn print(self) -> u8 {
        if let Some(message) = self.message {
            note(format!("error: {message}"));
        }
        self.code
    }

    /// Prints the message now, so that something else can follow it.
    pub fn printed(self) -> Exit {
        Exit { code: self.print(), message: None }
    }
}

impl From<ProjectError> for Exit {
    fn from(error: ProjectError) -> Exit {
        match &error {
            ProjectError::Read(_, cause) if cause.kind() == ErrorKind::NotFound => Exit::misuse(error),
            ProjectError::NoEntry(_) | ProjectError::NoSources(_) => Exit::misuse(error),
            _ => Exit::failed(error),
        }
    }
}

/// For a write to standard output. A reader that has left, as `head` does, needs no message.
impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Exit {
        match error.kind() {
            ErrorKind::BrokenPipe => Exit::FINDING,
            _ => Exit::failed(format!("cannot write the output: {error}")),
        }
    }
}

/// Writes a line of results to standard output.
pub fn output(line: impl Display) -> Outcome {
    Ok(writeln!(io::stdout().lock(), "{line}")?)
}

/// Writes a line for a person to standard error, with any control characters spelled out.
pub fn note(line: impl Display) {
    _ = writeln!(io::stderr().lock(), "{}", printable(&line.to_string()));
}

/// `no problems`, `1 error and 2 warnings`.
pub fn tally(errors: usize, warnings: usize) -> String {
    match (errors, warnings) {
        (0, 0) => "no problems".into(),
        (0, _) => counted(warnings, "warning"),
        (_, 0) => counted(errors, "error"),
        _ => format!("{} and {}", counted(errors, "error"), counted(warnings, "warning")),
    }
}
