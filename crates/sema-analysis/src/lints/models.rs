//! Lints on how targets meet their models.

use sema_base::with_stack;
use sema_schema::{Fitting, Provider};

use super::Context;
use crate::describe::constants::definition;
use crate::describe::models::{PreludeCall, argument};
use crate::describe::{Describer, Reader, is_simulate, targets};
use crate::tree::{Expr, ExprKind};
use crate::{Db, File, ItemId, ItemKind, Loc, Problem, Ty, body, defs, parallel};

/// Enough to be worth handing to another thread.
const TARGETS_PER_TASK: usize = 128;

pub(super) fn misfits(context: &Context) -> Vec<Problem> {
    let shares = |&file| {
        let count = askings(context.db, file).len().div_ceil(TARGETS_PER_TASK);
        (0..count).map(move |share| (file, share))
    };
    let tasks: Vec<(File, usize)> = context.files.iter().flat_map(shares).collect();
    parallel::map(context.db, &tasks, |db, &(file, share)| share_misfits(db, file, share).to_vec()).concat()
}

#[salsa::tracked(returns(deref))]
fn share_misfits(db: &dyn Db, file: File, share: usize) -> Vec<Problem> {
    let (mut describer, mut fitting) = (Describer::new(db), Fitting::default());
    let warning = |(ty, provider, loc): &(Ty, Provider, Loc)| {
        let target = describer.ty(ty);
        let why = fitting.misfit(describer.types(), target, *provider)?;
        let mode = if *provider == Provider::Compatible { Provider::OpenAi } else { *provider }.name();
        let message = format!("`{}` does not fit the structured-output mode of `{mode}`: {why}", ty.show(db));
        Some(
            Problem::warning("schema-mode-misfit", *loc, message)
                .with_note("the call falls back to `json_only`: the schema is in the prompt, and the answer is checked as ever")
                .with_remedy("simplify the type, or give the model `schema=json_only` to say that this is meant"),
        )
    };
    askings(db, file)
        .chunks(TARGETS_PER_TASK)
        .nth(share)
        .unwrap_or_default()
        .iter()
        .filter_map(warning)
        .collect()
}

/// Each target of a file, with a provider that is asked for it in its structured-output mode.
#[salsa::tracked(returns(deref))]
fn askings(db: &dyn Db, file: File) -> Vec<(Ty, Provider, Loc)> {
    let declared = targets(db, file).iter().filter_map(|target| {
        let Reader::Simulate(item) = target.reader else { return None };
        let model = body(db, defs::function_def(db, item).params.last()?.default?).value()?;
        Some((&target.ty, model, target.loc))
    });
    let mut found: Vec<_> = declared.collect();
    for id in defs::file_bodies(db, file) {
        body(db, id)
            .each_expr(|call| found.extend(asked_by(db, call).map(|(ty, model)| (ty, model, call.loc))));
    }
    let concrete = found.into_iter().filter(|(ty, ..)| !ty.is_generic());
    let asked = concrete.flat_map(|(ty, model, loc)| {
        strict_providers(db, model, &mut 0).into_iter().map(move |provider| (ty.clone(), provider, loc))
    });
    asked.collect()
}

/// The target and the model of a call, unless the callee's declaration has both.
fn asked_by<'a>(db: &dyn Db, call: &'a Expr) -> Option<(&'a Ty, &'a Expr)> {
    let (ExprKind::Call { function, args, .. }, Ty::Result(target, _)) = (&call.kind, &call.ty) else {
        return None;
    };
    (function.is_prelude(db, "decode") || is_simulate(db, *function)).then_some(())?;
    let model = argument(db, *function, args, "by")?;
    let is_new = !matches!(model.kind, ExprKind::Default { .. }) || !defs::generics(db, *function).is_empty();
    is_new.then_some((target, model))
}

/// The providers whose structured-output mode a model uses, as far as that can be told without running.
fn strict_providers<'a>(db: &'a dyn Db, model: &'a Expr, steps: &mut u32) -> Vec<Provider> {
    *steps += 1;
    let call = definition(db, model).filter(|_| *steps < 1_000).and_then(|model| PreludeCall::of(db, model));
    let Some(call) = call else { return Vec::new() };
    let given = |name| call.given(name);
    let is_first_variant =
        |name| given(name).is_some_and(|it| matches!(it.kind, ExprKind::Construct { variant: 0, .. }));
    let provider = match call.name() {
        "openai" if is_first_variant("base_url") => Provider::OpenAi,
        "openai" => Provider::Compatible,
        "anthropic" => Provider::Anthropic,
        "gemini" => Provider::Gemini,
        "ollama" => Provider::Ollama,
        _ => {
            let members = match given("models").map(|models| &models.kind) {
                Some(ExprKind::Collection(members)) => members.iter().collect(),
                _ => Vec::from_iter(given("unnamed")),
            };
            return members
                .into_iter()
                .flat_map(|member| with_stack(|| strict_providers(db, member, steps)))
                .collect();
        }
    };
    Vec::from_iter(is_first_variant("schema").then_some(provider))
}

pub(super) fn unhandled_exhaustion(context: &Context) -> Vec<Problem> {
    let db = context.db;
    let handles = |item: ItemId| {
        item.kind(db) == ItemKind::Handler
            && defs::handler_def(db, item).event.is_prelude(db, "RepairExhausted")
    };
    let first =
        context.targets().find(|target| target.asks_model()).filter(|_| !context.items().any(handles));
    Vec::from_iter(first.map(|target| {
        Problem::warning("unhandled-repair-exhausted", target.loc, "nothing handles `RepairExhausted`")
            .with_note(
                "it is sent whenever a repair loop ends with defects left, here or at any other model call",
            )
            .with_remedy(
                "add `on RepairExhausted as e:`, and log `e.error.report()` or hand the case to a person",
            )
    }))
}
