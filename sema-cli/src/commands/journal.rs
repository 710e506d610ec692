use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use sema_driver::Layout;
use sema_runtime::Store;
use sema_runtime::journal::Reader;
use sema_viewer::{Call, Page, Run, call_text, closing, heading};

use crate::exit::{Exit, Outcome, note};
use crate::flags;

#[derive(clap::Args)]
pub struct Args {
    /// A journal, or a project whose latest journal is shown
    #[arg(default_value = ".")]
    journal: PathBuf,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE", value_parser = flags::written(&["sema", "jsonl"]))]
    html: Option<PathBuf>,
    /// Only the calls that ended with no value
    #[arg(long)]
    failed: bool,
    /// Only the calls of one task, such as a row of a batch
    #[arg(long, visible_alias = "row", value_name = "N")]
    task: Option<String>,
    /// Show the prompts too, and cut no text short
    #[arg(long)]
    full: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut run = Run::new(Reader::open(&find(&args.journal)?).map_err(Exit::misuse)?);
    let mut has_shown = false;
    let is_wanted = |call: &Call| {
        let is_inside = |task: &String| {
            call.task.strip_prefix(task).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_wanted = args.task.as_ref().is_none_or(is_inside) && (call.has_failed() || !args.failed);
        has_shown |= is_wanted;
        is_wanted
    };
    if let Some(path) = &args.html {
        let mut page = Page::default();
        run.by_ref().filter(is_wanted).for_each(|call| page.add(call));
        let unwritable = |error| Exit::failed(format!("cannot write {}: {error}", path.display()));
        path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(unwritable)?;
        Store::write_private(path, &page.html(&run)).map_err(unwritable)?;
        note(format!("Wrote {}", path.display()));
    } else {
        let mut out = BufWriter::new(std::io::stdout().lock());
        writeln!(out, "{}\n", heading(run.header()))?;
        run.by_ref()
            .filter(is_wanted)
            .try_for_each(|call| writeln!(out, "{}", call_text(&call, args.full)))?;
        writeln!(out, "{}", closing(&run))?;
        out.flush()?;
    }
    if !has_shown && (args.failed || args.task.is_some()) {
        note("No call of this run is among those asked for.");
    }
    run.damage.iter().for_each(|damage| note(format!("warn: {damage}")));
    Ok(())
}

fn find(path: &Path) -> Outcome<PathBuf> {
    if !path.is_dir() && path.extension().is_none_or(|extension| extension != "sema") {
        return Ok(path.into());
    }
    let store = Store::new(&Layout::of(path)?.root);
    let none = || {
        format!("there is no journal in {}; a run writes one when it asks a model", store.folder().display())
    };
    store.journals().map_err(Exit::failed)?.pop().ok_or_else(|| Exit::failed(none()))
}
