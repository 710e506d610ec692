//! Finds the recordings that no longer answer anything.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sema_runtime::cache::{RECORDINGS, Stored};

/// A warning for each recording that cannot be read, and for each that nothing asked for. Only a run of the
/// whole project can tell the second kind.
pub fn review(root: &Path, sought: &HashSet<PathBuf>, is_whole: bool) -> Vec<String> {
    let entries = std::fs::read_dir(root.join(RECORDINGS)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let warning = |path: &PathBuf| {
        let shown = path.strip_prefix(".").unwrap_or(path).display();
        let read = std::fs::read(path).map_err(|error| error.to_string());
        match read.and_then(|bytes| Stored::parse(&bytes).map_err(|problem| problem.to_string())) {
            Err(why) => Some(format!("{shown} cannot be used: {why}; `sema assure --record` makes it anew")),
            Ok(Stored { site, .. }) if is_whole && !sought.contains(path) => Some(format!(
                "{shown} is stale: no check made this request of `{site}`, as happens when its task, type, model or \
                 input changes; delete it once the tests pass"
            )),
            Ok(_) => None,
        }
    };
    paths.iter().filter_map(warning).collect()
}
