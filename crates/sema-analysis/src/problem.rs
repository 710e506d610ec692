//! Places in a program, and diagnostics that do not change when their item only moves.

use sema_base::nearest;
use sema_syntax::{Diagnostic, Span};

use crate::items::item_text;
use crate::{Db, File, ItemId};

/// A place in the source. `span` counts from the start of `item`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loc {
    pub item: ItemId,
    pub span: Span,
}

impl Loc {
    /// The file, and the span from its start. A query that calls this runs again after every edit of the
    /// file, so keep the `Loc` for as long as possible.
    pub fn resolve(self, db: &dyn Db) -> (File, Span) {
        (self.item.file(db), self.span.shifted(self.item.span(db).start))
    }

    /// The source text here.
    pub fn text(self, db: &dyn Db) -> &str {
        item_text(db, self.item).get(self.span.range()).unwrap_or_default()
    }
}

/// A diagnostic as queries keep it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    /// The item from whose start the diagnostic's spans count.
    item: ItemId,
    diagnostic: Box<Diagnostic>,
    labels: Vec<(Loc, String)>,
}

/// A finished diagnostic. Its spans count from the start of `file`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Report {
    pub file: File,
    pub diagnostic: Diagnostic,
}

impl Problem {
    pub fn error(code: &'static str, loc: Loc, message: impl Into<String>) -> Problem {
        Problem::new(loc.item, Diagnostic::error(code, loc.span, message))
    }

    pub fn warning(code: &'static str, loc: Loc, message: impl Into<String>) -> Problem {
        Problem::new(loc.item, Diagnostic::warning(code, loc.span, message))
    }

    fn new(item: ItemId, diagnostic: Diagnostic) -> Problem {
        Problem { item, diagnostic: Box::new(diagnostic), labels: Vec::new() }
    }

    /// Adds a label, which may be in any item of any file.
    pub fn with_label(mut self, loc: Loc, message: impl Into<String>) -> Problem {
        self.labels.push((loc, message.into()));
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Problem {
        self.diagnostic.notes.push(note.into());
        self
    }

    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Problem {
        self.diagnostic.remedy = Some(remedy.into());
        self
    }

    /// Adds an edit, within the problem's own item, that a tool may apply.
    pub fn with_fix(mut self, span: Span, replacement: impl Into<String>) -> Problem {
        *self.diagnostic = self.diagnostic.with_fix(span, replacement);
        self
    }

    /// Proposes the nearest candidate in place of `name`, which stands at `span`; with none, gives `otherwise`.
    pub(crate) fn suggesting<'a>(
        self,
        (name, span): (&str, Span),
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> Problem {
        match nearest(name, candidates) {
            Some(found) => self.with_remedy(format!("did you mean `{found}`?")).with_fix(span, found),
            None => self.with_remedy(otherwise),
        }
    }

    pub fn code(&self) -> &'static str {
        self.diagnostic.code
    }

    pub fn loc(&self) -> Loc {
        self.item.at(self.diagnostic.span)
    }

    pub fn is_error(&self) -> bool {
        self.diagnostic.is_error()
    }

    pub fn report(&self, db: &dyn Db) -> Report {
        let file = self.item.file(db);
        let mut diagnostic = (*self.diagnostic).clone().shifted(self.item.span(db).start);
        for (loc, message) in &self.labels {
            diagnostic = match loc.resolve(db) {
                (other, span) if other == file => diagnostic.with_label(span, message),
                (other, span) => diagnostic.with_label_in(other.path(db).clone(), span, message),
            };
        }
        Report { file, diagnostic }
    }
}
