//! Contracts that contradict themselves.

use sema_schema::{Contract, Field, Type, TypeId, Types, broken_rule, contradiction};

use super::Context;
use crate::describe::Describer;
use crate::items::file_items;
use crate::project::FileSet;
use crate::{Db, ItemKind, Problem, Ty, defs};

#[derive(Debug, Default, PartialEq)]
struct Findings {
    unsatisfiable: Vec<Problem>,
    broken_defaults: Vec<Problem>,
}

pub(super) fn unsatisfiable(context: &Context) -> Vec<Problem> {
    findings(context.db, FileSet::new(context.db, context.files.to_vec())).unsatisfiable.clone()
}

pub(super) fn broken_defaults(context: &Context) -> Vec<Problem> {
    findings(context.db, FileSet::new(context.db, context.files.to_vec())).broken_defaults.clone()
}

/// Looks at each struct, enum and refined type. A generic one is described with its parameters left opaque.
#[salsa::tracked]
fn findings(db: &dyn Db, project: FileSet) -> Findings {
    let (mut describer, mut found) = (Describer::new(db), Findings::default());
    let items = project.files(db).iter().flat_map(|&file| file_items(db, file));
    for &item in items.filter(|it| matches!(it.kind(db), ItemKind::Struct | ItemKind::Enum | ItemKind::Alias))
    {
        let ty = defs::declared_ty(db, item);
        if !matches!(ty, Ty::Struct(own, _) | Ty::Enum(own, _) | Ty::Alias(own, _) if own == item) {
            continue;
        }
        let id = describer.ty(&ty);
        let types = describer.types();
        if let Type::Alias(alias) = &types[id] {
            let written = &defs::alias_def(db, item).contract;
            found.unsatisfiable.extend(no_value(types, &alias.name, written, alias.base, &alias.contract));
        }
        for (written, field) in defs::declared_fields(db, item).zip(types[id].fields()) {
            found.unsatisfiable.extend(no_value(
                types,
                &field.name,
                &written.contract,
                field.ty,
                &field.contract,
            ));
            found.broken_defaults.extend(refused_default(types, written, field));
        }
    }
    found
}

fn no_value(
    types: &Types,
    name: &str,
    written: &defs::Contract,
    ty: TypeId,
    contract: &Contract,
) -> Option<Problem> {
    let predicate = written.predicates.last()?;
    // A type that is empty in itself has been reported where it is declared.
    let why = contradiction(types, ty, contract)
        .filter(|_| contradiction(types, ty, &Contract::default()).is_none())?;
    let message = format!("no value can satisfy the rules of `{name}`: {why}");
    let problem = Problem::warning("unsatisfiable-refinement", predicate.loc, message);
    Some(problem.with_remedy("correct the bounds; as they stand, every value is refused"))
}

fn refused_default(types: &Types, written: &defs::Field, field: &Field) -> Option<Problem> {
    let default = field.default.as_ref()?.json.as_ref()?;
    let rule = broken_rule(types, field.ty, &field.contract, &default.parse().ok()?)?;
    Some(broken_default(written, &format!("{default}, breaks `{}`", rule.text)))
}

/// `fault` goes on from "the default of `name`,".
pub fn broken_default(field: &defs::Field, fault: &str) -> Problem {
    Problem::warning("default-breaks-where", field.loc, format!("the default of `{}`, {fault}", field.name))
        .with_note("a value that leaves the field out is refused")
        .with_remedy("choose a default that passes, or drop it to make the field required")
}
