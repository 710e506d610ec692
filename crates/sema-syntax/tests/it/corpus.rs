//! The repository's Sema sources, shared with the formatter's tests.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn is_sound(text: &str) -> bool {
    sema_syntax::parse(text).diagnostics.iter().all(|diagnostic| !diagnostic.is_error())
}

/// The path and text of every `.sema` file, but for those under an `errors` folder that do not parse.
pub fn sources() -> Vec<(String, String)> {
    let is_ours = |name: &str| {
        !name.starts_with('.') && !["target", "node_modules", "corpus", "artifacts"].contains(&name)
    };
    let entries = WalkDir::new(repository()).sort_by_file_name().into_iter();
    let entries =
        entries.filter_entry(|entry| entry.depth() == 0 || is_ours(&entry.file_name().to_string_lossy()));
    let paths = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension() == Some("sema".as_ref()));
    let sources = paths.map(|path| {
        (
            path.strip_prefix(repository()).unwrap().display().to_string(),
            std::fs::read_to_string(&path).unwrap(),
        )
    });
    let sources: Vec<_> = sources.filter(|(path, text)| !path.contains("errors") || is_sound(text)).collect();
    assert!(sources.len() > 20);
    sources
}

/// The tree of a sound program, without its spans and comments.
pub fn shape(text: &str) -> String {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(, )?span: [0-9]+\.\.[0-9]+").unwrap());
    let (parsed, _) = sema_syntax::parse_concrete(text);
    assert!(
        parsed.diagnostics.iter().all(|diagnostic| !diagnostic.is_error()),
        "{:?} in\n{text}",
        parsed.diagnostics
    );
    SPAN.replace_all(&format!("{:?}", parsed.module), "").into_owned()
}
