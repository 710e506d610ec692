//! The text that a judge is shown for the values of a clause.

use sema_schema::{Field, Judged, Type, TypeId, Types};
use sema_value::Value;

use crate::journal::to_text;
use crate::store::hash;

/// Goes up with any change to this text or to a judge's prompt, since scores then mean something else.
const VERSION: u32 = 1;

/// The type of each value that the claim is about.
pub fn subject_types<'t>(types: &'t Types, judged: &Judged) -> &'t [TypeId] {
    match types.base(judged.subjects_type) {
        Type::Tuple(items) => items,
        _ => &[],
    }
}

/// What the judge calls a value: `result.name` is `name`.
pub fn label(written: &str) -> &str {
    ["result.", "self."].iter().find_map(|owner| written.strip_prefix(owner)).unwrap_or(written)
}

/// Each value flattened, after its label. A whole result that stands alone needs none.
pub fn render(types: &Types, judged: &Judged, values: &[Value]) -> Result<String, String> {
    let is_whole = matches!(&judged.subject_names[..], [only] if only == "result" || only == "self");
    let shown = |((name, ty), value): ((&sema_value::Str, &TypeId), &Value)| {
        let text = sema_wire::flatten(types, *ty, value)?;
        Ok(if is_whole { text } else { format!("{}: {text}", label(name)) })
    };
    let subjects = judged.subject_names.iter().zip(subject_types(types, judged)).zip(values);
    Ok(subjects.map(shown).collect::<Result<Vec<_>, String>>()?.join("\n"))
}

/// Changes with any label, field name or descriptor that [`render`] can write.
pub(super) fn fingerprint(types: &Types, judged: &Judged) -> String {
    let fields = |fields: &[Field]| {
        to_text(&Vec::from_iter(fields.iter().map(|it| (&it.wire_name, &it.contract.sem))))
    };
    let words = |id: TypeId| match &types[id] {
        Type::Struct(record) => Some(to_text(&(&record.sem, fields(&record.fields)))),
        Type::Enum(choice) => {
            let variants = choice.variants.iter().map(|it| (&it.wire_name, &it.sem, fields(&it.fields)));
            Some(to_text(&(&choice.sem, Vec::from_iter(variants))))
        }
        Type::Alias(alias) => alias.contract.sem.as_ref().map(to_text),
        _ => None,
    };
    let mut words: Vec<String> =
        types.reachable([judged.subjects_type]).into_iter().filter_map(words).collect();
    words.sort();
    let labels: Vec<&str> = judged.subject_names.iter().map(|name| label(name)).collect();
    hash(to_text(&(VERSION, labels, words)))[..16].into()
}
