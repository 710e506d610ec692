//! The database and its inputs. It does no I/O: the driver hands it the text of each file.

use std::borrow::Cow;

use ecow::EcoString;
use foldhash::HashMap;
use salsa::{Durability, Setter};

use crate::stdlib;

#[salsa::db]
pub trait Db: salsa::Database {
    /// The same database, for another thread.
    fn handle(&self) -> Database;
}

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn handle(&self) -> Database {
        self.clone()
    }
}

/// One source file, which is one module, but for the files of the prelude.
#[salsa::input(debug)]
pub struct File {
    /// The name that imports it, such as `billing.rules` or `std.fs`.
    pub module: EcoString,
    /// The path to show in messages.
    pub path: EcoString,
    #[returns(deref)]
    pub text: Cow<'static, str>,
    #[returns(copy)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Prelude,
    Std,
    User,
}

#[salsa::input(singleton)]
pub(crate) struct Sources {
    pub user: HashMap<EcoString, File>,
    /// In the order of [`stdlib::SOURCES`].
    pub stdlib: Vec<File>,
}

impl Database {
    /// A database that holds only the standard library.
    pub fn new() -> Database {
        Database::with_storage(salsa::Storage::new(None))
    }

    /// Like [`Database::new`], and tells `observer` the name and key of each query that runs.
    pub fn observed(observer: impl Fn(String) + Send + Sync + 'static) -> Database {
        Database::with_storage(salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                observer(format!("{database_key:?}"));
            }
        }))))
    }

    fn with_storage(storage: salsa::Storage<Database>) -> Database {
        let db = Database { storage };
        let files = stdlib::SOURCES.iter().map(|&(folder, stem, text)| {
            let origin = if folder == "prelude" { Origin::Prelude } else { Origin::Std };
            let (module, path) = (format!("{folder}.{stem}"), format!("stdlib/{folder}/{stem}.sema"));
            File::builder(module.into(), path.into(), text.into(), origin)
                .durability(Durability::HIGH)
                .new(&db)
        });
        let _ = Sources::builder(HashMap::default(), files.collect()).durability(Durability::HIGH).new(&db);
        db
    }

    /// Adds a module, or gives it new text. Setting the same text again costs nothing.
    pub fn set_file(&mut self, module: &str, path: &str, text: String) -> File {
        let sources = Sources::get(self);
        if let Some(&file) = sources.user(self).get(module) {
            if file.text(self) != text {
                file.set_text(self).to(text.into());
            }
            if file.path(self) != path {
                file.set_path(self).to(path.into());
            }
            return file;
        }
        let file = File::builder(module.into(), path.into(), text.into(), Origin::User)
            .durability(Durability::MEDIUM)
            .new(self);
        self.change_modules(|modules| modules.insert(module.into(), file));
        file
    }

    /// Says that a file will change often. What depends on no such file is then kept across an edit unseen.
    pub fn expect_edits(&mut self, file: File) {
        let text = file.text(self).to_owned();
        file.set_text(self).with_durability(Durability::LOW).to(text.into());
    }

    /// Forgets a module, so that imports of it are missing again.
    pub fn remove_file(&mut self, module: &str) {
        self.change_modules(|modules| modules.remove(module));
    }

    fn change_modules<T>(&mut self, change: impl FnOnce(&mut HashMap<EcoString, File>) -> T) {
        let sources = Sources::get(self);
        let mut modules = sources.set_user(self).to(HashMap::default());
        change(&mut modules);
        sources.set_user(self).to(modules);
    }
}

impl Default for Database {
    fn default() -> Database {
        Database::new()
    }
}

impl File {
    /// The file that `import module` stands for.
    pub fn of_module(db: &dyn Db, module: &str) -> Option<File> {
        let sources = Sources::get(db);
        if module.starts_with("std.") {
            return sources.stdlib(db).iter().copied().find(|file| file.module(db) == module);
        }
        sources.user(db).get(module).copied()
    }

    pub fn is_stdlib(self, db: &dyn Db) -> bool {
        self.origin(db) != Origin::User
    }

    /// Whether code in this file may use the names of `other` that start with `_`.
    pub(crate) fn sees_private(self, db: &dyn Db, other: File) -> bool {
        self == other || (self.is_stdlib(db) && other.is_stdlib(db))
    }
}
