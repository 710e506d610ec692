//! Comprehensions, which become loops.

use std::sync::Arc;

use sema_syntax::{Span, ast};

use super::Checker;
use super::build::{after, assign, not, when};
use super::names::Meaning;
use super::table::same_head;
use crate::Ty;
use crate::defs::Bound;
use crate::tree::{Block, Expr, ExprKind, Literal, LocalId, Stmt, StmtKind};

/// One `for` of a comprehension, waiting for what goes inside it.
struct OpenLoop {
    local: LocalId,
    items: Expr,
    unpacking: Block,
    conditions: Vec<Expr>,
}

/// Puts `inside` into the loops. Each of them ends early once `stop` holds.
fn close_loops(loops: Vec<OpenLoop>, inside: Block, stop: Option<&Expr>) -> Block {
    loops.into_iter().rfold(inside, |inside, OpenLoop { local, items, unpacking: mut body, conditions }| {
        body.extend(
            conditions.into_iter().rfold(inside, |then, condition| vec![when(condition, then, Block::new())]),
        );
        body.extend(stop.map(|stop| {
            when(stop.clone(), vec![Stmt { kind: StmtKind::Break, loc: stop.loc }], Block::new())
        }));
        vec![Stmt { loc: items.loc, kind: StmtKind::For { local, items, body } }]
    })
}

impl Checker<'_> {
    pub(super) fn comprehension(
        &mut self,
        written: &ast::Comprehension,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let mark = self.flow.mark();
        let loops: Vec<OpenLoop> = written.loops.iter().map(|one| self.open_loop(one)).collect();
        let unit = || Arc::new(Ty::Unit);
        let (shape, elements) = match &written.element {
            ast::Element::List(item) => (Ty::List(unit()), vec![item]),
            ast::Element::Set(member) => (Ty::Set(unit()), vec![member]),
            ast::Element::Dict(key, value) => (Ty::Dict(unit(), unit()), vec![key, value]),
        };
        let hints = self.part_hints(hint, |ty| same_head(ty, &shape));
        let (mut types, mut parts, mut inside) = (Vec::new(), Vec::new(), Block::new());
        for (index, element) in elements.iter().enumerate() {
            let value = self.infer(element, hints.get(index));
            let (ty, mut value) = self.unite(vec![value], hints.get(index));
            types.push(ty);
            // An assignment evaluates its value first, but here the key comes first.
            parts.push(if index + 1 < elements.len() {
                self.repeatable(value.remove(0), &mut inside)
            } else {
                value.remove(0)
            });
        }
        self.flow.rewind(mark);
        if !matches!(shape, Ty::List(_)) {
            self.require(&types[0], Bound::Hashable, span);
        }
        let (mut types, mut block) = (types.into_iter(), Block::new());
        let built =
            self.stash(self.empty(&shape.map_parts(|_| types.next().unwrap_or(Ty::Error)), span), &mut block);
        inside.push(self.insert(built.clone(), parts));
        block.extend(close_loops(loops, inside, None));
        after(block, built)
    }

    fn open_loop(&mut self, written: &ast::ComprehensionLoop) -> OpenLoop {
        let (items, mut unpacking) = (self.iterable(&written.iterable), Block::new());
        let local = self.loop_variable(&written.pattern, &items, &mut unpacking);
        OpenLoop {
            local,
            items,
            unpacking,
            conditions: written.conditions.iter().map(|one| self.condition(one)).collect(),
        }
    }

    /// `any(p for …)` or `all(p for …)`, which stop at the first verdict as a Python generator does.
    pub(super) fn quantifier(&mut self, callee: &Meaning, args: &[ast::Arg], span: Span) -> Option<Expr> {
        let (Meaning::Function(callee), [ast::Arg { name: None, value }]) = (callee, args) else {
            return None;
        };
        let ast::ExprKind::Comprehension(written) = &value.kind else { return None };
        let (function, ast::Element::List(claim)) = (callee.items[0], &written.element) else { return None };
        let (is_all, is_bracketed) = (function.is_prelude(self.db, "all"), || {
            claim.span.start > value.span.start && self.at(value.span).text(self.db).starts_with('[')
        });
        if !(is_all || function.is_prelude(self.db, "any")) || is_bracketed() {
            return None;
        }
        callee.name.inspect(|name| self.mention(*name, crate::tree::Mention::Item(function)));
        let (mark, mut block) = (self.flow.mark(), Block::new());
        let verdict =
            self.stash(self.node(ExprKind::Literal(Literal::Bool(is_all)), Ty::Bool, span), &mut block);
        let loops = written.loops.iter().map(|one| self.open_loop(one)).collect();
        let inside = vec![assign(verdict.clone(), self.condition(claim))];
        self.flow.rewind(mark);
        let stop = if is_all { not(verdict.clone()) } else { verdict.clone() };
        block.extend(close_loops(loops, inside, Some(&stop)));
        Some(after(block, verdict))
    }
}
