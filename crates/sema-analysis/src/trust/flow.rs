//! The walk over one body. An assignment replaces a variable's label, and branches join theirs.
//!
//! A loop is walked once a pass, and remembers what reached its end; passes repeat until no loop learns more.
//! So nested loops do not multiply the work.

use std::mem;

use foldhash::HashMap;
use sema_base::with_stack;

use super::label::{Atom, Label, Part, Sink, Source, Step};
use super::locals::Locals;
use super::{Facts, Summary, Trust};
use crate::effects::function_of;
use crate::effects::holds::Holds;
use crate::recursion::Summaries;
use crate::tree::{Arm, Body, Expr, ExprKind, Lambda, LocalId, Pattern, PatternKind, Stmt, StmtKind};
use crate::{BodyId, Db, Loc, Node, Ty, defs};

pub(super) fn follow(db: &dyn Db, id: BodyId, known: &Summaries<Summary>) -> Facts {
    let (body, def) = (crate::body(db, id), function_of(db, id));
    let mut walk = Walk {
        db,
        known,
        body,
        def,
        facts: Facts::default(),
        frame: Frame::default(),
        loops: Loops::default(),
        columns: HashMap::default(),
    };
    loop {
        walk.parameters();
        walk.block(&body.block);
        if !mem::take(&mut walk.loops.grew) {
            return Facts { result: walk.frame.result, ..walk.facts };
        }
        (walk.facts, walk.frame, walk.loops.next) = Default::default();
    }
}

pub(super) struct Walk<'db> {
    pub db: &'db dyn Db,
    pub known: &'db Summaries<Summary>,
    pub body: &'db Body,
    pub facts: Facts,
    def: Option<&'db defs::FunctionDef>,
    frame: Frame,
    loops: Loops,
    /// The label of each field of the tuple that a loop unpacks, where those are known apart.
    columns: HashMap<LocalId, Vec<Label>>,
}

/// The state of the body, or of the innermost lambda.
#[derive(Default)]
struct Frame {
    locals: Locals,
    result: Label,
    /// What reaches the innermost loop's `break`s and `continue`s.
    breaks: Locals,
    continues: Locals,
    is_lambda: bool,
}

#[derive(Default)]
struct Loops {
    /// What has reached the end of each loop, in the order in which a pass meets them.
    ends: Vec<Locals>,
    next: usize,
    grew: bool,
}

impl Walk<'_> {
    fn parameters(&mut self) {
        for at in 0..self.body.param_count as u32 {
            let label = self.parameter(LocalId(at));
            let declared = self.def.and_then(|def| def.params.get(at as usize));
            if let Some((level, loc)) = declared.and_then(|param| Some((param.label?, param.loc))) {
                self.demand(&label, Sink::Level(level), Step::at(loc));
            }
        }
    }

    fn parameter(&mut self, id: LocalId) -> Label {
        let local = self.body.local(id);
        let label = self.narrowed(
            Atom::param(id.0).into_iter().map(|atom| (atom, Step::at(local.loc))).collect(),
            &local.ty,
        );
        self.frame.locals.set(id, label.clone());
        label
    }

    /// Without what a value of this type cannot hold.
    fn narrowed(&self, label: Label, ty: &Ty) -> Label {
        if label.atoms().all(|atom| atom.part == Part::Value && !atom.source.is_of_function()) {
            return label;
        }
        let holds = Holds::of(self.db, ty);
        let fits = |atom: &Atom| {
            (holds.result || atom.part == Part::Value) && (holds.function || !atom.source.is_of_function())
        };
        label.map(|atom| Some(atom).filter(fits))
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| with_stack(|| self.stmt(stmt)));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign { place, value } => {
                let label = self.expr(value);
                self.store(place, label);
            }
            StmtKind::If { condition, then, otherwise } => {
                self.expr(condition);
                self.either(|walk| walk.block(then), |walk| walk.block(otherwise));
            }
            StmtKind::While { condition, body } => self.repeat(|walk| _ = walk.expr(condition), body),
            StmtKind::For { local, items, body } => {
                let label = self.items(*local, items);
                self.repeat(|walk| walk.frame.locals.set(*local, label), body);
            }
            StmtKind::Match { subject, arms } => self.arms(subject, arms),
            StmtKind::Return(value) => {
                let label = self.expr(value);
                self.leave(label, value.loc);
            }
            StmtKind::Break => _ = self.frame.breaks.join(&mem::take(&mut self.frame.locals)),
            StmtKind::Continue => _ = self.frame.continues.join(&mem::take(&mut self.frame.locals)),
            StmtKind::Fault(message) => {
                self.expr(message);
                self.frame.locals = Locals::default();
            }
            StmtKind::With { enter, body, leave, .. } => {
                self.expr(enter);
                self.block(body);
                // A jump out of the block runs `leave` too, which may bind a trace.
                let after = mem::take(&mut self.frame.locals);
                self.stmt(leave);
                self.frame.breaks.join(&self.frame.locals);
                self.frame.continues.join(&self.frame.locals);
                self.frame.locals.join(&after);
            }
            StmtKind::Expr(expr) => _ = self.expr(expr),
        }
    }

    /// In `for name, text in zip(names, texts)` each variable has the label of its own list, and a position from
    /// `enumerate` has that of its start.
    fn items(&mut self, local: LocalId, items: &Expr) -> Label {
        let ExprKind::Call { function, args, .. } = &items.unforgotten().kind else {
            return self.expr(items);
        };
        let is_numbered = function.is_prelude(self.db, "enumerate");
        if !(is_numbered || function.is_prelude(self.db, "zip")) || !self.body.local(local).name.is_empty() {
            return self.expr(items);
        }
        let mut columns: Vec<Label> = args.iter().map(|arg| self.expr(arg)).collect();
        if is_numbered {
            columns.reverse();
        }
        let whole = columns.iter().flat_map(Label::iter).collect();
        self.columns.insert(local, columns);
        whole
    }

    fn column(&self, tuple: &Expr, field: u32) -> Option<Label> {
        let ExprKind::Local(local) = &tuple.unforgotten().kind else { return None };
        self.columns.get(local)?.get(field as usize).cloned()
    }

    fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        let before = self.frame.locals.clone();
        first(self);
        let after_first = mem::replace(&mut self.frame.locals, before);
        second(self);
        self.frame.locals.join(&after_first);
    }

    fn repeat(&mut self, head: impl FnOnce(&mut Self), body: &[Stmt]) {
        let index = self.loops.next;
        self.loops.next += 1;
        self.loops.ends.resize_with(self.loops.ends.len().max(index + 1), Locals::default);
        self.frame.locals.join(&self.loops.ends[index]);
        let start = self.frame.locals.clone();
        head(self);
        let mut exit = self.frame.locals.clone();
        exit.join(&start);
        let outer = (mem::replace(&mut self.frame.breaks, exit), mem::take(&mut self.frame.continues));
        self.block(body);
        let mut end = mem::replace(&mut self.frame.continues, outer.1);
        end.join(&self.frame.locals);
        self.loops.ends[index].join(&end);
        self.loops.grew |= { start }.join(&end);
        self.frame.locals = mem::replace(&mut self.frame.breaks, outer.0);
        // The next pass would bring this here too, but a loop around this one need not wait for it.
        self.frame.locals.join(&end);
    }

    fn arms(&mut self, subject: &Expr, arms: &[Arm]) {
        let (label, mut after) = (self.expr(subject), Locals::default());
        for arm in arms {
            let mut unmatched = self.frame.locals.clone();
            Node::Pattern(&arm.pattern).walk(&mut |node| {
                if let Node::Pattern(Pattern { kind: PatternKind::Bind(local, _), .. }) = node {
                    self.frame.locals.set(*local, Label::default());
                }
            });
            self.bind(&arm.pattern, &label);
            arm.guard.iter().for_each(|guard| _ = self.expr(guard));
            // A pattern or a guard that fails may have assigned already.
            unmatched.join(&self.frame.locals);
            self.block(&arm.body);
            after.join(&mem::replace(&mut self.frame.locals, unmatched));
        }
        self.frame.locals = after;
    }

    fn bind(&mut self, pattern: &Pattern, label: &Label) {
        let mut label = self.narrowed(label.clone(), &pattern.ty);
        match (&pattern.kind, &pattern.ty) {
            (PatternKind::Bind(local, _), _) => self.lower(*local, &label),
            (PatternKind::Construct { variant: 1, .. }, Ty::Result(..)) => {
                _ = label.join(&label.merged(Part::Value))
            }
            _ => {}
        }
        Node::Pattern(pattern).each_child(|child| {
            if let Node::Pattern(inner) = child {
                self.bind(inner, &label);
            }
        });
    }

    fn leave(&mut self, mut label: Label, loc: Loc) {
        let def = self.def.filter(|_| !self.frame.is_lambda);
        if let Some(level) = def.and_then(|def| def.result_label) {
            self.demand(&label.moved(Part::Value, Part::Value), Sink::Level(level), Step::at(loc));
            if level < Trust::Trusted {
                label.add(Atom::new(Part::Value, Source::Fixed(level)), Step::at(loc));
            }
        }
        if def.is_some_and(|def| def.receiver == defs::Receiver::Mutable) {
            self.facts.receiver.join(&self.frame.locals.get(LocalId(0)));
        }
        self.frame.result.join(&label);
        self.frame.locals = Locals::default();
    }

    pub fn local(&self, local: LocalId) -> Label {
        self.frame.locals.get(local)
    }

    fn lower(&mut self, local: LocalId, by: &Label) {
        let mut label = self.frame.locals.get(local);
        label.join(by);
        self.frame.locals.set(local, label);
    }

    /// A variable takes the label. A change to a part of one can only lower its label, by the keys too.
    pub fn store(&mut self, place: &Expr, mut label: Label) {
        if let ExprKind::Local(local) = place.unforgotten().kind {
            return self.frame.locals.set(local, label);
        }
        label.join(&self.expr(place));
        place.place_root().into_iter().for_each(|root| self.lower(root, &label));
    }

    pub fn expr(&mut self, expr: &Expr) -> Label {
        let label = with_stack(|| match &expr.kind {
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Field(tuple, field) if let Some(label) = self.column(tuple, *field) => label,
            ExprKind::Const(item) => self.value_of(defs::main_body(self.db, *item), &[], expr.loc),
            ExprKind::Default { body, type_args } => self.value_of(*body, type_args, expr.loc),
            ExprKind::Construct { variant: 1, .. } if matches!(expr.ty, Ty::Result(..)) => {
                self.children(expr).merged(Part::Error)
            }
            ExprKind::Format(_) | ExprKind::Compare(..) => self.children(expr).merged(Part::Value),
            ExprKind::If { condition, then, otherwise } => {
                self.expr(condition);
                let (mut first, mut second) = Default::default();
                self.either(|walk| first = walk.expr(then), |walk| second = walk.expr(otherwise));
                Label::join(&mut first, &second);
                first
            }
            ExprKind::Logical(_, left, right) => {
                let mut label = self.expr(left);
                self.either(|walk| _ = label.join(&walk.expr(right)), |_| {});
                label
            }
            ExprKind::Call { function, type_args, args } => self.call(*function, type_args, args, expr.loc),
            ExprKind::Apply { callee, args } => self.apply(callee, args),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            _ => self.children(expr),
        });
        self.narrowed(label, &expr.ty)
    }

    fn children(&mut self, expr: &Expr) -> Label {
        let mut all = Label::default();
        Node::Expr(expr).each_child(|child| match child {
            Node::Expr(expr) => _ = all.join(&self.expr(expr)),
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Pattern(_) => {}
        });
        all
    }

    /// The label of the lambda's result, with its parameters turned into the arguments of a function value.
    fn lambda(&mut self, lambda: &Lambda) -> Label {
        let inner = Frame { locals: self.frame.locals.clone(), is_lambda: true, ..Frame::default() };
        let (outer, earlier) = (mem::replace(&mut self.frame, inner), self.facts.demands.len());
        lambda.params.iter().for_each(|param| _ = self.parameter(*param));
        self.block(&lambda.block);
        let position =
            |local: u32| lambda.params.iter().position(|param| param.0 == local).map(|at| at as u32);
        // A function that is passed to a function value may demand nothing, and is taken to pass on everything.
        let is_own =
            |sink: Sink| matches!(sink, Sink::Argument { function, .. } if position(function).is_some());
        let ungated =
            |atom: Atom| Atom { gate: atom.gate.filter(|gate| position(gate.function).is_none()), ..atom };
        let mut label = mem::replace(&mut self.frame, outer).result.map(|atom| match atom.source {
            Source::Param(local, part) if let Some(at) = position(local) => {
                Some(ungated(Atom { source: Source::Arg(at, part), ..atom }))
            }
            Source::Needs(.., sink) if is_own(sink) => None,
            _ => Some(ungated(atom)),
        });
        for demand in self.facts.demands.split_off(earlier).into_iter().filter(|demand| !is_own(demand.sink))
        {
            let atom = ungated(demand.atom);
            match atom.source {
                Source::Param(local, part) if let Some(at) = position(local) => {
                    label.add(Atom { source: Source::Needs(at, part, demand.sink), ..atom }, demand.step);
                }
                _ => self.demand(&Label::from_iter([(atom, demand.origin)]), demand.sink, demand.step),
            }
        }
        label
    }
}
