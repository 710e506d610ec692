use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sema_base::counted;
use sema_driver::{Layout, Project, ProjectError, Report};
use sema_fmt::Refusal;
use similar::TextDiff;

use crate::exit::{Exit, Outcome, note, output};
use crate::load;

/// A diff that takes longer than this is finished coarsely.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to format every file of, or `-` for standard input
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing: print a diff, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> Outcome {
    if args.paths == [Path::new("-")] {
        return standard_input(args.check);
    }
    let mut files = Vec::new();
    for path in &args.paths {
        files.extend(Layout::of(path)?.sources()?);
    }
    let (mut changed, mut refused) = (0, 0);
    for path in &files {
        match file(path, args.check) {
            Ok(differs) => changed += usize::from(differs),
            Err(exit) => {
                exit.print();
                refused += 1;
            }
        }
    }
    let verb = if args.check { "would change" } else { "changed" };
    let skipped = if refused > 0 { format!(", {refused} could not be formatted") } else { String::new() };
    note(format!("{changed} of {} {verb}{skipped}.", counted(files.len(), "file")));
    if refused > 0 || args.check && changed > 0 { Err(Exit::FINDING) } else { Ok(()) }
}

/// Returns whether the file's text was other than the formatter's.
fn file(path: &Path, check: bool) -> Outcome<bool> {
    // Not `read_source`, which drops the byte order mark.
    let text = std::fs::read_to_string(path).map_err(|error| ProjectError::Read(path.into(), error))?;
    let formatted = match sema_fmt::format(&text) {
        Ok(formatted) if formatted == text => return Ok(false),
        Ok(formatted) => formatted,
        Err(Refusal::Syntax(_)) => return Err(syntax_errors(&Project::whole(path)?)),
        Err(refusal) => return Err(Exit::failed(format!("{} is left as it is: {refusal}", path.display()))),
    };
    if check {
        diff(&path.to_string_lossy(), &text, &formatted)?;
    } else {
        replace(path, &formatted)
            .map_err(|error| Exit::failed(format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(true)
}

fn syntax_errors(project: &Project) -> Exit {
    let file = project.roots[0];
    let errors =
        sema_syntax::parse(file.text(&project.db)).diagnostics.into_iter().filter(|found| found.is_error());
    load::refuse(project, &errors.map(|diagnostic| Report { file, diagnostic }).collect::<Vec<_>>())
}

fn standard_input(check: bool) -> Outcome {
    let text = io::read_to_string(io::stdin())
        .map_err(|error| Exit::failed(format!("cannot read standard input: {error}")))?;
    match sema_fmt::format(&text) {
        Ok(formatted) if !check => Ok(io::stdout().write_all(formatted.as_bytes())?),
        Ok(formatted) if formatted == text => Ok(()),
        Ok(formatted) => diff("-", &text, &formatted).and(Err(Exit::FINDING)),
        Err(Refusal::Syntax(errors)) => {
            let line = text[..errors[0].span.start as usize].matches('\n').count() + 1;
            Err(Exit::failed(format!("line {line} of standard input: {}", errors[0].message)))
        }
        Err(refusal) => Err(Exit::failed(format!("standard input is left as it is: {refusal}"))),
    }
}

fn diff(name: &str, before: &str, after: &str) -> Outcome {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before, after);
    let text = diff.unified_diff().header(name, name).to_string();
    text.lines().try_for_each(|line| output(sema_runtime::printable(line)))
}

/// Swaps the whole file at once, so that a full disk or a crash cannot leave half a program. A link stays a link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = path.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut fresh = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    fresh.write_all(text.as_bytes())?;
    fresh.as_file().set_permissions(permissions)?;
    fresh.persist(&path)?;
    Ok(())
}
