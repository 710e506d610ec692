//! Targets that give the ladder little to hold on to.

use foldhash::HashSet;
use sema_base::listing;

use super::Context;
use crate::defs::{self, ClauseKind};
use crate::describe::{Reader, Target, reachable_types};
use crate::{Db, ItemId, Problem, Ty};

pub(super) fn all_optional(context: &Context) -> Vec<Problem> {
    const CODE: &str = "all-optional-target";
    const REMEDY: &str = "make at least one field required, or add an `invariant` that some field is given";
    let (db, mut seen) = (context.db, HashSet::default());
    let mut problems = Vec::new();
    for target in context.targets() {
        let ty = subject(db, &target.ty);
        let Some(item) = takes_empty_object(db, &ty, target.asks_model()) else { continue };
        seen.insert(item);
        let message = format!("every field of `{}` is optional, so `{{}}` passes as one", ty.show(db));
        let problem =
            Problem::warning(CODE, target.loc, message).with_label(item.loc(db), "no field is required");
        problems.push(problem.with_remedy(REMEDY));
    }
    if context.options.thorough {
        for ty in reachable_types(db, context.targets().map(|target| target.ty.clone())) {
            let Some(item) = takes_empty_object(db, &ty, false).filter(|item| is_users(db, *item)) else {
                continue;
            };
            if seen.insert(item) {
                let message = format!("every field of `{}`, a part of a target, is optional", item.name(db));
                problems.push(Problem::warning(CODE, item.loc(db), message).with_remedy(REMEDY));
            }
        }
    }
    problems
}

/// What a target is one or several of.
fn subject(db: &dyn Db, ty: &Ty) -> Ty {
    let mut ty = ty.base(db);
    let mut seen = HashSet::default();
    while let (Ty::List(inner) | Ty::Set(inner) | Ty::Option(inner), true) = (&ty, seen.insert(ty.clone())) {
        ty = inner.base(db);
    }
    ty
}

/// Settings that all have defaults are meant to be left out, so they count only where a model fills them in.
fn takes_empty_object(db: &dyn Db, ty: &Ty, by_model: bool) -> Option<ItemId> {
    let Ty::Struct(item, args) = ty else { return None };
    let def = defs::struct_def(db, *item);
    let is_option = |field: &defs::Field| matches!(field.ty.substitute(args).base(db), Ty::Option(_));
    let is_weak = def.fields.iter().all(|field| field.default.is_some() || is_option(field))
        && def.fields.iter().any(|field| by_model || is_option(field))
        && !has_gate(&def.clauses);
    is_weak.then_some(*item)
}

fn has_gate(clauses: &[defs::Clause]) -> bool {
    clauses.iter().any(|clause| clause.kind != ClauseKind::Check)
}

fn is_users(db: &dyn Db, item: ItemId) -> bool {
    !item.file(db).is_stdlib(db)
}

fn is_ensured(db: &dyn Db, target: &Target) -> bool {
    matches!(target.reader, Reader::Simulate(item) if has_gate(&defs::simulate_def(db, item).clauses))
}

pub(super) fn without_rule(context: &Context) -> Vec<Problem> {
    let (db, mut seen) = (context.db, HashSet::default());
    let has_rule = |ty: &Ty| match ty {
        Ty::Alias(item, _) => !defs::alias_def(db, *item).contract.predicates.is_empty(),
        Ty::Struct(item, _) if has_gate(&defs::struct_def(db, *item).clauses) => true,
        Ty::Struct(item, _) | Ty::Enum(item, _) => {
            defs::declared_fields(db, *item).any(|field| !field.contract.predicates.is_empty())
        }
        _ => false,
    };
    // A choice among variants needs no rule, and `JsonValue` has its own lint.
    let is_open = |ty: &Ty| ty.is_number() || matches!(ty, Ty::Str | Ty::Date | Ty::DateTime | Ty::Duration);
    let is_weak = |target: &&Target| {
        let is_plain_parse = !target.asks_model() && !matches!(subject(db, &target.ty), Ty::Struct(..));
        if is_plain_parse || is_ensured(db, target) || !seen.insert(target.ty.clone()) {
            return false;
        }
        let held = reachable_types(db, [target.ty.clone()]);
        held.iter().any(is_open) && !held.iter().any(has_rule)
    };
    let warning = |target: &Target| {
        let message = format!("`{}` has no rule, so any value of the right shape passes", target.ty.show(db));
        let problem = Problem::warning("target-without-rule", target.loc, message)
            .with_remedy("say what a wrong value would break, with a `where`, an `invariant` or an `ensure`");
        match subject(db, &target.ty) {
            Ty::Struct(item, _) => problem.with_label(item.loc(db), "declared here"),
            _ => problem,
        }
    };
    context.targets().filter(is_weak).map(warning).collect()
}

/// The user's structs and enums inside these targets, each once.
fn declarations<'a>(db: &dyn Db, targets: impl Iterator<Item = &'a Target>) -> Vec<ItemId> {
    let mut seen = HashSet::default();
    let declared =
        reachable_types(db, targets.map(|target| target.ty.clone())).into_iter().filter_map(|ty| match ty {
            Ty::Struct(item, _) | Ty::Enum(item, _) => Some(item),
            _ => None,
        });
    declared.filter(|item| is_users(db, *item) && seen.insert(*item)).collect()
}

pub(super) fn without_sem(context: &Context) -> Vec<Problem> {
    let db = context.db;
    let warning = |item: ItemId| {
        let bare = defs::declared_fields(db, item)
            .filter(|field| field.contract.sem.is_none() && !has_sem(db, &field.ty));
        let names: Vec<&str> = bare.map(|field| field.name.as_str()).collect();
        let remedy = format!(r#"describe each field, as in `{}: … sem "…"`"#, names.first()?);
        let message =
            format!("in `{}`, no `sem` tells the model what belongs in {}", item.name(db), listing(names));
        Some(Problem::warning("field-without-sem", item.loc(db), message).with_remedy(remedy))
    };
    declarations(db, context.targets().filter(|target| target.asks_model()))
        .into_iter()
        .filter_map(warning)
        .collect()
}

/// Whether the type describes itself.
fn has_sem(db: &dyn Db, ty: &Ty) -> bool {
    ty.mentions(&|part| match part {
        Ty::Struct(item, _) => defs::struct_def(db, *item).sem.is_some(),
        Ty::Enum(item, _) => {
            let def = defs::enum_def(db, *item);
            def.sem.is_some() || def.variants.iter().any(|variant| variant.sem.is_some())
        }
        Ty::Alias(item, _) => defs::alias_def(db, *item).contract.sem.is_some(),
        _ => false,
    })
}

pub(super) fn bare_json(context: &Context) -> Vec<Problem> {
    let db = context.db;
    let is_bare = |ty: &Ty| ty.mentions(&|part| *part == Ty::Json);
    let warning = |loc, subject: String| {
        Problem::warning(
            "bare-json-value",
            loc,
            format!("{subject} takes any JSON, of which nothing is checked"),
        )
        .with_remedy("declare a struct for it, or a `dict[str, T]` if only its keys vary")
    };
    let whole = context
        .targets()
        .filter(|target| target.asks_model() && is_bare(&target.ty) && !is_ensured(db, target));
    let fields =
        declarations(db, context.targets()).into_iter().flat_map(|item| defs::declared_fields(db, item));
    let fields = fields.filter(|field| is_bare(&field.ty) && field.contract.predicates.is_empty());
    (whole.map(|target| warning(target.loc, "this target".into())))
        .chain(fields.map(|field| warning(field.loc, format!("`{}`", field.name))))
        .collect()
}
