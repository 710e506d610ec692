//! The walk over one body. Each expression gives the [`Row`] of the functions in its value, and adds what it does
//! to the row of the code around it. A local has the union of all that is ever assigned to it.

use std::mem;

use sema_base::with_stack;

use super::holds::{Holds, Promise, each_part};
use super::limits::{Limit, Violation};
use super::row::{Atom, Row, Step};
use super::{Facts, Set, Summary, event_of, function_of, summary};
use crate::defs::{self, FunctionKind, Receiver};
use crate::items::item_text;
use crate::recursion::Summaries;
use crate::tree::{Body, BodyKind, Conversion, Expr, ExprKind, Lambda, Pattern, PatternKind, Stmt, StmtKind};
use crate::{BodyId, Db, Effect, EffectSet, ItemId, Loc, Node, Ty};

pub(super) fn infer(db: &dyn Db, id: BodyId, known: &Summaries<Summary>) -> Facts {
    let body = crate::body(db, id);
    let locals = vec![Row::default(); body.locals.len()];
    let mut walk =
        Walk { db, known, id, body, locals, grew: true, in_lambda: false, facts: Facts::default() };
    while mem::take(&mut walk.grew) {
        walk.facts = Facts::default();
        walk.parameters();
        walk.block(&body.block);
    }
    walk.finish()
}

struct Walk<'db> {
    db: &'db dyn Db,
    known: &'db Summaries<Summary>,
    id: BodyId,
    body: &'db Body,
    locals: Vec<Row>,
    /// Whether a local gained an atom, which code before that point has not seen.
    grew: bool,
    in_lambda: bool,
    facts: Facts,
}

/// What a summary's atoms stand for at one call.
struct Call<'a> {
    callee: ItemId,
    type_args: &'a [Ty],
    args: &'a [Row],
    loc: Loc,
}

impl<'db> Walk<'db> {
    fn summary(&self, body: BodyId) -> &'db Summary {
        self.known.get(&body).unwrap_or_else(|| summary(self.db, body))
    }

    fn parameters(&mut self) {
        for (at, param) in self.body.params().iter().enumerate() {
            let (promise, atom) = (Promise::of(self.db, &param.ty), Atom::Calls(at as u32));
            let passed = self.promised(promise, param.loc);
            self.locals[at].join(&passed);
            if promise.open || promise.unwritten {
                self.locals[at].add(atom, Step::new(param.loc, None));
            } else if promise.written {
                self.facts.bounds.push((atom, Limit::Value(promise.row), param.loc));
            }
        }
    }

    fn finish(mut self) -> Facts {
        if let Some(def) = function_of(self.db, self.id) {
            self.contracts(def);
            if def.receiver == Receiver::Mutable {
                self.facts.receiver = self.locals.first().cloned().unwrap_or_default();
            }
        }
        if let Some(limit) = Limit::of_body(self.db, self.id) {
            // A function's parameters bring their effects to its caller, whatever its own row is.
            let counts = |atom: &Atom| !matches!((limit, atom), (Limit::Row(_), Atom::Calls(_)));
            let own = self.facts.performs.iter().filter(|(atom, _)| counts(atom)).collect();
            self.require(&own, limit, None);
        }
        self.facts
    }

    /// A function's contracts are bodies of their own, but its callers answer for the functions that those call.
    fn contracts(&mut self, def: &defs::FunctionDef) {
        let (db, item) = (self.db, self.id.item(self.db));
        let simulated = (def.kind == FunctionKind::Simulate).then(|| defs::simulate_def(db, item));
        if simulated.is_some_and(|simulated| simulated.monitor.is_some()) {
            let drift = Atom::prelude_event(db, "JudgeDrifted");
            self.facts.performs.extend(drift.map(|atom| (atom, Step::new(item.loc(db), None))));
        }
        let on_result = def.ensures.iter().chain(simulated.iter().flat_map(|simulated| &simulated.clauses));
        for (clause, skipped) in def.requires.iter().map(|it| (it, 0)).chain(on_result.map(|it| (it, 1))) {
            for &(atom, limit) in &self.summary(clause.body).bounds {
                let atom = match atom {
                    Atom::Calls(param) => param.checked_sub(skipped).map(Atom::Calls),
                    other => Some(other),
                };
                self.facts.bounds.extend(atom.map(|atom| (atom, limit, clause.loc)));
            }
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| with_stack(|| self.stmt(stmt)));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign { place, value } => {
                let row = self.expr(value).at(value.loc);
                self.expr(place);
                self.store(place, &row);
            }
            StmtKind::For { local, items, body } => {
                let row = self.expr(items);
                self.grew |= self.locals[local.0 as usize].join(&row);
                self.block(body);
            }
            StmtKind::Match { subject, arms } => {
                let row = self.expr(subject);
                for arm in arms {
                    self.bind(&arm.pattern, &row, subject.loc);
                    arm.guard.iter().for_each(|guard| _ = self.expr(guard));
                    self.block(&arm.body);
                }
            }
            StmtKind::With { policy: Some(policy), body, .. } => {
                let outside = mem::take(&mut self.facts.performs);
                self.block(body);
                let inside = mem::replace(&mut self.facts.performs, outside);
                self.require(&inside, Limit::Policy(*policy), None);
                self.facts.performs.join(&inside);
            }
            StmtKind::Return(value) => {
                let row = self.expr(value).at(value.loc);
                let flows = self.in_lambda || matches!(self.id.kind(self.db), BodyKind::ParamDefault(_));
                let row = if flows { row } else { self.give(&self.body.result, row, value.loc) };
                self.facts.result.join(&row);
            }
            _ => _ = self.children(Node::Stmt(stmt)),
        }
    }

    fn children(&mut self, node: Node) -> Row {
        let mut all = Row::default();
        node.each_child(|child| match child {
            Node::Expr(expr) => _ = all.join(&self.expr(expr)),
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Pattern(_) => {}
        });
        all
    }

    fn exprs(&mut self, exprs: &[Expr]) -> Vec<Row> {
        exprs.iter().map(|expr| self.expr(expr).at(expr.loc)).collect()
    }

    fn expr(&mut self, expr: &Expr) -> Row {
        let row = with_stack(|| match &expr.kind {
            ExprKind::Local(local) => self.locals[local.0 as usize].clone(),
            ExprKind::Const(item) => self.value_of(defs::main_body(self.db, *item), &[], expr),
            ExprKind::Default { body, type_args } => self.value_of(*body, type_args, expr),
            ExprKind::Construct { variant, fields } | ExprKind::TryConstruct { variant, fields } => {
                self.construct(expr, *variant, fields)
            }
            ExprKind::Field(target, field) => {
                let whole = self.expr(target);
                self.field(&target.ty, (0, *field), &whole, expr.loc)
            }
            ExprKind::Call { function, type_args, args } => self.call(*function, type_args, args, expr.loc),
            ExprKind::Apply { .. } => {
                // A function value may call the functions that it is given, and may give them back.
                let all = self.children(Node::Expr(expr));
                self.facts.performs.join(&all.at(expr.loc));
                all
            }
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            _ => self.children(Node::Expr(expr)),
        });
        if row.is_empty() || Promise::of(self.db, &expr.ty).may_have_function() {
            row
        } else {
            Row::default()
        }
    }

    /// A constant or a default. That it is pure is checked where it stands.
    fn value_of(&mut self, body: BodyId, type_args: &[Ty], expr: &Expr) -> Row {
        if !Promise::of(self.db, &expr.ty).may_have_function() {
            return Row::default();
        }
        let call = Call { callee: body.item(self.db), type_args, args: &[], loc: expr.loc };
        self.instantiate(&self.summary(body).result, &call)
    }

    fn lambda(&mut self, lambda: &Lambda) -> Row {
        for param in &lambda.params {
            let local = self.body.local(*param);
            if Promise::of(self.db, &local.ty).has_function() {
                self.locals[param.0 as usize].add(Atom::Calls(param.0), Step::new(local.loc, None));
            }
        }
        let outside = (mem::take(&mut self.facts.performs), mem::take(&mut self.facts.result));
        let was_in_lambda = mem::replace(&mut self.in_lambda, true);
        self.block(&lambda.block);
        self.in_lambda = was_in_lambda;
        let performs = mem::replace(&mut self.facts.performs, outside.0);
        let result = mem::replace(&mut self.facts.result, outside.1);
        let is_own = |atom: Atom| lambda.params.iter().any(|param| atom == Atom::Calls(param.0));
        performs.iter().chain(result.iter()).filter(|(atom, _)| !is_own(*atom)).collect()
    }

    fn call(&mut self, function: ItemId, type_args: &[Ty], args: &[Expr], loc: Loc) -> Row {
        let (db, rows) = (self.db, self.exprs(args));
        let (summary, call) = (
            self.summary(defs::main_body(db, function)),
            Call { callee: function, type_args, args: &rows, loc },
        );
        let performed = self.instantiate(&summary.performs, &call).at(loc);
        self.facts.performs.join(&performed);
        if let ([payload], true) = (args, function.is_prelude(db, "_emit")) {
            self.facts.performs.add(Atom::Sends(event_of(db, &payload.ty)), Step::new(loc, Some(function)));
        }
        for &(atom, limit) in &summary.bounds {
            let passed = self.instantiate(&Set::from_iter([atom]), &call);
            self.require(&passed, limit, Some((function, atom)));
        }
        if let (Some(place), Receiver::Mutable) = (args.first(), defs::function_def(db, function).receiver) {
            let receiver = self.instantiate(&summary.receiver, &call);
            self.store(place, &receiver);
        }
        self.instantiate(&summary.result, &call)
    }

    fn instantiate(&self, atoms: &Set<Atom>, call: &Call) -> Row {
        let (mut row, step) = (Row::default(), Step::new(call.loc, Some(call.callee)));
        for &atom in atoms {
            match atom {
                Atom::Calls(param) => {
                    row.extend(call.args.get(param as usize).into_iter().flat_map(Row::iter))
                }
                Atom::Parses(param) => {
                    let Some(target) = call.type_args.get(param as usize) else { continue };
                    if Holds::of(self.db, target).judged {
                        row.add(Atom::Effect(Effect::ModelInvoke), step);
                    }
                    each_part(target, &mut |part| {
                        if let Ty::Param(param, _) = part {
                            row.add(Atom::Parses(*param), step);
                        }
                    });
                }
                _ => row.add(atom, step),
            }
        }
        row
    }

    fn construct(&mut self, expr: &Expr, variant: u32, fields: &[Expr]) -> Row {
        let built = match (&expr.kind, &expr.ty) {
            (ExprKind::TryConstruct { .. }, Ty::Result(built, _)) => built,
            (_, built) => built,
        };
        let mut whole = Row::default();
        for (field, row) in self.exprs(fields).into_iter().enumerate() {
            match self.closed_field(built, (variant, field as u32)) {
                Some(promise) => self.require(&row, Limit::Value(promise.row), None),
                None => _ = whole.join(&row),
            }
        }
        whole
    }

    /// What a field's declared type promises, unless that is generic and so depends on the value around it.
    fn closed_field(&self, owner: &Ty, (variant, field): (u32, u32)) -> Option<Promise> {
        let fields = match owner.base(self.db) {
            Ty::Struct(item, _) => &defs::struct_def(self.db, item).fields,
            Ty::Enum(item, _) => &defs::enum_def(self.db, item).variants.get(variant as usize)?.fields,
            _ => return None,
        };
        Some(Promise::of(self.db, &fields.get(field as usize)?.ty)).filter(|promise| !promise.open)
    }

    fn field(&self, owner: &Ty, place: (u32, u32), whole: &Row, loc: Loc) -> Row {
        self.closed_field(owner, place).map_or_else(|| whole.clone(), |promise| self.promised(promise, loc))
    }

    fn promised(&self, promise: Promise, loc: Loc) -> Row {
        Atom::of_row(self.db, promise.row).map(|atom| (atom, Step::new(loc, None))).collect()
    }

    /// Gives a value a declared type, and tells what is known of it from then on.
    fn give(&mut self, ty: &Ty, row: Row, loc: Loc) -> Row {
        let promise = Promise::of(self.db, ty);
        if promise.open {
            return row;
        }
        self.require(&row, Limit::Value(promise.row), None);
        self.promised(promise, loc)
    }

    fn bind(&mut self, pattern: &Pattern, row: &Row, loc: Loc) {
        match &pattern.kind {
            PatternKind::Construct { variant, fields } => {
                for (field, inner) in fields.iter().enumerate() {
                    self.bind(inner, &self.field(&pattern.ty, (*variant, field as u32), row, loc), loc);
                }
                return;
            }
            PatternKind::Bind(local, _) => self.grew |= self.locals[local.0 as usize].join(row),
            _ => {}
        }
        Node::Pattern(pattern).each_child(|child| {
            if let Node::Pattern(inner) = child {
                self.bind(inner, row, loc);
            }
        });
    }

    fn store(&mut self, mut place: &Expr, row: &Row) {
        loop {
            match &place.kind {
                ExprKind::Field(owner, field)
                    if let Some(promise) = self.closed_field(&owner.ty, (0, *field)) =>
                {
                    return self.require(row, Limit::Value(promise.row), None);
                }
                ExprKind::Field(owner, _)
                | ExprKind::Index(owner, _)
                | ExprKind::Convert(Conversion::Forget, owner) => {
                    place = owner;
                }
                ExprKind::Local(id) => {
                    let local = self.body.local(*id);
                    let is_declared =
                        Promise::of(self.db, &local.ty).has_function() && self.is_annotated(local.loc);
                    let row =
                        if is_declared { self.give(&local.ty, row.clone(), local.loc) } else { row.clone() };
                    self.grew |= self.locals[id.0 as usize].join(&row);
                    return;
                }
                _ => return,
            }
        }
    }

    /// Whether a variable is first bound as `name: Type = …`, which the typed tree does not keep.
    fn is_annotated(&self, name: Loc) -> bool {
        let (before, after) =
            item_text(self.db, name.item).split_at_checked(name.span.end as usize).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        after.trim_start_matches(' ').starts_with(':') && line.trim() == name.text(self.db)
    }

    /// Checks what can be checked here, and leaves the rest to callers and to the search for handlers.
    fn require(&mut self, row: &Row, limit: Limit, through: Option<(ItemId, Atom)>) {
        let Some(allowed) = limit.allowed(self.db).filter(|_| !row.is_empty()) else { return };
        let (mut atoms, mut reported) = (Vec::new(), EffectSet::PURE);
        for (atom, step) in row.iter() {
            match (atom, limit) {
                (Atom::Effect(effect), _) if allowed.union(reported).contains(effect) => {}
                (Atom::Effect(effect), _) => {
                    reported = reported.union(effect.into());
                    atoms.push((atom, step));
                }
                (Atom::Sends(_), Limit::Policy(policy)) => self.facts.sends.push((policy, atom, step)),
                (Atom::Sends(_), _) => {}
                // Nothing ties a lambda's parameter to the arguments that it will get.
                (Atom::Calls(local), _) if local as usize >= self.body.param_count => {
                    atoms.push((atom, step))
                }
                (Atom::Calls(_) | Atom::Parses(_), _) => self.facts.bounds.push((atom, limit, step.at)),
            }
        }
        if !atoms.is_empty() {
            self.facts.violations.push(Violation { limit, atoms, through });
        }
    }
}
