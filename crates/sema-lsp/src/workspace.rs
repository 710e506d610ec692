//! The open documents, and the projects that they belong to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sema_analysis::{Database, File, stdlib_files};
use sema_driver::{CONFIG_FILE, Config, Layout, Project, ProjectError};
use tempfile::TempDir;
use url::Url;

pub struct Document {
    /// As the editor has it, with its byte order mark if it sent one.
    pub text: String,
    pub version: i64,
    /// The key of its project.
    pub root: PathBuf,
    pub file: File,
}

#[derive(Default)]
pub struct Workspace {
    /// By the folder of their `sema.toml`, or else of their first file.
    pub projects: HashMap<PathBuf, Project>,
    /// By their URIs, as the editor spells them.
    pub documents: HashMap<String, Document>,
    /// What the user should be told of files that cannot be loaded.
    pub complaints: Vec<String>,
    /// Read-only copies of the standard library, made when the editor is first sent there.
    library: Option<TempDir>,
}

/// The path with no link in it, so that a file has one name. The file itself need not exist yet.
fn real_path(uri: &str) -> Option<PathBuf> {
    let path = Url::parse(uri).ok()?.to_file_path().ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Whether the project is a folder of separate programs, with no `sema.toml` to make them one.
pub fn is_loose(project: &Project) -> bool {
    project.layout.folder.is_none()
}

impl Workspace {
    pub fn open(&mut self, uri: &str, text: String, version: i64) {
        let Some(path) = real_path(uri) else {
            return self.complaints.push(format!("Save {uri} in a folder to have it checked."));
        };
        let root = self.root_of(&path);
        if !self.projects.contains_key(&root) {
            let project = self.new_project(&root, &path);
            self.projects.insert(root.clone(), project);
        }
        let library_path = self
            .library
            .as_ref()
            .and_then(|folder| path.strip_prefix(folder.path().canonicalize().ok()?).ok());
        let Some(project) = self.projects.get_mut(&root) else { return };
        let is_copy = |file: &&File| library_path == Some(Path::new(file.path(&project.db).as_str()));
        let file = match stdlib_files(&project.db).iter().find(is_copy) {
            Some(&file) => file,
            None => {
                let (file, loaded) = project.hold(&path, without_mark(&text).to_owned());
                self.complaints.extend(loaded.err().map(|error| error.to_string()));
                file
            }
        };
        self.documents.insert(uri.to_owned(), Document { text, version, root, file });
    }

    /// Hands the text of a document to its project.
    pub fn changed(&mut self, uri: &str) {
        let Some(document) = self.documents.get(uri) else { return };
        let Some(project) = self.projects.get_mut(&document.root) else { return };
        if !document.file.is_stdlib(&project.db) {
            let path = PathBuf::from(document.file.path(&project.db).as_str());
            let (_, loaded) = project.hold(&path, without_mark(&document.text).to_owned());
            self.complaints.extend(loaded.err().map(|error| error.to_string()));
        }
    }

    pub fn close(&mut self, uri: &str) {
        let Some(Document { root, file, .. }) = self.documents.remove(uri) else { return };
        if !self.documents.values().any(|other| other.root == root) {
            self.projects.remove(&root);
        } else if let Some(project) = self.projects.get_mut(&root) {
            project.release(file);
            self.complaints.extend(project.reload().err().map(|error| error.to_string()));
        }
    }

    /// Reads again all that is not open, since something else may have changed it.
    pub fn reload(&mut self) {
        for project in self.projects.values_mut() {
            let config =
                if is_loose(project) { Ok(None) } else { Layout::of(&project.layout.root).map(Some) };
            let loaded = config.and_then(|layout| {
                layout.into_iter().for_each(|layout| project.layout = layout);
                project.reload()
            });
            self.complaints.extend(loaded.err().map(|error| error.to_string()));
        }
    }

    /// Starts every project afresh, as when a `sema.toml` comes or goes.
    pub fn regroup(&mut self) {
        self.projects.clear();
        for (uri, Document { text, version, .. }) in std::mem::take(&mut self.documents) {
            self.open(&uri, text, version);
        }
    }

    /// Hands each loose document to the program that has come to import it, so that the order of opening does not
    /// matter. Gives the projects that this changes.
    pub fn adopt(&mut self) -> Vec<PathBuf> {
        let is_adopted = |(uri, document): &(&String, &Document)| {
            let is_outer = |root: &Path| root != document.root && document.root.starts_with(root);
            is_loose(&self.projects[&document.root])
                && self.projects.keys().any(|root| is_outer(root))
                && real_path(uri).is_some_and(|path| is_outer(&self.root_of(&path)))
        };
        let Some((uri, document)) = self.documents.iter().find(is_adopted) else { return Vec::new() };
        let (uri, text, version) = (uri.clone(), document.text.clone(), document.version);
        let mut changed = vec![document.root.clone()];
        self.close(&uri);
        self.open(&uri, text, version);
        changed.extend(self.documents.get(&uri).map(|document| document.root.clone()));
        // Its text may import other documents.
        changed.extend(self.adopt());
        changed
    }

    fn root_of(&self, path: &Path) -> PathBuf {
        let folder = path.parent().unwrap_or(path);
        let configured = folder.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file());
        configured.or_else(|| self.importer_of(path)).unwrap_or(folder).to_owned()
    }

    /// The outermost folder with an open program that imports this file, and so says how to read it.
    fn importer_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let imports = |project: &Project| {
            let (db, module) = (&project.db, project.layout.module_of(path));
            let is_or_imports_it = |&file: &File| {
                *file.module(db) == module
                    || sema_analysis::imports(db, file).iter().any(|name| *name == module)
            };
            project.files().iter().any(is_or_imports_it)
        };
        path.ancestors().skip(1).filter(|root| self.projects.get(*root).is_some_and(imports)).last()
    }

    fn new_project(&mut self, root: &Path, path: &Path) -> Project {
        let plain = Layout { root: root.into(), entry: path.into(), folder: None, config: Config::default() };
        let layout = match root.join(CONFIG_FILE).is_file().then(|| Layout::of(root)) {
            Some(Ok(layout)) => layout,
            Some(Err(error)) => {
                self.complaints.push(error.to_string());
                Layout { folder: Some(root.into()), ..plain }
            }
            None => plain,
        };
        Project::for_editor(layout)
    }

    /// The URI of a file of the project at `root`: the editor's own spelling, if it has the file open.
    pub fn uri_of(&self, root: &Path, file: File) -> Option<String> {
        let is_it = |(_, document): &(&String, &Document)| document.root == root && document.file == file;
        if let Some((uri, _)) = self.documents.iter().find(is_it) {
            return Some(uri.clone());
        }
        let db = &self.projects.get(root)?.db;
        let path = Path::new(file.path(db).as_str());
        let path = if file.is_stdlib(db) {
            self.library.as_ref()?.path().join(path)
        } else {
            std::path::absolute(path).ok()?
        };
        Url::from_file_path(path).ok().map(String::from)
    }

    /// Puts the standard library where an editor can open it.
    pub fn unpack_library(&mut self) -> io::Result<()> {
        if self.library.is_some() {
            return Ok(());
        }
        let (db, folder) = (Database::new(), tempfile::Builder::new().prefix("sema-").tempdir()?);
        for file in stdlib_files(&db) {
            let path = folder.path().join(file.path(&db).as_str());
            fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
            fs::write(&path, file.text(&db))?;
            let mut permissions = fs::metadata(&path)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions)?;
        }
        self.library = Some(folder);
        Ok(())
    }
}

/// Every file in which a name of the project may be used. In a loose folder that takes in the files that are not open.
pub fn searched_files(project: &mut Project) -> Result<Vec<File>, ProjectError> {
    let mut roots = project.roots.clone();
    if is_loose(project) {
        let folder = Layout { folder: Some(project.layout.root.clone()), ..project.layout.clone() };
        match folder.sources() {
            Err(ProjectError::NoSources(_)) => {}
            paths => {
                let (files, loaded) = project.load_with_imports(&paths?);
                loaded?;
                roots.extend(files);
            }
        }
    }
    Ok(sema_analysis::project_files(&project.db, &roots))
}

pub fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
