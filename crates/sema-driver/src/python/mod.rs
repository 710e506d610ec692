//! A program as Python sees it. The package builds its classes from this, and `sema schema --python` its stubs.

mod stubs;

use std::collections::{HashMap, HashSet};

use sema_analysis::Report;
use sema_schema::{Type, TypeId, Types, plain_name};

use crate::parser::{holds_judged_clause, judge_source};
use crate::{App, Function, Project, Roots};

/// The start of the names of the functions that are added to run a type's judges.
const JUDGE: &str = "judge_for_python_";

pub struct Surface {
    pub app: App,
    /// Every struct and enum that can reach Python, with a name of its own.
    pub classes: Vec<(String, TypeId)>,
    /// The entry file's `type` declarations.
    pub aliases: Vec<(String, TypeId)>,
}

impl Project {
    /// For a program that checks.
    pub fn python_surface(&mut self) -> Result<Surface, Vec<Report>> {
        let roots = Roots { exports: true, types: true, ..Roots::default() };
        let mut app = self.compile(self.roots[0], &roots)?;
        let judged = app.program.named_types.iter().filter(|(_, ty)| holds_judged_clause(app.types(), *ty));
        let added: String =
            judged.filter_map(|(name, _)| judge_source(self, &format!("{JUDGE}{name}"), name)).collect();
        if !added.is_empty() {
            let source = self.append_to_entry(&added);
            if !self.check().iter().any(|report| report.diagnostic.is_error()) {
                app = self.compile(self.roots[0], &roots)?;
            }
            self.set_entry(source);
        }
        Ok(Surface::new(app))
    }
}

impl Surface {
    fn new(app: App) -> Surface {
        let mut surface = Surface { app, classes: Vec::new(), aliases: Vec::new() };
        let (types, named) = (surface.app.types(), &surface.app.program.named_types);
        let is_class = |ty: TypeId| matches!(types[ty], Type::Struct(_) | Type::Enum(_));
        let aliases = named.iter().filter(|(name, ty)| !is_class(*ty) || types.name(*ty) != **name);
        let aliases: Vec<_> = aliases.map(|(name, ty)| (python_name(name), *ty)).collect();

        let mut roots: Vec<TypeId> = named.iter().map(|(_, ty)| *ty).collect();
        let mut taken: HashSet<String> = aliases.iter().map(|(name, _)| name.clone()).collect();
        for function in surface.functions() {
            let (value, error) = function.result_types();
            roots.extend(function.parameters().iter().map(|parameter| parameter.ty).chain([value]));
            roots.extend(error.filter(|error| !is_failure(types, *error)));
            taken.insert(python_name(&function.export.name));
        }
        let mut classes = Vec::new();
        for ty in reachable(types, roots).into_iter().filter(|ty| is_class(*ty)) {
            let mut name = python_name(&plain_name(types, ty));
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            classes.push((name, ty));
        }
        (surface.classes, surface.aliases) = (classes, aliases);
        surface
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.app.functions().filter(|function| !function.export.name.starts_with(JUDGE))
    }

    /// For each declared type with judged clauses, the name of a function from its JSON to the outcome of `parse`.
    pub fn judges(&self) -> HashMap<TypeId, String> {
        let named = self.app.program.named_types.iter().map(|(name, ty)| (*ty, format!("{JUDGE}{name}")));
        named.filter(|(_, function)| self.app.function(function).is_ok()).collect()
    }
}

/// Whether an error of this type has an exception of the same name.
pub fn is_failure(types: &Types, ty: TypeId) -> bool {
    matches!(types.base(ty), Type::Struct(it) if matches!(&*it.name, "DecodeError" | "SimulationFailed")
        && it.fields.iter().any(|field| field.name == "_report"))
}

/// The roots, then all that they hold.
pub(crate) fn reachable(types: &Types, mut found: Vec<TypeId>) -> Vec<TypeId> {
    let mut seen = HashSet::new();
    found.retain(|ty| seen.insert(*ty));
    let mut next = 0;
    while let Some(ty) = found.get(next) {
        found.extend(types.held(*ty).into_iter().filter(|ty| seen.insert(*ty)));
        next += 1;
    }
    found
}

/// A name that Python keeps for itself gets an underscore, as `from_` does.
pub fn python_name(name: &str) -> String {
    const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except finally \
        for from global if import in is lambda nonlocal not or pass raise return try while with yield self aio mro";
    if RESERVED.split_whitespace().any(|word| word == name) { format!("{name}_") } else { name.into() }
}
