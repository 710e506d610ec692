//! Loops. The test stands after the body, so an iteration takes one jump. A `for` over a range, a string, a
//! dict, a set, `enumerate` or `zip` walks its source and builds no list.

use sema_analysis::Ty;
use sema_analysis::tree::{Conversion, Expr, ExprKind, LocalId, Stmt};
use sema_bytecode::{Op, Place, S, Scalar, V};

use crate::builder::{Builder, Label, Reg};
use crate::condition::is_false;

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) next: Label,
    pub(crate) end: Label,
    /// How many `with` blocks were open outside it.
    leaves: usize,
}

/// One source of a `for`: the instruction that advances it, and those that then finish binding its item.
struct Walk {
    advance: Op,
    bind: Vec<Op>,
}

impl<'db> Builder<'_, 'db> {
    pub(crate) fn while_loop(&mut self, condition: &'db Expr, body: &'db [Stmt]) {
        self.repeat(|this| this.block(body), |this, start| this.branch(condition, true, start));
    }

    pub(crate) fn for_loop(&mut self, local: LocalId, items: &'db Expr, body: &'db [Stmt]) {
        let (walks, unpack) = match self.split.get(&local).cloned() {
            None => (vec![self.walk(self.locals[&local], items)], None),
            Some(fields) => match self.walk_in_parts(&fields, items) {
                Some(walks) => (walks, None),
                None => {
                    let tuple = self.new_value();
                    (vec![self.walk(Reg::V(tuple), items)], Some((fields, tuple)))
                }
            },
        };
        let iteration = |this: &mut Self| {
            walks.iter().flat_map(|walk| &walk.bind).for_each(|op| this.emit(*op));
            if let Some((fields, tuple)) = &unpack {
                this.unpack(fields, *tuple);
            }
            this.block(body);
        };
        self.repeat(iteration, |this, start| this.advance(&walks, start));
    }

    /// `test` is given the label of the body, to jump to if the loop goes on.
    fn repeat(&mut self, body: impl FnOnce(&mut Self), test: impl FnOnce(&mut Self, Label)) {
        let (start, next, end) = (self.label(), self.label(), self.label());
        self.emit(Op::Jump { to: next });
        self.bind_loop(start);
        self.loops.push(Loop { next, end, leaves: self.leaves.len() });
        body(self);
        self.loops.pop();
        self.bind(next);
        test(self, start);
        self.bind(end);
    }

    pub(crate) fn leave_iteration(&mut self, destination: fn(Loop) -> Label) {
        if let Some(&innermost) = self.loops.last() {
            self.leave_blocks(innermost.leaves);
            self.emit(Op::Jump { to: destination(innermost) });
        }
    }

    /// Jumps to `start` if every walk has another item.
    fn advance(&mut self, walks: &[Walk], start: Label) {
        let done = self.label();
        for (index, walk) in walks.iter().enumerate() {
            let is_last = index + 1 == walks.len();
            let (mut advance, more) = (walk.advance, if is_last { start } else { self.label() });
            advance.retarget(|_| more);
            self.emit(advance);
            if !is_last {
                self.emit(Op::Jump { to: done });
                self.bind(more);
            }
        }
        self.bind(done);
    }

    /// Prepares to bind each of the items to `dst`.
    fn walk(&mut self, dst: Reg, items: &'db Expr) -> Walk {
        let items = items.unforgotten();
        match (&items.kind, self.as_native(items), dst) {
            (_, Some(("range", args)), Reg::S(dst, _)) => self.walk_range(dst, args),
            (_, Some(("dict.values", [dict])), _) => self.walk_entries(None, Some(dst), dict),
            (_, Some(("dict.keys", [dict])), _) => self.walk_entries(Some(dst), None, dict),
            (ExprKind::Convert(Conversion::Items, source), ..) => match (self.base(source), dst) {
                (Ty::Str, Reg::V(dst)) => {
                    let (text, cursor) = (self.snapshot(source), self.constant(0));
                    Walk { advance: Op::NextChar { dst, text, cursor, to: 0 }, bind: Vec::new() }
                }
                (Ty::Dict(..) | Ty::Set(_), _) => self.walk_entries(Some(dst), None, source),
                _ => self.walk_list(dst, items),
            },
            _ => self.walk_list(dst, items),
        }
    }

    /// Prepares to bind the fields of each item, where the tuples themselves need not be built.
    fn walk_in_parts(&mut self, fields: &[Reg], items: &'db Expr) -> Option<Vec<Walk>> {
        match (self.as_native(items.unforgotten())?, fields) {
            (("dict.items", [dict]), &[key, value]) => {
                Some(vec![self.walk_entries(Some(key), Some(value), dict)])
            }
            (("enumerate", [items, start]), &[Reg::S(position, _), item]) => {
                let mut walk = self.walk(item, items);
                self.evaluate(start, Reg::S(position, Scalar::Int));
                let counter = self.new_scalar();
                self.emit(Op::Copy { dst: counter, src: position });
                walk.bind.push(Op::Copy { dst: position, src: counter });
                walk.bind.push(Op::AddImm { dst: counter, a: counter, b: 1 });
                Some(vec![walk])
            }
            (("zip", [sources @ .., strict]), _) if is_false(self.known(strict)) => {
                Some(fields.iter().zip(sources).map(|(field, items)| self.walk(*field, items)).collect())
            }
            _ => None,
        }
    }

    fn walk_list(&mut self, dst: Reg, items: &'db Expr) -> Walk {
        let (list, cursor) = (self.snapshot(items), self.constant(0));
        let advance = match dst {
            Reg::S(dst, _) => Op::NextItemS { dst, list, cursor, to: 0 },
            Reg::V(dst) => Op::NextItem { dst, list, cursor, to: 0 },
        };
        Walk { advance, bind: Vec::new() }
    }

    /// The start and the stop of a call of `range`, in registers of their own.
    pub(crate) fn range_bounds(&mut self, args: &'db [Expr]) -> (S, S) {
        match args {
            [start, stop, ..] => (self.int_snapshot(start), self.int_snapshot(stop)),
            _ => (self.constant(0), self.int_snapshot(&args[0])),
        }
    }

    fn int_snapshot(&mut self, source: &'db Expr) -> S {
        let register = self.new_scalar();
        self.evaluate(source, Reg::S(register, Scalar::Int));
        register
    }

    fn walk_range(&mut self, dst: S, args: &'db [Expr]) -> Walk {
        let (cursor, end) = self.range_bounds(args);
        let advance = match args.get(2).filter(|step| self.int_literal(step) != Some(1)) {
            None => Op::NextInt { dst, cursor, end, to: 0 },
            Some(step) => {
                let (step, moves) = (self.int_snapshot(step), self.label());
                self.emit(Op::JumpNotEqImm { a: step, b: 0, to: moves });
                self.fail("a range's step is zero");
                self.bind(moves);
                Op::NextStep { dst, cursor, end, step, to: 0 }
            }
        };
        Walk { advance, bind: Vec::new() }
    }

    /// Walks a dict or a set by position.
    fn walk_entries(&mut self, key: Option<Reg>, value: Option<Reg>, source: &'db Expr) -> Walk {
        let (container, cursor) = (self.snapshot(source), self.constant(0));
        let (position, end) = (self.new_scalar(), self.new_scalar());
        let place = Place::from(container);
        self.emit(Op::Len { dst: end, container: place });
        let mut bind = match key {
            None => Vec::new(),
            Some(Reg::V(dst)) => vec![Op::Key { dst, container, position }],
            Some(Reg::S(dst, _)) => {
                let src = self.new_value();
                vec![Op::Key { dst: src, container, position }, Op::Unbox { dst, src }]
            }
        };
        bind.extend(value.map(|value| match value {
            Reg::S(dst, _) => Op::ItemS { dst, container: place, index: position },
            Reg::V(dst) => Op::Item { dst, container: place, index: position },
        }));
        Walk { advance: Op::NextInt { dst: position, cursor, end, to: 0 }, bind }
    }

    /// The value in a register of its own, which changes to a variable do not reach.
    fn snapshot(&mut self, source: &'db Expr) -> V {
        let register = self.new_value();
        self.evaluate(source, Reg::V(register));
        register
    }
}
