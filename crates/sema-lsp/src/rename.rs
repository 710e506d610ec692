//! Renaming. The edit is tried first, and refused if any name would then stand for something else.

use std::collections::HashMap;

use sema_analysis::editor::{Occurrence, occurrence_at, occurrences};
use sema_analysis::items::file_syntax;
use sema_analysis::{Database, Db, File, check_file};
use sema_syntax::Span;
use sema_syntax::ast::{ExprKind, StmtKind};
use serde_json::{Map, Value, json};

use crate::cursor::{Cursor, Place, Ranges};
use crate::navigation::{files_naming, uses_in};
use crate::server::Refusal;
use crate::workspace::Workspace;

fn renamable(db: &dyn Db, file: File, offset: u32) -> Result<Occurrence, Refusal> {
    let found = occurrence_at(db, file, offset).ok_or("there is no declared name here")?;
    let (written, declared) = (&file.text(db)[found.span.range()], found.definition.text(db));
    match written {
        _ if found.definition.item.file(db).is_stdlib(db) => {
            Err(format!("`{written}` belongs to the standard library"))
        }
        "self" => Err("`self` is a part of the language".into()),
        _ if written != declared => {
            Err(format!("`{written}` is not declared under this name; rename it where it is"))
        }
        _ => Ok(found),
    }
}

pub fn prepare(cursor: &Cursor) -> Result<Value, Refusal> {
    Ok(json!(cursor.ranges.of(renamable(cursor.db, cursor.file, cursor.offset)?.span)))
}

fn is_name(text: &str) -> bool {
    let parsed = sema_syntax::parse(&format!("({text})"));
    let only = parsed.module.script.as_ref().and_then(|script| script.node.first());
    let is_it = |kind: &ExprKind| matches!(kind, ExprKind::Name(name) if name == text && name != "_" && name != "self");
    parsed.diagnostics.is_empty()
        && only.is_some_and(|stmt| matches!(&stmt.kind, StmtKind::Expr(expr) if is_it(&expr.kind)))
}

pub fn rename(workspace: &mut Workspace, place: &Place, new_name: &str) -> Result<Value, Refusal> {
    let definition = renamable(&workspace.projects[&place.root].db, place.file, place.offset)?.definition;
    if !is_name(new_name) {
        return Err(format!("`{new_name}` cannot be a name"));
    }
    let files = files_naming(workspace, place, definition)?;
    let db = &mut workspace.projects.get_mut(&place.root).ok_or("the document is not open")?.db;
    let old_name = definition.text(db).to_owned();
    let mut edits: Vec<(File, Vec<Span>)> = Vec::new();
    for file in files {
        let mut spans = uses_in(db, file, definition);
        // An import under another name, or `value` in a field's predicate, keeps its spelling.
        spans.retain(|span| file.text(db)[span.range()] == old_name);
        if !spans.is_empty() && file_syntax(db, file).diagnostics.iter().any(|found| found.is_error()) {
            return Err(format!(
                "{} has a syntax error, which may hide a use of `{old_name}`",
                file.path(db)
            ));
        }
        edits.push((file, spans));
    }
    if !keeps_meaning(db, &edits, new_name) {
        return Err(format!("`{new_name}` would clash with another name, or change what the program means"));
    }
    let mut changes = Map::new();
    for (file, spans) in edits.into_iter().filter(|(_, spans)| !spans.is_empty()) {
        let ranges = Ranges::new(workspace, &place.root, file);
        let edits =
            spans.into_iter().map(|span| json!({"range": ranges.of(span), "newText": new_name})).collect();
        changes.extend(workspace.uri_of(&place.root, file).map(|uri| (uri, edits)));
    }
    Ok(json!({"changes": changes}))
}

/// How many errors the files have, and for each name in them, the first that stands for the same thing.
fn bindings(db: &dyn Db, edits: &[(File, Vec<Span>)]) -> (usize, Vec<usize>) {
    let errors = edits
        .iter()
        .flat_map(|(file, _)| check_file(db, *file))
        .filter(|report| report.diagnostic.is_error());
    let mut firsts = HashMap::new();
    let names = edits.iter().flat_map(|(file, _)| occurrences(db, *file)).enumerate();
    (errors.count(), names.map(|(index, found)| *firsts.entry(found.definition).or_insert(index)).collect())
}

fn keeps_meaning(db: &mut Database, edits: &[(File, Vec<Span>)], new_name: &str) -> bool {
    let before = bindings(db, edits);
    let mut originals = Vec::new();
    for (file, spans) in edits {
        let original = file.text(db).to_owned();
        let starts = [0].into_iter().chain(spans.iter().map(|span| span.end as usize));
        let ends = spans.iter().map(|span| span.start as usize).chain([original.len()]);
        let renamed =
            starts.zip(ends).map(|(start, end)| &original[start..end]).collect::<Vec<_>>().join(new_name);
        set_text(db, *file, renamed);
        originals.push((*file, original));
    }
    let after = bindings(db, edits);
    originals.into_iter().for_each(|(file, original)| set_text(db, file, original));
    after == before
}

fn set_text(db: &mut Database, file: File, text: String) {
    let (module, path) = (file.module(db).clone(), file.path(db).clone());
    db.set_file(&module, &path, text);
}
