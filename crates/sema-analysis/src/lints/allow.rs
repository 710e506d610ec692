//! `# sema: allow(name, …)`, which silences lints on its own line or, standing alone, on the next. If that line
//! opens a declaration it covers all of it, and at the head of a file, before a blank line, the whole file.

use foldhash::HashMap;
use sema_base::nearest;
use sema_syntax::ast::Comment;
use sema_syntax::{Diagnostic, Span};

use crate::items::{file_items, file_syntax};
use crate::{Db, File, ItemKind, Report};

pub(super) const UNKNOWN_LINT: &str = "unknown-lint";

/// The stretches of text in which a lint is silent, by the file's path and the lint's name.
pub(super) struct Allowed<'a>(HashMap<(&'a str, &'a str), Vec<Span>>);

impl<'a> Allowed<'a> {
    /// Adds a report for each name that is no lint's.
    pub fn read(db: &'a dyn Db, files: &[File], reports: &mut Vec<Report>) -> Allowed<'a> {
        let mut allowed = HashMap::<_, Vec<Span>>::default();
        for &file in files {
            let mut declarations = None;
            for comment in &file_syntax(db, file).module.comments {
                for name in names(&comment.text) {
                    if !super::names().any(|known| known == name) {
                        reports.push(Report { file, diagnostic: unknown(name, comment.span) });
                    }
                    let declarations = declarations.get_or_insert_with(|| declaration_ends(db, file));
                    let covered = covered(file.text(db), comment, declarations);
                    allowed.entry((file.path(db).as_str(), name)).or_default().push(covered);
                }
            }
        }
        Allowed(allowed)
    }

    /// A report is silenced at any of the places that it points to.
    pub fn covers(&self, db: &dyn Db, report: &Report) -> bool {
        let (own, diagnostic) = (report.file.path(db), &report.diagnostic);
        let labels = diagnostic.labels.iter().map(|label| (label.file.as_ref().unwrap_or(own), label.span));
        labels.chain([(own, diagnostic.span)]).any(|(path, span)| {
            let stretches = self.0.get(&(path.as_str(), diagnostic.code));
            stretches.is_some_and(|stretches| stretches.iter().any(|stretch| stretch.touches(span.start)))
        })
    }
}

fn names(comment: &str) -> impl Iterator<Item = &str> {
    let list = comment.split('#').find_map(|part| {
        let rest = part.trim_start().strip_prefix("sema:")?.trim_start().strip_prefix("allow")?;
        Some(rest.trim_start().strip_prefix('(')?.split_once(')')?.0)
    });
    list.into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty())
}

fn unknown(name: &str, span: Span) -> Diagnostic {
    let remedy = match nearest(name, super::names()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "use the name that a warning shows in brackets; an error cannot be allowed".into(),
    };
    Diagnostic::warning(UNKNOWN_LINT, span, format!("no lint is named `{name}`")).with_remedy(remedy)
}

/// The end of each declaration, by its start.
fn declaration_ends(db: &dyn Db, file: File) -> HashMap<u32, u32> {
    let declarations =
        file_items(db, file).iter().filter(|it| !matches!(it.kind(db), ItemKind::Script | ItemKind::Law));
    declarations.map(|item| item.span(db)).map(|span| (span.start, span.end)).collect()
}

fn covered(text: &str, comment: &Comment, declarations: &HashMap<u32, u32>) -> Span {
    let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let mut start = text[..comment.span.start as usize].rfind('\n').map_or(0, |end| end + 1);
    let mut lines = text[start..].split_inclusive('\n');
    let before_blank = lines.clone().nth(1).is_some_and(|line| line.trim().is_empty());
    if comment.own_line && before_blank && !text[..start].lines().any(is_code) {
        return (0..text.len()).into();
    }
    let Some(line) = lines.find(|line| {
        start += if is_code(line) { 0 } else { line.len() };
        is_code(line)
    }) else {
        return comment.span;
    };
    let code = Span::from(start + line.len() - line.trim_start().len()..start + line.trim_end().len());
    Span::new(code.start, declarations.get(&code.start).map_or(code.end, |end| code.end.max(*end)))
}
