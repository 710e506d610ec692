//! From the path of a defect in a journal to the declaration that could prevent it.

use sema_analysis::{Db, Loc, Ty, defs};
use sema_runtime::journal::Defect;

/// A field, or a fault that belongs to no field.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Culprit {
    /// Such as `Line.qty`, for that field at any index and depth. It never holds a key of the user's data.
    pub name: String,
    pub field: Option<Loc>,
    pub descriptor: Option<String>,
}

pub(crate) fn culprit(db: &dyn Db, target: &Ty, defect: &Defect) -> Culprit {
    let whole = |name: String| Culprit { name, field: None, descriptor: None };
    let mut found = whole(format!(
        "(the {})",
        match defect.stage.as_str() {
            "R0" => "syntax",
            "R3" => "invariants and ensures",
            _ => "whole value",
        }
    ));
    let (mut ty, mut variant) = (target.clone(), None::<&defs::Variant>);
    for step in steps(&defect.path) {
        let mut owner = ty.base(db);
        if let Ty::Option(inner) = &owner {
            owner = inner.base(db);
        }
        let (name, fields, args) = match (&owner, variant.take()) {
            (Ty::Struct(item, args), _) => {
                (owner.name(db).to_owned(), &defs::struct_def(db, *item).fields, args)
            }
            (Ty::Enum(_, args), Some(chosen)) => {
                (format!("{}.{}", owner.name(db), chosen.name), &chosen.fields, args)
            }
            (Ty::Enum(item, _), None) => {
                variant = defs::enum_def(db, *item).variants.iter().find(|it| it.wire_name == step.as_str());
                continue;
            }
            (Ty::List(item) | Ty::Set(item) | Ty::Dict(_, item), _) => {
                ty = Ty::clone(item);
                continue;
            }
            (Ty::Tuple(items), _) => {
                let Some(item) = step.parse().ok().and_then(|index: usize| items.get(index)) else { break };
                ty = item.clone();
                continue;
            }
            _ => break,
        };
        let Some(field) = fields.iter().find(|field| field.wire_name == step.as_str()) else {
            return whole(format!("(fields that {name} does not have)"));
        };
        ty = field.ty.substitute(args);
        let descriptor = descriptor(db, field);
        found = Culprit { name: format!("{name}.{}", field.name), field: Some(field.loc), descriptor };
    }
    found
}

/// The field's own `sem`, or else that of its refined type.
fn descriptor(db: &dyn Db, field: &defs::Field) -> Option<String> {
    let ty = if let Ty::Option(inner) = &field.ty { &**inner } else { &field.ty };
    let of_alias =
        || if let Ty::Alias(item, _) = ty { defs::alias_def(db, *item).contract.sem.as_ref() } else { None };
    field.contract.sem.as_ref().or_else(of_alias).map(ToString::to_string)
}

/// The keys and indices of `lines[1].tags["a.b"]`.
fn steps(mut path: &str) -> Vec<String> {
    let mut steps = Vec::new();
    loop {
        path = path.trim_start_matches(['.', '[', ']']);
        let mut strings = serde_json::Deserializer::from_str(path).into_iter::<String>();
        let (step, end) = match path.starts_with('"').then(|| strings.next()).flatten() {
            Some(Ok(key)) => (key, strings.byte_offset()),
            _ => {
                let end = path.find(['.', '[', ']']).unwrap_or(path.len());
                (path[..end].to_owned(), end)
            }
        };
        if end == 0 {
            return steps;
        }
        steps.push(step);
        path = &path[end..];
    }
}
