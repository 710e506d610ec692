//! The embedded standard library.
//!
//! A small program must not pay for the whole prelude. So the prelude is cut into declarations by a scan of
//! its line starts, and a declaration is parsed when its name is first looked up.

use std::sync::LazyLock;

use ecow::EcoVec;
use foldhash::HashMap;
use sema_syntax::Span;

use crate::db::Sources;
use crate::items::{Unit, outline};
use crate::{Db, File, ItemId};

/// Each file's folder, stem and text.
pub(crate) const SOURCES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/stdlib.rs"));

/// One declaration of the prelude, with its doc comment.
struct Piece {
    file: usize,
    span: Span,
}

#[derive(Default)]
struct Index {
    declarations: HashMap<&'static str, Vec<Piece>>,
    extensions: HashMap<&'static str, Vec<Piece>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for (file, (_, _, text)) in SOURCES.iter().enumerate().filter(|(_, source)| source.0 == "prelude") {
        let headers = headers(text);
        let ends = headers.iter().skip(1).map(|header| header.0).chain([text.len()]);
        for (&(start, keyword, name), end) in headers.iter().zip(ends) {
            let table = if keyword == "extend" { &mut index.extensions } else { &mut index.declarations };
            table.entry(name).or_default().push(Piece { file, span: (start..end).into() });
        }
    }
    index
});

/// Where each declaration starts, with its keyword and name.
fn headers(text: &str) -> Vec<(usize, &str, &str)> {
    let (mut headers, mut offset, mut doc_start) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        if line.starts_with("##") {
            doc_start.get_or_insert(offset);
        } else {
            let start = doc_start.take().unwrap_or(offset);
            if line.starts_with(|first: char| first.is_ascii_lowercase()) {
                let mut words = line.trim_start_matches("native ").split([' ', '(', '[', ':']);
                headers.extend(words.next().zip(words.next()).map(|(keyword, name)| (start, keyword, name)));
            }
        }
        offset += line.len();
    }
    headers
}

fn units<'a>(
    db: &'a dyn Db,
    pieces: impl Iterator<Item = &'a Piece> + 'a,
) -> impl Iterator<Item = Unit> + 'a {
    pieces.map(move |piece| Unit::new(db, stdlib_files(db)[piece.file], Some(piece.span)))
}

fn items(db: &dyn Db, pieces: Option<&Vec<Piece>>) -> EcoVec<ItemId> {
    units(db, pieces.into_iter().flatten()).flat_map(|unit| outline(db, unit).iter().copied()).collect()
}

/// Every file of the standard library.
pub fn stdlib_files(db: &dyn Db) -> &[File] {
    Sources::get(db).stdlib(db)
}

/// The prelude's declaration of this name, private ones too; the first, if it is overloaded.
pub fn prelude_item(db: &dyn Db, name: &str) -> Option<ItemId> {
    prelude_items(db, name).first().copied()
}

pub(crate) fn prelude_items(db: &dyn Db, name: &str) -> EcoVec<ItemId> {
    items(db, INDEX.declarations.get(name))
}

/// The `extend` blocks of a built-in type.
pub(crate) fn extensions(db: &dyn Db, type_name: &str) -> EcoVec<ItemId> {
    items(db, INDEX.extensions.get(type_name))
}

pub(crate) fn prelude_names() -> impl Iterator<Item = &'static str> {
    INDEX.declarations.keys().copied().filter(|name| !name.starts_with('_'))
}

/// The declarations of one file of the prelude, in order.
pub(crate) fn prelude_units(db: &dyn Db, file: File) -> Vec<Unit> {
    let all = INDEX.declarations.values().chain(INDEX.extensions.values()).flatten();
    let mut pieces: Vec<&Piece> = all.filter(|piece| stdlib_files(db)[piece.file] == file).collect();
    pieces.sort_by_key(|piece| piece.span);
    units(db, pieces.into_iter()).collect()
}
