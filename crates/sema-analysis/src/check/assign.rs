//! Assignments, unpacking, and the variables of loops.

use sema_base::{counted, with_stack};
use sema_syntax::{Span, ast};

use super::Checker;
use super::build::{assign, choose, evaluate, fault, field, hole};
use super::flow::Binding;
use super::variables::Role;
use crate::tree::{Block, Conversion, Expr, ExprKind, FormatPart, LocalId, Mention, Pattern, PatternKind};
use crate::{ItemKind, Problem, Ty, defs, scope};

fn name_of(target: &ast::Expr) -> Option<ast::Name> {
    match &target.kind {
        ast::ExprKind::Name(text) => Some(ast::Name { text: text.clone(), span: target.span }),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        target: &ast::Expr,
        ty: Option<&ast::TypeExpr>,
        value: &ast::Expr,
        out: &mut Block,
    ) {
        let declared = ty.map(|ty| self.resolver.ty(ty));
        match (name_of(target), declared, &target.kind) {
            (Some(name), Some(ty), _) => {
                let value = self.check_expr(value, &ty);
                self.assign_declared(&name, ty, value, out);
            }
            (Some(name), None, _) => {
                let hint = self.name_hint(&name);
                let is_conversion = matches!(value.kind, ast::ExprKind::Call { .. });
                let value = self.infer(value, hint.as_ref());
                let is_conversion =
                    is_conversion && matches!(value.kind, ExprKind::Convert(Conversion::Refine, _));
                self.check_has_value(&name, &value);
                self.assign_name(&name, value, is_conversion, out);
            }
            (None, declared, ast::ExprKind::Tuple(_) | ast::ExprKind::List(_)) => {
                let value = match declared {
                    Some(ty) => self.check_expr(value, &ty),
                    None => self.infer(value, None),
                };
                self.assign_to(target, value, out);
            }
            (None, declared, _) => {
                let place = self.place(target, out);
                let value = match declared {
                    Some(ty) => self.check_expr(value, &ty),
                    None => self.infer(value, Some(&place.ty)),
                };
                self.store(place, value, out);
            }
        }
    }

    /// Warns of `items = items.sort()`.
    fn check_has_value(&mut self, name: &ast::Name, value: &Expr) {
        if let (ExprKind::Call { function, .. }, Ty::Unit) = (&value.kind, &value.ty)
            && defs::function_def(self.db, *function).receiver == defs::Receiver::Mutable
            && name.text != "_"
        {
            let message = format!("`{}` changes its receiver and gives no value", function.name(self.db));
            self.warn("no-effect", value.span(), message, "call it in a statement of its own");
        }
    }

    fn assigned(&self, name: &str) -> Option<LocalId> {
        match self.flow.bindings.get(name)? {
            Binding::Assigned(local) => Some(*local),
            _ => None,
        }
    }

    fn name_hint(&mut self, name: &ast::Name) -> Option<Ty> {
        let own = self.assigned(&name.text).filter(|local| !self.is_captured(*local));
        self.granted.get(&name.span).cloned().or(own.map(|local| self.local(local).ty.clone()))
    }

    fn assign_to(&mut self, target: &ast::Expr, value: Expr, out: &mut Block) {
        match (name_of(target), &target.kind) {
            (Some(name), _) => self.assign_name(&name, value, false, out),
            (_, ast::ExprKind::Tuple(targets) | ast::ExprKind::List(targets)) => {
                for (target, part) in targets.iter().zip(self.unpack(value, targets.len(), out)) {
                    with_stack(|| self.assign_to(target, part, out));
                }
            }
            _ => {
                let place = self.place(target, out);
                self.store(place, value, out);
            }
        }
    }

    fn place(&mut self, target: &ast::Expr, out: &mut Block) -> Expr {
        if matches!(target.kind, ast::ExprKind::Slice { .. }) {
            let remedy = "build a new list: `items = items[:a] + new + items[b:]`";
            return self.error("immutable", target.span, "a slice cannot be assigned to", remedy);
        }
        let mut place = self.infer(target, None);
        self.check_place(&mut place, out);
        place
    }

    fn store(&mut self, place: Expr, value: Expr, out: &mut Block) {
        let value = self.try_coerce(value, &place.ty).unwrap_or_else(|value| {
            if let Some(wider) = self.common_type(&place.ty, &value.ty) {
                self.wish_wider(&place, wider);
            }
            let mut problem = self.mismatch(&value, &place.ty);
            if let ExprKind::Local(local) = place.kind {
                let label = format!("`{}` got its type here", self.local(local).name);
                problem = problem.with_label(self.local(local).loc, label);
            }
            self.refuse(*value, problem)
        });
        out.push(assign(place, value));
    }

    /// Wishes for the type of a place's variable with which the place would be a `ty`.
    fn wish_wider(&mut self, place: &Expr, ty: Ty) {
        match &place.kind {
            ExprKind::Local(local) => self.wishes.push((*local, ty)),
            ExprKind::Index(container, _) => match &container.ty {
                Ty::Dict(key, _) => self.wish_wider(container, Ty::Dict(key.clone(), ty.into())),
                _ => self.wish_wider(container, Ty::list(ty)),
            },
            _ => {}
        }
    }

    /// `name: T = value`
    fn assign_declared(&mut self, name: &ast::Name, ty: Ty, value: Expr, out: &mut Block) {
        match self.assigned(&name.text) {
            Some(old) if !self.is_captured(old) && !self.can_rebind(old) => {
                self.reassign(old, name, value, out)
            }
            _ => {
                let local = self.declare(name, ty, Role::Variable);
                out.push(assign(self.local_place(local, name.span), value));
            }
        }
    }

    /// Whether a name may stand for a new variable from here on: no other path may still mean the old one.
    fn can_rebind(&self, old: LocalId) -> bool {
        let (variable, is_self) = (self.variable(old), self.local(old).name == "self");
        variable.depth == self.flow.depth && !is_self
    }

    fn assign_name(&mut self, name: &ast::Name, value: Expr, keeps_alias: bool, out: &mut Block) {
        if name.text == "_" {
            return out.push(evaluate(value));
        }
        let Some(old) = self.assigned(&name.text) else {
            self.check_not_constant(name);
            return self.introduce(name, value, keeps_alias, out);
        };
        if self.is_captured(old) {
            // As in Python, the inner function gets a variable of its own, unless it has used the outer one.
            if self.frame().captures.contains(&old) {
                return self.check_changeable(old, name.span);
            }
            return self.introduce(name, value, keeps_alias, out);
        }
        let (variable, ty) = (self.variable(old), self.local(old).ty.clone());
        let (role, was_read) = (variable.role, variable.last_read > 0);
        let is_inferred = !variable.inferred_at.is_empty() || role == Role::Matched;
        let is_handed_in = matches!(role, Role::Parameter | Role::Item);
        let fits = self.fits(&value, &ty);
        if self.can_rebind(old) && (is_handed_in || (is_inferred && was_read && !fits)) {
            let value = if fits { self.coerce(value, &ty) } else { value };
            self.introduce(name, value, fits, out);
            if is_handed_in && let Some(new) = self.assigned(&name.text) {
                self.locals[new.0 as usize].loc = self.local(old).loc;
                self.note_write(new, role, name.span);
            }
            return;
        }
        self.reassign(old, name, value, out);
    }

    fn reassign(&mut self, local: LocalId, name: &ast::Name, value: Expr, out: &mut Block) {
        self.mention(name.span, Mention::Local(local));
        self.variable_mut(local).is_reassigned = true;
        match self.variable(local).role {
            Role::Parameter if name.text == "self" => self.check_changeable(local, name.span),
            role @ (Role::Parameter | Role::Item) => self.note_write(local, role, name.span),
            _ => {}
        }
        self.store(self.local_place(local, name.span), value, out);
    }

    /// A parameter or a loop variable may get a new value, but one that is never read shows that the author
    /// meant to change the original.
    fn note_write(&mut self, local: LocalId, role: Role, span: Span) {
        let around =
            self.frame().loops.iter().find(|around| around.first_local > local).map(|around| around.started);
        self.variable_mut(local).last_write = Some((span, around.unwrap_or(self.flow.clock), role));
    }

    fn check_not_constant(&mut self, name: &ast::Name) {
        if self.item.kind(self.db) == ItemKind::Script
            && self.frames.len() == 1
            && let Some(scope::Global::Items(items)) = scope::lookup_own(self.db, self.file, &name.text)
            && items[0].kind(self.db) == ItemKind::Const
        {
            let problem = Problem::error(
                "immutable",
                self.at(name.span),
                format!("the constant `{}` cannot be changed", name.text),
            );
            self.report(
                problem
                    .with_label(items[0].loc(self.db), "it is declared here")
                    .with_remedy("give the variable another name"),
            );
        }
    }

    /// Declares a variable with the type of its first value.
    fn introduce(&mut self, name: &ast::Name, value: Expr, keeps_alias: bool, out: &mut Block) {
        let began_as_number = value.is_plain_number();
        let value = match self.granted.get(&name.span) {
            Some(granted) => self.coerce(value, granted),
            // A sum that starts from a refined number is not bound by that number's rule.
            None if !keeps_alias
                && matches!(self.base(&value.ty), Ty::Str | Ty::Int(_) | Ty::F32 | Ty::F64 | Ty::Decimal) =>
            {
                self.operand(value)
            }
            None => value,
        };
        let local =
            self.declare(name, self.granted.get(&name.span).unwrap_or(&value.ty).clone(), Role::Variable);
        let variable = self.variable_mut(local);
        variable.inferred_at.push(name.span);
        variable.began_as_number = began_as_number;
        out.push(assign(self.local_place(local, name.span), value));
    }

    pub(super) fn augmented(
        &mut self,
        target: &ast::Expr,
        op: ast::BinaryOp,
        value: &ast::Expr,
        span: Span,
        out: &mut Block,
    ) {
        let name = name_of(target).filter(|name| self.flow.bindings.contains_key(&name.text));
        let mut place = if name.is_some() { self.infer(target, None) } else { self.place(target, out) };
        let ty = self.base(&place.ty);
        let is_collection = matches!(ty, Ty::List(_) | Ty::Set(_) | Ty::Dict(..));
        // What is taken out of a set need not meet the rules of its members.
        let hint = if matches!(ty, Ty::Set(_)) { self.erased(&ty) } else { ty.clone() };
        let value = self.infer(value, is_collection.then_some(&hint));
        // These change the collection where it is, which keeps a loop of them linear.
        if let (Ty::List(_), ast::BinaryOp::Add) | (Ty::Set(_) | Ty::Dict(..), ast::BinaryOp::BitOr) =
            (&ty, op)
        {
            if matches!(self.base(&value.ty), Ty::Str) {
                return out.push(evaluate(self.invalid_operands(op.symbol(), &place, &value, span)));
            }
            let method = if op == ast::BinaryOp::Add { "extend" } else { "update" };
            return out.push(evaluate(self.call_method(self.operand(place), method, vec![value], span)));
        }
        self.pin_indices(&mut place, out);
        let changed = self.arithmetic(op, place.clone(), value, Some(&ty), span);
        match (name, &place.kind) {
            (Some(name), &ExprKind::Local(local)) if !is_collection => {
                let is_counter = self.variable(local).began_as_number;
                if is_counter && !self.is_captured(local) {
                    self.reassign(local, &name, changed, out)
                } else {
                    self.assign_name(&name, changed, false, out)
                }
            }
            (Some(_), _) => {
                self.check_place(&mut place, out);
                self.store(place, changed, out);
            }
            (None, _) => self.store(place, changed, out),
        }
    }

    /// The parts of a tuple, or of a list that must have just so many, all evaluated before any is used.
    pub(super) fn unpack(&mut self, value: Expr, count: usize, out: &mut Block) -> Vec<Expr> {
        let (span, value) = (value.span(), self.operand(value));
        let invalid = match (value.ty.clone(), value) {
            (Ty::Tuple(parts), Expr { kind: ExprKind::Construct { fields, .. }, .. })
                if parts.len() == count =>
            {
                let is_inert =
                    |part: &Expr| matches!(part.kind, ExprKind::Literal(_)) || part.is_none_literal();
                return fields
                    .into_iter()
                    .map(|part| if is_inert(&part) { part } else { self.stash(part, out) })
                    .collect();
            }
            (Ty::Tuple(parts), value) if parts.len() == count => {
                let is_temporary = matches!(value.kind, ExprKind::Local(local) if self.variable(local).role == Role::Temporary);
                let whole = if is_temporary { value } else { self.stash(value, out) };
                return parts
                    .iter()
                    .enumerate()
                    .map(|(index, ty)| field(whole.clone(), index, ty.clone()))
                    .collect();
            }
            (Ty::List(item), value) => return self.unpack_list(value, &item, count, out),
            (Ty::Tuple(parts), value) => {
                let message =
                    format!("`{}` has {}, not {count}", self.show(&value.ty), counted(parts.len(), "item"));
                self.error(
                    "wrong-tuple-size",
                    span,
                    message,
                    "write one name for each item, and `_` for one that is not needed",
                )
            }
            (_, value) => {
                let problem = Problem::error(
                    "type-mismatch",
                    value.loc,
                    format!("`{}` cannot be unpacked into {count} names", self.describe(&value)),
                );
                let remedy = match &value.ty {
                    Ty::Var(_) => return vec![self.unknown_type(span); count],
                    outcome @ (Ty::Option(_) | Ty::Result(..)) => super::mismatch::unwrap_remedy(outcome),
                    _ => {
                        "only a tuple or a list can be; loop over `d.items()` for a dict's pairs, or `enumerate(items)` for indices"
                    }
                };
                self.refuse(value, problem.with_remedy(remedy))
            }
        };
        out.push(evaluate(invalid));
        vec![self.invalid(span); count]
    }

    fn unpack_list(&mut self, list: Expr, item: &Ty, count: usize, out: &mut Block) -> Vec<Expr> {
        let (span, list) = (list.span(), self.repeatable(list, out));
        let parts: Vec<Expr> = (0..count).map(|_| self.temporary(item.clone(), span)).collect();
        let kind = PatternKind::List {
            first: parts.iter().map(|part| self.binder(part)).collect(),
            rest: None,
            last: Vec::new(),
        };
        let length = self.call_prelude("len", vec![list.clone()], span);
        let message = vec![
            FormatPart::Text(format!("expected {} to unpack, found ", counted(count, "item")).into()),
            hole(length, false),
        ];
        let failure =
            (self.wildcard(&list.ty), vec![fault(self.node(ExprKind::Format(message), Ty::Str, span))]);
        let success = (Pattern { kind, ty: list.ty.clone() }, Block::new());
        out.push(choose(list, [success, failure]));
        parts
    }

    /// Declares what follows `for`. A tuple of names gets its values from statements in `out`.
    pub(super) fn loop_variable(&mut self, pattern: &ast::Pattern, items: &Expr, out: &mut Block) -> LocalId {
        let ty = self.base(&items.ty).parts().next().cloned().unwrap_or(Ty::Error);
        if let ast::PatternKind::Binding(name) = &pattern.kind {
            return self.declare(name, ty, Role::Item);
        }
        let local = self.new_local("", ty, pattern.span, Role::Temporary);
        self.bind_loop_names(pattern, self.local_place(local, pattern.span), out);
        local
    }

    fn bind_loop_names(&mut self, pattern: &ast::Pattern, value: Expr, out: &mut Block) {
        match &pattern.kind {
            ast::PatternKind::Binding(name) => {
                let local = self.declare(name, value.ty.clone(), Role::Item);
                out.push(assign(self.local_place(local, name.span), value));
            }
            ast::PatternKind::Tuple(parts) | ast::PatternKind::List(parts) => {
                for (part, value) in parts.iter().zip(self.unpack(value, parts.len(), out)) {
                    self.bind_loop_names(part, value, out);
                }
            }
            _ => {}
        }
    }
}
