//! A program as Python sees it. The package builds its classes from this, and `sema schema --python` its stubs.

mod stubs;

use std::collections::HashSet;

use sema_analysis::Report;
use sema_schema::{Type, TypeId, Types, plain_name};

use crate::{App, Project, Roots};

pub struct Surface {
    pub app: App,
    /// Every struct and enum that can reach Python, with a name of its own.
    pub classes: Vec<(String, TypeId)>,
    /// The entry file's `type` declarations.
    pub aliases: Vec<(String, TypeId)>,
}

impl Project {
    /// For a program that checks.
    pub fn python_surface(&self) -> Result<Surface, Vec<Report>> {
        self.compile(self.roots[0], &Roots { exports: true, types: true, ..Roots::default() })
            .map(Surface::new)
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
        for function in surface.app.functions() {
            let (value, error) = function.result_types();
            roots.extend(function.parameters().iter().map(|parameter| parameter.ty).chain([value]));
            roots.extend(error.filter(|error| !is_failure(types, *error)));
            taken.insert(python_name(&function.export.name));
        }
        let mut classes = Vec::new();
        for ty in types.reachable(roots).into_iter().filter(|ty| is_class(*ty)) {
            let mut name = python_name(&plain_name(types, ty));
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            classes.push((name, ty));
        }
        (surface.classes, surface.aliases) = (classes, aliases);
        surface
    }
}

/// Whether an error of this type has an exception of the same name.
pub fn is_failure(types: &Types, ty: TypeId) -> bool {
    matches!(types.base(ty), Type::Struct(it) if matches!(&*it.name, "DecodeError" | "SimulationFailed")
        && it.fields.iter().any(|field| field.name == "_report"))
}

/// A name that Python keeps for itself gets an underscore, as `from_` does.
pub fn python_name(name: &str) -> String {
    const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except finally \
        for from global if import in is lambda nonlocal not or pass raise return try while with yield self aio mro";
    if RESERVED.split_whitespace().any(|word| word == name) { format!("{name}_") } else { name.into() }
}
