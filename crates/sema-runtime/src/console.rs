//! Where a run's text goes.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::Mutex;

use crate::lock;

/// Supplied by whoever starts a run.
pub trait Console: Send + Sync {
    /// What `print` writes. An error ends the call, quietly if it is a closed pipe.
    fn print(&self, text: &str) -> io::Result<()>;

    /// Called before the run waits for anything, and when a call ends.
    fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    /// The program's `log` messages, and the runtime's own warnings.
    fn log(&self, level: Level, message: &str);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

impl Level {
    pub fn from_name(name: &str) -> Option<Level> {
        let levels = [Level::Debug, Level::Info, Level::Warn, Level::Error];
        levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        ["debug", "info", "warn", "error"][self as usize]
    }
}

/// The process's standard output, buffered unless it is a terminal, and its standard error.
pub struct Standard {
    output: Mutex<BufWriter<Stdout>>,
    is_terminal: bool,
    lowest: Level,
}

impl Default for Standard {
    fn default() -> Standard {
        let lowest = std::env::var("SEMA_LOG").ok().and_then(|name| Level::from_name(&name));
        Standard {
            output: Mutex::new(BufWriter::with_capacity(32 * 1024, io::stdout())),
            is_terminal: io::stdout().is_terminal(),
            lowest: lowest.unwrap_or(Level::Debug),
        }
    }
}

impl Console for Standard {
    fn print(&self, text: &str) -> io::Result<()> {
        let mut output = lock(&self.output);
        output.write_all(text.as_bytes())?;
        if self.is_terminal { output.flush() } else { Ok(()) }
    }

    fn flush(&self) -> io::Result<()> {
        lock(&self.output).flush()
    }

    fn log(&self, level: Level, message: &str) {
        if level >= self.lowest {
            // Flushing keeps the order where both streams go to one place. The next `print` meets any error.
            let _ = self.flush();
            let _ = io::stderr().write_all(log_line(level, message).as_bytes());
        }
    }
}

/// Keeps what a call prints and logs, in order, as for a test's report.
#[derive(Default)]
pub struct Captured(Mutex<String>);

impl Captured {
    /// Everything since the last time.
    pub fn take(&self) -> String {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Console for Captured {
    fn print(&self, text: &str) -> io::Result<()> {
        lock(&self.0).push_str(text);
        Ok(())
    }

    fn log(&self, level: Level, message: &str) {
        lock(&self.0).push_str(&log_line(level, message));
    }
}

fn log_line(level: Level, message: &str) -> String {
    format!("{}: {}\n", level.name(), printable(message))
}

/// The text with control characters, but for line ends and tabs, spelled out, so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(sema_wire::printable).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}
