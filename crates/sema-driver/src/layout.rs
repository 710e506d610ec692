//! Where a project's files lie.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use sema_syntax::MAX_SOURCE_BYTES;
use walkdir::{DirEntry, WalkDir};

use crate::{Config, ProjectError};

pub const CONFIG_FILE: &str = "sema.toml";

/// Folders of other tools, which can be huge and hold no source of the project.
const SKIPPED: [&str; 4] = ["target", "node_modules", "venv", "__pycache__"];

/// Paths are as the user would type them from the current folder, since messages show them.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The folder of `sema.toml`, else that of the file or the folder that was named.
    pub root: PathBuf,
    /// The file that was named, else the project's entry file, which need not exist.
    pub entry: PathBuf,
    /// The folder that was named.
    pub folder: Option<PathBuf>,
    pub config: Config,
}

impl Layout {
    /// Finds the project that a file or folder belongs to.
    pub fn of(path: &Path) -> Result<Layout, ProjectError> {
        let unreadable = |error| ProjectError::Read(path.into(), error);
        let is_folder = path.metadata().map_err(unreadable)?.is_dir();
        let start = if is_folder { path } else { path.parent().unwrap_or(path) };
        let start = real(start).map_err(unreadable)?;
        let configured = start.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file());
        let root = shown(configured.unwrap_or(&start));
        let config = match configured {
            Some(_) => Config::read(&joined(&root, CONFIG_FILE))?,
            None => Config::default(),
        };
        let entry = match path.file_name().filter(|_| !is_folder) {
            Some(name) => joined(&shown(&start), name),
            None => joined(&root, &config.entry),
        };
        Ok(Layout { root, entry, folder: is_folder.then(|| shown(&start)), config })
    }

    /// The file that was named, or every `.sema` file in the folder that was, but for those of other projects.
    pub fn sources(&self) -> Result<Vec<PathBuf>, ProjectError> {
        let Some(folder) = &self.folder else { return Ok(vec![self.entry.clone()]) };
        let mut sources = Vec::new();
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(belongs) {
            let entry = entry
                .map_err(|error| ProjectError::Read(error.path().unwrap_or(folder).into(), error.into()))?;
            if entry.path().extension().is_some_and(|extension| extension == "sema") && entry.path().is_file()
            {
                sources.push(joined(entry.path(), ""));
            }
        }
        let mut by_module = HashMap::new();
        for path in &sources {
            if let Some(other) = by_module.insert(self.module_of(path), path) {
                return Err(ProjectError::SameModule(other.clone(), path.clone()));
            }
        }
        if sources.is_empty() { Err(ProjectError::NoSources(folder.clone())) } else { Ok(sources) }
    }

    /// The name that imports a file, such as `billing.rules`.
    pub fn module_of(&self, path: &Path) -> String {
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
        let (path, root) = (absolute(path), absolute(&self.root));
        let inner = path.strip_prefix(root).unwrap_or(&path).with_extension("");
        inner.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(".")
    }

    pub fn path_of(&self, module: &str) -> PathBuf {
        joined(&self.root, format!("{}.sema", module.replace('.', "/")))
    }
}

/// A source file's text, without its byte order mark.
pub fn read_source(path: &Path) -> Result<String, ProjectError> {
    let mut text = String::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_string(&mut text));
    if text.len() > MAX_SOURCE_BYTES || path.metadata().is_ok_and(|file| file.len() > MAX_SOURCE_BYTES as u64)
    {
        return Err(ProjectError::TooLarge(path.into()));
    }
    read.map_err(|error| ProjectError::Read(path.into(), error))?;
    Ok(text.strip_prefix('\u{feff}').map(String::from).unwrap_or(text))
}

fn belongs(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_foreign =
        entry.file_type().is_dir() && (SKIPPED.contains(&&*name) || entry.path().join(CONFIG_FILE).is_file());
    entry.depth() == 0 || !(name.starts_with('.') || is_foreign)
}

fn real(folder: &Path) -> std::io::Result<PathBuf> {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.canonicalize()
}

/// From the current folder, if it lies inside it.
fn shown(real_path: &Path) -> PathBuf {
    match real(Path::new(".")).ok().and_then(|current| real_path.strip_prefix(current).ok()) {
        Some(inner) if inner.as_os_str().is_empty() => ".".into(),
        Some(inner) => inner.into(),
        None => real_path.into(),
    }
}

/// With no `./` in it.
fn joined(folder: &Path, rest: impl AsRef<Path>) -> PathBuf {
    folder.join(rest).components().filter(|part| *part != Component::CurDir).collect()
}
