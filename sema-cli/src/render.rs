//! Diagnostics as text for a person, and as JSON for a tool.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::IsTerminal;
use std::ops::Range;

use ariadne::{Color, Config, IndexType, Label, ReportKind, Source};
use sema_analysis::File;
use sema_driver::{Project, Report};
use sema_runtime::printable;
use sema_syntax::{Diagnostic, Span};
use serde_json::{Value, json};

/// Nobody reads more, and the first ones are the ones to mend.
const REPORTS_SHOWN: usize = 100;
/// In characters. A longer line is generated or damaged, and quoting it would bury the message.
const LONGEST_QUOTED_LINE: usize = 400;

pub fn stderr_has_colour() -> bool {
    has_colour(&std::io::stderr())
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn text(project: &Project, reports: &[Report], colour: bool) -> String {
    let mut sources = Sources::new(project);
    let mut out = String::new();
    for report in reports.iter().take(REPORTS_SHOWN) {
        out += &sources.render(report, colour);
        out.push('\n');
    }
    if let rest @ 1.. = reports.len().saturating_sub(REPORTS_SHOWN) {
        _ = writeln!(out, "{rest} more are not shown; `--json` lists all.");
    }
    out
}

/// Lines and columns count from 1, and columns count characters.
pub fn json(project: &Project, reports: &[Report]) -> Vec<Value> {
    let mut sources = Sources::new(project);
    reports.iter().map(|report| sources.json(report)).collect()
}

/// The files that reports point into, by path, each indexed when it is first needed.
struct Sources<'a> {
    project: &'a Project,
    files: HashMap<String, File>,
    indexed: HashMap<String, Source>,
}

impl<'a> Sources<'a> {
    fn new(project: &'a Project) -> Sources<'a> {
        Sources { project, files: HashMap::new(), indexed: HashMap::new() }
    }

    fn source(&mut self, path: &str) -> &Source {
        let db = &self.project.db;
        if self.files.is_empty() {
            let files =
                self.project.files().into_iter().chain(sema_analysis::stdlib_files(db).iter().copied());
            self.files = files.map(|file| (file.path(db).to_string(), file)).collect();
        }
        let text = || Source::from(harmless(self.files.get(path).map_or("", |file| file.text(db))));
        self.indexed.entry(path.into()).or_insert_with(text)
    }

    /// The line and column of a byte, and the length of that line.
    fn position(&mut self, path: &str, offset: usize) -> (usize, usize, usize) {
        let source = self.source(path);
        let Some((line, index, byte)) = source.get_byte_line(offset.min(source.text().len())) else {
            return (1, 1, 0);
        };
        let text = source.get_line_text(line).unwrap_or_default();
        (index + 1, text[..text.floor_char_boundary(byte)].chars().count() + 1, line.len())
    }

    /// The span within the file, on character boundaries, which is what ariadne demands.
    fn place(&mut self, path: &str, span: Span) -> (String, Range<usize>) {
        let text = self.source(path).text();
        let start = text.floor_char_boundary(span.start as usize);
        (path.into(), start..text.ceil_char_boundary(span.end as usize).max(start))
    }

    fn render(&mut self, report: &Report, colour: bool) -> String {
        let (diagnostic, path) = (&report.diagnostic, report.file.path(&self.project.db).as_str());
        let (word, tint) =
            if diagnostic.is_error() { ("error", Color::Red) } else { ("warning", Color::Yellow) };
        let heading = format!("{word}[{}]", diagnostic.code);
        let own =
            diagnostic.labels.iter().find(|label| label.file.is_none() && label.span == diagnostic.span);
        let mut labels =
            vec![(self.place(path, diagnostic.span), own.map_or("here", |label| &label.message), tint)];
        for label in diagnostic.labels.iter().filter(|label| Some(*label) != own) {
            labels.push((
                self.place(label.file.as_deref().unwrap_or(path), label.span),
                &label.message,
                Color::Blue,
            ));
        }
        let mut is_quotable = |(path, range): &(String, Range<usize>)| {
            [range.start, range.end].iter().all(|at| self.position(path, *at).2 <= LONGEST_QUOTED_LINE)
        };
        if !is_quotable(&labels[0].0) {
            return self.without_excerpt(&heading, path, diagnostic);
        }
        labels.retain(|(place, ..)| is_quotable(place));
        let main = labels[0].0.clone();
        // In source order, so that ariadne draws one excerpt for each file.
        labels.sort_by_key(|((file, range), ..)| (file != path, file.clone(), range.start));
        let mut builder =
            ariadne::Report::build(ReportKind::Custom(&heading, tint), main)
                .with_config(Config::new().with_color(colour).with_index_type(IndexType::Byte))
                .with_message(printable(&diagnostic.message))
                .with_labels(labels.into_iter().map(|(place, text, tint)| {
                    Label::new(place).with_message(printable(text)).with_color(tint)
                }));
        builder.with_notes(diagnostic.notes.iter().map(|note| printable(note)));
        builder.with_helps(diagnostic.remedy.iter().map(|remedy| printable(remedy)));
        let mut bytes = Vec::new();
        _ = builder.finish().write(&mut *self, &mut bytes);
        let text = String::from_utf8_lossy(&bytes);
        // ariadne colours a heading of our own whatever its configuration says.
        let text = if colour {
            text.into_owned()
        } else {
            format!("{heading}:{}", &text[text.find(' ').unwrap_or(0)..])
        };
        text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    fn without_excerpt(&mut self, heading: &str, path: &str, diagnostic: &Diagnostic) -> String {
        let (line, column, _) = self.position(path, diagnostic.span.start as usize);
        let mut out = format!("{heading}: {}\n  at {path}:{line}:{column}\n", diagnostic.message);
        diagnostic.notes.iter().for_each(|note| _ = writeln!(out, "  Note: {note}"));
        diagnostic.remedy.iter().for_each(|remedy| _ = writeln!(out, "  Help: {remedy}"));
        printable(&out).to_string()
    }

    fn json(&mut self, report: &Report) -> Value {
        let (diagnostic, path) = (&report.diagnostic, report.file.path(&self.project.db).as_str());
        let labels: Vec<Value> = (diagnostic.labels.iter())
            .map(|label| {
                self.located(
                    label.file.as_deref().unwrap_or(path),
                    label.span,
                    json!({"message": label.message}),
                )
            })
            .collect();
        let edits: Vec<Value> = (diagnostic.fix.iter().flat_map(|fix| &fix.edits))
            .map(|edit| self.located(path, edit.span, json!({"replacement": edit.replacement})))
            .collect();
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        let head = json!({"severity": severity, "code": diagnostic.code, "message": diagnostic.message});
        let mut object = self.located(path, diagnostic.span, head);
        object["remedy"] = json!(diagnostic.remedy);
        object["notes"] = json!(diagnostic.notes);
        object["labels"] = labels.into();
        object["fix"] = edits.into();
        object
    }

    fn located(&mut self, path: &str, span: Span, mut object: Value) -> Value {
        object["file"] = path.into();
        for (offset, names) in [(span.start, ["line", "column"]), (span.end, ["end_line", "end_column"])] {
            let (line, column, _) = self.position(path, offset as usize);
            (object[names[0]], object[names[1]]) = (line.into(), column.into());
        }
        object
    }
}

impl ariadne::Cache<String> for Sources<'_> {
    type Storage = String;

    fn fetch(&mut self, path: &String) -> Result<&Source, impl std::fmt::Debug> {
        Ok::<_, ()>(self.source(path))
    }

    fn display<'p>(&self, path: &'p String) -> Option<impl std::fmt::Display + 'p> {
        Some(printable(path))
    }
}

/// Swaps each character that would steer a terminal, or that ariadne would take for a line break, for a visible
/// one of the same length in bytes, so that spans still hold.
fn harmless(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' | '\r' | '\t' => c,
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_ascii_control() => '?',
        _ if c.is_control() => '¿',
        _ => c,
    };
    text.chars().map(visible).collect()
}
