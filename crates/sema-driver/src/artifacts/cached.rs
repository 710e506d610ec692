//! `.sema/artifacts/`, which every check brings up to date. A module has three files however many targets it
//! has, so the time grows with the source, and not with how often one type is held by others.

use std::collections::HashSet;

use sema_runtime::Store;
use sema_schema::{ABI_KEY, ABI_VERSION, TypeId, Types, joint_grammar, joint_schema};
use serde_json::Value;

use super::files::{self, ArtifactError, pretty};
use super::{GRAMMAR, MEANING, SCHEMA};
use crate::Project;

impl Project {
    /// For a project that checks. A read-only one is left as it is.
    pub fn write_artifacts(&self) -> Result<(), ArtifactError> {
        self.update_artifacts().or_else(|error| if error.is_read_only() { Ok(()) } else { Err(error) })
    }

    fn update_artifacts(&self) -> Result<(), ArtifactError> {
        let described = self.describe();
        let with_targets = || described.modules.iter().filter(|module| !module.targets.is_empty());
        let render = |suffix, text: fn(&Types, &[TypeId]) -> Vec<u8>| {
            Vec::from_iter(
                with_targets().map(|it| (it.name.as_str(), suffix, text(&described.types, &it.targets))),
            )
        };
        // The schemas take as long as the rest together.
        let wanted = std::thread::scope(|scope| {
            let schemas = scope.spawn(|| render(SCHEMA, |types, all| pretty(&joint_schema(types, all))));
            let mut wanted = render(GRAMMAR, |types, all| joint_grammar(types, all).into_bytes());
            for (module, meanings) in described.modules.iter().zip(described.meanings(self)) {
                if !meanings.is_empty() {
                    let document =
                        [(ABI_KEY, Value::from(ABI_VERSION)), ("functions", Value::from_iter(meanings))];
                    wanted.push((&module.name, MEANING, pretty(&Value::from_iter(document))));
                }
            }
            wanted.extend(schemas.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            wanted
        });

        let store = Store::new(&self.layout.root);
        let folder = store.folder().join(Store::ARTIFACTS);
        if !wanted.is_empty() {
            store.create(Store::ARTIFACTS).map_err(|error| ArtifactError::Write(folder.clone(), error))?;
        }
        for (name, suffix, bytes) in &wanted {
            files::replace(&folder.join(format!("{name}{suffix}")), bytes)?;
        }

        // The files of a module that this check did not load stay for as long as its source does.
        let kept: HashSet<_> = wanted.iter().map(|(name, suffix, _)| (*name, *suffix)).collect();
        let loaded: HashSet<_> = described.modules.iter().map(|module| module.name.as_str()).collect();
        for (name, suffix) in files::list(&folder).unwrap_or_default() {
            let is_elsewhere = !loaded.contains(name.as_str()) && self.layout.path_of(&name).is_file();
            if !kept.contains(&(name.as_str(), suffix)) && !is_elsewhere {
                files::remove(&folder.join(name + suffix))?;
            }
        }
        Ok(())
    }
}
