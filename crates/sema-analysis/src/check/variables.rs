//! Declaring and reading local variables.

use sema_syntax::{Span, ast};

use super::Checker;
use super::flow::Binding;
use super::table::has_variables;
use crate::tree::{Expr, ExprKind, Local, LocalId, Mention};
use crate::{Problem, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Temporary,
    Variable,
    Parameter,
    /// The `self` of a method that takes `mut self`.
    MutableSelf,
    /// The variable of a loop or a comprehension.
    Item,
    /// Bound by a `case`.
    Matched,
    /// The name after `with trace() as`, while its block runs.
    Trace,
    /// The name of a nested `def`, inside that `def`.
    Unfinished,
}

/// What the checker knows of a local beside its type.
pub(super) struct Variable {
    pub role: Role,
    /// Where it gets its first value without a written type, once for each branch.
    pub inferred_at: Vec<Span>,
    /// Its type had an unknown part when it was declared.
    pub was_open: bool,
    /// It started as a plain number, which could be of any numeric type.
    pub began_as_number: bool,
    pub is_reassigned: bool,
    pub has_outlived_arm: bool,
    pub depth: u32,
    /// By the flow's clock; 0 if never.
    pub last_read: u32,
    /// For what a caller or a loop handed in: the last assignment, and from when on a read would see it.
    pub last_write: Option<(Span, u32, Role)>,
}

impl Checker<'_> {
    pub(super) fn next_local(&self) -> LocalId {
        LocalId(self.locals.len() as u32)
    }

    pub(super) fn local(&self, local: LocalId) -> &Local {
        &self.locals[local.0 as usize]
    }

    pub(super) fn variable(&self, local: LocalId) -> &Variable {
        &self.variables[local.0 as usize]
    }

    pub(super) fn variable_mut(&mut self, local: LocalId) -> &mut Variable {
        &mut self.variables[local.0 as usize]
    }

    pub(super) fn new_local(&mut self, name: &str, ty: Ty, span: Span, role: Role) -> LocalId {
        let id = self.next_local();
        let ty = self.table.resolve(&ty);
        self.variables.push(Variable {
            role,
            inferred_at: Vec::new(),
            was_open: has_variables(&ty),
            began_as_number: false,
            is_reassigned: false,
            has_outlived_arm: false,
            depth: self.flow.depth,
            last_read: 0,
            last_write: None,
        });
        self.locals.push(Local { name: name.into(), ty, loc: self.at(span) });
        id
    }

    /// Gives a name a local of this type: that of an earlier branch, so that it lasts past them, or a new one.
    pub(super) fn declare(&mut self, name: &ast::Name, ty: Ty, role: Role) -> LocalId {
        let key = (name.text.clone(), self.table.resolve(&ty));
        let fork = match role {
            Role::Variable if !matches!(self.flow.bindings.get(&name.text), Some(Binding::Assigned(_))) => {
                self.flow.forks.first()
            }
            Role::Matched => self.flow.forks.last(),
            _ => None,
        };
        let earliest = fork.copied().map(|first| first.max(self.frame().first_local));
        let can_share = |local: &LocalId| {
            earliest.is_some_and(|first| *local >= first) && self.variable(*local).role == role
        };
        let shared = self.flow.declared.get(&key).copied().filter(can_share);
        let local = shared.unwrap_or_else(|| self.new_local(&name.text, ty, name.span, role));
        if !self.flow.forks.is_empty() {
            self.flow.declared.insert(key, local);
        }
        let depth = self.flow.depth;
        let variable = self.variable_mut(local);
        (variable.depth, variable.has_outlived_arm) = (depth, false);
        if name.text != "_" {
            self.flow.bind(&name.text, Binding::Assigned(local));
            self.mention(name.span, Mention::Local(local));
        }
        local
    }

    pub(super) fn is_captured(&mut self, local: LocalId) -> bool {
        local < self.frame().first_local
    }

    /// The node for a local, which does not count as a read of it.
    pub(super) fn local_place(&self, local: LocalId, span: Span) -> Expr {
        self.node(ExprKind::Local(local), self.local(local).ty.clone(), span)
    }

    pub(super) fn read(&mut self, local: LocalId, span: Span) -> Expr {
        for frame in self.frames.iter_mut().rev().take_while(|frame| local < frame.first_local) {
            frame.captures.insert(local);
        }
        self.flow.clock += 1;
        self.variable_mut(local).last_read = self.flow.clock;
        self.local_place(local, span)
    }

    pub(super) fn read_binding(&mut self, binding: Binding, name: &str, span: Span) -> Expr {
        let local = binding.locals()[0];
        self.mention(span, Mention::Local(local));
        match binding {
            Binding::Assigned(_) => self.read(local, span),
            _ if !self.flow.is_reachable && self.local(local).ty != Ty::Error => self.read(local, span),
            Binding::Partly(_) => {
                // One report is enough.
                self.flow.bind(&name.into(), Binding::Assigned(local));
                let problem = self.unassigned(local, name, span);
                self.report(problem)
            }
            Binding::Mixed(locals) => self.read_mixed(&locals, name, span),
        }
    }

    fn unassigned(&self, local: LocalId, name: &str, span: Span) -> Problem {
        let (message, label, remedy) = match self.variable(local).role {
            Role::Item => (
                "lasts only as long as its loop",
                "this loop has ended",
                "keep the value in a variable that is assigned before the loop",
            ),
            Role::Unfinished => (
                "cannot call itself",
                "a `def` inside a body is a value, made here",
                "move it to the top of the file",
            ),
            Role::Trace => (
                "gets its value when its block ends",
                "the trace starts here",
                "read it after the `with` block",
            ),
            _ => (
                "may have no value here",
                "it is assigned here, but not on every path",
                "assign it on every path, or give it a value before them",
            ),
        };
        Problem::error("unassigned-variable", self.at(span), format!("`{name}` {message}"))
            .with_label(self.local(local).loc, label)
            .with_remedy(remedy)
    }

    /// Reads a name whose branches gave it different types, and wishes for one that suits them all.
    fn read_mixed(&mut self, locals: &[LocalId], name: &str, span: Span) -> Expr {
        let types: Vec<Ty> = locals.iter().map(|local| self.local(*local).ty.clone()).collect();
        let mut problem = Problem::error(
            "type-mismatch",
            self.at(span),
            format!("`{name}` has another type on each path that leads here"),
        )
        .with_remedy("give it one type on all of them, or use two names");
        for (local, ty) in locals.iter().zip(&types).take(4) {
            problem = problem.with_label(self.local(*local).loc, format!("`{}` here", self.show(ty)));
        }
        if !types.iter().any(|ty| self.has_error(ty)) {
            self.report(problem);
        }
        let common = types[1..].iter().try_fold(types[0].clone(), |common, ty| self.common_type(&common, ty));
        if let Some(common) = &common {
            self.wishes.extend(locals.iter().map(|local| (*local, common.clone())));
        }
        let stand_in = self.new_local(name, common.unwrap_or(Ty::Error), span, Role::Variable);
        self.flow.bind(&name.into(), Binding::Assigned(stand_in));
        self.read(stand_in, span)
    }

    /// If `value` is a variable that started as a plain number, wishes that it were of type `ty`.
    pub(super) fn wish_number(&mut self, value: &Expr, ty: &Ty) {
        let ty = self.base(ty);
        if let ExprKind::Local(local) = value.kind
            && self.variable(local).began_as_number
            && ty.is_number()
        {
            self.number_wishes.push((local, ty));
        }
    }

    /// Reports that a value is used before anything has shown its type.
    pub(super) fn unknown_type(&mut self, span: Span) -> Expr {
        // After an error, an unknown type is most often its echo.
        if std::mem::replace(&mut self.has_met_error, true) {
            return self.invalid(span);
        }

        let message = format!("the type of `{}` is not known here", self.quote(span, "…"));
        self.error(
            "cannot-infer",
            span,
            message,
            "write the type where the value starts, as in `names: list[str] = []`",
        )
    }
}
