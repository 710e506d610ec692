//! Completion, and the signature of the call that is being typed. The editor filters the names by what is typed.

mod context;

use std::collections::HashSet;

use gen_lsp_types::Position;
use sema_analysis::scope::{self, Global};
use sema_analysis::{File, ItemId, ItemKind, Origin, Ty, defs, methods_of, stdlib_files};
use serde_json::{Value, json};

use crate::cursor::{Cursor, last_path, last_word};
use crate::hover::{headline, show_variant};
use crate::workspace::Workspace;
use context::{Call, Named};

const KEYWORDS: &str = "and as assert break budget by case check coerce const continue def elif else emit ensure enum \
    event example false for from if import in invariant lambda law match model monitor mut not on or pass policy repair \
    require return sem semantics simulate struct test trace true type where while with None Some Ok Err";

/// The protocol's `CompletionItemKind`.
#[derive(Clone, Copy)]
enum Kind {
    Method = 2,
    Function = 3,
    Field = 5,
    Variable = 6,
    Module = 9,
    Enum = 13,
    Keyword = 14,
    Variant = 20,
    Constant = 21,
    Struct = 22,
}

/// The proposals so far. They are offered in this order, and a name only once.
struct Proposals<'c, 'a> {
    cursor: &'c Cursor<'a>,
    names: HashSet<String>,
    items: Vec<Value>,
}

/// Loads the module of a half-typed `from … import`, which nothing imports yet.
pub fn load_imported(workspace: &mut Workspace, uri: &str, position: Position) -> Option<()> {
    let cursor = Cursor::new(workspace, uri, position)?;
    let module = cursor.line().strip_prefix("from ")?.split_whitespace().next()?;
    let (root, path) = (cursor.root.to_owned(), cursor.project.layout.path_of(module));
    workspace.projects.get_mut(&root)?.load_with_imports(&[path]).1.ok()
}

pub fn complete(cursor: &Cursor) -> Value {
    let mut proposals = Proposals { cursor, names: HashSet::new(), items: Vec::new() };
    let before = cursor.before().strip_suffix(last_word(cursor.before())).unwrap_or_default();
    let words: Vec<&str> = cursor.line().split(' ').filter(|word| !word.is_empty()).collect();
    match words[..] {
        _ if cursor.open_brackets().is_none() => {}
        ["from", module, "import", ..] => {
            File::of_module(cursor.db, module).into_iter().for_each(|module| proposals.module(module))
        }
        ["import" | "from", ..] if cursor.line().trim_start().contains(' ') => {
            proposals.modules(last_path(before))
        }
        _ if before.ends_with('.') => {
            cursor.named_before(before.len() - 1).into_iter().for_each(|owner| proposals.members(owner))
        }
        _ => proposals.names_in_sight(words.first() == Some(&"case")),
    }
    proposals.items.into()
}

impl Proposals<'_, '_> {
    fn add(&mut self, label: &str, kind: Kind, detail: String, doc: Option<&str>) {
        if !label.is_empty() && self.names.insert(label.into()) {
            let mut item = json!({"label": label, "kind": kind as u8, "detail": detail, "sortText": format!("{:06}", self.items.len())});
            doc.inspect(|doc| item["documentation"] = json!(doc));
            self.items.push(item);
        }
    }

    fn is_visible(&self, name: &str, owner: File) -> bool {
        !name.starts_with('_') || owner == self.cursor.file
    }

    fn item(&mut self, label: &str, item: ItemId) {
        let db = self.cursor.db;
        let kind = match item.kind(db) {
            ItemKind::Function if item.parent(db).is_some() => Kind::Method,
            ItemKind::Function => Kind::Function,
            ItemKind::Enum => Kind::Enum,
            ItemKind::Struct | ItemKind::Alias => Kind::Struct,
            _ => Kind::Constant,
        };
        if self.is_visible(label, item.file(db)) {
            self.add(label, kind, headline(db, item), item.doc(db).map(|doc| doc.as_str()));
        }
    }

    fn globals<'n>(&mut self, file: File, names: impl Iterator<Item = &'n str>) {
        let mut names: Vec<&str> = names.collect();
        names.sort_unstable();
        for name in names {
            match scope::lookup(self.cursor.db, file, name) {
                Some(Global::Items(items))
                    if file == self.cursor.file || items[0].file(self.cursor.db) == file =>
                {
                    self.item(name, items[0])
                }
                Some(Global::Module(module)) if file == self.cursor.file => {
                    self.add(name, Kind::Module, module.module(self.cursor.db).to_string(), None)
                }
                _ => {}
            }
        }
    }

    fn module(&mut self, module: File) {
        self.globals(module, scope::own_names(self.cursor.db, module));
    }

    /// The next part of each module's name that starts with `typed`.
    fn modules(&mut self, typed: &str) {
        let (db, layout) = (self.cursor.db, &self.cursor.project.layout);
        let standard = stdlib_files(db).iter().filter(|file| file.origin(db) == Origin::Std);
        for rest in standard.filter_map(|file| file.module(db).strip_prefix(typed)) {
            self.add(rest.split('.').next().unwrap_or(rest), Kind::Module, String::new(), None);
        }
        let entries =
            std::fs::read_dir(layout.root.join(typed.replace('.', "/"))).into_iter().flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let is_module = path.is_dir() || path.extension().is_some_and(|extension| extension == "sema");
            if is_module
                && last_word(&name) == name
                && format!("{typed}{name}") != self.cursor.file.module(db).as_str()
            {
                self.add(&name, Kind::Module, String::new(), None);
            }
        }
    }

    fn variants(&mut self, ty: &Ty) {
        let db = self.cursor.db;
        match ty {
            Ty::Enum(item, _) => {
                defs::enum_def(db, *item).variants.iter().for_each(|one| {
                    self.add(&one.name, Kind::Variant, show_variant(db, one), one.sem.as_deref())
                });
            }
            Ty::Option(_) => {
                ["Some", "None"].into_iter().for_each(|name| self.add(name, Kind::Variant, ty.show(db), None))
            }
            Ty::Result(..) => {
                ["Ok", "Err"].into_iter().for_each(|name| self.add(name, Kind::Variant, ty.show(db), None))
            }
            _ => {}
        }
    }

    fn members(&mut self, owner: Named) {
        let db = self.cursor.db;
        let (ty, is_value) = match owner {
            Named::Module(module) => return self.module(module),
            Named::Value(ty) => (ty, true),
            Named::Variant(item, _) => (defs::declared_ty(db, item), true),
            Named::Type(ty) => (ty, false),
            Named::Function(..) => return,
        };
        match ty.base(db) {
            Ty::Struct(item, args) if is_value => {
                for field in &defs::struct_def(db, item).fields {
                    if self.is_visible(&field.name, item.file(db)) {
                        self.add(
                            &field.name,
                            Kind::Field,
                            field.ty.substitute(&args).show(db),
                            field.contract.sem.as_deref(),
                        );
                    }
                }
            }
            base if !is_value => self.variants(&base),
            _ => {}
        }
        for method in methods_of(db, &ty) {
            if is_value == (defs::function_def(db, method).receiver != defs::Receiver::None) {
                self.item(method.name(db), method);
            }
        }
        if !is_value && matches!(ty, Ty::Struct(item, _) | Ty::Alias(item, _) if !item.is_prelude(db, "log"))
        {
            self.add("try_new", Kind::Method, format!("Result[{}, DecodeError]", ty.show(db)), None);
        }
    }

    fn names_in_sight(&mut self, is_arm: bool) {
        let (cursor, db) = (self.cursor, self.cursor.db);
        if let Some(subject) = is_arm.then(|| cursor.subject()).flatten() {
            self.variants(&subject);
        }
        if let Some(call) = cursor.call() {
            self.arguments(&call);
        }
        cursor
            .variables()
            .into_iter()
            .for_each(|(name, ty)| self.add(name, Kind::Variable, ty.show(db), None));
        self.globals(cursor.file, scope::own_names(db, cursor.file));
        defs::BUILTIN_TYPES.iter().for_each(|name| self.add(name, Kind::Struct, String::new(), None));
        self.globals(cursor.file, scope::visible_names(db, cursor.file));
        KEYWORDS.split_whitespace().for_each(|word| self.add(word, Kind::Keyword, String::new(), None));
    }

    /// The keywords that a call still takes; or, after one, the option words that it takes.
    fn arguments(&mut self, call: &Call) {
        let given: Vec<Option<&str>> = call.arguments.iter().map(|argument| keyword(argument)).collect();
        for (name, ty) in forms(self.cursor, &call.callee).into_iter().flat_map(|form| form.params) {
            match given.last() {
                Some(Some(current))
                    if *current == name
                        && matches!(ty, Ty::Enum(item, _) if item.file(self.cursor.db).is_stdlib(self.cursor.db)) =>
                {
                    self.variants(&ty)
                }
                Some(None) if !given.contains(&Some(&name)) && !name.starts_with(['_', '*']) => {
                    self.add(&format!("{name}="), Kind::Field, ty.show(self.cursor.db), None);
                }
                _ => {}
            }
        }
    }
}

/// The `name` of an argument `name=…`.
fn keyword(argument: &str) -> Option<&str> {
    let (name, value) = argument.split_once('=')?;
    (last_word(name) == name && !value.starts_with('=')).then_some(name)
}

/// One way to call something.
struct Form {
    name: String,
    params: Vec<(String, Ty)>,
    result: Ty,
    doc: Option<String>,
}

fn forms(cursor: &Cursor, callee: &Named) -> Vec<Form> {
    let db = cursor.db;
    let building = |item: ItemId, variant: u32, name: &str| Form {
        name: name.into(),
        params: defs::fields_of(db, item, variant)
            .iter()
            .map(|field| (field.name.to_string(), field.ty.clone()))
            .collect(),
        result: defs::declared_ty(db, item),
        doc: item.doc(db).map(String::from),
    };
    let calling = |function: &ItemId, is_on_value: bool| {
        let def = defs::function_def(db, *function);
        let params = def.params.iter().skip(usize::from(is_on_value && def.receiver != defs::Receiver::None));
        let param = |param: &defs::Param| {
            (format!("{}{}", if param.variadic { "*" } else { "" }, param.name), param.ty.clone())
        };
        Form {
            name: function.name(db).into(),
            params: params.map(param).collect(),
            result: def.result.clone(),
            doc: function.doc(db).map(String::from),
        }
    };
    match callee {
        Named::Function(overloads, is_on_value) => {
            overloads.iter().map(|function| calling(function, *is_on_value)).collect()
        }
        Named::Type(Ty::Struct(item, _)) => vec![building(*item, 0, item.name(db))],
        Named::Type(ty) => {
            match scope::lookup(db, cursor.file, ty.name(db)).and_then(|found| cursor.declared(found)) {
                Some(function @ Named::Function(..)) => forms(cursor, &function),
                _ => Vec::new(),
            }
        }
        Named::Variant(item, variant) => {
            vec![building(*item, *variant, &defs::enum_def(db, *item).variants[*variant as usize].name)]
        }
        Named::Value(_) | Named::Module(_) => Vec::new(),
    }
}

pub fn signature_help(cursor: &Cursor) -> Option<Value> {
    let call = cursor.call()?;
    let forms = forms(cursor, &call.callee);
    let active = |form: &Form| match keyword(call.arguments.last()?) {
        Some(name) => form.params.iter().position(|(param, _)| param == name),
        None => form
            .params
            .iter()
            .enumerate()
            .position(|(at, (param, _))| at + 1 == call.arguments.len() || param.starts_with('*')),
    };
    let signature = |form: &Form| {
        let params: Vec<String> =
            form.params.iter().map(|(name, ty)| format!("{name}: {}", ty.show(cursor.db))).collect();
        json!({
            "label": format!("{}({}) -> {}", form.name, params.join(", "), form.result.show(cursor.db)),
            "documentation": form.doc.as_deref().unwrap_or_default(),
            "parameters": params.iter().map(|label| json!({"label": label})).collect::<Vec<_>>(),
            "activeParameter": active(form).unwrap_or(params.len()),
        })
    };
    let chosen = forms.iter().position(|form| active(form).is_some()).unwrap_or(0);
    (!forms.is_empty()).then(
        || json!({"signatures": forms.iter().map(signature).collect::<Vec<_>>(), "activeSignature": chosen}),
    )
}
