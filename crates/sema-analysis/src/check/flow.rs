//! Which names are assigned on every path, and which code can be reached.
//!
//! A branch is checked in place and then taken back by a log, so its cost is that of its own assignments.

use ecow::{EcoString, EcoVec};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::Checker;
use super::variables::Role;
use crate::Ty;
use crate::tree::LocalId;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Binding {
    Assigned(LocalId),
    /// On some paths only.
    Partly(LocalId),
    /// On every path, but not with one type.
    Mixed(EcoVec<LocalId>),
}

pub(super) struct Flow {
    pub bindings: HashMap<EcoString, Binding>,
    log: Vec<(EcoString, Option<Binding>)>,
    pub is_reachable: bool,
    /// How many branches and loops are around the code.
    pub depth: u32,
    /// Counts reads of variables, to tell which came after what.
    pub clock: u32,
    /// The last local of each name and type, which another branch may assign too.
    pub declared: HashMap<(EcoString, Ty), LocalId>,
    /// For each open statement with branches, the first local that was made in it.
    pub forks: Vec<LocalId>,
}

/// What one path did since a mark.
pub(super) struct Path {
    is_reachable: bool,
    changes: Vec<(EcoString, Binding)>,
}

pub(super) struct Loop {
    pub mark: usize,
    pub first_local: LocalId,
    pub started: u32,
    /// The paths that leave by `break`; kept only for a loop with no other way out.
    pub breaks: Option<Vec<Path>>,
}

impl Default for Flow {
    fn default() -> Flow {
        let (bindings, declared) = Default::default();
        Flow {
            bindings,
            declared,
            log: Vec::new(),
            is_reachable: true,
            depth: 0,
            clock: 1,
            forks: Vec::new(),
        }
    }
}

impl Path {
    /// The path around a branch or a loop.
    pub fn skipping() -> Path {
        Path { is_reachable: true, changes: Vec::new() }
    }

    /// Counts the path even if its end cannot be reached: a loop's body may also be left early.
    pub fn left_anywhere(self) -> Path {
        Path { is_reachable: true, ..self }
    }

    /// The body of an endless loop, whose end leads only back to its start.
    pub fn never_left(self) -> Path {
        Path { is_reachable: false, ..self }
    }
}

impl Flow {
    pub fn bind(&mut self, name: &EcoString, binding: Binding) {
        let old = self.bindings.insert(name.clone(), binding);
        self.log.push((name.clone(), old));
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for (name, old) in self.log.drain(mark..).rev() {
            match old {
                Some(old) => self.bindings.insert(name, old),
                None => self.bindings.remove(&name),
            };
        }
    }

    /// The path to here, as far as it concerns the names that `other` changed.
    pub fn path_like(&self, other: &Path) -> Path {
        let current =
            |(name, _): &(EcoString, Binding)| Some((name.clone(), self.bindings.get(name)?.clone()));
        Path { is_reachable: self.is_reachable, changes: other.changes.iter().filter_map(current).collect() }
    }

    pub fn path_since(&self, mark: usize) -> Path {
        let names: indexmap::IndexSet<&EcoString> = self.log[mark..].iter().map(|(name, _)| name).collect();
        let changes = names.into_iter().map(|name| (name.clone(), self.bindings[name].clone())).collect();
        Path { is_reachable: self.is_reachable, changes }
    }
}

impl Checker<'_> {
    /// Checks one branch, and takes back what it did until the paths are merged.
    pub(super) fn branch<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Path) {
        let (mark, was_reachable) = (self.flow.mark(), self.flow.is_reachable);
        self.flow.depth += 1;
        let checked = check(self);
        self.flow.depth -= 1;
        let path = self.flow.path_since(mark);
        self.flow.rewind(mark);
        self.flow.is_reachable = was_reachable;
        (checked, path)
    }

    /// Checks a statement with branches. `check` collects its paths, which are then merged.
    pub(super) fn fork<T>(&mut self, check: impl FnOnce(&mut Self, &mut Vec<Path>) -> T) -> T {
        self.flow.forks.push(self.next_local());
        let mut paths = Vec::new();
        let checked = check(self, &mut paths);
        self.flow.forks.pop();
        self.merge(paths);
        checked
    }

    fn merge(&mut self, mut paths: Vec<Path>) {
        if paths.iter().any(|path| path.is_reachable) {
            let (live, dead) = paths.into_iter().partition(|path| path.is_reachable);
            paths = live;
            // What only a dead end assigned is still worth knowing, for a better message.
            for (name, binding) in dead.into_iter().flat_map(|path| path.changes) {
                if !self.flow.bindings.contains_key(&name) {
                    self.flow.bind(&name, Binding::Partly(binding.locals()[0]));
                }
            }
        } else {
            self.flow.is_reachable = false;
        }
        let count = paths.len();
        let mut by_name: IndexMap<EcoString, Vec<Binding>> = IndexMap::new();
        for (name, binding) in paths.into_iter().flat_map(|path| path.changes) {
            by_name.entry(name).or_default().push(binding);
        }
        for (name, ends) in by_name {
            if let Some(binding) = self.merged(&name, &ends, ends.len() == count) {
                self.flow.bind(&name, binding);
            }
        }
    }

    /// What a name stands for after paths that left it as `ends`; `None` if it is as it was before them.
    fn merged(&mut self, name: &str, ends: &[Binding], on_every_path: bool) -> Option<Binding> {
        let locals: indexmap::IndexSet<LocalId> = ends.iter().flat_map(Binding::locals).copied().collect();
        let role = |local: &LocalId| self.variable(*local).role;
        let is_whole = on_every_path
            && !ends.iter().any(|end| matches!(end, Binding::Partly(_)))
            && !locals.iter().any(|local| role(local) == Role::Item);
        if !is_whole {
            // A loop variable or a pattern only hid what was there; but what an earlier pattern left is stale.
            let before = self.flow.bindings.get(name).filter(|before| !matches!(before, Binding::Partly(_)));
            let is_stale =
                |local: &LocalId| role(local) == Role::Matched && self.variable(*local).has_outlived_arm;
            let keeps = before.is_some_and(|before| !before.locals().iter().any(is_stale));
            return (!keeps).then(|| Binding::Partly(locals[0]));
        }
        for local in &locals {
            let variable = &mut self.variables[local.0 as usize];
            (variable.depth, variable.has_outlived_arm) = (self.flow.depth, true);
        }
        Some(if locals.len() == 1 {
            Binding::Assigned(locals[0])
        } else {
            Binding::Mixed(locals.into_iter().collect())
        })
    }
}

impl Binding {
    pub fn locals(&self) -> &[LocalId] {
        match self {
            Binding::Assigned(local) | Binding::Partly(local) => std::slice::from_ref(local),
            Binding::Mixed(locals) => locals,
        }
    }
}
