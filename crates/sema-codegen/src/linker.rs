//! The tables of a program, and the list of functions that are still to be compiled.

use std::hash::Hash;

use ecow::EcoVec;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use sema_analysis::describe::Describer;
use sema_analysis::{BodyId, Db, File, ItemId, Loc, Problem, Ty, defs};
use sema_bytecode::{
    Code, ConstantId, FunctionCode, FunctionId, Literal, LiteralId, Location, NativeCall, NativeId, Program,
    SourceFile, Template, TemplateId,
};
use sema_schema::{Alias, Site, Type, TypeId};

use crate::{function, goals};

type Table<T> = indexmap::IndexSet<T, RandomState>;

/// What a compiled function is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A declared function, with its contracts.
    Function(ItemId),
    /// A `simulate def` without its `by` parameter.
    WithOwnModel(ItemId),
    Body(BodyId),
    /// One expression of a predicate, by its position in a walk of the body.
    Part(BodyId, usize),
}

pub(crate) struct Linker<'db> {
    pub(crate) db: &'db dyn Db,
    pub(crate) problems: Vec<Problem>,
    pub(crate) keeps_goals: bool,
    describer: Describer<'db>,
    ids: HashMap<(Source, EcoVec<Ty>), FunctionId>,
    waiting: Vec<(FunctionId, Source, EcoVec<Ty>)>,
    functions: Vec<Option<FunctionCode>>,
    site_keys: Table<(ItemId, EcoVec<Ty>)>,
    sites: Vec<Site>,
    constants: Table<ItemId>,
    files: Table<File>,
    /// Each item's file, and where it starts there.
    anchors: HashMap<ItemId, (u32, u32)>,
    literals: Vec<Literal>,
    /// Decimals are left out, since equal ones can differ in scale.
    literal_ids: HashMap<Literal, LiteralId>,
    natives: Table<NativeCall>,
    templates: Table<Template>,
}

impl<'db> Linker<'db> {
    pub(crate) fn new(db: &'db dyn Db) -> Linker<'db> {
        Linker {
            db,
            problems: Vec::new(),
            keeps_goals: false,
            describer: Describer::new(db),
            ids: HashMap::default(),
            waiting: Vec::new(),
            functions: Vec::new(),
            site_keys: Table::default(),
            sites: Vec::new(),
            constants: Table::default(),
            files: Table::default(),
            anchors: HashMap::default(),
            literals: Vec::new(),
            literal_ids: HashMap::default(),
            natives: Table::default(),
            templates: Table::default(),
        }
    }

    /// Compiles everything that has been asked for, and completes the program. `aliases` are the user's.
    pub(crate) fn finish(
        mut self,
        mut program: Program,
        aliases: &[ItemId],
    ) -> Result<Program, Vec<Problem>> {
        loop {
            if let Some((id, source, type_args)) = self.waiting.pop() {
                self.functions[id.0 as usize] = Some(function::compile(&mut self, source, type_args));
            } else if let Some(hook) = self.describer.hooks().get(program.hooks.len()).cloned() {
                program.hooks.push(self.function(Source::Body(hook.body), hook.type_args.clone()));
                if self.keeps_goals {
                    program.goals.push(goals::of_predicate(&mut self, hook.body, hook.type_args));
                }
            } else {
                break;
            }
        }
        if !self.problems.is_empty() {
            return Err(self.problems);
        }
        let other_names: Vec<Type> = aliases.iter().filter_map(|item| self.other_name(*item)).collect();
        let mut types = self.describer.into_types();
        other_names.into_iter().for_each(|alias| _ = types.add(alias));
        Ok(Program {
            code: Code::new(self.functions.into_iter().flatten().collect()),
            types,
            sites: self.sites,
            files: self.files.iter().map(|file| source_file(self.db, *file)).collect(),
            literals: self.literals,
            natives: self.natives.into_iter().collect(),
            templates: self.templates.into_iter().collect(),
            constant_count: self.constants.len() as u32,
            ..program
        })
    }

    /// An alias with no contract is the same type as its base, so nothing refers to it. The decoder still needs
    /// its name, which may wrap an answer.
    fn other_name(&self, alias: ItemId) -> Option<Type> {
        let def = defs::alias_def(self.db, alias);
        let base = self.describer.described(&def.base).filter(|_| def.contract.is_empty())?;
        Some(Type::Alias(Alias { name: alias.name(self.db).clone(), base, contract: Default::default() }))
    }

    /// The function's id. It is compiled later, if it has not been yet.
    pub(crate) fn function(&mut self, source: Source, type_args: EcoVec<Ty>) -> FunctionId {
        *self.ids.entry((source, type_args.clone())).or_insert_with(|| {
            let id = FunctionId(self.functions.len() as u32);
            self.functions.push(None);
            self.waiting.push((id, source, type_args));
            id
        })
    }

    pub(crate) fn add_lambda(&mut self, code: FunctionCode) -> FunctionId {
        self.functions.push(Some(code));
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub(crate) fn ty(&mut self, ty: &Ty) -> TypeId {
        self.describer.ty(ty)
    }

    pub(crate) fn site(&mut self, item: ItemId, type_args: &EcoVec<Ty>) -> usize {
        let (index, is_new) = self.site_keys.insert_full((item, type_args.clone()));
        if is_new {
            self.sites.push(self.describer.site(item, type_args));
        }
        index
    }

    pub(crate) fn constant(&mut self, item: ItemId) -> ConstantId {
        ConstantId(intern(&mut self.constants, item))
    }

    pub(crate) fn literal(&mut self, literal: Literal) -> LiteralId {
        let mut add = |literal| {
            self.literals.push(literal);
            LiteralId(self.literals.len() as u32 - 1)
        };
        match literal {
            Literal::Decimal(_) => add(literal),
            _ => *self.literal_ids.entry(literal.clone()).or_insert_with(|| add(literal)),
        }
    }

    pub(crate) fn native(&mut self, native: NativeCall) -> NativeId {
        NativeId(intern(&mut self.natives, native))
    }

    pub(crate) fn template(&mut self, template: Template) -> TemplateId {
        TemplateId(intern(&mut self.templates, template))
    }

    pub(crate) fn location(&mut self, loc: Loc) -> Location {
        let (file, start) = *self.anchors.entry(loc.item).or_insert_with(|| {
            (intern(&mut self.files, loc.item.file(self.db)), loc.item.span(self.db).start)
        });
        let span = loc.span.shifted(start);
        Location { file, start: span.start, end: span.end }
    }
}

fn intern<T: Hash + Eq>(table: &mut Table<T>, entry: T) -> u32 {
    table.insert_full(entry).0 as u32
}

fn source_file(db: &dyn Db, file: File) -> SourceFile {
    SourceFile::new(file.path(db).clone(), file.text(db).into(), file.is_stdlib(db))
}
