//! Model calls in a loop or a recursion that no budget bounds. A loop over a collection ends, so a budget for
//! each call or each turn bounds it. A `while` loop or a recursion need not, so it takes one around the whole.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::Context;
use crate::describe::is_simulate;
use crate::describe::models::PreludeCall;
use crate::effects::Set;
use crate::recursion::components;
use crate::tree::{Expr, ExprKind, StmtKind};
use crate::{Db, ItemId, ItemKind, Loc, Node, Problem, body, defs};

#[derive(Clone, Copy)]
struct Call {
    caller: ItemId,
    callee: ItemId,
    loc: Loc,
    in_for: bool,
    /// In a `while` loop of the caller's that has no budget around it.
    in_while: bool,
    in_budget: bool,
}

pub(super) fn unbudgeted_loops(context: &Context) -> Vec<Problem> {
    let db = context.db;
    let mut calls = Vec::new();
    for item in context
        .items()
        .filter(|it| !matches!(it.kind(db), ItemKind::Test | ItemKind::Law) && !is_simulate(db, *it))
    {
        let place = Call {
            caller: item,
            callee: item,
            loc: item.loc(db),
            in_for: false,
            in_while: false,
            in_budget: false,
        };
        for stmt in defs::item_bodies(db, item).into_iter().flat_map(|id| &body(db, id).block) {
            collect(db, Node::Stmt(stmt), place, &mut calls);
        }
    }
    let models = calls.iter().map(|call| call.callee).filter(|callee| asks_model(db, *callee));
    let spending = spread(models.clone(), calls.iter().map(|call| (call.callee, call.caller)));
    let unbudgeted = || calls.iter().filter(|call| !call.in_budget);
    let without_limit = spread(
        models.filter(|callee| !has_own_budget(db, *callee)),
        unbudgeted().map(|call| (call.callee, call.caller)),
    );
    // A function that is only ever called inside a budget is bounded by its callers.
    let exposed = spread(entries(&calls), unbudgeted().map(|call| (call.caller, call.callee)));
    let circles = circles(unbudgeted());

    let warning = |call: &Call| {
        let is_limited = call.in_budget || !without_limit.contains(&call.callee);
        let (place, remedy) = match call {
            _ if call.in_while => ("loop", "put the whole loop inside `with budget(tokens=…):`"),
            _ if !call.in_budget && circles[&call.caller] == circles[&call.callee] => {
                ("recursion", "put the outermost call inside `with budget(tokens=…):`")
            }
            _ if call.in_for && !is_limited => (
                "loop",
                "put the loop inside `with budget(tokens=…):`, or give the `simulate def` a `budget` clause",
            ),
            _ => return None,
        };
        let name = call.loc.text(db).split(['(', '[']).next().unwrap_or_default();
        let message = format!("`{name}` asks a model in a {place}, and no budget bounds what that costs");
        let problem = Problem::warning("unbudgeted-loop", call.loc, message).with_remedy(remedy);
        Some(if is_limited { problem.with_note("its budget starts anew each time") } else { problem })
    };
    let at_risk =
        calls.iter().filter(|call| spending.contains(&call.callee) && exposed.contains(&call.caller));
    at_risk.filter_map(warning).collect()
}

fn asks_model(db: &dyn Db, function: ItemId) -> bool {
    is_simulate(db, function) || function.is_prelude(db, "decode") || function.is_prelude(db, "_semantics")
}

fn has_own_budget(db: &dyn Db, function: ItemId) -> bool {
    is_simulate(db, function) && {
        let budget = defs::simulate_def(db, function).budget;
        budget.tokens.is_some() || budget.time.is_some() || budget.model_calls.is_some()
    }
}

/// A number for each function. Those that call each other in a circle share theirs.
fn circles<'a>(calls: impl Iterator<Item = &'a Call>) -> HashMap<ItemId, usize> {
    let mut items = Set::default();
    let edges = calls.map(|call| (items.insert_full(call.caller).0, items.insert_full(call.callee).0));
    let numbered = components(edges).into_iter().enumerate();
    let members = numbered.flat_map(|(number, nodes)| nodes.into_iter().map(move |node| (node, number)));
    members.map(|(node, number)| (items[node], number)).collect()
}

/// The callers that nothing calls from outside their own circle.
fn entries(calls: &[Call]) -> impl Iterator<Item = ItemId> {
    let circles = circles(calls.iter());
    let crossing = calls.iter().filter(|call| circles[&call.caller] != circles[&call.callee]);
    let called: HashSet<usize> = crossing.map(|call| circles[&call.callee]).collect();
    calls.iter().map(|call| call.caller).filter(move |caller| !called.contains(&circles[caller]))
}

/// Whether this opens a budget that runs out, which one of only `max_output` never does.
fn opens_budget(db: &dyn Db, enter: &Expr) -> bool {
    let Some(call) = PreludeCall::of(db, enter).filter(|call| call.name() == "_enter_budget") else {
        return false;
    };
    ["tokens", "time", "model_calls"].into_iter().any(|limit| call.setting(limit) != Some(Value::Null))
}

/// `place` says what surrounds the node.
fn collect(db: &dyn Db, node: Node, place: Call, calls: &mut Vec<Call>) {
    let looping = Call { in_for: true, ..place };
    let (mut inside, mut once) = (place, None);
    match node {
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::While { .. } => inside.in_while |= !place.in_budget,
            StmtKind::For { items, .. } => (inside, once) = (looping, Some(items)),
            StmtKind::With { enter, .. } => {
                (inside.in_budget, once) = (place.in_budget || opens_budget(db, enter), Some(enter))
            }
            _ => {}
        },
        Node::Expr(expr) => {
            if let ExprKind::Call { function, args, .. } = &expr.kind {
                calls.push(Call { callee: *function, loc: expr.loc, ..place });
                if function.is_prelude(db, "parallel_map") {
                    (inside, once) = (looping, args.first());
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
