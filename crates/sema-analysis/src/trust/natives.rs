//! The summaries of natives, from their declarations.

use super::label::{Atom, Gate, PARTS, Part, Sink, Source};
use super::{Summary, Trust};
use crate::effects::Set;
use crate::{Db, ItemId, Ty, defs};

/// These tell of a value's shape, and nothing of the errors inside it.
const BLIND_TO_ERRORS: [&str; 5] =
    ["len", "Option.is_some", "Option.is_none", "Result.is_ok", "Result.is_err"];

pub(super) fn summary(db: &dyn Db, function: ItemId) -> Summary {
    let (def, name) = (defs::function_def(db, function), function.qualified_name(db));
    let params = || 0..def.params.len() as u32;
    let mut demands = Set::default();
    for (at, level) in params().zip(&def.params).filter_map(|(at, param)| Some((at, param.label?))) {
        demands.extend(Atom::whole_param(at).map(|atom| (atom, Sink::Level(level))));
    }
    let in_place: Set<Atom> = params().flat_map(Atom::param).collect();
    let mixed: Set<Atom> = params().flat_map(Atom::whole_param).collect();
    let result = match (name.as_str(), def.result_label) {
        ("parse" | "decode", _) => ladder(0),
        ("_simulate", _) => ladder(1),
        ("parallel_map", _) => mapped(&mut demands),
        ("Result.unwrap_err" | "Result.expect_err", _) => &mixed | &in_place,
        (_, Some(Trust::Trusted)) => Set::default(),
        (_, Some(level)) => Set::from_iter([Atom::new(Part::Value, Source::Fixed(level))]),
        // What is generic is handed on as it is. Anything else is made from all of the arguments.
        _ if def.result.is_generic() || BLIND_TO_ERRORS.contains(&name.as_str()) => in_place.clone(),
        _ => mixed,
    };
    Summary { result, receiver: in_place, demands }
}

/// The value is as good as its target's checks, whatever went in. A failure holds the raw text.
fn ladder(target: u32) -> Set<Atom> {
    Set::from_iter([
        Atom::new(Part::Value, Source::Target(target)),
        Atom::new(Part::Error, Source::Fixed(Trust::Untrusted)),
    ])
}

/// The result of calling parameter 1 on the items of parameter 0.
fn mapped(demands: &mut Set<(Atom, Sink)>) -> Set<Atom> {
    let mut result = Set::from_iter(Atom::param(1));
    for from in PARTS {
        let (items, argument) = (Source::Param(0, from), (0, from));
        demands.insert((
            Atom::new(Part::Value, items),
            Sink::Argument { function: 1, argument: Some(argument) },
        ));
        result.extend(PARTS.map(|to| Atom {
            part: to,
            source: items,
            gate: Some(Gate { function: 1, argument, to }),
        }));
    }
    let untrusted = Atom::new(Part::Value, Source::Fixed(Trust::Untrusted));
    demands.insert((untrusted, Sink::Argument { function: 0, argument: None }));
    result
}

/// What passing the ladder says of a value of this type. Bare text has nothing to verify.
pub(super) fn verified(db: &dyn Db, target: &Ty) -> Source {
    let mut ty = target.clone();
    while let (Ty::Alias(item, _), Some(base)) = (&ty, ty.alias_base(db)) {
        if !defs::alias_def(db, *item).contract.predicates.is_empty() {
            return Source::Fixed(Trust::Validated);
        }
        ty = base;
    }
    match ty {
        Ty::Str | Ty::Json | Ty::Image | Ty::Pdf => Source::Fixed(Trust::Untrusted),
        Ty::Param(param, _) => Source::Target(param),
        _ => Source::Fixed(Trust::Validated),
    }
}
