//! Bodies that call each other in a circle, whose summaries are found together.
//!
//! salsa can iterate over a cycle of queries, but it copies the inputs of all its members into each of them,
//! which costs the square of their number. So the circles are found first, and no query meets itself. The
//! exception is a circle through several files: that takes a cycle of imports, which is an error already.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::describe::clauses_on_answers;
use crate::effects::{Set, function_of, native};
use crate::tree::ExprKind;
use crate::{BodyId, Db, File, body, defs};

/// Bodies of which each leads to all, itself included. Callees tend to come before their callers.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub(crate) struct Circle {
    #[returns(deref)]
    members: Vec<BodyId>,
}

/// What is known so far of each member of a circle.
pub(crate) type Summaries<S> = HashMap<BodyId, S>;

impl Circle {
    pub fn of(db: &dyn Db, id: BodyId) -> Option<Circle> {
        let file = id.item(db).file(db);
        // The library is checked only as far as a program uses it.
        match file.is_stdlib(db) {
            true => circles(db, [id]).get(&id).copied(),
            false => file_circles(db, file).get(&id).copied(),
        }
    }

    /// Summarizes each member until none learns more. `absorb` adds to a summary, and says whether it grew.
    pub fn settle<S: Default>(
        self,
        db: &dyn Db,
        summarize: impl Fn(BodyId, &Summaries<S>) -> S,
        absorb: impl Fn(&mut S, S) -> bool,
    ) -> Summaries<S> {
        let members = self.members(db);
        let mut callers = HashMap::<BodyId, Vec<BodyId>>::default();
        for &member in members {
            callees(db, member)
                .into_iter()
                .for_each(|callee| callers.entry(callee).or_default().push(member));
        }
        let mut known: Summaries<S> = members.iter().map(|&member| (member, S::default())).collect();
        let mut queue: VecDeque<BodyId> = members.iter().copied().collect();
        let mut queued: HashSet<BodyId> = members.iter().copied().collect();
        while let Some(member) = queue.pop_front() {
            queued.remove(&member);
            let found = summarize(member, &known);
            if absorb(known.entry(member).or_default(), found) {
                queue.extend(callers[&member].iter().filter(|caller| queued.insert(**caller)));
            }
        }
        known
    }
}

/// Adds `more` to `set`, and says whether any of it was new.
pub(crate) fn grow<T: Hash + Eq>(set: &mut Set<T>, more: Set<T>) -> bool {
    let before = set.len();
    set.extend(more);
    set.len() > before
}

/// The sets of nodes that lead to each other. One that is in no circle is a set by itself.
pub(crate) fn components(edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let graph = DiGraph::<(), (), usize>::from_edges(edges);
    let indices = |nodes: Vec<NodeIndex<usize>>| nodes.iter().map(|it| it.index()).collect();
    kosaraju_scc(&graph).into_iter().map(indices).collect()
}

#[salsa::tracked]
fn file_circles(db: &dyn Db, file: File) -> HashMap<BodyId, Circle> {
    circles(db, defs::file_bodies(db, file))
}

/// The circle of each body that is in one, among those that `roots` lead to.
fn circles(db: &dyn Db, roots: impl IntoIterator<Item = BodyId>) -> HashMap<BodyId, Circle> {
    let (mut bodies, mut edges, mut next) = (Set::from_iter(roots), Set::default(), 0);
    while let Some(&caller) = bodies.get_index(next) {
        edges.extend(callees(db, caller).into_iter().map(|callee| (next, bodies.insert_full(callee).0)));
        next += 1;
    }
    let mut found = HashMap::default();
    for nodes in components(edges.iter().copied()) {
        if nodes.len() > 1 || edges.contains(&(nodes[0], nodes[0])) {
            let circle = Circle::new(db, Vec::from_iter(nodes.iter().rev().map(|&node| bodies[node])));
            found.extend(nodes.iter().map(|&node| (bodies[node], circle)));
        }
    }
    found
}

/// The bodies whose summaries that of `id` is made from, as far as they could lead back to it.
fn callees(db: &dyn Db, id: BodyId) -> Set<BodyId> {
    let (item, mut found) = (id.item(db), Set::default());
    if let Some(def) = function_of(db, id) {
        let contracts = def.requires.iter().chain(&def.ensures).chain(clauses_on_answers(db, item));
        found.extend(contracts.map(|clause| clause.body));
    }
    body(db, id).each_expr(|expr| match &expr.kind {
        ExprKind::Call { function: item, .. } | ExprKind::Const(item) => {
            found.insert(defs::main_body(db, *item));
        }
        ExprKind::Default { body, .. } => _ = found.insert(*body),
        _ => {}
    });
    found.retain(|&other| {
        item.file(db).sees_private(db, other.item(db).file(db)) && native(db, other).is_none()
    });
    found
}
