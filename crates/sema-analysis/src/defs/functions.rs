//! The signatures of functions and methods.

use sema_syntax::{Span, ast};

use super::contracts::{clause_of, clauses_of, is_preamble, judged_args};
use super::resolve::{Resolver, declared_ty, prelude_ty, stdlib_only};
use super::{FunctionDef, FunctionKind, Param, Passing, Receiver};
use crate::items::Syntax;
use crate::tree::BodyKind;
use crate::{Db, ItemId, Ty, habits};

#[salsa::tracked]
pub fn function_def(db: &dyn Db, item: ItemId) -> FunctionDef {
    let mut def = FunctionDef {
        kind: FunctionKind::Plain,
        receiver: Receiver::None,
        params: Vec::new(),
        result: Ty::Error,
        result_label: None,
        effects: None,
        requires: Vec::new(),
        ensures: Vec::new(),
        body: None,
        problems: Vec::new(),
    };
    let Syntax::Function(node) = item.syntax(db) else { return def };
    let mut resolver = Resolver::new(db, item);
    resolver.check_generics(&node.generics);
    if let Some(remedy) = habits::special_method(&node.name.text).filter(|_| item.parent(db).is_some()) {
        let message = format!("Sema has no special methods, so nothing would call `{}`", node.name.text);
        resolver.error("python-syntax", node.name.span, message, remedy);
    }
    def.kind = node.kind;
    def.params = resolver.params(node.receiver.map(|receiver| receiver.span), &node.params);
    def.receiver = match node.receiver {
        None => Receiver::None,
        Some(receiver) if receiver.mutable => Receiver::Mutable,
        Some(_) => Receiver::Value,
    };
    def.result = node.result.as_ref().map_or(Ty::Unit, |result| resolver.ty(result));
    def.result_label = node.result_label.map(|label| label.trust);
    def.effects = node.effects.as_ref().map(|row| (resolver.effects(&row.effects), item.at(row.span)));
    def.body = (node.kind != FunctionKind::Native).then(|| resolver.body(BodyKind::Main));
    match node.kind {
        FunctionKind::Simulate => resolver.simulate_signature(node, &mut def),
        FunctionKind::Native if !item.file(db).is_stdlib(db) => {
            resolver.problems.push(stdlib_only(item.loc(db), "`native def`"));
        }
        _ => {}
    }
    // A `require` further down is an assertion at that point, and the body's own business.
    let opening = node.body.iter().take_while(|stmt| is_preamble(stmt)).filter_map(clause_of).count() as u32;
    for (clause, index) in clauses_of(item.syntax(db)).into_iter().zip(0..) {
        match clause.kind {
            ast::ClauseKind::Require(_) if index < opening => {
                def.requires.extend(resolver.clause(clause, index, ""))
            }
            ast::ClauseKind::Ensure(_)
                if node.kind == FunctionKind::Plain && judged_args(clause).is_none() =>
            {
                def.ensures.extend(resolver.clause(clause, index, "result"));
            }
            _ => {}
        }
    }
    FunctionDef { problems: resolver.problems, ..def }
}

impl Param {
    fn plain(name: &str, ty: Ty, loc: crate::Loc) -> Param {
        Param {
            name: name.into(),
            ty,
            passing: Passing::Plain,
            variadic: false,
            label: None,
            default: None,
            loc,
        }
    }
}

impl FunctionDef {
    /// The parameters that its clauses can name: all but the `by` of a `simulate def`.
    pub fn written_params(&self) -> &[Param] {
        &self.params[..self.params.len() - usize::from(self.kind == FunctionKind::Simulate)]
    }

    /// The result as it is declared: the `T` of a `simulate def … -> T`.
    pub fn written_result(&self) -> &Ty {
        match (self.kind, &self.result) {
            (FunctionKind::Simulate, Ty::Result(target, _)) => target,
            _ => &self.result,
        }
    }

    /// The signature as a program spells it.
    pub fn show(&self, db: &dyn Db, name: &str) -> String {
        let params = self.written_params().iter().map(|param| {
            let ty = if param.variadic { param.ty.parts().next().unwrap_or(&param.ty) } else { &param.ty };
            let (star, default) =
                (if param.variadic { "*" } else { "" }, param.default.map_or("", |_| " = …"));
            match (param.name.as_str(), self.receiver) {
                ("self", Receiver::Mutable) => "mut self".to_owned(),
                ("self", Receiver::Value) => "self".to_owned(),
                (name, _) => format!("{star}{name}: {}{default}", ty.show(db)),
            }
        });
        format!("{name}({}) -> {}", params.collect::<Vec<_>>().join(", "), self.written_result().show(db))
    }
}

impl Resolver<'_> {
    /// `receiver` is where `self` is written, if there is one.
    pub(super) fn params(&mut self, receiver: Option<Span>, written: &[ast::Param]) -> Vec<Param> {
        let mut params = Vec::with_capacity(written.len() + 1);
        if let Some(span) = receiver {
            let owner = self.item.parent(self.db).map(|parent| declared_ty(self.db, parent));
            if owner.is_none() {
                let remedy =
                    "indent the function into its struct or enum, or give the parameter a name and a type";
                self.error("self-outside-type", span, "only a method can take `self`", remedy);
            }
            params.push(Param::plain("self", owner.unwrap_or(Ty::Error), self.item.at(span)));
        }
        for param in written {
            params.push(self.param(param, params.len() as u32));
        }
        self.distinct(params.iter().map(|param| (&param.name, param.loc)));
        params
    }

    fn param(&mut self, written: &ast::Param, index: u32) -> Param {
        let (loc, is_stdlib) = (self.item.at(written.name.span), self.item.file(self.db).is_stdlib(self.db));
        let special = match &written.ty.kind {
            ast::TypeKind::Named { path, args } if is_stdlib => (path.last().text.as_str(), &args[..]),
            _ => ("", &[][..]),
        };
        let (ty, passing) = match special {
            ("Iterable", [item]) => (Ty::list(self.ty(item)), Passing::Iterable),
            ("Shown", []) => (Ty::Str, Passing::Shown),
            _ => (self.ty(&written.ty), Passing::Plain),
        };
        if written.variadic && !is_stdlib {
            self.problems.push(stdlib_only(loc, "a `*` parameter"));
        }
        Param {
            name: written.name.text.clone(),
            ty: if written.variadic { Ty::list(ty) } else { ty },
            passing,
            variadic: written.variadic,
            label: written.label.map(|label| label.trust),
            default: written.default.as_ref().map(|_| self.body(BodyKind::ParamDefault(index))),
            loc,
        }
    }

    fn simulate_signature(&mut self, node: &ast::Function, def: &mut FunctionDef) {
        let (db, name) = (self.db, node.name.span);
        let at_result = node.result.as_ref().map_or(name, |result| result.span);
        match &def.result {
            Ty::Unit => {
                let remedy = "declare what the model answers with, as in `-> Invoice`";
                self.error("invalid-simulate", at_result, "a `simulate def` needs a result type", remedy);
            }
            Ty::Result(value, error)
                if error.is_prelude(db, "Error") || error.is_prelude(db, "SimulationFailed") =>
            {
                let remedy = format!("write `-> {}`; each call then gives a `Result` of it", value.show(db));
                self.error(
                    "invalid-simulate",
                    at_result,
                    "a `simulate def` declares only the value it asks for",
                    remedy,
                );
                def.result = Ty::clone(value);
            }
            _ => {}
        }
        if let Some(taken) = def.params.iter().find(|param| param.name == "by" || param.name == "result") {
            let message = format!("`{}` has a meaning of its own in a `simulate def`", taken.name);
            self.error("invalid-simulate", taken.loc.span, message, "rename the parameter");
        }
        if let Some(receiver) = node.receiver.filter(|receiver| receiver.mutable) {
            self.error(
                "invalid-simulate",
                receiver.span,
                "a `simulate def` cannot change `self`",
                "remove `mut`",
            );
        }
        let loc = self.item.at(node.by.as_ref().map_or(name, |by| by.span));
        let default = Some(self.body(BodyKind::ParamDefault(def.params.len() as u32)));
        def.params.push(Param { default, ..Param::plain("by", prelude_ty(db, "Model"), loc) });
        def.result = Ty::result(def.result.clone(), prelude_ty(db, "SimulationFailed"));
    }
}
