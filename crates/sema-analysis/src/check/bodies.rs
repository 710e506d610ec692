//! Each kind of body: what it takes, what it gives, and where its code is.

use sema_syntax::{Span, ast};

use super::arguments::Argument;
use super::build::give;
use super::flow::Binding;
use super::names::Callee;
use super::variables::Role;
use super::{Checker, Frame, OnFailure, Wishes};
use crate::defs::contracts::{clause_of, clauses_of, contract_of, is_preamble, judge_of, judged_args};
use crate::defs::{self, FunctionKind, Param, Receiver};
use crate::items::Syntax;
use crate::tree::{Block, Body, BodyKind, Expr, ExprKind, FieldPlace, Literal, LocalId};
use crate::{BodyId, Ty};

/// The syntax of a field, or of an alias, which counts as its own field.
struct Refined<'a> {
    name: Option<&'a ast::Name>,
    ty: Ty,
    default: Option<&'a ast::Expr>,
    refinement: &'a ast::Refinement,
}

impl<'a> Checker<'a> {
    pub(super) fn check(mut self, id: BodyId) -> (Body, Wishes) {
        // An id may outlive its code, if an edit has removed that.
        let block = self.code(id.kind(self.db)).unwrap_or_else(|| vec![give(self.invalid(Span::default()))]);
        self.finish(block)
    }

    fn code(&mut self, kind: BodyKind) -> Option<Block> {
        let syntax = self.item.syntax(self.db);
        let clause = |index: u32| clauses_of(syntax).get(index as usize).copied();
        let value = match kind {
            BodyKind::Main => return self.main(syntax),
            BodyKind::ParamDefault(index) => self.param_default(syntax, index as usize)?,
            BodyKind::FieldDefault(place) => {
                let field = self.refined(place)?;
                self.value_as(field.default?, field.ty)
            }
            BodyKind::Where(place, index) => {
                let field = self.refined(place)?;
                let predicate = &field.refinement.predicates.get(index as usize)?.expr;
                self.sees_inside_option = field.subject() != field.ty;
                let subject = self.parameter(
                    "value",
                    field.subject(),
                    field.name.map_or(predicate.span, |name| name.span),
                );
                field.name.inspect(|name| self.flow.bind(&name.text, Binding::Assigned(subject)));
                self.predicate(predicate)
            }
            BodyKind::Normalizer(place, index) => {
                let field = self.refined(place)?;
                return self.normalizer(&field.refinement.normalizers, place, index, &field.subject());
            }
            BodyKind::Clause(index) => self.clause(clause(index)?)?,
            BodyKind::Text(index) => {
                let clause = clause(index)?;
                self.clause_parameters(clause);
                let text = match &clause.kind {
                    ast::ClauseKind::Sem(text) => text,
                    _ => contract_of(clause)?.1.reason.as_ref()?,
                };
                self.value_as(text, Ty::Str)
            }
            BodyKind::Judge(index) => {
                self.value_as(judge_of(judged_args(clause(index)?)?)?, self.prelude_ty("Model"))
            }
            BodyKind::Example(index) => self.example(clause(index)?)?,
        };
        Some(self.only(value))
    }

    /// The block of a body that is one expression.
    pub(super) fn only(&mut self, value: Expr) -> Block {
        if self.frame().result == Ty::Error {
            self.frame().result = value.ty.clone();
        }
        vec![give(value)]
    }

    fn value_as(&mut self, written: &ast::Expr, ty: Ty) -> Expr {
        self.frame().result = ty.clone();
        self.check_expr(written, &ty)
    }

    fn predicate(&mut self, written: &ast::Expr) -> Expr {
        self.frame().result = Ty::Bool;
        self.condition(written)
    }

    pub(super) fn parameter(&mut self, name: &str, ty: Ty, span: Span) -> LocalId {
        let local = self.new_local(name, ty, span, Role::Parameter);
        self.flow.bind(&name.into(), Binding::Assigned(local));
        self.param_count += 1;
        local
    }

    fn parameters(&mut self, params: &[Param]) {
        params.iter().for_each(|param| _ = self.parameter(&param.name, param.ty.clone(), param.loc.span));
    }

    fn returning(&mut self, result: Ty, on_failure: OnFailure) {
        *self.frame() = Frame::new(result, on_failure, LocalId(0));
    }

    fn main(&mut self, syntax: Syntax) -> Option<Block> {
        let (db, item) = (self.db, self.item);
        let name = item.loc(db).span;
        Some(match syntax {
            Syntax::Function(function) => self.function(function),
            Syntax::Const(constant) => self.constant_value(constant),
            Syntax::Script(stmts) => {
                self.returning(Ty::result(Ty::Unit, self.prelude_ty("Error")), OnFailure::Return);
                self.function_body(stmts, name)
            }
            Syntax::Handler(handler) => {
                let (binding, span) =
                    handler.binding.as_ref().map_or(("", name), |name| (&name.text, name.span));
                let event = self.parameter(binding, defs::handler_def(db, item).event.clone(), span);
                handler
                    .binding
                    .as_ref()
                    .inspect(|name| self.mention(name.span, crate::tree::Mention::Local(event)));
                self.returning(Ty::Unit, OnFailure::Fault);
                self.function_body(&handler.body, name)
            }
            Syntax::Test(test) => {
                self.returning(Ty::Unit, OnFailure::Fault);
                self.function_body(&test.body, name)
            }
            Syntax::Law(law) => self.law(law),
            _ => return None,
        })
    }

    fn function(&mut self, written: &ast::Function) -> Block {
        let def = defs::function_def(self.db, self.item);
        self.parameters(&def.params);
        self.returning(def.result.clone(), OnFailure::Return);
        if def.receiver == Receiver::Mutable {
            self.variable_mut(LocalId(0)).role = Role::MutableSelf;
        }
        if def.kind == FunctionKind::Simulate {
            return vec![give(self.simulation(def, written.name.span))];
        }
        // The contracts have bodies of their own.
        let opening = written.body.iter().take_while(|stmt| is_preamble(stmt)).count();
        let is_code = |(index, stmt): &(usize, &ast::Stmt)| match clause_of(stmt) {
            Some(ast::Clause { kind: ast::ClauseKind::Require(_), .. }) => *index >= opening,
            Some(clause @ ast::Clause { kind: ast::ClauseKind::Ensure(_), .. }) => {
                judged_args(clause).is_some()
            }
            _ => true,
        };
        self.function_body(
            written.body.iter().enumerate().filter(is_code).map(|(_, stmt)| stmt),
            written.name.span,
        )
    }

    fn simulation(&mut self, def: &defs::FunctionDef, span: Span) -> Expr {
        let mut args: Vec<Expr> =
            (0..def.params.len() as u32).map(|index| self.read(LocalId(index), span)).collect();
        let (Some(by), Some(function)) = (args.pop(), crate::prelude_item(self.db, "_simulate")) else {
            return self.invalid(span);
        };
        let args = self.tuple(args, span);
        let type_args = [args.ty.clone(), def.written_result().clone()].into();
        let args = vec![self.node(ExprKind::Site, Ty::INT, span), by, args];
        let at_target = defs::simulate_def(self.db, self.item).target_loc.span;
        self.node(ExprKind::Call { function, type_args, args }, def.result.clone(), at_target)
    }

    fn constant_value(&mut self, written: &ast::Const) -> Block {
        let declared = if written.is_model {
            Some(self.prelude_ty("Model"))
        } else {
            written.ty.as_ref().map(|ty| self.resolver.ty(ty))
        };
        let mut value = match declared {
            Some(ty) => self.value_as(&written.value, ty),
            None => self.infer(&written.value, None),
        };
        if written.is_model {
            let span = value.span();
            value =
                self.call_prelude("_named", vec![value, self.text(written.name.text.clone(), span)], span);
        }
        self.only(value)
    }

    fn law(&mut self, written: &ast::Law) -> Block {
        self.parameters(&defs::law_def(self.db, self.item).params);
        self.has_bare_fields = self.item.parent(self.db).is_some();
        self.returning(Ty::Bool, OnFailure::Fault);
        let (claim, stmts) = match written.body.split_last() {
            Some((ast::Stmt { kind: ast::StmtKind::Expr(claim), .. }, before)) => (Some(claim), before),
            _ => (None, &written.body[..]),
        };
        let mut block = self.block(stmts);
        let holds = self.node(ExprKind::Literal(Literal::Bool(true)), Ty::Bool, written.name.span);
        let verdict = match claim {
            // A comparison that fails shows its two sides, as an assertion does.
            Some(claim @ ast::Expr { kind: ast::ExprKind::Compare { .. }, .. }) => {
                let predicate =
                    ast::Predicate { text: self.at(claim.span).text(self.db).into(), expr: claim.clone() };
                self.assertion("law", &predicate, None, &mut block);
                holds
            }
            Some(claim) => self.condition(claim),
            None => holds,
        };
        block.push(give(verdict));
        block
    }

    fn param_default(&mut self, syntax: Syntax, index: usize) -> Option<Expr> {
        let Syntax::Function(function) = syntax else { return None };
        let param = defs::function_def(self.db, self.item).params.get(index)?;
        let written = match function.params.get(index.checked_sub(usize::from(function.receiver.is_some()))?)
        {
            Some(written) => written.default.as_ref(),
            None => function.by.as_ref(),
        };
        Some(match written {
            Some(written) => self.value_as(written, param.ty.clone()),
            None => self.call_prelude("local", Vec::new(), function.name.span),
        })
    }

    fn refined(&self, place: FieldPlace) -> Option<Refined<'a>> {
        let (db, item) = (self.db, self.item);
        let fields = match item.syntax(db) {
            Syntax::Struct(node) => &node.fields,
            Syntax::Enum(node) => &node.variants.get(place.variant as usize)?.fields,
            Syntax::Alias(node) => {
                let ty = defs::alias_def(db, item).base.clone();
                return Some(Refined { name: None, ty, default: None, refinement: &node.refinement });
            }
            _ => return None,
        };
        let field = fields.get(place.field as usize)?;
        let ty = defs::fields_of(db, item, place.variant).get(place.field as usize)?.ty.clone();
        Some(Refined {
            name: Some(&field.name),
            ty,
            default: field.default.as_ref(),
            refinement: &field.refinement,
        })
    }

    fn clause_parameters(&mut self, clause: &ast::Clause) {
        let (db, item, at_clause) = (self.db, self.item, Span::at(clause.span.start));
        if item.kind(db) != crate::ItemKind::Function {
            self.has_bare_fields = true;
            self.parameter("self", defs::declared_ty(db, item), at_clause);
            return;
        }
        let def = defs::function_def(db, item);
        if matches!(clause.kind, ast::ClauseKind::Ensure(_) | ast::ClauseKind::Check(_)) {
            self.parameter("result", def.written_result().clone(), at_clause);
        }
        self.parameters(def.written_params());
    }

    fn clause(&mut self, clause: &ast::Clause) -> Option<Expr> {
        self.clause_parameters(clause);
        let Some(args) = judged_args(clause) else {
            return Some(self.predicate(&contract_of(clause)?.1.predicate.expr));
        };
        let written = args.iter().filter(|arg| arg.name.is_none()).skip(1);
        let mut subjects: Vec<Expr> = written.map(|arg| self.infer(&arg.value, None)).collect();
        if subjects.is_empty() {
            subjects.push(self.read(LocalId(0), clause.span));
        }
        Some(self.tuple(subjects, clause.span))
    }

    /// The arguments of an `example`, and then its result, as one tuple.
    fn example(&mut self, clause: &ast::Clause) -> Option<Expr> {
        let ast::ClauseKind::Example { args, value } = &clause.kind else { return None };
        let (db, item, span) = (self.db, self.item, clause.span);
        let owner = item.parent(db).map(|parent| defs::declared_ty(db, parent));
        let inherited = owner.iter().flat_map(Ty::parts).count();
        let callee = Callee {
            owner,
            type_args: Some(defs::own_type_args(db, item)[inherited..].to_vec()),
            ..Callee::default()
        };
        let (mut signature, mut args) =
            (self.candidate(item, &callee, span)?.signature, Argument::written(args));
        signature.slots.pop();
        signature.receiver = None;
        let places = match signature.arrange(&args) {
            Ok(places) => places,
            Err(misfit) => {
                return Some(self.misfit(misfit, &signature, &args, (item.name(db), "parameter"), span));
            }
        };
        self.prepare_all(&signature, &places, &mut args, None);
        Some(self.complete(signature, &places, args, span, |this, mut parts| {
            parts.push(this.check_expr(value, defs::function_def(db, item).written_result()));
            this.tuple(parts, span)
        }))
    }
}

impl Refined<'_> {
    /// The type that predicates and normalizers see. They are skipped for a field that is `None`.
    fn subject(&self) -> Ty {
        match (&self.ty, self.name) {
            (Ty::Option(inner), Some(_)) => Ty::clone(inner),
            _ => self.ty.clone(),
        }
    }
}
