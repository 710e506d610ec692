//! The console, the environment, the clock and chance. What the world gives goes through the journal.

use std::io::{self, BufRead, Read};
use std::time::Instant;

use sema_value::{DateTime, Duration, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Task;
use super::values::outcome_value;
use crate::executor::until;
use crate::journal::{Entry, Input, Print, raw};
use crate::store::hash;
use crate::{Level, Stop};

impl Task<'_> {
    /// Asks the world and notes its answer or, in a replay, gives the answer that was noted.
    pub(super) fn input<T: Serialize + DeserializeOwned>(
        &self,
        function: &str,
        args: &[&str],
        ask: impl FnOnce() -> T,
    ) -> Result<T, Stop> {
        let entry = |result| Input {
            function: function.into(),
            args: args.iter().map(|&arg| arg.into()).collect(),
            result,
        };
        let journal = &self.world().journal;
        if journal.is_replay() {
            return Ok(journal.recall(&self.id, entry(raw(&())), |asked, recorded| match recorded {
                Entry::Input(input) if input.function == asked.function && input.args == asked.args => {
                    serde_json::from_str(input.result.get()).ok()
                }
                _ => None,
            })?);
        }
        let answer = ask();
        self.record(|| entry(raw(&answer)))?;
        Ok(answer)
    }

    pub(super) fn answer_input(&self, name: &str, args: &[Value]) -> Result<Value, Stop> {
        let world = self.world();
        Ok(match (name, args) {
            ("print", [Value::List(values), Value::Str(separator), Value::Str(end)]) => {
                self.print(values, separator, end)?;
                Value::Unit
            }
            ("_log", [Value::Str(level), Value::Str(message)]) => {
                self.host.console.log(Level::from_name(level).unwrap_or(Level::Info), message);
                Value::Unit
            }
            ("std.io.read_text", []) => outcome_value(self.standard_input(name, read_rest)?.map(Value::str)),
            ("std.io.read_line", []) => outcome_value(
                self.standard_input(name, read_line)?.map(|line| Value::option(line.map(Value::str))),
            ),
            ("std.env.args", []) => Value::list(world.args().iter().map(|arg| Value::str(arg.as_str()))),
            ("std.env.get", [Value::Str(variable)]) => {
                let value = std::env::var(variable.as_str()).ok();
                world.journal.record_env(&self.id, variable, value.as_deref())?;
                Value::option(value.map(Value::str))
            }
            ("std.time.now", []) => {
                let now = self.input(name, &[], || now().to_string())?;
                Value::DateTime(sema_wire::parse_date_time(&now).map_err(Stop::fault)?)
            }
            ("std.time.monotonic", []) => Value::Duration(
                self.input(name, &[], || Duration::try_from(world.started.elapsed()).unwrap_or_default())?,
            ),
            ("std.math.random", []) => Value::Float(self.input(name, &[], fastrand::f64)?),
            _ => return self.answer_file(name, args),
        })
    }

    fn print(&self, values: &[Value], separator: &str, end: &str) -> Result<(), Stop> {
        let mut text = String::with_capacity(64);
        for (position, value) in values.iter().enumerate() {
            text.push_str(if position == 0 { "" } else { separator });
            text.push_str(value.as_str().ok_or_else(Stop::wrong_arguments)?);
        }
        text.push_str(end);
        self.record(|| Print { hash: hash(&text) })?;
        self.host.console.print(&text).map_err(Stop::Output)
    }

    /// A person may be the one who answers, and has to see the question first.
    fn standard_input<T>(&self, name: &str, read: fn() -> io::Result<T>) -> Result<Result<T, String>, Stop>
    where
        T: Serialize + DeserializeOwned,
    {
        self.host.console.flush().map_err(Stop::Output)?;
        self.world().journal.flush();
        self.input(name, &[], || read().map_err(|error| format!("cannot read standard input: {error}")))
    }

    pub(super) async fn sleep(&self, name: &str, args: &[Value]) -> Result<Value, Stop> {
        let [Value::Duration(time)] = args else { return Err(Stop::wrong_arguments()) };
        if time.is_positive() && !self.world().journal.is_replay() {
            until(Instant::now().checked_add(time.unsigned_abs()), std::future::pending::<()>()).await;
        }
        self.turn().await;
        self.input(name, &[&time.to_string()], || ())?;
        Ok(Value::Unit)
    }
}

fn now() -> DateTime {
    let now = jiff::Timestamp::now();
    DateTime::at(now, jiff::tz::TimeZone::system().to_offset(now))
}

fn read_rest() -> io::Result<String> {
    let mut text = String::new();
    io::stdin().lock().read_to_string(&mut text)?;
    Ok(plain_text(text))
}

fn read_line() -> io::Result<Option<String>> {
    Ok(io::stdin().lock().lines().next().transpose()?.map(plain_text))
}

/// Without a byte order mark, and with Windows line ends as `\n`.
pub(super) fn plain_text(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text }
}
