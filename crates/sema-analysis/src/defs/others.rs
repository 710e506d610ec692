//! Constants, policies, handlers and laws.

use sema_base::with_stack;
use sema_syntax::ast;

use super::resolve::Resolver;
use super::{HandlerDef, LawDef, PolicyDef, main_body, struct_def};
use crate::items::Syntax;
use crate::tree::Expr;
use crate::{Db, ItemId, Ty, check};

#[derive(Debug, PartialEq)]
pub(crate) struct Constant {
    pub ty: Ty,
    /// A plain number with no declared type takes its type from each place that uses it.
    pub number: Option<Expr>,
    pub is_cyclic: bool,
}

/// It checks the value apart from the query for the body, so that a cycle passes through this query alone.
#[salsa::tracked(cycle_result = cyclic_constant)]
pub(crate) fn constant(db: &dyn Db, item: ItemId) -> Constant {
    let body = with_stack(|| check::check_body(db, main_body(db, item)));
    let is_untyped = matches!(item.syntax(db), Syntax::Const(ast::Const { ty: None, .. }));
    let number = body.value().filter(|value| is_untyped && value.is_plain_number()).cloned();
    Constant { ty: body.result, number, is_cyclic: false }
}

fn cyclic_constant(_: &dyn Db, _: salsa::Id, _: ItemId) -> Constant {
    Constant { ty: Ty::Error, number: None, is_cyclic: true }
}

pub fn const_ty(db: &dyn Db, item: ItemId) -> &Ty {
    &constant(db, item).ty
}

#[salsa::tracked]
pub fn policy_def(db: &dyn Db, item: ItemId) -> PolicyDef {
    let Syntax::Policy(node) = item.syntax(db) else { return PolicyDef::default() };
    let mut resolver = Resolver::new(db, item);
    let allow = node.allow.as_ref().map(|effects| resolver.effects(effects));
    let model = |path: &ast::Path| {
        let found = resolver.item_at(path, "model")?;
        let is_model = matches!(found.syntax(db), Syntax::Const(ast::Const { is_model: true, .. }));
        if !is_model {
            resolver.wrong_kind(path, found, "a `model`");
        }
        is_model.then_some(found)
    };
    let models = node.models.as_ref().map(|models| models.iter().filter_map(model).collect());
    PolicyDef { allow, models, problems: resolver.problems }
}

#[salsa::tracked]
pub fn handler_def(db: &dyn Db, item: ItemId) -> HandlerDef {
    let Syntax::Handler(node) = item.syntax(db) else {
        return HandlerDef { event: Ty::Error, problems: Vec::new() };
    };
    let mut resolver = Resolver::new(db, item);
    let event = resolver.ty(&node.event);
    resolver.require_event(&event, node.event.span);
    HandlerDef { event, problems: resolver.problems }
}

#[salsa::tracked]
pub fn law_def(db: &dyn Db, item: ItemId) -> LawDef {
    let Syntax::Law(node) = item.syntax(db) else { return LawDef::default() };
    let mut resolver = Resolver::new(db, item);
    let mut params = resolver.params(item.parent(db).map(|_| node.name.span), &node.params);
    // A law's arguments are generated, so nothing would use a default.
    params.iter_mut().for_each(|param| param.default = None);
    LawDef { params, problems: resolver.problems }
}

impl Resolver<'_> {
    pub(crate) fn require_event(&mut self, ty: &Ty, span: sema_syntax::Span) {
        if *ty != Ty::Error && !matches!(ty, Ty::Struct(item, _) if struct_def(self.db, *item).is_event) {
            let message = format!("`{}` is not an event", ty.show(self.db));
            self.error(
                "not-an-event",
                span,
                message,
                "declare an event as you would a struct, with the word `event`",
            );
        }
    }
}
