//! Contracts that contradict themselves.

use sema_schema::{Contract, Type, TypeId, Types, broken_rule, contradiction};

use super::Context;
use crate::describe::declared_fields;
use crate::{ItemId, ItemKind, Problem, Ty, defs};

pub(super) fn unsatisfiable(context: &mut Context) -> Vec<Problem> {
    let db = context.db;
    let mut problems = Vec::new();
    each_declaration(context, |types, item, id| {
        let mut check = |name: &str, written: &defs::Contract, ty: TypeId, contract: &Contract| {
            let Some(predicate) = written.predicates.last() else { return };
            // A type that is empty in itself has been reported where it is declared.
            let why = contradiction(types, ty, contract);
            if let Some(why) = why.filter(|_| contradiction(types, ty, &Contract::default()).is_none()) {
                let message = format!("no value can satisfy the rules of `{name}`: {why}");
                problems.push(
                    Problem::warning("unsatisfiable-refinement", predicate.loc, message)
                        .with_remedy("correct the bounds; as they stand, every value is refused"),
                );
            }
        };
        if let Type::Alias(alias) = &types[id] {
            check(&alias.name, &defs::alias_def(db, item).contract, alias.base, &alias.contract);
        }
        for (written, field) in declared_fields(db, item).zip(types[id].fields()) {
            check(&field.name, &written.contract, field.ty, &field.contract);
        }
    });
    problems
}

pub(super) fn broken_defaults(context: &mut Context) -> Vec<Problem> {
    let db = context.db;
    let mut problems = Vec::new();
    each_declaration(context, |types, item, id| {
        problems.extend(declared_fields(db, item).zip(types[id].fields()).filter_map(|(written, field)| {
            let default = field.default.as_ref()?.json.as_ref()?;
            let rule = broken_rule(types, field.ty, &field.contract, &default.parse().ok()?)?;
            Some(broken_default(written, &format!("{default}, breaks `{}`", rule.text)))
        }));
    });
    problems
}

/// `fault` goes on from "the default of `name`,".
pub fn broken_default(field: &defs::Field, fault: &str) -> Problem {
    Problem::warning("default-breaks-where", field.loc, format!("the default of `{}`, {fault}", field.name))
        .with_note("a value that leaves the field out is refused")
        .with_remedy("choose a default that passes, or drop it to make the field required")
}

/// Visits each struct, enum and refined type. A generic one is described with its parameters left opaque.
fn each_declaration(context: &mut Context, mut visit: impl FnMut(&Types, ItemId, TypeId)) {
    let db = context.db;
    for item in context
        .items()
        .filter(|it| matches!(it.kind(db), ItemKind::Struct | ItemKind::Enum | ItemKind::Alias))
    {
        let ty = defs::declared_ty(db, item);
        if matches!(ty, Ty::Struct(own, _) | Ty::Enum(own, _) | Ty::Alias(own, _) if own == item) {
            let id = context.describer.ty(&ty);
            visit(context.describer.types(), item, id);
        }
    }
}
