//! The ways into a program, and compiling all that they reach.

use ecow::{EcoString, EcoVec};
use sema_analysis::defs::{self, FunctionKind, Param};
use sema_analysis::items::file_items;
use sema_analysis::{Db, File, ItemId, ItemKind, Problem, Ty, body, describe, project_files};
use sema_bytecode::{Export, ExportParameter, Handler, Program};

use crate::linker::{Linker, Source};

/// Which parts of the entry file the caller wants to run. Event handlers are always compiled.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    /// Fills [`Program::entry`].
    pub entry: bool,
    /// Fills [`Program::exports`].
    pub exports: bool,
    /// Fills [`Program::named_types`].
    pub types: bool,
    /// Fills [`Program::tests`], [`Program::laws`] and [`Program::goals`], and starts [`Program::sites`] with
    /// the file's own.
    pub tests: bool,
    /// More entries for [`Program::named_types`], such as `list[Order]`.
    pub extra_types: Vec<(EcoString, Ty)>,
    /// `simulate def`s to put first in [`Program::sites`], whether or not anything calls them.
    pub extra_sites: Vec<ItemId>,
}

/// Compiles a project that has been checked and has no errors. It fails only on a function that is too large.
pub fn compile(db: &dyn Db, entry: File, roots: &Roots) -> Result<Program, Vec<Problem>> {
    let mut linker = Linker::new(db);
    let mut program = Program::default();
    let items = file_items(db, entry);
    let of_kind = |kind| {
        let is_concrete = |item: &ItemId| defs::generics(db, item.parent(db).unwrap_or(*item)).is_empty();
        items.iter().copied().filter(move |item| item.kind(db) == kind).filter(is_concrete)
    };
    let functions = || of_kind(ItemKind::Function).filter(|item| item.parent(db).is_none());
    for &item in &roots.extra_sites {
        linker.site(item, &EcoVec::new());
    }
    if roots.tests {
        linker.keeps_goals = true;
        let simulates = of_kind(ItemKind::Function).filter(|item| describe::is_simulate(db, *item));
        let concrete = simulates.filter(|item| defs::generics(db, *item).is_empty());
        concrete.for_each(|item| _ = linker.site(item, &EcoVec::new()));
        program.tests = of_kind(ItemKind::Test).map(|item| linker.export(item)).collect();
        program.laws = of_kind(ItemKind::Law).map(|item| linker.export(item)).collect();
    }
    if roots.entry {
        let main = || functions().find(|item| item.name(db) == "main");
        program.entry = of_kind(ItemKind::Script).next().or_else(main).map(|item| linker.export(item));
    }
    if roots.exports {
        let public = functions().filter(|item| !item.name(db).starts_with('_'));
        program.exports = public.map(|item| linker.export(item)).collect();
    }
    if roots.types {
        let declared = [ItemKind::Struct, ItemKind::Enum, ItemKind::Alias].into_iter().flat_map(of_kind);
        let named = declared.map(|item| (item.name(db).clone(), linker.ty(&defs::declared_ty(db, item))));
        program.named_types = named.collect();
    }
    program.named_types.extend(roots.extra_types.iter().map(|(name, ty)| (name.clone(), linker.ty(ty))));
    let files = project_files(db, &[entry]);
    let everywhere =
        |kind| files.iter().flat_map(|file| file_items(db, *file)).filter(move |item| item.kind(db) == kind);
    program.handlers = everywhere(ItemKind::Handler).map(|item| linker.handler(*item)).collect();
    linker.finish(program, &everywhere(ItemKind::Alias).copied().collect::<Vec<_>>())
}

impl Linker<'_> {
    fn export(&mut self, item: ItemId) -> Export {
        let db = self.db;
        let main = defs::main_body(db, item);
        let (source, mut parameters, result) = match item.kind(db) {
            ItemKind::Function => {
                let def = defs::function_def(db, item);
                (Source::Function(item), &def.params[..], &def.result)
            }
            ItemKind::Law => {
                (Source::Body(main), &defs::law_def(db, item).params[..], &body(db, main).result)
            }
            _ => (Source::Body(main), &[][..], &body(db, main).result),
        };
        let simulates = item.kind(db) == ItemKind::Function
            && defs::function_def(db, item).kind == FunctionKind::Simulate;
        if simulates {
            parameters = &parameters[..parameters.len() - 1];
        }
        Export {
            name: item.qualified_name(db).into(),
            doc: item.doc(db).cloned(),
            function: self
                .function(if simulates { Source::WithOwnModel(item) } else { source }, EcoVec::new()),
            location: self.location(item.loc(db)),
            parameters: parameters.iter().map(|param| self.parameter(param)).collect(),
            result: self.ty(result),
            site: simulates.then(|| self.site(item, &EcoVec::new())),
        }
    }

    fn parameter(&mut self, param: &Param) -> ExportParameter {
        let default = param.default.map(|default| self.function(Source::Body(default), EcoVec::new()));
        ExportParameter { name: param.name.clone(), ty: self.ty(&param.ty), default }
    }

    fn handler(&mut self, item: ItemId) -> Handler {
        let function = self.function(Source::Body(defs::main_body(self.db, item)), EcoVec::new());
        Handler { event: self.ty(&defs::handler_def(self.db, item).event), function }
    }
}
