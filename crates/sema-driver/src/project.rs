//! Loads source files into the compiler's database, and checks and compiles them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use sema_analysis::items::{Syntax, file_items};
use sema_analysis::{Database, File, ItemId, ItemKind, Report, lints};
use sema_runtime::Swap;

use crate::app::choices;
use crate::{App, Layout, ProjectError, Roots, read_source};

pub struct Project {
    pub layout: Layout,
    pub db: Database,
    /// The files that were asked for. What they import is loaded too.
    pub roots: Vec<File>,
    /// Whether that is every file of the folder, or only the entry.
    is_whole: bool,
    /// The modules in the database.
    loaded: HashSet<String>,
    /// The modules whose text an editor has given, so that it is not read from disk.
    held: BTreeMap<String, File>,
}

impl Project {
    /// The program that starts at a file, or at a folder's entry file.
    pub fn program(path: &Path) -> Result<Project, ProjectError> {
        Project::open(Layout::of(path)?, false)
    }

    /// A file, or every file in a folder.
    pub fn whole(path: &Path) -> Result<Project, ProjectError> {
        Project::open(Layout::of(path)?, true)
    }

    fn open(layout: Layout, is_whole: bool) -> Result<Project, ProjectError> {
        let mut project = Project::empty(layout, is_whole);
        project.reload()?;
        Ok(project)
    }

    /// A project that loads once it [holds](Project::hold) a file: its whole folder, if the layout has one.
    pub fn for_editor(layout: Layout) -> Project {
        let is_whole = layout.folder.is_some();
        Project::empty(layout, is_whole)
    }

    fn empty(layout: Layout, is_whole: bool) -> Project {
        Project {
            layout,
            db: Database::new(),
            roots: Vec::new(),
            is_whole,
            loaded: HashSet::new(),
            held: BTreeMap::new(),
        }
    }

    /// Takes an editor's text for a file, which is a root from now on. The result is that of loading what it needs.
    pub fn hold(&mut self, path: &Path, text: String) -> (File, Result<(), ProjectError>) {
        let module = self.layout.module_of(path);
        let file = self.db.set_file(&module, &path.to_string_lossy(), text);
        let is_new = self.held.insert(module, file).is_none();
        if is_new {
            self.db.expect_edits(file);
        }
        if !self.roots.contains(&file) {
            self.roots.push(file);
        }
        let is_unread = |module: &str| {
            File::of_module(&self.db, module).is_none() && self.layout.path_of(module).is_file()
        };
        let needs_more =
            is_new || sema_analysis::imports(&self.db, file).iter().any(|module| is_unread(module));
        (file, if needs_more { self.reload() } else { Ok(()) })
    }

    /// Has the next [`Project::reload`] read a file from disk again.
    pub fn release(&mut self, file: File) {
        self.held.retain(|_, held| *held != file);
    }

    /// Reads the files again. Only what has changed is checked anew. A file that cannot be read is an error, but
    /// the others are loaded all the same, since an editor goes on with them.
    pub fn reload(&mut self) -> Result<(), ProjectError> {
        let sources = match self.is_whole {
            true => match self.layout.sources() {
                Err(ProjectError::NoSources(_)) if !self.held.is_empty() => Ok(Vec::new()),
                sources => sources,
            },
            false if !self.held.is_empty() => Ok(Vec::new()),
            false if self.layout.entry.exists() => Ok(vec![self.layout.entry.clone()]),
            false => Err(ProjectError::NoEntry(self.layout.entry.clone())),
        };
        let held = self.held.values().map(|file| PathBuf::from(file.path(&self.db).as_str()));
        let others =
            sources.iter().flatten().filter(|path| !self.held.contains_key(&self.layout.module_of(path)));
        let paths: Vec<PathBuf> = held.chain(others.cloned()).collect();
        let before = std::mem::take(&mut self.loaded);
        let (roots, loaded) = self.load_with_imports(&paths);
        self.roots = roots;
        for gone in before.difference(&self.loaded) {
            self.db.remove_file(gone);
        }
        sources.and(loaded)
    }

    /// Loads these files and all that they import. Gives those of them that can be read, and the first failure.
    pub fn load_with_imports(&mut self, paths: &[PathBuf]) -> (Vec<File>, Result<(), ProjectError>) {
        let mut failure = None;
        let mut readable =
            |loaded: Result<File, _>| loaded.map_err(|error| _ = failure.get_or_insert(error)).ok();
        let roots = paths.iter().filter_map(|path| readable(self.load(&self.layout.module_of(path), path)));
        let roots: Vec<File> = roots.collect();
        sema_analysis::parse_ahead(&self.db, &roots);
        let mut unvisited = roots.clone();
        while let Some(file) = unvisited.pop() {
            for module in sema_analysis::imports(&self.db, file) {
                let path = self.layout.path_of(&module);
                if !self.loaded.contains(module.as_str()) && path.is_file() {
                    unvisited.extend(readable(self.load(&module, &path)));
                }
            }
        }
        (roots, failure.map_or(Ok(()), Err))
    }

    fn load(&mut self, module: &str, path: &Path) -> Result<File, ProjectError> {
        if let Some(&file) = self.held.get(module) {
            self.loaded.insert(module.into());
            return Ok(file);
        }
        let text = read_source(path)?;
        self.loaded.insert(module.into());
        Ok(self.db.set_file(module, &path.to_string_lossy(), text))
    }

    /// The entry file, if it is among those that were loaded.
    pub fn entry(&self) -> Option<File> {
        File::of_module(&self.db, &self.layout.module_of(&self.layout.entry))
            .filter(|file| !file.is_stdlib(&self.db))
    }

    /// The user's files, each after those that it imports.
    pub fn files(&self) -> Vec<File> {
        sema_analysis::project_files(&self.db, &self.roots)
    }

    /// Every error and, if there is none, each lint at its level. `thorough` adds those of `sema doctor`.
    pub fn lint(&self, thorough: bool) -> Vec<Report> {
        self.lint_from(&self.roots, thorough)
    }

    /// Like [`Project::lint`], for only what these files reach.
    pub fn lint_from(&self, roots: &[File], thorough: bool) -> Vec<Report> {
        let (levels, calibrations) = (self.layout.config.lints.clone(), self.calibrations());
        lints::check(&self.db, roots, &lints::Options { levels, thorough, calibrations })
    }

    /// All that keeps the project from running, file by file and in source order. It runs no lint.
    pub fn check(&self) -> Vec<Report> {
        sema_analysis::check_project(&self.db, &self.roots)
    }

    /// Why a function of `file` may not be called from outside the program, whose arguments are never `trusted`.
    pub fn check_remote(&self, file: File, function: &str) -> Vec<Report> {
        let is_named =
            |item: &ItemId| item.kind(&self.db) == ItemKind::Function && item.name(&self.db) == function;
        let items = file_items(&self.db, file).iter().copied().filter(is_named);
        let problems = items.flat_map(|item| sema_analysis::trust::remote_problems(&self.db, item));
        problems.map(|problem| problem.report(&self.db)).collect()
    }

    /// Refuses a `--model` that names no declared model, since the run would quietly use the wrong one.
    pub fn check_swaps(&self, swaps: &[Swap]) -> Result<(), String> {
        let items = self.files().into_iter().flat_map(|file| file_items(&self.db, file));
        let models = items
            .filter(|item| matches!(item.syntax(&self.db), Syntax::Const(declared) if declared.is_model));
        let names: Vec<&str> = models.map(|item| item.name(&self.db).as_str()).chain(["default"]).collect();
        match swaps.iter().find(|swap| !names.contains(&swap.name.as_str())) {
            Some(Swap { name, .. }) => {
                Err(format!("the program has no model `{name}`{}", choices(name, names.iter().copied())))
            }
            None => Ok(()),
        }
    }

    /// Compiles what `roots` asks for in one file of a project that checks.
    pub fn compile(&self, file: File, roots: &Roots) -> Result<App, Vec<Report>> {
        match sema_codegen::compile(&self.db, file, roots) {
            Ok(program) => Ok(App::new(program, self.layout.clone())),
            Err(problems) => Err(problems.iter().map(|problem| problem.report(&self.db)).collect()),
        }
    }
}
