use std::path::PathBuf;

use indicatif::HumanBytes;
use sema_driver::Layout;
use sema_runtime::Store;

use crate::exit::{Exit, Outcome, note};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Delete the journals, and leave what no other flag names
    #[arg(long)]
    journal: bool,
    /// Delete the cache of answers, and leave what no other flag names
    #[arg(long)]
    cache: bool,
}

pub fn run(args: Args) -> Outcome {
    let store = Store::new(&Layout::of(&args.path)?.root);
    let all = !args.journal && !args.cache;
    let parts =
        [(Store::JOURNAL, all || args.journal), (Store::CACHE, all || args.cache), (Store::ARTIFACTS, all)];
    let mut found = false;
    for (part, _) in parts.into_iter().filter(|(_, is_chosen)| *is_chosen) {
        let path = store.folder().join(part);
        let failed = |error| Exit::failed(format!("cannot delete {}: {error}", path.display()));
        if let Some(bytes) = store.remove(part).map_err(failed)? {
            note(format!("Deleted {} ({})", path.display(), HumanBytes(bytes)));
            found = true;
        }
    }
    if !found {
        note(format!("Nothing to delete in {}", store.folder().display()));
    }
    Ok(())
}
