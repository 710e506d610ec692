//! What a name, or a chain of dots and brackets, stands for.

use ecow::{EcoString, EcoVec};
use sema_base::{listing, with_stack};
use sema_syntax::{Span, ast};

use super::Checker;
use super::flow::Binding;
use super::variables::Role;
use crate::defs::resolve::{TypeHead, explain_unknown, noun};
use crate::items::{Syntax, file_items};
use crate::scope::{self, Global};
use crate::tree::{Expr, ExprKind, LocalId, Mention};
use crate::walk::NodeMut;
use crate::{ItemId, ItemKind, Node, Problem, Ty, defs};

#[derive(Clone)]
pub(super) enum Meaning {
    Value(Expr),
    Module(Global),
    /// With its head for as long as it may still be given type arguments.
    Type(Ty, Option<TypeHead>),
    Function(Callee),
    Variant(Ty, u32),
    /// `T.try_new`, for a type or one of its variants.
    TryNew(Ty, u32),
    Semantics,
}

/// A declared function with all its overloads.
#[derive(Clone, Default)]
pub(super) struct Callee {
    pub items: EcoVec<ItemId>,
    /// The type through which a method was named.
    pub owner: Option<Ty>,
    pub receiver: Option<Expr>,
    /// The function's own type arguments, if they are written.
    pub type_args: Option<Vec<Ty>>,
    /// Where its name is written; nowhere, for a call that the checker makes up.
    pub name: Option<Span>,
}

impl Checker<'_> {
    pub(super) fn meaning(&mut self, expr: &ast::Expr, hint: Option<&Ty>) -> Meaning {
        with_stack(|| match &expr.kind {
            ast::ExprKind::Name(text) => self.name(&ast::Name { text: text.clone(), span: expr.span }, hint),
            ast::ExprKind::Field { target, name } => {
                let owner = self.meaning(target, None);
                self.member(owner, target.span, name)
            }
            ast::ExprKind::Index { target, index } => match self.meaning(target, None) {
                Meaning::Function(callee) if callee.type_args.is_none() => match self.type_arguments(index) {
                    Some(args) => Meaning::Function(Callee { type_args: Some(args), ..callee }),
                    None => Meaning::Value(self.invalid(expr.span)),
                },
                Meaning::Type(_, Some(head)) => {
                    let args = self.type_arguments(index);
                    Meaning::Type(
                        args.map_or(Ty::Error, |args| self.resolver.apply(&head, args, expr.span)),
                        None,
                    )
                }
                other => {
                    let target = self.value_of(other, None, target.span);
                    Meaning::Value(self.index(target, index, expr.span))
                }
            },
            _ => Meaning::Value(self.infer(expr, hint)),
        })
    }

    /// Like [`Checker::meaning`], for what is called: a variable that holds no function does not hide one.
    pub(super) fn callee(&mut self, expr: &ast::Expr, hint: Option<&Ty>) -> Meaning {
        if let ast::ExprKind::Name(text) = &expr.kind {
            let is_variable = matches!(self.peek(text), Some(Ty::Function(_) | Ty::Var(_) | Ty::Error));
            let name = ast::Name { text: text.clone(), span: expr.span };
            if !is_variable && let Some(found) = self.global(&name) {
                return found;
            }
            return self.name(&name, hint);
        }
        self.meaning(expr, None)
    }

    fn type_arguments(&mut self, index: &ast::Expr) -> Option<Vec<Ty>> {
        let Some(written) = index.to_type_args() else {
            self.error(
                "wrong-type-arguments",
                index.span,
                "expected a type",
                "values go in parentheses, and types in brackets",
            );
            return None;
        };
        Some(written.iter().map(|ty| self.resolver.ty(ty)).collect())
    }

    pub(super) fn name(&mut self, name: &ast::Name, hint: Option<&Ty>) -> Meaning {
        let word = hint.and_then(|hint| self.variant_of(hint, &name.text));
        let is_option_word = matches!(&word, Some((Ty::Enum(item, _), _)) if item.file(self.db).is_stdlib(self.db))
            && name.text.starts_with(char::is_lowercase);
        if !is_option_word && let Some(found) = self.variable_named(name).or_else(|| self.global(name)) {
            return found;
        }
        match word {
            Some((ty, variant)) => self.variant(ty, variant, name.span),
            None => Meaning::Value(self.unknown_name(name, hint)),
        }
    }

    /// The variant of this name, if the place wants an enum, or an `Option` of one.
    fn variant_of(&self, hint: &Ty, name: &str) -> Option<(Ty, u32)> {
        match self.base(hint) {
            Ty::Option(inner) => self.variant_of(&inner, name),
            ty @ Ty::Enum(item, _) => Some((ty, *defs::positions(self.db, item).get(name)?)),
            _ => None,
        }
    }

    pub(super) fn variant(&mut self, ty: Ty, variant: u32, span: Span) -> Meaning {
        if let Ty::Enum(item, _) = ty {
            self.mention(span, Mention::Variant(item, variant));
        }
        Meaning::Variant(ty, variant)
    }

    fn variable_named(&mut self, name: &ast::Name) -> Option<Meaning> {
        let Some(binding) = self.flow.bindings.get(&name.text).cloned() else {
            self.bare_field(&name.text)?;
            let this = self.read(LocalId(0), name.span);
            return Some(self.member(Meaning::Value(this), name.span, name));
        };
        // A name that a finished loop or `case` had borrowed is free again.
        let was_borrowed =
            matches!(binding, Binding::Partly(local) if self.variable(local).role != Role::Variable);
        let global = if was_borrowed { self.global(name) } else { None };
        global.or_else(|| Some(Meaning::Value(self.read_binding(binding, &name.text, name.span))))
    }

    /// The type of a variable or a bare field, without reading it.
    pub(super) fn peek(&self, name: &str) -> Option<Ty> {
        match self.flow.bindings.get(name) {
            Some(binding) => Some(self.base(&self.local(binding.locals()[0]).ty)),
            None => self.bare_field(name).map(|field| self.base(&field.ty)),
        }
    }

    fn bare_field(&self, name: &str) -> Option<&defs::Field> {
        let Ty::Struct(item, _) = self.locals.first().filter(|_| self.has_bare_fields)?.ty else {
            return None;
        };
        defs::struct_def(self.db, item).fields.get(*defs::positions(self.db, item).get(name)? as usize)
    }

    pub(super) fn global(&mut self, name: &ast::Name) -> Option<Meaning> {
        let text = name.text.as_str();
        if let Some(found) = scope::lookup_own(self.db, self.file, text) {
            return Some(self.global_meaning(found, name.span));
        }
        if let Some(head) = TypeHead::builtin(text) {
            return Some(self.type_meaning(head));
        }
        Some(match text {
            "Some" => Meaning::Variant(Ty::option(self.table.fresh()), 1),
            "Ok" | "Err" => {
                Meaning::Variant(Ty::result(self.table.fresh(), self.table.fresh()), u32::from(text == "Err"))
            }
            "semantics" => Meaning::Semantics,
            _ => match scope::lookup_prelude(self.db, self.file, text) {
                Some(found) => self.global_meaning(found, name.span),
                None => Meaning::Type(self.resolver.type_param(text)?, None),
            },
        })
    }

    fn type_meaning(&mut self, head: TypeHead) -> Meaning {
        let args: Vec<Ty> = (0..head.arity).map(|_| self.table.fresh()).collect();
        Meaning::Type(head.ty.substitute(&args), Some(head))
    }

    pub(super) fn global_meaning(&mut self, global: Global, span: Span) -> Meaning {
        let items = match global {
            Global::Items(items) => items,
            Global::Broken => return Meaning::Value(self.invalid(span)),
            module => return Meaning::Module(module),
        };
        let (item, kind) = (items[0], items[0].kind(self.db));
        if kind == ItemKind::Function {
            return Meaning::Function(Callee { items, name: Some(span), ..Callee::default() });
        }
        self.mention(span, Mention::Item(item));
        match TypeHead::of_item(self.db, item) {
            Some(head) => self.type_meaning(head),
            None if kind == ItemKind::Const => Meaning::Value(self.constant(item, span)),
            None => {
                let message = format!("`{}` is {}, not a value", item.name(self.db), noun(kind));
                Meaning::Value(self.error(
                    "wrong-kind-of-name",
                    span,
                    message,
                    "apply a policy to a block: `with policy Name:`",
                ))
            }
        }
    }

    /// A constant; or its value, if that is a short plain number, which then takes the type of its place.
    fn constant(&mut self, item: ItemId, span: Span) -> Expr {
        fn relocate(node: NodeMut, loc: crate::Loc) {
            if let NodeMut::Expr(expr) = node {
                expr.loc = loc;
                NodeMut::Expr(expr).each_child(|child| relocate(child, loc));
            }
        }
        let is_short = |number: &&Expr| {
            let mut size = 0;
            let weight = |node| {
                if matches!(node, Node::Expr(Expr { kind: ExprKind::If { .. }, .. })) { 100 } else { 1 }
            };
            Node::Expr(number).walk(&mut |node| size += weight(node));
            size < 16
        };
        let constant = defs::constant(self.db, item);
        let Some(mut number) = constant.number.as_ref().filter(is_short).cloned() else {
            return self.node(ExprKind::Const(item), constant.ty.clone(), span);
        };
        relocate(NodeMut::Expr(&mut number), self.at(span));
        number
    }

    pub(super) fn value_of(&mut self, meaning: Meaning, hint: Option<&Ty>, span: Span) -> Expr {
        let wants_function = hint.is_some_and(|hint| matches!(self.base(hint), Ty::Function(_)));
        let code = |this: &Self| this.quote(span, "…");
        let (what, remedy) = match meaning {
            Meaning::Value(value) => return value,
            Meaning::Type(Ty::Error, _) => return self.invalid(span),
            Meaning::Variant(ty, variant) if ty.fields(self.db, variant).is_empty() => {
                return self.construct(ty, variant, Vec::new(), span);
            }
            Meaning::Function(_) => return self.function_value(meaning, hint, span),
            Meaning::Module(_) => ("a module", "name something in it, after a dot".to_owned()),
            _ if wants_function => return self.function_value(meaning, hint, span),
            Meaning::Type(Ty::Enum(..), _) => {
                ("a type", format!("name one of its variants: `{}.…`", code(self)))
            }
            Meaning::Type(..) => (
                "a type",
                format!(
                    "build a value with `{0}(…)`; a type argument goes in brackets, as in `parse[{0}](text)`",
                    code(self)
                ),
            ),
            Meaning::Variant(..) => ("a variant with fields", format!("give them: `{}(…)`", code(self))),
            Meaning::TryNew(..) | Meaning::Semantics => ("built in", format!("call it: `{}(…)`", code(self))),
        };
        self.error("wrong-kind-of-name", span, format!("`{}` is {what}, not a value", code(self)), remedy)
    }

    pub(super) fn unknown_name(&mut self, name: &ast::Name, hint: Option<&Ty>) -> Expr {
        let (db, text) = (self.db, name.text.as_str());
        if text.is_empty() {
            return self.invalid(name.span);
        }
        let problem =
            Problem::error("unknown-name", self.at(name.span), format!("there is no `{text}` here"));
        // Searching for a remedy costs as much as the file is long.
        let problem = match self.resolver.problems.len() {
            0..100 => self.near_miss(name, problem).unwrap_or_else(|problem| {
                let words = match hint.map(|hint| self.base(hint)) {
                    Some(Ty::Enum(item, _)) => &defs::enum_def(db, item).variants[..],
                    _ => &[],
                };
                let otherwise = match words {
                    [] => "assign it before this line, or declare or import it".to_owned(),
                    _ => format!("the choices are {}", listing(words.iter().map(|word| &word.name))),
                };
                let fields =
                    self.own_fields().iter().filter(|_| self.has_bare_fields).map(|field| &field.name);
                let near = self.flow.bindings.keys().chain(words.iter().map(|word| &word.name)).chain(fields);
                let builtin = defs::BUILTIN_TYPES
                    .iter()
                    .chain(&["Some", "Ok", "Err", "None", "true", "false"])
                    .map(|name| -> &str { name });
                let candidates = near
                    .map(EcoString::as_str)
                    .chain(scope::suggestible_names(db, self.file, text))
                    .chain(crate::stdlib::prelude_names().map(|name| -> &str { name }))
                    .chain(builtin);
                explain_unknown(db, problem, name, candidates, otherwise)
            }),
            _ => problem,
        };
        // Later uses of the name need no error of their own.
        let stand_in = self.new_local(text, Ty::Error, name.span, Role::Variable);
        self.flow.bind(&name.text, Binding::Assigned(stand_in));
        self.report(problem)
    }

    fn own_fields(&self) -> &[defs::Field] {
        &defs::struct_def(self.db, self.item.parent(self.db).unwrap_or(self.item)).fields
    }

    /// The remedy for a name that exists, but not in this scope.
    fn near_miss(&self, name: &ast::Name, problem: Problem) -> Result<Problem, Problem> {
        let (db, text) = (self.db, name.text.as_str());
        let is_field = self.own_fields().iter().any(|field| field.name == text);
        let is_method = self
            .item
            .parent(db)
            .is_some_and(|owner| crate::items::members(db, owner).methods.contains_key(text));
        if (is_field || is_method) && self.flow.bindings.contains_key("self") {
            return Ok(problem
                .with_remedy(format!("write `self.{text}`"))
                .with_fix(name.span, format!("self.{text}")));
        }
        if is_field && self.item.kind(db) == ItemKind::Struct {
            return Ok(problem
                .with_remedy("a field's clauses see only that field; relate fields with an `invariant`"));
        }
        match out_of_reach(db, self.file).get(text) {
            Some(owner) if owner.kind(db) == ItemKind::Enum => {
                let path = format!("{}.{text}", owner.name(db));
                Ok(problem.with_remedy(format!("a variant is written with its enum: `{path}`")).with_fix(name.span, path))
            }
            Some(script) if *script != self.item => Ok(problem.with_remedy(
                "a top-level variable is not visible in declarations; pass it as an argument, or make it a `const`",
            )),
            _ => Err(problem),
        }
    }
}

/// The variants and the top-level variables of a file, each with the item that has it.
#[salsa::tracked]
fn out_of_reach(db: &dyn crate::Db, file: crate::File) -> foldhash::HashMap<EcoString, ItemId> {
    let assigned = |stmt: &ast::Stmt| match &stmt.kind {
        ast::StmtKind::Assign { target: ast::Expr { kind: ast::ExprKind::Name(name), .. }, .. } => {
            Some(name.clone())
        }
        _ => None,
    };
    let mut names = foldhash::HashMap::default();
    for &item in file_items(db, file) {
        match item.syntax(db) {
            Syntax::Enum(node) => {
                names.extend(node.variants.iter().map(|variant| (variant.name.text.clone(), item)))
            }
            Syntax::Script(block) => names.extend(block.iter().filter_map(assigned).map(|name| (name, item))),
            _ => {}
        }
    }
    names
}
