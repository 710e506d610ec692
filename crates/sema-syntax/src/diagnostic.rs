//! The one description of a problem in a program, from which every output format is rendered.

use ecow::EcoString;

use crate::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable kebab-case name, with a section in docs/errors/.
    pub code: &'static str,
    pub span: Span,
    /// One sentence that stands alone: lower case, no full stop, code in backticks.
    pub message: String,
    /// A label on `span` itself is the text under the main underline.
    pub labels: Vec<Label>,
    /// Background, such as the steps of a chain of calls.
    pub notes: Vec<String>,
    /// What to do about it.
    pub remedy: Option<String>,
    pub fix: Option<Fix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The path of the file that `span` counts from the start of, if it is not the diagnostic's own anchor.
    pub file: Option<EcoString>,
    pub span: Span,
    pub message: String,
}

/// Edits to the diagnostic's file that a tool may apply without asking.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code,
            span,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            remedy: None,
            fix: None,
        }
    }

    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(code, span, message) }
    }

    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { file: None, span, message: message.into() });
        self
    }

    /// Adds a label whose span counts from the start of `file`, which may be the diagnostic's own.
    pub fn with_label_in(
        mut self,
        file: impl Into<EcoString>,
        span: Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.labels.push(Label { file: Some(file.into()), span, message: message.into() });
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Diagnostic {
        self.remedy = Some(remedy.into());
        self
    }

    /// Adds one edit to the fix.
    pub fn with_fix(mut self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        let fix = self.fix.get_or_insert(Fix { edits: Vec::new() });
        fix.edits.push(Edit { span, replacement: replacement.into() });
        self
    }

    /// Moves every span that counts from a declaration at `anchor`, so that it counts from the file's start.
    pub fn shifted(mut self, anchor: u32) -> Diagnostic {
        let labels = self.labels.iter_mut().filter(|label| label.file.is_none()).map(|label| &mut label.span);
        let edits = self.fix.iter_mut().flat_map(|fix| &mut fix.edits).map(|edit| &mut edit.span);
        for span in labels.chain(edits).chain([&mut self.span]) {
            *span = span.shifted(anchor);
        }
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
