//! What the names of a module stand for: its own declarations, then its imports, then the prelude.

use std::cmp::Ordering;

use ecow::{EcoString, EcoVec, eco_format};
use foldhash::HashMap;
use sema_base::listing;
use sema_syntax::ast;

use crate::defs::resolve::Resolver;
use crate::items::{Syntax, Unit, outline};
use crate::{Db, File, ItemId, ItemKind, Loc, Origin, Problem, Ty, habits, stdlib};

/// What a name at the top of a file stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Global {
    /// More than one only for an overloaded function of the standard library.
    Items(EcoVec<ItemId>),
    Module(File),
    /// The start of a module's name, such as `std` after `import std.fs`.
    Package(EcoString),
    /// Its declaration or import has an error, so its uses need none.
    Broken,
}

#[derive(Clone, Debug, PartialEq)]
enum Entry {
    Items(EcoVec<ItemId>),
    Module(EcoString),
    Package,
    From { module: EcoString, name: EcoString },
}

fn top_items(db: &dyn Db, file: File) -> impl Iterator<Item = ItemId> {
    let unit = (file.origin(db) != Origin::Prelude).then(|| Unit::new(db, file, None));
    unit.into_iter().flat_map(move |unit| outline(db, unit).iter().copied())
}

fn imports(db: &dyn Db, file: File) -> impl Iterator<Item = (ItemId, &ast::Import)> {
    let items = top_items(db, file).filter(move |item| item.kind(db) == ItemKind::Import);
    items.filter_map(move |item| match item.syntax(db) {
        Syntax::Import(import) => Some((item, import)),
        _ => None,
    })
}

fn declares_name(db: &dyn Db, item: ItemId) -> bool {
    use ItemKind::*;
    matches!(item.kind(db), Function | Struct | Enum | Alias | Const | Policy | Broken)
        && !item.name(db).is_empty()
}

/// The names that an import brings in.
fn bindings(import: &ast::Import) -> Vec<(&ast::Name, Entry)> {
    let module = EcoString::from(import.module.dotted());
    match &import.kind {
        ast::ImportKind::Module { alias } => {
            vec![(alias.as_ref().unwrap_or(import.module.last()), Entry::Module(module))]
        }
        ast::ImportKind::Names(names) => {
            let entry = |name: &ast::Name| Entry::From { module: module.clone(), name: name.text.clone() };
            names.iter().map(|one| (one.alias.as_ref().unwrap_or(&one.name), entry(&one.name))).collect()
        }
    }
}

/// It holds no spans, so an edit inside a declaration leaves it as it was.
#[salsa::tracked]
fn entries(db: &dyn Db, file: File) -> HashMap<EcoString, Entry> {
    let mut entries = HashMap::default();
    for item in top_items(db, file).filter(|&item| declares_name(db, item)) {
        if let Entry::Items(items) =
            entries.entry(item.name(db).clone()).or_insert(Entry::Items(EcoVec::new()))
            && (items.is_empty() || file.is_stdlib(db))
        {
            items.push(item);
        }
    }
    for (name, entry) in imports(db, file).flat_map(|(_, import)| bindings(import)) {
        entries.entry(name.text.clone()).or_insert(entry);
    }
    for (_, import) in imports(db, file) {
        if import.kind == (ast::ImportKind::Module { alias: None }) {
            entries.entry(import.module.segments[0].text.clone()).or_insert(Entry::Package);
        }
    }
    entries
}

/// What `name` stands for at the top of `file`.
pub fn lookup(db: &dyn Db, file: File, name: &str) -> Option<Global> {
    lookup_own(db, file, name).or_else(|| lookup_prelude(db, file, name))
}

pub(crate) fn lookup_prelude(db: &dyn Db, file: File, name: &str) -> Option<Global> {
    let items = stdlib::prelude_items(db, name);
    let visible = !name.starts_with('_') || file.is_stdlib(db);
    (visible && !items.is_empty()).then_some(Global::Items(items))
}

/// Like [`lookup`], without the prelude.
pub(crate) fn lookup_own(db: &dyn Db, file: File, name: &str) -> Option<Global> {
    let mut entry = entries(db, file).get(name)?;
    // Modules may import a name from each other in a circle, which is reported as a cycle of imports.
    for _ in 0..256 {
        let found = match entry {
            Entry::Items(items) if items[0].kind(db) == ItemKind::Broken => None,
            Entry::Items(items) => Some(Global::Items(items.clone())),
            Entry::Package => Some(Global::Package(name.into())),
            Entry::Module(module) => File::of_module(db, module).map(Global::Module),
            Entry::From { module, name } => {
                if let Some(next) = File::of_module(db, module).and_then(|from| entries(db, from).get(name)) {
                    entry = next;
                    continue;
                }
                File::of_module(db, &format!("{module}.{name}")).map(Global::Module)
            }
        };
        return Some(found.unwrap_or(Global::Broken));
    }
    Some(Global::Broken)
}

/// The item that `name` stands for at the top of `file`: its own, an imported one, or the prelude's.
pub fn lookup_item(db: &dyn Db, file: File, name: &str) -> Option<ItemId> {
    match lookup(db, file, name)? {
        Global::Items(items) => items.first().copied(),
        _ => None,
    }
}

/// The names that a file declares or imports, in no order.
pub fn own_names(db: &dyn Db, file: File) -> impl Iterator<Item = &str> {
    entries(db, file).keys().map(EcoString::as_str)
}

/// A file's names in the order of their beginnings, and in that of their endings.
#[salsa::tracked]
fn sorted_names(db: &dyn Db, file: File) -> [Vec<EcoString>; 2] {
    let mut names = [(); 2].map(|()| Vec::from_iter(entries(db, file).keys().cloned()));
    names[0].sort_unstable();
    names[1].sort_unstable_by(|a, b| by_ending(a, b));
    names
}

fn by_ending(a: &str, b: &str) -> Ordering {
    a.bytes().rev().cmp(b.bytes().rev())
}

/// The names of a file for which `name` may be a slip. Of very many, those that begin or end most like it, so
/// that the file's errors do not cost their number times its size.
pub(crate) fn suggestible_names<'a>(
    db: &'a dyn Db,
    file: File,
    name: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    const ALL_UP_TO: usize = 256;
    const EACH_SIDE: usize = 16;
    let [forward, backward] = sorted_names(db, file);
    let around = |names: &'a [EcoString], at: usize| {
        &names[at.saturating_sub(EACH_SIDE)..names.len().min(at + EACH_SIDE)]
    };
    let near: [&[EcoString]; 2] = match forward.len() {
        ..=ALL_UP_TO => [forward, &[]],
        _ => [
            around(forward, forward.partition_point(|other| other.as_str() < name)),
            around(backward, backward.partition_point(|other| by_ending(other, name).is_lt())),
        ],
    };
    near.into_iter().flatten().map(EcoString::as_str)
}

/// The names that can be used at the top of a file, in no order.
pub fn visible_names(db: &dyn Db, file: File) -> impl Iterator<Item = &str> {
    own_names(db, file).chain(stdlib::prelude_names().map(|name| -> &str { name }))
}

/// What `owner.name` stands for, where `owner` is a module or a package and `name` is written in `item`.
pub(crate) fn member(db: &dyn Db, item: ItemId, owner: &Global, name: &ast::Name) -> Result<Global, Problem> {
    let (file, loc, text) = (item.file(db), item.at(name.span), name.text.as_str());
    let prefix = match owner {
        _ if text.is_empty() => return Ok(Global::Broken),
        Global::Module(module) => module.module(db),
        Global::Package(prefix) => prefix,
        Global::Items(_) | Global::Broken => return Ok(Global::Broken),
    };
    if let Global::Module(module) = *owner
        && let Some(found) = lookup_own(db, module, text)
    {
        if text.starts_with('_') && !file.sees_private(db, module) {
            return Err(private(loc, text, module.module(db)));
        }
        return Ok(found);
    }
    let path = eco_format!("{prefix}.{text}");
    for import in imported_modules(db, file) {
        match import.module.strip_prefix(path.as_str()) {
            Some("") => return Ok(File::of_module(db, &path).map_or(Global::Broken, Global::Module)),
            Some(rest) if rest.starts_with('.') => return Ok(Global::Package(path)),
            _ => {}
        }
    }
    let Global::Module(module) = *owner else {
        let problem = Problem::error("unknown-name", loc, format!("`{path}` is not imported"));
        return Err(problem.with_remedy(format!("add `import {path}`")));
    };
    let is_public = |name: &&str| !name.starts_with('_');
    let names = sorted_names(db, module)[0].iter().map(EcoString::as_str).filter(is_public);
    let otherwise = match listing(names) {
        names if names.is_empty() => format!("declare it in {}", module.path(db)),
        names => format!("it has {names}"),
    };
    let problem = Problem::error("unknown-name", loc, format!("the module `{prefix}` has no `{text}`"));
    Err(problem.suggesting(
        (text, name.span),
        suggestible_names(db, module, text).filter(is_public),
        otherwise,
    ))
}

pub(crate) fn private(loc: Loc, name: &str, module: &str) -> Problem {
    Problem::error("private-name", loc, format!("`{name}` is private to the module `{module}`")).with_remedy(
        "a name that starts with `_` stays in its module; use a public one, or drop the `_` there",
    )
}

/// The import that would bring in `name`, if the standard library has it.
pub(crate) fn std_import(db: &dyn Db, name: &str) -> Option<String> {
    if File::of_module(db, &format!("std.{name}")).is_some() {
        return Some(format!("import std.{name}"));
    }
    let mut modules = stdlib::stdlib_files(db).iter().filter(|file| file.origin(db) == Origin::Std);
    let declares = |file: &&File| matches!(entries(db, **file).get(name), Some(Entry::Items(_)));
    let module = modules.find(declares).filter(|_| name.len() > 1 && !name.starts_with('_'))?;
    Some(format!("from {} import {name}", module.module(db)))
}

#[derive(Debug, PartialEq)]
pub(crate) struct ImportedModule {
    pub module: EcoString,
    pub loc: Loc,
}

/// The modules that a file may need. In `from a import b`, `b` may be a module if `a` is none.
#[salsa::tracked(returns(deref))]
pub(crate) fn imported_modules(db: &dyn Db, file: File) -> Vec<ImportedModule> {
    let mut modules = Vec::new();
    for (item, import) in imports(db, file) {
        let (module, loc) = (EcoString::from(import.module.dotted()), item.at(import.module.span()));
        modules.push(ImportedModule { module: module.clone(), loc });
        if let ast::ImportKind::Names(names) = &import.kind
            && File::of_module(db, &module).is_none()
        {
            let inner = names.iter().map(|one| eco_format!("{module}.{}", one.name.text));
            modules.extend(inner.map(|module| ImportedModule { module, loc }));
        }
    }
    modules
}

/// Names that are declared twice, and imports that find nothing.
#[salsa::tracked(returns(deref))]
pub(crate) fn problems(db: &dyn Db, file: File) -> Vec<Problem> {
    let mut problems = Vec::new();
    let entries = entries(db, file);
    for item in top_items(db, file).filter(|_| !file.is_stdlib(db)) {
        let name = item.name(db);
        match (item.kind(db), entries.get(name)) {
            (ItemKind::Extend, _) => {
                problems.push(crate::defs::resolve::stdlib_only(item.loc(db), "`extend`"))
            }
            (ItemKind::Broken, _) => {}
            (_, Some(Entry::Items(items))) if declares_name(db, item) && items[0] != item => {
                problems.push(duplicate(name, item.loc(db), items[0].loc(db)));
            }
            _ => {}
        }
    }
    for (item, import) in imports(db, file) {
        check_import(db, item, import, &mut problems);
        for (name, entry) in bindings(import).into_iter().filter(|(name, _)| !name.text.is_empty()) {
            let loc = item.at(name.span);
            match &entries[&name.text] {
                Entry::Items(items) => problems.push(duplicate(&name.text, items[0].loc(db), loc)),
                first if *first == entry => {}
                _ => problems.push(
                    Problem::error("duplicate-name", loc, format!("`{}` is imported twice", name.text))
                        .with_remedy("give one of them another name with `as`"),
                ),
            }
        }
    }
    problems
}

pub(crate) fn duplicate(name: &str, loc: Loc, first: Loc) -> Problem {
    Problem::error("duplicate-name", loc, format!("`{name}` is declared twice"))
        .with_label(first, "the other one is here")
        .with_remedy("rename or remove one of them")
}

fn check_import(db: &dyn Db, item: ItemId, import: &ast::Import, problems: &mut Vec<Problem>) {
    let name = import.module.dotted();
    let is_module =
        |inner: &ast::ImportedName| File::of_module(db, &format!("{name}.{}", inner.name.text)).is_some();
    match (File::of_module(db, &name), &import.kind) {
        _ if import.module.last().text.is_empty() => {}
        (Some(module), ast::ImportKind::Names(names)) => {
            let found = names.iter().map(|one| member(db, item, &Global::Module(module), &one.name));
            problems.extend(found.filter_map(Result::err));
        }
        (Some(_), ast::ImportKind::Module { .. }) => {}
        (None, ast::ImportKind::Names(names)) if names.iter().all(is_module) => {}
        (None, _) => problems.push(unknown_module(db, &name, item.at(import.module.span()))),
    }
}

fn unknown_module(db: &dyn Db, name: &str, loc: Loc) -> Problem {
    let problem = Problem::error("unknown-module", loc, format!("there is no module `{name}`"));
    let in_std = format!("std.{name}");
    if File::of_module(db, &in_std).is_some() {
        return problem.with_remedy(format!("the standard module is `{in_std}`")).with_fix(loc.span, in_std);
    }
    if let Some(remedy) = habits::module(name) {
        return problem.with_remedy(remedy);
    }
    let files = stdlib::stdlib_files(db).iter().filter(|file| file.origin(db) == Origin::Std);
    let standard: Vec<&str> = files.map(|file| file.module(db).as_str()).collect();
    let otherwise = match name.starts_with("std.") {
        true => format!("the standard modules are {}", standard.join(", ")),
        false => format!(
            "create {}.sema under the project's root; a Python package cannot be imported",
            name.replace('.', "/")
        ),
    };
    problem.suggesting((name, loc.span), standard, otherwise)
}

/// Reads a type as if it were written in `file`, for a command such as `sema parse`.
pub fn type_named(db: &dyn Db, file: File, text: &str) -> Result<Ty, String> {
    let parsed = sema_syntax::parse(&format!("type T = {text}\n"));
    let written = match (&parsed.module.items[..], &parsed.diagnostics[..]) {
        ([ast::Anchored { node: ast::Item::Alias(alias), .. }], [])
            if alias.refinement == Default::default() =>
        {
            &alias.ty
        }
        _ => return Err(format!("`{text}` is not a type")),
    };
    let nowhere =
        ItemId::new(db, Unit::new(db, file, None), None, ItemKind::Broken, EcoString::new(), u32::MAX);
    let mut resolver = Resolver::new(db, nowhere);
    let ty = resolver.ty(written);
    let Some(problem) = resolver.problems.first() else { return Ok(ty) };
    let found = problem.report(db).diagnostic;
    Err([found.message].into_iter().chain(found.remedy).collect::<Vec<_>>().join("; "))
}
