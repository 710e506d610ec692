//! The artifacts of a project: the JSON Schema and the grammar of each target, and the meaning of each
//! `simulate def`. They are the same bytes for the same source, and a file is written only when it changes.

mod cached;
mod exported;
mod files;

use std::collections::HashMap;

use sema_analysis::describe::{Describer, Reader, targets};
use sema_analysis::items::file_items;
use sema_analysis::{Effect, File, ItemKind, Ty, defs, effects, lints};
use sema_schema::{Meanings, Site, TypeId, Types};
use serde_json::Value;

pub use exported::Written;
pub use files::ArtifactError;

use crate::Project;

const SCHEMA: &str = ".schema.json";
const GRAMMAR: &str = ".lark";
const MEANING: &str = ".meaning.json";

/// The wire description of a project that checks.
pub struct Described {
    pub types: Types,
    sources: HashMap<TypeId, Ty>,
    modules: Vec<Module>,
}

struct Module {
    name: String,
    /// The types that it reads from the wire, each once.
    targets: Vec<TypeId>,
    /// Its public types that could be targets. Only [`Project::describe_all`] fills this in.
    declared: Vec<TypeId>,
    sites: Vec<(Site, Vec<&'static str>)>,
}

impl Project {
    /// Describes the targets and the `simulate def`s.
    pub fn describe(&self) -> Described {
        self.describe_with(|_| Vec::new())
    }

    /// Also describes the types that are declared and that nothing reads yet.
    pub fn describe_all(&self) -> Described {
        let db = &self.db;
        self.describe_with(|file| {
            let items = file_items(db, file).iter().filter(|item| {
                matches!(item.kind(db), ItemKind::Struct | ItemKind::Enum | ItemKind::Alias)
                    && !item.name(db).starts_with('_')
            });
            let types = items.map(|&item| defs::declared_ty(db, item));
            types.filter(|ty| !ty.is_generic() && ty.why_unreadable(db).is_none()).collect()
        })
    }

    /// Describes a type as it would be written in one of the files, the entry file first, or the target of a
    /// `simulate def` by its name.
    pub fn describe_named(&self, text: &str) -> Result<(Types, TypeId), String> {
        let db = &self.db;
        let named = |file| match sema_analysis::scope::lookup_item(db, file, text) {
            Some(item) if sema_analysis::describe::is_simulate(db, item) => {
                Ok(defs::simulate_def(db, item).target.clone())
            }
            _ => sema_analysis::scope::type_named(db, file, text),
        };
        let found = self.entry().into_iter().chain(self.files()).map(named);
        let ty = found.reduce(|first, second| first.or_else(|why| second.or(Err(why))));
        let ty = ty.ok_or("the project has no file")??;
        if let Some(why) = ty.why_unreadable(db).or(ty.is_generic().then(|| "it is generic".into())) {
            return Err(format!("`{}` cannot be a target: {why}", ty.show(db)));
        }
        let mut describer = Describer::new(db);
        let id = describer.ty(&ty);
        Ok((describer.into_types(), id))
    }

    fn describe_with(&self, declared: impl Fn(File) -> Vec<Ty>) -> Described {
        let db = &self.db;
        let mut describer = Describer::new(db);
        let module = |file: File| {
            let concrete = targets(db, file).iter().filter(|target| !target.ty.is_generic());
            let sites = targets(db, file).iter().filter_map(|target| {
                let Reader::Simulate(item) = target.reader else { return None };
                Some((describer.site(item, &[]), effects::row(db, item).iter().map(Effect::name).collect()))
            });
            Module {
                name: file.module(db).to_string(),
                sites: sites.collect(),
                targets: each_once(concrete.map(|target| describer.ty(&target.ty))),
                declared: declared(file).iter().map(|ty| describer.ty(ty)).collect(),
            }
        };
        let modules = self.files().into_iter().map(module).collect();
        Described { sources: describer.sources().collect(), types: describer.into_types(), modules }
    }
}

impl Described {
    /// Every target or, in a project that only declares types, those.
    pub fn subjects(&self) -> Vec<TypeId> {
        let targets = each_once(self.modules.iter().flat_map(|module| module.targets.iter().copied()));
        if targets.is_empty() { self.declared() } else { targets }
    }

    fn declared(&self) -> Vec<TypeId> {
        each_once(self.modules.iter().flat_map(|module| module.declared.iter().copied()))
    }

    /// For each module in order, its functions' meanings by name.
    fn meanings(&self, project: &Project) -> Vec<Vec<(&str, Value)>> {
        let calibrations = project.calibrations();
        let is_calibrated = |site: &str| calibrations.get(site) == Some(&lints::Calibration::Valid);
        let meanings = Meanings::new(&self.types, &is_calibrated);
        let modules = self.modules.iter().map(|module| module.sites.iter());
        modules
            .map(|sites| sites.map(|(site, row)| (site.name.as_str(), meanings.of(site, row))).collect())
            .collect()
    }
}

fn each_once(ids: impl Iterator<Item = TypeId>) -> Vec<TypeId> {
    let mut seen = std::collections::HashSet::new();
    ids.filter(|id| seen.insert(*id)).collect()
}
