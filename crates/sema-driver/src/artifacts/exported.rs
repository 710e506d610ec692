//! A folder of artifacts to commit: a file for each, whole in itself, and the changes since it was written.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use sema_analysis::describe::rule_dependencies;
use sema_schema::{Change, DEPENDS_KEY, TypeId, diff, grammar, json_schema, plain_name};
use serde_json::Value;

use super::files::{self, ArtifactError, pretty};
use super::{Described, GRAMMAR, MEANING, SCHEMA};
use crate::Project;

/// Counts of files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub changed: usize,
    pub unchanged: usize,
    pub removed: usize,
}

impl Project {
    /// Writes every artifact into `folder`, and removes those of an earlier export that are gone.
    pub fn export_artifacts(&self, folder: &Path) -> Result<Written, ArtifactError> {
        let described = self.describe_all();
        let types = &described.types;
        let mut wanted = BTreeMap::new();
        for (stem, ty) in described.named_types(&described.subjects()) {
            wanted.insert((stem.clone(), SCHEMA), pretty(&described.exported_schema(self, ty)));
            wanted.insert((stem, GRAMMAR), grammar(types, ty).into_bytes());
        }
        wanted.extend(
            described.named_meanings(self).into_iter().map(|(stem, json)| ((stem, MEANING), pretty(&json))),
        );

        let path_of = |(stem, suffix): &(String, &str)| folder.join(format!("{stem}{suffix}"));
        let listed = std::fs::create_dir_all(folder).and_then(|()| files::list(folder));
        let listed = listed.map_err(|error| ArtifactError::Write(folder.into(), error))?;
        let (ours, others): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|name| files::is_artifact(&path_of(name)));
        if let Some(name) = others.iter().find(|name| wanted.contains_key(name)) {
            return Err(ArtifactError::Foreign(path_of(name)));
        }
        let mut written = Written::default();
        // First, since on some file systems a stale name and a new one that differ in case are one file.
        for stale in ours.iter().filter(|name| !wanted.contains_key(name)) {
            files::remove(&path_of(stale))?;
            written.removed += 1;
        }
        for (name, bytes) in &wanted {
            let count = if files::replace(&path_of(name), bytes)? {
                &mut written.changed
            } else {
                &mut written.unchanged
            };
            *count += 1;
        }
        Ok(written)
    }

    /// Every change since `folder` was exported; or, with `only`, those of the target of that plain name.
    pub fn changes_since(&self, folder: &Path, only: Option<&str>) -> Result<Vec<Change>, ArtifactError> {
        let described = self.describe_all();
        let mut subjects = described.named_types(&described.subjects());
        let (declared, mut meanings) =
            (described.named_types(&described.declared()), described.named_meanings(self));
        let change =
            |breaking, path: &str, what: &str| Change { breaking, path: path.into(), what: what.into() };

        let listed = files::list(folder).map_err(|error| ArtifactError::Read(folder.into(), error))?;
        let (mut changes, mut is_empty) = (Vec::new(), true);
        for (stem, suffix) in listed.into_iter().filter(|(_, suffix)| *suffix != GRAMMAR) {
            let Some(old) = files::read(&folder.join(format!("{stem}{suffix}")))? else { continue };
            is_empty = false;
            if suffix == MEANING {
                let what = meanings
                    .remove(&stem)
                    .map_or(Some("was removed".into()), |new| changed_parts(&old, &new));
                changes.extend(what.filter(|_| only.is_none()).map(|what| change(false, &stem, &what)));
            } else if only.is_none_or(|only| only == stem) {
                let name = old["title"].as_str().unwrap_or(&stem);
                match subjects.remove(&stem).or(declared.get(&stem).copied()) {
                    Some(ty) => changes.extend(diff(name, &old, &described.exported_schema(self, ty))),
                    None => changes.push(change(true, name, "was removed, so nothing reads its data")),
                }
            }
        }
        let added =
            subjects.keys().chain(meanings.keys()).filter(|stem| only.is_none_or(|only| only == *stem));
        changes.extend(added.map(|stem| change(false, stem, "is new")));
        if is_empty { Err(ArtifactError::Empty(folder.into())) } else { Ok(changes) }
    }
}

fn changed_parts(old: &Value, new: &Value) -> Option<String> {
    let parts = new.as_object()?.iter().filter(|(part, now)| old[part.as_str()] != **now);
    let parts: Vec<&str> = parts.map(|(part, _)| part.as_str()).collect();
    (!parts.is_empty()).then(|| format!("its meaning changed: {}", parts.join(", ")))
}

impl Described {
    fn exported_schema(&self, project: &Project, ty: TypeId) -> Value {
        let mut schema = json_schema(&self.types, ty);
        let digests = rule_dependencies(&project.db, &self.sources[&ty], &schema);
        if !digests.is_empty() {
            schema[DEPENDS_KEY] = digests.into();
        }
        schema
    }

    fn named_types(&self, ids: &[TypeId]) -> BTreeMap<String, TypeId> {
        let module_of = |id| {
            let declares = self.modules.iter().find(|module| module.declared.contains(id));
            declares
                .or(self.modules.iter().find(|module| module.targets.contains(id)))
                .map_or("", |module| &module.name)
        };
        stems(ids.iter().map(|id| (module_of(id), plain_name(&self.types, *id), *id)).collect())
    }

    fn named_meanings(&self, project: &Project) -> BTreeMap<String, Value> {
        let modules = self.modules.iter().zip(self.meanings(project));
        let meanings = modules
            .flat_map(|(module, all)| all.into_iter().map(|(name, json)| (&*module.name, name.into(), json)));
        stems(meanings.collect())
    }
}

/// File names: a thing's own name, with its module's in front where several share one, in any letter case.
fn stems<T>(things: Vec<(&str, String, T)>) -> BTreeMap<String, T> {
    let mut counts = BTreeMap::<_, usize>::new();
    things.iter().for_each(|(_, name, _)| *counts.entry(name.to_lowercase()).or_default() += 1);
    let mut taken = HashSet::new();
    let stem = |(module, name, thing): (&str, String, T)| {
        let stem = if counts[&name.to_lowercase()] > 1 { format!("{module}.{name}") } else { name };
        let folded = stem.to_lowercase();
        let free = sema_schema::unique(folded.clone(), &mut taken);
        (stem + &free[folded.len()..], thing)
    };
    things.into_iter().map(stem).collect()
}
