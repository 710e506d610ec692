//! A file of labelled examples: JSON Lines, a JSON array or CSV. A row has the clause's values and `holds`.

use std::path::Path;

use sema_runtime::Runtime;
use sema_runtime::calibration::{label, render, subject_types};
use sema_schema::{Field, Judged, Type, TypeId, Types};
use sema_value::{Json, Str, Value};
use sema_wire::table::Table;
use sema_wire::{Failure, Options, loose_eq, read_json};

use crate::ProjectError;

const HOLDS: &str = "holds";

/// The member that may give all the values, in the clause's order.
const POSITIONAL: &str = "args";

pub(super) struct Labelled {
    /// Such as `line 7`.
    pub place: String,
    pub holds: bool,
    /// As the judge is shown it.
    pub text: String,
}

struct Subject<'a> {
    /// As the clause writes it, and then any shorter name that no other value has.
    names: Vec<&'a str>,
    ty: TypeId,
}

pub(super) fn read(runtime: &Runtime, judged: &Judged, path: &Path) -> Result<Vec<Labelled>, String> {
    let types = &runtime.world().program().types;
    let text =
        std::fs::read_to_string(path).map_err(|error| ProjectError::Read(path.into(), error).to_string())?;
    let subjects = subjects(types, judged);
    let example = |(place, row): (String, Json)| {
        let read = || Ok((holds(&row)?, render(types, judged, &values(runtime, &subjects, &row)?)?));
        let (holds, text) = read().map_err(|why: String| format!("{place}: {why}"))?;
        Ok(Labelled { place, holds, text })
    };
    let is_json = path.extension().is_some_and(|it| it == "jsonl" || it == "json");
    let rows = rows(text.trim_start_matches('\u{feff}'), is_json, types, &subjects);
    let examples = rows.and_then(|rows| rows.into_iter().map(example).collect());
    examples.map_err(|why: String| format!("{}, {why}", path.display()))
}

fn subjects<'a>(types: &Types, judged: &'a Judged) -> Vec<Subject<'a>> {
    let spellings = |written: &'a Str| {
        let is_path = written.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
        [label(written), written.rsplit('.').next().filter(|_| is_path).unwrap_or(written)]
    };
    let subject = |(written, ty): (&'a Str, &TypeId)| {
        let others = || judged.subject_names.iter().filter(|other| *other != written).flat_map(spellings);
        let short =
            spellings(written).into_iter().filter(|name| *name != HOLDS && !others().any(|it| it == *name));
        Subject { names: std::iter::once(written.as_str()).chain(short).collect(), ty: *ty }
    };
    judged.subject_names.iter().zip(subject_types(types, judged)).map(subject).collect()
}

fn rows(
    text: &str,
    is_json: bool,
    types: &Types,
    subjects: &[Subject],
) -> Result<Vec<(String, Json)>, String> {
    let placed = |noun: &str, (at, row): (usize, Json)| (format!("{noun} {}", at + 1), row);
    match (text.trim_start().chars().next(), read_json(text)) {
        (Some('['), Ok(Json::Array(rows))) => {
            Ok(rows.iter().cloned().enumerate().map(|it| placed("row", it)).collect())
        }
        (Some('['), Err(failure)) => Err(format!("which is not JSON: {}", defects(&failure))),
        (first, _) if first == Some('{') || is_json => {
            let text = text.replace("\r\n", "\n");
            let lines = text.split(['\n', '\r']).enumerate().filter(|(_, line)| !line.trim().is_empty());
            let row = |(at, line)| match read_json(line) {
                Ok(row) => Ok(placed("line", (at, row))),
                Err(failure) => {
                    Err(format!("line {}: each line must be one JSON object: {}", at + 1, defects(&failure)))
                }
            };
            lines.map(row).collect()
        }
        _ => {
            let as_csv = |why| format!("read as CSV: {why}");
            let mut table = Table::read_headed(text, None).map_err(as_csv)?;
            // A space after the separator would move the score.
            table.rows.iter_mut().flat_map(|row| &mut row.cells).for_each(|cell| *cell = cell.trim().into());
            let named = subjects.iter().flat_map(|it| it.names.iter().map(|name| Field::new(*name, it.ty)));
            let fields =
                Vec::from_iter(named.chain(subjects.iter().flat_map(|it| it.fields(types)).cloned()));
            let objects = table.objects(types, &fields).map_err(as_csv)?;
            Ok(table.rows[1..].iter().map(|row| format!("line {}", row.line)).zip(objects).collect())
        }
    }
}

fn holds(row: &Json) -> Result<bool, String> {
    let word = match member(row, HOLDS)? {
        None => return Err(format!("it has no `{HOLDS}`, which says whether the claim is true of it")),
        Some(Json::String(text)) => text.trim().to_lowercase(),
        Some(other) => other.to_string(),
    };
    match word.as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        _ => Err(format!("`{HOLDS}` must be true or false, and is {word:?}")),
    }
}

/// They climb the ladder as a model's answer would, since a judge never sees a value with a cheaper defect.
fn values(runtime: &Runtime, subjects: &[Subject], row: &Json) -> Result<Vec<Value>, String> {
    let types = &runtime.world().program().types;
    let positional = match row.get(POSITIONAL) {
        Some(Json::Array(values)) if values.len() == subjects.len() => &values[..],
        _ => &[],
    };
    let value = |(at, subject): (usize, &Subject)| {
        let name = subject.names[0];
        let json =
            match subject.find(row)?.or(positional.get(at)).cloned().or_else(|| subject.inline(types, row)) {
                Some(json) => json,
                None if matches!(types.base(subject.ty), Type::Option(_)) && subjects.len() > 1 => Json::Null,
                None => {
                    let wanted = Vec::from_iter(
                        subjects.iter().map(|it| format!("`{}`", it.names[it.names.len() - 1])),
                    );
                    return Err(format!(
                        "it has no value for `{name}`; a row needs {} and `{HOLDS}`",
                        wanted.join(", ")
                    ));
                }
            };
        let read =
            sema_wire::parse_json(types, subject.ty, &json, Options::default(), &mut runtime.vm().hooks());
        read.map(|read| read.value).map_err(|failure| format!("`{name}` does not fit: {}", defects(&failure)))
    };
    subjects.iter().enumerate().map(value).collect()
}

impl Subject<'_> {
    /// Under one of its names, or nested as in `{"result": {"name": …}}`.
    fn find<'j>(&self, row: &'j Json) -> Result<Option<&'j Json>, String> {
        for name in &self.names {
            if let found @ Some(_) = member(row, name)?.or_else(|| name.split('.').try_fold(row, Json::get)) {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The fields of a `result` or `self`, which may stand in the row itself.
    fn fields<'t>(&self, types: &'t Types) -> &'t [Field] {
        match (self.names[0], types.base(self.ty)) {
            ("result" | "self", Type::Struct(record))
                if record.fields.iter().all(|it| it.wire_name != HOLDS) =>
            {
                &record.fields
            }
            _ => &[],
        }
    }

    fn inline(&self, types: &Types, row: &Json) -> Option<Json> {
        let given =
            |field: &Field| Some((field.wire_name.clone(), member(row, &field.wire_name).ok()??.clone()));
        let members = Vec::from_iter(self.fields(types).iter().filter_map(given));
        (!members.is_empty()).then(|| Json::object(members))
    }
}

fn member<'j>(row: &'j Json, name: &str) -> Result<Option<&'j Json>, String> {
    let Json::Object(members) = row else { return Err("a row must be an object".into()) };
    let mut found = members.iter().filter(|(key, _)| loose_eq(key, name)).map(|(_, value)| value);
    match found.next() {
        Some(first) if found.any(|other| other != first) => Err(format!("it gives `{name}` two values")),
        first => Ok(first),
    }
}

fn defects(failure: &Failure) -> String {
    sema_wire::report(&failure.defects, failure.more, None).trim().into()
}
