//! Statements.

use sema_base::with_stack;
use sema_syntax::{Span, ast};

use super::Checker;
use super::build::{assign, evaluate, give, when};
use super::flow::{Binding, Loop, Path};
use super::variables::Role;
use crate::defs::Receiver;
use crate::defs::contracts::misplaced;
use crate::defs::simulate::{BUDGET_SETTINGS, pairs};
use crate::tree::{Arm, Block, Expr, ExprKind, Stmt, StmtKind};
use crate::{ItemKind, Origin, Problem, Ty, defs};

/// A longer chain of `elif`s becomes a flat `match` with guards, so that no tree is deeper than its source.
const MAX_NESTED_BRANCHES: usize = 64;

impl Checker<'_> {
    pub(super) fn block<'s>(&mut self, stmts: impl IntoIterator<Item = &'s ast::Stmt>) -> Block {
        let mut out = Block::new();
        with_stack(|| stmts.into_iter().for_each(|stmt| self.stmt(stmt, &mut out)));
        out
    }

    /// The statements of a function, which must not reach their end if it has a value to give.
    pub(super) fn function_body<'s>(
        &mut self,
        stmts: impl IntoIterator<Item = &'s ast::Stmt>,
        name: Span,
    ) -> Block {
        let mut block = self.block(stmts);
        if self.flow.is_reachable {
            let (result, end) =
                (self.frame().result.clone(), block.last().map_or(name, |last| last.loc.span));
            let value = self.nothing(end).unwrap_or_else(|| {
                let message = format!(
                    "`{}` can reach its end without returning `{}`",
                    self.quote(name, "this function"),
                    self.show(&result)
                );
                let problem = Problem::error("missing-return", self.at(name), message);
                self.report(match block.last().map(|last| &last.kind) {
                    Some(StmtKind::Expr(last)) if last.ty == result => problem
                        .with_remedy("put `return` before its last expression")
                        .with_fix(Span::at(end.start), "return "),
                    _ if matches!(result, Ty::Option(_)) => problem.with_remedy("end it with `return None`"),
                    _ => problem.with_remedy("end every path with a `return`"),
                })
            });
            block.push(give(value));
        }
        block
    }

    /// What the function gives if it ends with no value: `None`, or `Ok(None)`.
    fn nothing(&mut self, span: Span) -> Option<Expr> {
        let result = self.frame().result.clone();
        match self.table.shallow(&result) {
            Ty::Unit | Ty::Error => Some(self.unit(span)),
            Ty::Result(value, _) if *value == Ty::Unit => {
                Some(self.construct(result, 0, vec![self.unit(span)], span))
            }
            _ => None,
        }
    }

    fn stmt(&mut self, stmt: &ast::Stmt, out: &mut Block) {
        use ast::StmtKind as S;
        let span = stmt.span;
        let kind = match &stmt.kind {
            S::Pass | S::Expr(ast::Expr { kind: ast::ExprKind::Str(_), .. }) => return,
            S::Expr(expr) => StmtKind::Expr(self.discarded(expr)),
            S::Assign { target, ty, value } => return self.assignment(target, ty.as_deref(), value, out),
            S::AugAssign { target, op, value } => return self.augmented(target, *op, value, span, out),
            S::If { branches, otherwise } => {
                return out.extend(self.if_chain(branches, otherwise.as_deref(), span));
            }
            S::While(branch) => self.while_loop(branch),
            S::For { pattern, iterable, body } => self.for_loop(pattern, iterable, body),
            S::Match { subject, arms } => self.match_arms(subject, arms, span),
            S::With { scope, body } => self.with_block(scope, body, span),
            S::Return(value) => self.return_value(value.as_ref(), span),
            S::Assert { condition, message } => {
                return self.assertion("assertion", condition, message.as_ref(), out);
            }
            S::Emit(event) => {
                let event = self.infer(event, None);
                let event = self.operand(event);
                self.resolver.require_event(&event.ty, event.span());
                StmtKind::Expr(self.call_prelude("_emit", vec![event], span))
            }
            S::Break => self.leave_loop(StmtKind::Break, "break", span),
            S::Continue => self.leave_loop(StmtKind::Continue, "continue", span),
            S::Clause(clause) => return self.inner_clause(clause, out),
            S::Function(function) => return self.nested_function(function, span, out),
            S::Error(names) => {
                names.iter().for_each(|name| _ = self.declare(name, Ty::Error, Role::Variable));
                // It may have been a `return`.
                self.flow.is_reachable = false;
                StmtKind::Expr(self.invalid(span))
            }
        };
        out.push(Stmt { kind, loc: self.at(span) });
    }

    fn discarded(&mut self, expr: &ast::Expr) -> Expr {
        let value = self.infer(expr, None);
        let is_outcome = |ty: &Ty| matches!(self.base(ty), Ty::Result(..));
        match self.base(&value.ty) {
            Ty::Result(..) => {
                let problem = Problem::error(
                    "unused-result",
                    value.loc,
                    "this may fail, and nothing looks at its `Result`",
                );
                let remedy = "pass a failure on with `?`, handle it with `match`, or ignore it with `_ = …`";
                self.report(problem.with_remedy(remedy));
            }
            Ty::List(item) if is_outcome(&item) => {
                let message = "each of these may fail, and nothing looks at their `Result`s";
                let remedy = "loop over them and pass a failure on with `?`, or ignore them with `_ = …`";
                self.report(Problem::error("unused-result", value.loc, message).with_remedy(remedy));
            }
            Ty::Function(_) if !matches!(expr.kind, ast::ExprKind::Call { .. }) => {
                self.warn(
                    "no-effect",
                    expr.span,
                    "this names a function without calling it",
                    "add the parentheses",
                );
            }
            Ty::Bool
                if matches!(expr.kind, ast::ExprKind::Compare { .. })
                    && self.item.kind(self.db) != ItemKind::Law =>
            {
                self.warn(
                    "no-effect",
                    expr.span,
                    "nothing uses this comparison",
                    "write `assert` before it, or `=` to assign",
                );
            }
            _ if self.only_gives_a_copy(&value) => {
                let message = "this changes nothing, and nothing uses the new value that it gives";
                self.warn("no-effect", expr.span, message, "assign the result");
            }
            _ => {}
        }
        value
    }

    /// Whether this is a call of the prelude that could be taken to change its first argument, and does not.
    fn only_gives_a_copy(&self, value: &Expr) -> bool {
        let ExprKind::Call { function, args, .. } = &value.kind else { return false };
        let is_copying = match defs::function_def(self.db, *function).receiver {
            Receiver::Value => function.file(self.db).origin(self.db) == Origin::Prelude,
            _ => ["sorted", "reversed"].iter().any(|name| function.is_prelude(self.db, name)),
        };
        // `maybe.map(f)` may be there for what `f` does.
        let runs_code = args.iter().any(|arg| matches!(self.base(&arg.ty), Ty::Function(_)));
        let is_copying = is_copying && !(runs_code && matches!(self.base(&value.ty), Ty::Option(_)));
        is_copying && self.erased(&args[0].ty) == self.erased(&value.ty)
    }

    fn inner_clause(&mut self, clause: &ast::Clause, out: &mut Block) {
        let in_function = self.item.kind(self.db) == ItemKind::Function || self.frames.len() > 1;
        match &clause.kind {
            ast::ClauseKind::Require(contract) if in_function => {
                self.assertion("require", &contract.predicate, contract.reason.as_ref(), out)
            }
            _ => _ = self.report(misplaced(clause, self.at(clause.span), "here")),
        }
    }

    fn return_value(&mut self, written: Option<&ast::Expr>, span: Span) -> StmtKind {
        let result = self.frame().result.clone();
        let value = match written {
            Some(written) => {
                let value = self.infer(written, Some(&result));
                self.try_coerce(value, &result).unwrap_or_else(|value| {
                    let mut problem = self.mismatch(&value, &result);
                    if result == Ty::Unit {
                        problem = problem.with_remedy(format!(
                            "a function with no `->` gives nothing; declare `-> {}`",
                            self.show(&value.ty)
                        ));
                    }
                    self.refuse(*value, problem)
                })
            }
            None => self.nothing(span).unwrap_or_else(|| {
                let message = format!("this `return` needs a value of type `{}`", self.show(&result));
                self.error("missing-return", span, message, "write the value after it")
            }),
        };
        self.flow.is_reachable = false;
        StmtKind::Return(value)
    }

    fn if_chain(&mut self, branches: &[ast::Branch], otherwise: Option<&[ast::Stmt]>, span: Span) -> Block {
        let (checked, otherwise) = self.fork(|this, paths| {
            let mut path = |this: &mut Self, stmts: &[ast::Stmt]| {
                let (block, path) = this.branch(|this| this.block(stmts));
                paths.push(path);
                block
            };
            let checked: Vec<(Expr, Block)> = branches
                .iter()
                .map(|branch| (this.condition(&branch.condition), path(this, &branch.body)))
                .collect();
            (checked, path(this, otherwise.unwrap_or_default()))
        });
        if checked.len() <= MAX_NESTED_BRANCHES {
            return checked
                .into_iter()
                .rfold(otherwise, |otherwise, (condition, then)| vec![when(condition, then, otherwise)]);
        }
        let guarded =
            checked.into_iter().map(|(condition, body)| (Some(condition), body)).chain([(None, otherwise)]);
        let arms =
            guarded.map(|(guard, body)| Arm { pattern: self.wildcard(&Ty::Unit), guard, body }).collect();
        vec![Stmt { kind: StmtKind::Match { subject: self.unit(span), arms }, loc: self.at(span) }]
    }

    /// Checks a loop. An endless one is left only by `break`; any other may not run at all.
    fn looping<T>(&mut self, started: u32, is_endless: bool, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.fork(|this, paths| {
            let around = Loop {
                mark: this.flow.mark(),
                first_local: this.next_local(),
                started,
                breaks: is_endless.then(Vec::new),
            };
            this.frame().loops.push(around);
            let (checked, path) = this.branch(inside);
            match this.frame().loops.pop().and_then(|finished| finished.breaks) {
                Some(breaks) => paths.extend(breaks.into_iter().chain([path.never_left()])),
                None => paths.extend([Path::skipping(), path.left_anywhere()]),
            }
            checked
        })
    }

    fn while_loop(&mut self, written: &ast::Branch) -> StmtKind {
        let (started, condition) = (self.flow.clock, self.condition(&written.condition));
        let is_endless = written.condition.kind == ast::ExprKind::Bool(true);
        StmtKind::While {
            condition,
            body: self.looping(started, is_endless, |this| this.block(&written.body)),
        }
    }

    fn for_loop(&mut self, pattern: &ast::Pattern, iterable: &ast::Expr, stmts: &[ast::Stmt]) -> StmtKind {
        let items = self.iterable(iterable);
        self.looping(self.flow.clock, false, |this| {
            let mut body = Block::new();
            let local = this.loop_variable(pattern, &items, &mut body);
            body.extend(this.block(stmts));
            StmtKind::For { local, items, body }
        })
    }

    fn leave_loop(&mut self, kind: StmtKind, word: &str, span: Span) -> StmtKind {
        let Some(around) = self.frames.last_mut().and_then(|frame| frame.loops.last_mut()) else {
            let message = format!("`{word}` is not inside a loop");
            return StmtKind::Expr(self.error(
                "outside-loop",
                span,
                message,
                "to leave a function, write `return`",
            ));
        };
        if let (StmtKind::Break, Some(breaks)) = (&kind, &mut around.breaks)
            && self.flow.is_reachable
        {
            // Only what the first `break` has assigned can be assigned at all of them.
            let path = breaks
                .first()
                .map_or_else(|| self.flow.path_since(around.mark), |first| self.flow.path_like(first));
            breaks.push(path);
        }
        self.flow.is_reachable = false;
        kind
    }

    fn with_block(&mut self, scope: &ast::Scope, stmts: &[ast::Stmt], span: Span) -> StmtKind {
        let (mut policy, mut trace) = (None, None);
        let enter = match scope {
            ast::Scope::Policy(path) => {
                policy = self.resolver.item_at(path, "policy");
                self.enter_policy(policy, path)
            }
            ast::Scope::Budget { settings, span } => {
                let written = self.resolver.settings("budget", BUDGET_SETTINGS, pairs(settings));
                let limits = written.map(|limit| match limit {
                    Some(limit) => self.infer(limit, None),
                    None => self.none(*span),
                });
                self.call_prelude("_enter_budget", limits.into(), *span)
            }
            ast::Scope::Trace { binding, span } => {
                trace = binding.as_ref();
                if let Some(name) = trace {
                    let unfinished = self.new_local(&name.text, Ty::Error, name.span, Role::Trace);
                    self.flow.bind(&name.text, Binding::Partly(unfinished));
                }
                self.call_prelude("_enter_trace", Vec::new(), *span)
            }
        };
        let body = self.block(stmts);
        let leave = self.call_prelude(
            if matches!(scope, ast::Scope::Trace { .. }) { "_leave_trace" } else { "_leave" },
            Vec::new(),
            span,
        );
        let leave = match trace {
            Some(name) => {
                let local = self.declare(name, leave.ty.clone(), Role::Variable);
                assign(self.local_place(local, name.span), leave)
            }
            None => evaluate(leave),
        };
        StmtKind::With { policy, enter, body, leave: leave.into() }
    }

    fn enter_policy(&mut self, policy: Option<crate::ItemId>, path: &ast::Path) -> Expr {
        let (db, span) = (self.db, path.span());
        let Some(policy) = policy else { return self.invalid(span) };
        if policy.kind(db) != ItemKind::Policy {
            self.resolver.wrong_kind(path, policy, "a policy");
        }
        let models = match &defs::policy_def(db, policy).models {
            Some(models) => {
                let names = models.iter().map(|model| self.text(model.name(db).clone(), span)).collect();
                self.node(ExprKind::Collection(names), Ty::list(Ty::Str), span)
            }
            None => self.none(span),
        };
        self.call_prelude("_enter_policy", vec![self.text(policy.name(db).clone(), span), models], span)
    }
}
