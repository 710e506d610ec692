//! Lints on how targets meet their models.

use sema_base::with_stack;
use sema_schema::{Fitting, Provider};

use super::Context;
use crate::describe::constants::definition;
use crate::describe::models::{PreludeCall, argument};
use crate::describe::{Describer, Reader, is_simulate};
use crate::tree::{Expr, ExprKind};
use crate::{Db, ItemId, ItemKind, Loc, Problem, Ty, body, defs, parallel};

/// Enough to be worth handing to another thread.
const TARGETS_PER_THREAD: usize = 128;

pub(super) fn misfits(context: &mut Context) -> Vec<Problem> {
    let db = context.db;
    let asked = askings(context).into_iter().flat_map(|(ty, model, loc)| {
        strict_providers(db, model, &mut 0).into_iter().map(move |provider| (ty.clone(), provider, loc))
    });
    parallel::in_shares(db, &Vec::from_iter(asked), TARGETS_PER_THREAD, |db, share| {
        let (mut describer, mut fitting) = (Describer::new(db), Fitting::default());
        let warning = |(ty, provider, loc): &(Ty, Provider, Loc)| {
            let target = describer.ty(ty);
            let why = fitting.misfit(describer.types(), target, *provider)?;
            let mode = if *provider == Provider::Compatible { Provider::OpenAi } else { *provider }.name();
            let message =
                format!("`{}` does not fit the structured-output mode of `{mode}`: {why}", ty.show(db));
            Some(
                Problem::warning("schema-mode-misfit", *loc, message)
                    .with_note("the call falls back to `json_only`: the schema is in the prompt, and the answer is checked as ever")
                    .with_remedy("simplify the type, or give the model `schema=json_only` to say that this is meant"),
            )
        };
        share.iter().filter_map(warning).collect()
    })
}

/// Each target with the expression of a model that is asked for it.
fn askings<'a>(context: &Context<'a>) -> Vec<(Ty, &'a Expr, Loc)> {
    let db = context.db;
    let declared = context.targets().filter_map(|target| {
        let Reader::Simulate(item) = target.reader else { return None };
        let model = body(db, defs::function_def(db, item).params.last()?.default?).value()?;
        Some((target.ty.clone(), model, target.loc))
    });
    let mut found: Vec<_> = declared.collect();
    context.each_call(|call, function, args| {
        let Ty::Result(target, _) = &call.ty else { return };
        let is_decode = function.is_prelude(db, "decode");
        if target.is_generic() || !is_decode && !is_simulate(db, function) {
            return;
        }
        let is_new = |model: &&Expr| {
            !matches!(model.kind, ExprKind::Default { .. }) || !defs::generics(db, function).is_empty()
        };
        found.extend(
            argument(db, function, args, "by").filter(is_new).map(|by| (Ty::clone(target), by, call.loc)),
        );
    });
    found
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

pub(super) fn unhandled_exhaustion(context: &mut Context) -> Vec<Problem> {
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
