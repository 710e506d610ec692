//! Model calls in a loop that no budget bounds.

use foldhash::{HashMap, HashSet};

use super::Context;
use crate::describe::is_simulate;
use crate::tree::{ExprKind, StmtKind};
use crate::{Db, ItemId, ItemKind, Loc, Node, Problem, body, defs};

#[derive(Clone, Copy)]
struct Call {
    caller: ItemId,
    callee: ItemId,
    loc: Loc,
    in_loop: bool,
    in_budget: bool,
}

pub(super) fn unbudgeted_loops(context: &mut Context) -> Vec<Problem> {
    let db = context.db;
    let mut calls = Vec::new();
    for item in context
        .items()
        .filter(|it| !matches!(it.kind(db), ItemKind::Test | ItemKind::Law) && !is_simulate(db, *it))
    {
        let place = Call { caller: item, callee: item, loc: item.loc(db), in_loop: false, in_budget: false };
        for stmt in defs::item_bodies(db, item).into_iter().flat_map(|id| &body(db, id).block) {
            collect(db, Node::Stmt(stmt), place, &mut calls);
        }
    }
    let called: HashSet<ItemId> =
        calls.iter().filter(|it| it.caller != it.callee).map(|it| it.callee).collect();
    calls.retain(|call| !call.in_budget);

    let models = calls.iter().map(|call| call.callee).filter(|callee| spends(db, *callee));
    let spending = spread(models, calls.iter().map(|call| (call.callee, call.caller)));
    // A function that is only ever called inside a budget is bounded by its callers.
    let entries = context.items().filter(|item| !called.contains(item));
    let exposed = spread(entries, calls.iter().map(|call| (call.caller, call.callee)));

    let warning = |call: &Call| {
        let message = format!(
            "`{}` asks a model in a loop, and no budget bounds what that costs",
            call.loc.text(db).split(['(', '[']).next().unwrap_or_default()
        );
        Problem::warning("unbudgeted-loop", call.loc, message).with_remedy(
            "put the loop inside `with budget(tokens=…):`, or give the `simulate def` a `budget` clause",
        )
    };
    calls
        .iter()
        .filter(|it| it.in_loop && spending.contains(&it.callee) && exposed.contains(&it.caller))
        .map(warning)
        .collect()
}

/// Whether the function itself asks a model, with no budget of its own.
fn spends(db: &dyn Db, function: ItemId) -> bool {
    if is_simulate(db, function) {
        return defs::simulate_def(db, function).budget == Default::default();
    }
    function.is_prelude(db, "decode") || function.is_prelude(db, "_semantics")
}

/// `place` says what surrounds the node.
fn collect(db: &dyn Db, node: Node, place: Call, calls: &mut Vec<Call>) {
    let is_call_of = |kind: &ExprKind, name| matches!(kind, ExprKind::Call { function, .. } if function.is_prelude(db, name));
    let (mut inside, mut once) = (place, None);
    match node {
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::While { .. } => inside.in_loop = true,
            StmtKind::For { items, .. } => (inside.in_loop, once) = (true, Some(items)),
            StmtKind::With { enter, .. } => {
                Node::Expr(enter).walk(&mut |part| {
                    inside.in_budget |=
                        matches!(part, Node::Expr(it) if is_call_of(&it.kind, "_enter_budget"));
                });
            }
            _ => {}
        },
        Node::Expr(expr) => {
            if let ExprKind::Call { function, args, .. } = &expr.kind {
                calls.push(Call { callee: *function, loc: expr.loc, ..place });
                if function.is_prelude(db, "parallel_map") {
                    (inside.in_loop, once) = (true, args.first());
                }
            }
        }
        Node::Pattern(_) => {}
    }
    node.each_child(|child| {
        let runs_once = matches!((child, once), (Node::Expr(expr), Some(items)) if std::ptr::eq(expr, items));
        collect(db, child, if runs_once { place } else { inside }, calls);
    });
}

/// All that `edges` lead to from `seeds`, those included.
fn spread(
    seeds: impl Iterator<Item = ItemId>,
    edges: impl Iterator<Item = (ItemId, ItemId)>,
) -> HashSet<ItemId> {
    let mut next = HashMap::<_, Vec<_>>::default();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut reached, mut pending) = (HashSet::default(), Vec::from_iter(seeds));
    while let Some(item) = pending.pop() {
        reached.insert(item);
        pending.extend(next.remove(&item).unwrap_or_default());
    }
    reached
}
