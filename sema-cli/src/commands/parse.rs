use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use sema_base::counted;
use sema_driver::{Parser, ParserError, Project};
use sema_value::Json;
use sema_wire::{Extra, Failure, Format, Lines, Options, Text};

use crate::exit::{Exit, Outcome, note};
use crate::{flags, load};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    path: PathBuf,
    /// The type to read, as the program would spell it: `Invoice`, `list[Invoice]`, `JsonValue`
    #[arg(value_name = "TYPE")]
    ty: String,
    /// The text to read; standard input if it is left out or `-`
    file: Option<PathBuf>,
    /// The input's format. The value is always printed as JSON [default: json, or what FILE's extension says]
    #[arg(long, value_parser = PossibleValuesParser::new(["json", "yaml", "toml"]).map(|name| format_named(&name)))]
    format: Option<Format>,
    /// What to do about a field that the type does not have
    #[arg(long, default_value = "deny", value_parser = flags::extra())]
    extra: Extra,
    /// Read one document from each line, and go on past a bad one [default for a .jsonl or .ndjson FILE]
    #[arg(long)]
    lines: bool,
    /// Print `{"ok": value, "fixes": […]}` or `{"error": {"stage": …, "defects": […]}}` for each document
    #[arg(long)]
    json: bool,
}

fn format_named(name: &str) -> Format {
    match name {
        "yaml" | "yml" => Format::Yaml,
        "toml" => Format::Toml,
        _ => Format::Json,
    }
}

pub fn run(mut args: Args) -> Outcome {
    let mut project = Project::program(&args.path)?;
    let parser = project.parser(&args.ty).map_err(|error| match error {
        ParserError::Program(reports) => load::refuse(&project, &reports),
        ParserError::Type(message) => Exit::misuse(message),
    })?;
    std::mem::forget(project);
    let file = args.file.as_deref().filter(|file| *file != Path::new("-"));
    let name = file.map_or("standard input".into(), |file| file.display().to_string());
    let unreadable = |error: io::Error| format!("cannot read {name}: {error}");
    let input: Box<dyn Read> = match file {
        Some(file) => Box::new(File::open(file).map_err(|error| Exit::misuse(unreadable(error)))?),
        None => Box::new(io::stdin().lock()),
    };
    let extension = file.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase();
    let format = args.format.unwrap_or_else(|| format_named(&extension));
    let options = Options { format, extra: args.extra, wrapped: false };
    args.lines |= ["jsonl", "ndjson"].contains(&extension.as_str());
    let mut run = Run { parser: &parser, args: &args, options, out: String::new(), read: 0, rejected: 0 };
    if args.lines {
        let mut lines = Lines::new(input);
        while lines.refill().map_err(|error| Exit::failed(unreadable(error)))? {
            while let Some((number, text)) = lines.next_line() {
                run.document(text, number)?;
            }
            run.flush()?;
        }
    } else {
        let mut bytes = Vec::new();
        input
            .take(sema_wire::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Exit::failed(unreadable(error)))?;
        run.document(sema_wire::text_of(&bytes), 1)?;
        run.flush()?;
    }
    parser.finish(run.rejected == 0).map_err(Exit::failed)?;
    if args.lines && run.rejected > 0 {
        note(format!("{} of {} did not parse", run.rejected, counted(run.read, "line")));
    }
    if run.rejected == 0 { Ok(()) } else { Err(Exit::FINDING) }
}

struct Run<'a> {
    parser: &'a Parser,
    args: &'a Args,
    options: Options,
    /// Results that have yet to be written.
    out: String,
    read: usize,
    rejected: usize,
}

impl Run<'_> {
    /// A document that starts on this line of the input.
    fn document(&mut self, text: Text, line: usize) -> Outcome {
        self.read += 1;
        let input = text.as_ref().ok().copied();
        let mut decoded = match text.and_then(|text| self.parser.parse(text, self.options)) {
            Ok(decoded) => decoded,
            Err(failure) => return self.reject(&failure, input, line),
        };
        if !decoded.pending.is_empty() {
            self.flush()?;
            let at_line =
                |why: String| Exit::failed(if self.args.lines { format!("line {line}: {why}") } else { why });
            decoded.value = match self.parser.judge(decoded.clone()).map_err(at_line)? {
                Ok(value) => value,
                Err(failure) => return self.reject(&failure, input, line),
            };
        }
        self.out.push_str(if self.args.json { "{\"ok\":" } else { "" });
        sema_wire::write_json(self.parser.types(), self.parser.ty(), &decoded.value, &mut self.out)
            .map_err(Exit::failed)?;
        if self.args.json {
            let fixes = Json::array(decoded.fixes.iter().map(|fix| Json::string(fix.to_string())));
            self.out += &format!(",\"fixes\":{fixes}}}");
        }
        self.out.push('\n');
        Ok(())
    }

    fn reject(&mut self, failure: &Failure, input: Option<&str>, line: usize) -> Outcome {
        self.rejected += 1;
        if self.args.json {
            let number = self.args.lines.then(|| ("line", Json::Number(line.to_string().into())));
            self.out += &format!(
                "{}\n",
                Json::object(number.into_iter().chain([("error", failure.to_json("Input"))]))
            );
        } else {
            self.flush()?;
            let place = if self.args.lines { format!("line {line}: ") } else { String::new() };
            let defects = sema_wire::report_from_line(&failure.defects, failure.more, input, line);
            note(format!("error: {place}{}\n{defects}", failure.headline(&self.args.ty)));
        }
        Ok(())
    }

    fn flush(&mut self) -> Outcome {
        io::stdout().lock().write_all(self.out.as_bytes())?;
        self.out.clear();
        Ok(())
    }
}
