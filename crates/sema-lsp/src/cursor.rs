//! A place in an open document, and the text around it.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, Range};
use sema_analysis::{Database, File};
use sema_driver::Project;
use sema_syntax::Span;

use crate::lines::Lines;
use crate::workspace::Workspace;

pub struct Cursor<'a> {
    pub project: &'a Project,
    pub db: &'a Database,
    pub root: &'a Path,
    pub file: File,
    pub text: &'a str,
    pub offset: u32,
    pub ranges: Ranges<'a>,
}

/// A cursor that does not hold on to the workspace.
pub struct Place {
    pub root: PathBuf,
    pub file: File,
    pub offset: u32,
}

/// Turns the spans of one file into ranges of the text that the editor has.
pub struct Ranges<'a> {
    lines: Lines<'a>,
    /// The length of a byte order mark that the editor counts and the compiler does not.
    mark: u32,
}

impl<'a> Ranges<'a> {
    pub fn new(workspace: &'a Workspace, root: &Path, file: File) -> Ranges<'a> {
        let compiled = file.text(&workspace.projects[root].db);
        let open =
            workspace.documents.values().find(|document| document.root == root && document.file == file);
        let marked = open.map(|document| document.text.as_str()).filter(|text| text.starts_with('\u{feff}'));
        Ranges { lines: Lines::new(marked.unwrap_or(compiled)), mark: marked.map_or(0, |_| 3) }
    }

    pub fn of(&self, span: Span) -> Range {
        self.lines.range(span.shifted(self.mark))
    }
}

pub fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The name that a text ends in, which may be empty.
pub fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_word).len()..]
}

/// The names joined by dots that a text ends in.
pub fn last_path(text: &str) -> &str {
    &text[text.trim_end_matches(|letter| is_word(letter) || letter == '.').len()..]
}

impl<'a> Cursor<'a> {
    pub fn new(workspace: &'a Workspace, uri: &str, position: Position) -> Option<Cursor<'a>> {
        let document = workspace.documents.get(uri)?;
        let (project, file) = (workspace.projects.get(&document.root)?, document.file);
        let (text, ranges) = (file.text(&project.db), Ranges::new(workspace, &document.root, file));
        let offset = text
            .floor_char_boundary(ranges.lines.offset(position).saturating_sub(ranges.mark as usize))
            as u32;
        Some(Cursor { project, db: &project.db, root: &document.root, file, text, offset, ranges })
    }

    pub fn place(&self) -> Place {
        Place { root: self.root.into(), file: self.file, offset: self.offset }
    }

    /// All the text before the cursor.
    pub fn before(&self) -> &'a str {
        &self.text[..self.offset as usize]
    }

    /// The cursor's line, up to the cursor.
    pub fn line(&self) -> &'a str {
        self.before().rsplit(['\n', '\r']).next().unwrap_or_default()
    }
}
