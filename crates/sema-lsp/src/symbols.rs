//! The outline of a document, and the search for declarations by name.

use sema_analysis::items::{Syntax, file_items};
use sema_analysis::{Db, ItemId, ItemKind, Loc, defs};
use serde_json::{Value, json};

use crate::cursor::{Cursor, Ranges};
use crate::hover::headline;
use crate::workspace::Workspace;

/// An editor asks again as its user types more.
const MAX_MATCHES: usize = 256;

const FIELD: u8 = 8;
const VARIANT: u8 = 22;

/// An item's name in an outline and its `SymbolKind`, if it belongs there.
fn symbol(db: &dyn Db, item: ItemId) -> Option<(String, u8)> {
    let name = item.name(db).to_string();
    let (name, kind) = match item.syntax(db) {
        Syntax::Function(_) if item.parent(db).is_some() => (name, 6),
        Syntax::Function(_) | Syntax::Law(_) => (name, 12),
        Syntax::Struct(node) => (name, if node.is_event { 24 } else { 23 }),
        Syntax::Enum(_) => (name, 10),
        Syntax::Alias(_) | Syntax::Extend(_) => (name, 5),
        Syntax::Const(_) => (name, 14),
        Syntax::Policy(_) => (name, 19),
        Syntax::Test(_) => (format!("test {name:?}"), 12),
        Syntax::Handler(_) => (format!("on {}", item.loc(db).text(db)), 24),
        Syntax::Import(_) | Syntax::Script(_) | Syntax::Broken(_) => return None,
    };
    (!name.is_empty()).then_some((name, kind))
}

pub fn outline(cursor: &Cursor) -> Value {
    let db = cursor.db;
    let range = |loc: Loc| cursor.ranges.of(loc.resolve(db).1);
    let member = |name: &str, kind, detail: String, loc| json!({"name": name, "kind": kind, "detail": detail, "range": range(loc), "selectionRange": range(loc)});
    let mut symbols: Vec<Value> = Vec::new();
    for &item in file_items(db, cursor.file) {
        let Some((name, kind)) = symbol(db, item) else { continue };
        let fields = defs::struct_def(db, item)
            .fields
            .iter()
            .map(|field| member(&field.name, FIELD, field.ty.show(db), field.loc));
        let variants = defs::enum_def(db, item)
            .variants
            .iter()
            .map(|one| member(&one.name, VARIANT, String::new(), one.loc));
        let mut found = member(&name, kind, headline(db, item), item.loc(db));
        found["children"] = fields.chain(variants).filter(|child| child["name"] != "").collect();
        // A struct's law has no span of its own.
        if item.kind(db) != ItemKind::Law || item.parent(db).is_none() {
            found["range"] = json!(cursor.ranges.of(item.span(db)));
        }
        match symbols
            .last_mut()
            .filter(|_| item.parent(db).is_some())
            .and_then(|parent| parent["children"].as_array_mut())
        {
            Some(siblings) => siblings.push(found),
            None => symbols.push(found),
        }
    }
    symbols.into()
}

/// The declarations whose names have the letters of `query`, in that order.
pub fn search(workspace: &Workspace, query: &str) -> Value {
    let matches = |name: &str| {
        let mut letters = name.chars().flat_map(char::to_lowercase);
        query.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
    };
    let mut found = Vec::new();
    for (root, project) in &workspace.projects {
        let db = &project.db;
        for (file, item) in project
            .files()
            .into_iter()
            .flat_map(|file| file_items(db, file).iter().map(move |item| (file, *item)))
        {
            found.extend(
                symbol(db, item)
                    .filter(|(name, _)| matches(name))
                    .map(|(name, kind)| (name, kind, root, file, item)),
            );
        }
    }
    found.sort_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
    let mut ranges = std::collections::HashMap::new();
    let located = found.into_iter().take(MAX_MATCHES).map(|(name, kind, root, file, item)| {
        let db = &workspace.projects[root].db;
        let range = ranges.entry((root, file)).or_insert_with(|| Ranges::new(workspace, root, file)).of(item.loc(db).resolve(db).1);
        let container = item.parent(db).map_or(file.module(db), |parent| parent.name(db));
        json!({"name": name, "kind": kind, "containerName": container, "location": {"uri": workspace.uri_of(root, file), "range": range}})
    });
    located.collect()
}
