//! Finds the recordings that no longer answer anything, or answer a request in other words.

use std::path::{Path, PathBuf};

use sema_base::counted;
use sema_runtime::Unreadable;
use sema_runtime::cache::{RECORDINGS, Sought, Stored};

/// A warning for each recording that cannot be read, and for each that nothing asked for. Only a run of the
/// whole project can tell the second kind. One more tells of all that are reworded.
pub fn review(root: &Path, sought: &Sought, is_whole: bool) -> Vec<String> {
    let entries = std::fs::read_dir(root.join(RECORDINGS)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let warning = |path: &PathBuf| {
        let shown = path.strip_prefix(".").unwrap_or(path).display();
        let read = std::fs::read(path).map_err(|error| Unreadable::Damaged(error.to_string()));
        match read.and_then(|bytes| Stored::parse(&bytes)) {
            Err(why @ Unreadable::Newer { .. }) => Some(format!("{shown} cannot be used: {why}")),
            Err(why) => Some(format!("{shown} cannot be used: {why}; `sema assure --record` makes it anew")),
            Ok(Stored { site, .. }) if is_whole && !sought.contains_key(path) => Some(format!(
                "{shown} is stale: no check made this request of `{site}`, as happens when its task, type, model or \
                 input changes; delete it once the tests pass"
            )),
            Ok(_) => None,
        }
    };
    let reworded = sought.values().filter(|is_reworded| **is_reworded).count();
    let reworded = (reworded > 0).then(|| {
        format!(
            "{} answered a prompt that is now worded differently, as happens after an upgrade of Sema; \
             `sema assure --record` asks the models again",
            counted(reworded, "recording")
        )
    });
    paths.iter().filter_map(warning).chain(reworded).collect()
}
