//! The flags, and the kinds of value, that several commands take.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use sema_driver::App;
use sema_runtime::{Answers, Settings, Swap};
use sema_wire::Extra;

/// Far beyond any use, and near enough that a deadline can be counted.
const LONGEST_TIME: Duration = Duration::from_secs(u32::MAX as u64);

#[derive(clap::Args)]
pub struct Models {
    /// Use another model in place of a declared one, as in `extractor=openai:gpt-6-luna`
    #[arg(long = "model", value_name = "NAME=PROVIDER:MODEL")]
    pub swaps: Vec<Swap>,
    /// Reuse the stored answer to a request that was made before
    #[arg(long)]
    cache: bool,
}

impl Models {
    pub fn settings(&self, app: &App, command: &str) -> Settings {
        let answers = if self.cache { Answers::Cached } else { Answers::Live };
        Settings { answers, ..app.settings(command, self.swaps.clone()) }
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .map(|time| time.min(LONGEST_TIME))
        .ok_or("give a number of seconds above 0")
}

pub fn count(text: &str) -> Result<usize, &'static str> {
    let count = text.parse::<u32>().ok().filter(|count| *count > 0);
    count.map(|count| count as usize).ok_or("give a whole number above 0")
}

pub fn extra() -> impl TypedValueParser<Value = Extra> {
    PossibleValuesParser::new(["deny", "ignore"])
        .map(|name| if name == "deny" { Extra::Deny } else { Extra::Ignore })
}

/// A file to write. Whoever takes the flag for a switch has put the command's input after it, so a name that ends
/// as one of those do is refused.
pub fn written(inputs: &'static [&'static str]) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| {
        match inputs.iter().find(|input| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(input))) {
            Some(input) => Err(format!("this flag names the file to write, which cannot end in `.{input}`")),
            None if path.as_os_str() == "-" => Err("name a file, or /dev/stdout".into()),
            None => Ok(path),
        }
    })
}
