//! Diagnostics as the editor shows them, and their quick fixes.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use gen_lsp_types::Range;
use sema_analysis::{File, Report, lints};
use sema_syntax::{Diagnostic, Span};
use serde_json::{Value, json};

use crate::cursor::Ranges;
use crate::workspace::{Workspace, is_loose};

/// More than anyone reads, and few enough for an editor to draw.
const MAX_PER_FILE: usize = 500;

/// What the editor shows now, by URI.
#[derive(Default)]
pub struct Published(HashMap<String, Shown>);

struct Shown {
    root: PathBuf,
    version: Option<i64>,
    entries: Vec<Entry>,
    /// Only a check of the whole project finds these, so only such a check may take them away.
    is_from_project: bool,
}

#[derive(PartialEq)]
struct Entry {
    range: Range,
    diagnostic: Value,
    /// Each with its title and its edits.
    fixes: Vec<(String, Value)>,
}

impl Published {
    /// An editor forgets the diagnostics of a document that it closes.
    pub fn reopen(&mut self, uri: &str) {
        self.0.remove(uri);
    }

    /// Checks the syntax, names and types of one document, and gives the update to send, if any.
    pub fn check_document(&mut self, workspace: &Workspace, uri: &str) -> Vec<Value> {
        let Some(document) = workspace.documents.get(uri) else { return Vec::new() };
        let db = &workspace.projects[&document.root].db;
        let mut reports = if document.file.is_stdlib(db) {
            Vec::new()
        } else {
            sema_analysis::check_file(db, document.file)
        };
        let has_errors = reports.iter().any(|report| report.diagnostic.is_error());
        // Warnings have levels, which only the whole check applies. Until then the old ones stay, and do not flicker.
        if !has_errors && self.0.get(uri).is_none_or(|shown| shown.is_from_project) {
            return Vec::new();
        }
        reports.retain(|report| report.diagnostic.is_error());
        reports.sort_by_key(|report| report.diagnostic.span.start);
        self.show(
            workspace,
            &document.root,
            uri,
            entries(workspace, &document.root, document.file, &reports),
            false,
        )
        .into_iter()
        .collect()
    }

    /// Runs all that `sema check` does, and gives an update for each file whose diagnostics have changed.
    pub fn check_project(&mut self, workspace: &Workspace, root: &Path) -> Vec<Value> {
        let mut by_uri: BTreeMap<String, (Vec<Entry>, bool)> = BTreeMap::new();
        let shown = self.0.iter().filter(|(_, shown)| shown.root == root).map(|(uri, _)| uri);
        let open =
            workspace.documents.iter().filter(|(_, document)| document.root == root).map(|(uri, _)| uri);
        by_uri.extend(shown.chain(open).map(|uri| (uri.clone(), Default::default())));
        if let Some(project) = workspace.projects.get(root) {
            // The programs of a loose folder are checked apart, so that an error in one does not hide another's.
            let programs: Vec<&[File]> =
                if is_loose(project) { project.roots.chunks(1).collect() } else { vec![&project.roots] };
            let mut by_file: HashMap<File, Vec<Report>> = HashMap::new();
            for reports in programs.into_iter().map(|roots| project.lint_from(roots, false)) {
                let groups = reports.chunk_by(|a, b| a.file == b.file);
                groups.for_each(|group| _ = by_file.entry(group[0].file).or_insert_with(|| group.to_vec()));
            }
            for (file, reports) in by_file.iter().filter(|(file, _)| !file.is_stdlib(&project.db)) {
                let is_from_project = !sema_analysis::check_file(&project.db, *file)
                    .iter()
                    .any(|report| report.diagnostic.is_error());
                let found = (entries(workspace, root, *file, reports), is_from_project);
                by_uri.extend(workspace.uri_of(root, *file).map(|uri| (uri, found)));
            }
        }
        // An open document is its own project's to speak of.
        by_uri.retain(|uri, _| workspace.documents.get(uri).is_none_or(|document| document.root == root));
        let updates = by_uri.into_iter().map(|(uri, (entries, is_from_project))| {
            self.show(workspace, root, &uri, entries, is_from_project)
        });
        updates.flatten().collect()
    }

    fn show(
        &mut self,
        workspace: &Workspace,
        root: &Path,
        uri: &str,
        entries: Vec<Entry>,
        is_from_project: bool,
    ) -> Option<Value> {
        let version = workspace.documents.get(uri).map(|document| document.version);
        let is_shown = self.0.get(uri).is_some_and(|old| old.entries == entries && old.version == version);
        let diagnostics: Vec<&Value> = entries.iter().map(|entry| &entry.diagnostic).collect();
        let mut update = json!({"uri": uri, "diagnostics": diagnostics});
        version.inspect(|version| update["version"] = json!(version));
        self.0.insert(uri.into(), Shown { root: root.into(), version, entries, is_from_project });
        (!is_shown).then_some(update)
    }

    pub fn quick_fixes(&self, uri: &str, range: Range) -> Value {
        let entries = self.0.get(uri).into_iter().flat_map(|shown| &shown.entries);
        let near = entries.filter(|entry| entry.range.start <= range.end && range.start <= entry.range.end);
        let action = |entry: &Entry, (title, edits): &(String, Value)| json!({"title": title, "kind": "quickfix", "diagnostics": [entry.diagnostic], "edit": {"changes": {uri: edits}}});
        near.flat_map(|entry| entry.fixes.iter().map(move |fix| action(entry, fix))).collect()
    }
}

fn entries(workspace: &Workspace, root: &Path, file: File, reports: &[Report]) -> Vec<Entry> {
    let (project, ranges) = (&workspace.projects[root], Ranges::new(workspace, root, file));
    let (db, own_uri) = (&project.db, workspace.uri_of(root, file));
    let related = |label: &sema_syntax::Label| {
        let (uri, range) = match &label.file {
            None => (own_uri.clone()?, ranges.of(label.span)),
            Some(path) => {
                let other = File::of_module(db, &project.layout.module_of(Path::new(path.as_str())))?;
                (workspace.uri_of(root, other)?, Ranges::new(workspace, root, other).of(label.span))
            }
        };
        Some(json!({"location": {"uri": uri, "range": range}, "message": label.message}))
    };
    let entry = |Report { diagnostic: found, .. }: &Report| {
        let range = ranges.of(found.span);
        let help = found.remedy.iter().map(|remedy| format!("help: {remedy}"));
        let lines = [found.message.clone()]
            .into_iter()
            .chain(help)
            .chain(found.notes.iter().map(|note| format!("note: {note}")));
        let diagnostic = json!({
            "range": range,
            "severity": if found.is_error() { 1 } else { 2 },
            "code": found.code,
            "source": "sema",
            "message": lines.collect::<Vec<_>>().join("\n"),
            "relatedInformation": found.labels.iter().filter_map(related).collect::<Vec<_>>(),
        });
        let edit = |(span, text): (Span, String)| json!({"range": ranges.of(span), "newText": text});
        let fixes = fixes(found, file.text(db))
            .into_iter()
            .map(|(title, edits)| (title, edits.into_iter().map(edit).collect()));
        Entry { range, diagnostic, fixes: fixes.collect() }
    };
    reports.iter().take(MAX_PER_FILE).map(entry).collect()
}

/// Each fix with its title: the diagnostic's own, the import that its remedy names, and silence for a lint.
fn fixes(found: &Diagnostic, text: &str) -> Vec<(String, Vec<(Span, String)>)> {
    let mut fixes = Vec::new();
    let (remedy, newline) = (
        found.remedy.as_deref().unwrap_or("fix it"),
        if text.lines().next().is_some_and(|first| text[first.len()..].starts_with('\r')) {
            "\r\n"
        } else {
            "\n"
        },
    );
    if let Some(fix) = &found.fix {
        fixes.push((
            remedy.to_owned(),
            fix.edits.iter().map(|edit| (edit.span, edit.replacement.clone())).collect(),
        ));
    }
    let code = remedy.strip_prefix("add `").and_then(|rest| rest.split('`').next());
    if let Some(import) = code.filter(|code| code.starts_with("import ") || code.starts_with("from ")) {
        // Comments that open a file are about it, unless they stand right above a declaration.
        let header: usize =
            text.split_inclusive('\n').take_while(|line| line.starts_with('#')).map(str::len).sum();
        let is_attached = text[..header].starts_with("##") && !text[header..].starts_with(['\n', '\r']);
        let at = Span::at(if is_attached { 0 } else { header as u32 });
        fixes.push((format!("add `{import}`"), vec![(at, format!("{import}{newline}"))]));
    }
    if !found.is_error() && lints::names().any(|name| name == found.code) {
        let start = text[..found.span.start as usize].rfind('\n').map_or(0, |end| end + 1);
        let indent = &text[start..text.len() - text[start..].trim_start_matches([' ', '\t']).len()];
        let comment = format!("{indent}# sema: allow({}){newline}", found.code);
        fixes.push((format!("allow `{}` here", found.code), vec![(Span::at(start as u32), comment)]));
    }
    fixes
}
