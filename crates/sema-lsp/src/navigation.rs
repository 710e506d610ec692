//! From a name to its declaration, and to its uses.

use std::path::Path;

use sema_analysis::editor::{Occurrence, items_at, occurrence_at, occurrences};
use sema_analysis::items::Syntax;
use sema_analysis::scope::{self, Global};
use sema_analysis::{Db, File, Loc};
use sema_syntax::Span;
use serde_json::{Value, json};

use crate::cursor::{Cursor, Place, Ranges, is_word, last_word};
use crate::server::Refusal;
use crate::workspace::{Workspace, searched_files};

pub fn location(workspace: &Workspace, root: &Path, file: File, span: Span) -> Option<Value> {
    Some(json!({"uri": workspace.uri_of(root, file)?, "range": Ranges::new(workspace, root, file).of(span)}))
}

pub fn definition(workspace: &mut Workspace, place: &Place) -> Result<Value, Refusal> {
    let db = &workspace.projects[&place.root].db;
    let declared = occurrence_at(db, place.file, place.offset).map(|found| found.definition.resolve(db));
    let Some((file, span)) = declared.or_else(|| Some((module_at(db, place)?, Span::default()))) else {
        return Ok(Value::Null);
    };
    if file.is_stdlib(db) {
        workspace
            .unpack_library()
            .map_err(|error| format!("cannot write out the standard library: {error}"))?;
    }
    Ok(json!(location(workspace, &place.root, file, span)))
}

/// The module that is named at a place, in an import or before a dot.
fn module_at(db: &dyn Db, &Place { file, offset, .. }: &Place) -> Option<File> {
    if let Some(Syntax::Import(import)) = items_at(db, file, offset).next().map(|item| item.syntax(db)) {
        return File::of_module(db, &import.module.dotted());
    }
    let (before, after) = file.text(db).split_at(offset as usize);
    let word = format!("{}{}", last_word(before), after.split(|letter| !is_word(letter)).next()?);
    match scope::lookup(db, file, &word)? {
        Global::Module(module) => Some(module),
        _ => None,
    }
}

/// Where a declared name is written in one file, its declaration included.
pub fn uses_in(db: &dyn Db, file: File, definition: Loc) -> Vec<Span> {
    let is_use = |found: &Occurrence| found.definition == definition;
    occurrences(db, file).into_iter().filter(is_use).map(|found| found.span).collect()
}

pub fn highlights(cursor: &Cursor) -> Option<Vec<Value>> {
    let found = occurrence_at(cursor.db, cursor.file, cursor.offset)?;
    let spans = uses_in(cursor.db, cursor.file, found.definition);
    Some(spans.into_iter().map(|span| json!({"range": cursor.ranges.of(span)})).collect())
}

/// The files that may use a declared name: those that spell it, since an import has to.
pub fn files_naming(workspace: &mut Workspace, place: &Place, definition: Loc) -> Result<Vec<File>, Refusal> {
    let project = workspace.projects.get_mut(&place.root).ok_or("the document is not open")?;
    let files = searched_files(project).map_err(|error| error.to_string())?;
    let name = definition.text(&project.db);
    Ok(files
        .into_iter()
        .filter(|file| *file == place.file || file.text(&project.db).contains(name))
        .collect())
}

pub fn references(
    workspace: &mut Workspace,
    place: &Place,
    with_declaration: bool,
) -> Result<Value, Refusal> {
    let Some(found) = occurrence_at(&workspace.projects[&place.root].db, place.file, place.offset) else {
        return Ok(Value::Null);
    };
    let files = files_naming(workspace, place, found.definition)?;
    let db = &workspace.projects[&place.root].db;
    let (declaration, mut locations) = (found.definition.resolve(db), Vec::new());
    for file in files {
        let (uri, ranges) = (workspace.uri_of(&place.root, file), Ranges::new(workspace, &place.root, file));
        let spans = uses_in(db, file, found.definition)
            .into_iter()
            .filter(|span| with_declaration || (file, *span) != declaration);
        locations.extend(spans.map(|span| json!({"uri": uri, "range": ranges.of(span)})));
    }
    Ok(locations.into())
}
